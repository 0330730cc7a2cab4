"""The sheet that people fill in: writing it so that text stays text, and reading it as they saved it."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any

from foreseal.protocols.papers.calibration.drawing import Design, Population
from foreseal.support.errors import InputError, Problems, excerpt
from foreseal.support.rows import NoHeader, read_rows
from foreseal.support.tables import column_key

SUFFIXES = ".xlsx", ".csv"
ID = "row"
_WIDTHS = {ID: 22, "idea": 45, "paper": 90, "question": 50}
_YES = ("y", "true", "1", "t", "ja", "oui", "si", "sí", "wahr", "vrai")
_NO = ("n", "false", "0", "f", "nein", "non", "falsch", "faux")
_SPELLINGS = dict.fromkeys(_YES, "yes") | dict.fromkeys(_NO, "no")
_BLANK = ("", "?", "-", "unsure", "skip", "n/a", "na", "nan")
# A spreadsheet that splits a line at another delimiter must not find a formula after it.
_FORMULA = re.compile(r'(?<=[;,|])(?="*[=+\-@])')


def sheet_bytes(suffix: str, rows: Sequence[Mapping[str, str]], population: Population) -> bytes:
    """Every cell of `rows` begins with a word of ours, so none is taken for a formula or a number."""
    header = [*rows[0], *population.columns]
    cells = [[_one_line(cell) for cell in row.values()] for row in rows]
    if suffix == ".xlsx":
        return _workbook(header, cells, population)
    text = StringIO()
    blanks = [""] * len(population.columns)
    guarded = ([*(_FORMULA.sub(" ", cell) for cell in row), *blanks] for row in cells)
    csv.writer(text).writerows([header, *guarded])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel misreads accents


def _one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _workbook(header: list[str], cells: list[list[str]], population: Population) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.worksheet.datavalidation import DataValidation

    book = Workbook()
    saved = BytesIO()
    sheet = book.active
    for row in (header, *cells):
        sheet.append(row)
    sheet.freeze_panes = "A2"
    choices = DataValidation("list", formula1=f'"{",".join((*population.choices, "?"))}"')
    sheet.add_data_validation(choices)
    for name, column in zip(header, sheet.columns, strict=True):
        column[0].font = Font(bold=True)
        sheet.column_dimensions[column[0].column_letter].width = _WIDTHS.get(name, 12)
        for cell in column:
            cell.alignment = Alignment(wrap_text=True, vertical="top")
            cell.number_format = "@"
        if name in population.columns:
            choices.add(f"{column[1].coordinate}:{column[-1].coordinate}")
    book.save(saved)
    return saved.getvalue()


@dataclass(frozen=True)
class Filled:
    """A sheet as it came back: each row's line, id and cells by column key."""

    path: Path
    design: Design
    rows: list[tuple[int, str, dict[str, Any]]]

    @classmethod
    def read(cls, path: Path, encoding: str | None, notes: list[str]) -> "Filled":
        problems = Problems(path)
        rows = []
        try:
            for line, row in read_rows(path, lambda keys: ID in keys, encoding, notes=notes):
                if isinstance(row, str):
                    problems.add(line, row)
                    continue
                cells = {column_key(name): value for name, value in row.items()}
                id = _text(cells.get(ID))
                if Design.of(id):
                    rows.append((line, id, cells))
                else:
                    cause = f"{excerpt(id)} is no id that `sample` wrote"
                    problems.add(line, f"{cause}; restore or delete the row")
        except NoHeader:
            raise InputError(
                f"{path}: it has no column {ID!r}; keep the columns that `sample` wrote"
            ) from None
        problems.raise_any()
        if not rows or not (design := Design.of(rows[0][1])):
            raise InputError(f"{path}: the sheet has no rows")
        return cls(path, design, rows)

    def answers(
        self, population: Population, drawn: Mapping[str, object]
    ) -> dict[str, tuple[str, ...]]:
        """The choices of each answered row, by its id."""
        if all(id not in drawn for _, id, _ in self.rows):
            raise InputError(
                f"{self.path}: this sheet was drawn from other labels or judgments; name the ones that "
                "`sample` was given, or draw a new sheet"
            )
        for name in population.columns:
            if all(name not in cells for _, _, cells in self.rows):
                raise InputError(
                    f"{self.path}: it has no column {name!r}; keep the names that `sample` wrote"
                )
        problems = Problems(self.path)
        answers = dict[str, tuple[str, ...]]()
        for line, id, cells in self.rows:
            try:
                if id not in drawn:
                    raise ValueError(
                        f"{id} is from another sheet; give each sheet a run of its own"
                    )
                answer = _answer(cells, population)
                if answer and answers.setdefault(id, answer) != answer:
                    raise ValueError(f"an earlier row gives {id} another answer; keep one")
            except ValueError as error:
                problems.add(line, str(error))
        problems.raise_any()
        return answers


def _answer(cells: Mapping[str, Any], population: Population) -> tuple[str, ...]:
    answer = []
    for name in population.columns:
        given = re.sub(r"(?<=\d)[.,]0+$", "", _text(cells.get(name)))
        if given in _BLANK:
            continue
        choice = given if given in population.choices else _SPELLINGS.get(given, "")
        if choice not in population.choices:
            choices = ", ".join(population.choices)
            raise ValueError(f"{name} is {excerpt(given)}; write one of {choices}, or ? if unsure")
        answer.append(choice)
    if 0 < len(answer) < len(population.columns):
        raise ValueError(f"fill in all of {', '.join(population.columns)}, or none")
    return tuple(answer)


def _text(value: object) -> str:
    return "" if value is None else str(value).strip().lstrip("'").lower()
