"""One table of a hub's forecasts, read by the column. `convert` and entries both use this."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np

from foreseal.protocols.questions import cells, quantile_rows
from foreseal.protocols.questions.hubverse.task_values import (
    HUB_OUTPUT,
    NA,
    hub_names,
    is_hub_header,
    spelt,
)
from foreseal.protocols.questions.quantile_rows import Floats
from foreseal.protocols.questions.records import Question
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.base import Measuring, levels_of
from foreseal.schemas.rules import Given
from foreseal.support.column_tables import Coded, Codes, ColumnTable, combinations, read_columns
from foreseal.support.errors import InputError, Problems, line_in_words
from foreseal.support.number_columns import NumberColumn
from foreseal.support.tables import NoHeader, column_key

# The endings of a hub's files.
TABLES = (".csv", ".parquet", ".arrow")
MODEL = "model_id"
OUTPUT_TYPE, _PART, _VALUE = HUB_OUTPUT
# Our type of question for each of a hub's output types.
TYPE_OF = {
    "quantile": "number",
    "pmf": "choice",
    "sample": "samples",
    "mean": "mean",
    "median": "median",
    "cdf": "cdf",
}


@dataclass(frozen=True)
class ModelOutput:
    """The rows of one file, in groups that agree in all but their level or category and their value.

    Attributes:
        name: What messages call the file.
        written: The names of its columns.
        about: For `output_type`, any `model_id` and each task column, each group's cell.
        group_lines: The line on which each group begins.
        groups: Each row's group.
        lines: Each row's line.
        parts: Each row's level, category or sample.
        values: Each row's value, or NaN if it is among the `faults`.
        faults: Why a row's value is no number.
    """

    name: object
    written: Sequence[str]
    about: dict[str, list[str]]
    group_lines: list[int]
    groups: Codes
    lines: Sequence[int]
    parts: Coded
    values: Floats
    faults: Mapping[int, str] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path, named: Mapping[str, str], **how: Any) -> "ModelOutput":
        """`named` has the user's own names for some columns. The rest is for `read_columns`."""
        numbers = [column_key(_VALUE), column_key(named.get(_VALUE, _VALUE))]
        try:
            table = read_columns(path, lambda keys: is_hub_header(keys, named), numbers, **how)
        except NoHeader:
            needed = ", ".join(HUB_OUTPUT)
            raise InputError(f"{path}:1: this is not a table with the columns {needed}") from None
        if not table.lines:
            nothing = np.zeros(0, np.intp)
            return cls(
                path, (), {OUTPUT_TYPE: []}, [], nothing, (), Coded([], nothing), np.zeros(0)
            )
        names = hub_names(table.columns, named)
        if lacking := [each for each in HUB_OUTPUT if each not in names]:
            raise InputError(f"{path}:1: it lacks the column {lacking[0]}; name it with --column")
        parts = _spelt(table.coded(names.pop(_PART)))
        values, faults = _numbers(table, names.pop(_VALUE))
        coded = {name: _spelt(table.coded(written)) for name, written in names.items()}
        firsts, groups = combinations(coded.values(), len(table.lines))
        about = {
            name: list(map(column.cells.__getitem__, column.codes[firsts].tolist()))
            for name, column in coded.items()
        }
        lines = list(map(table.lines.__getitem__, firsts.tolist()))
        written = list(table.columns)
        return cls(table.name, written, about, lines, groups, table.lines, parts, values, faults)

    @property
    def task_columns(self) -> list[str]:
        return sorted(self.about.keys() - {OUTPUT_TYPE, MODEL})

    def parts_of_groups(self) -> list[tuple[str, ...]]:
        """Each group's levels or categories in the file's order. Groups with the same share one tuple."""
        weights = np.array([zlib.crc32(each.encode()) for each in self.parts.cells], np.float64)
        sums = np.bincount(self.groups, weights[self.parts.codes], len(self.group_lines))
        _, firsts, alike = np.unique(sums, return_index=True, return_inverse=True)
        rows = _RowsOf(self.groups)
        found = [
            tuple(dict.fromkeys(self.parts.cells[code] for code in self.parts.codes[rows[group]]))
            for group in firsts.tolist()
        ]
        return list(map(found.__getitem__, alike.tolist()))

    def forecasts(
        self,
        rules: Measuring,
        numbers: Sequence[int],
        asked: Sequence[Question],
        problems: Problems,
    ) -> tuple[dict[int, Any], dict[int, Given]]:
        """The valid quantiles, and the other forecasts as rows to be judged, both by their numbers.

        Args:
            rules: The recipe's.
            numbers: The number of each group's forecast, or -1 to leave the group out.
            asked: The question of each forecast, by its number.
            problems: Gains each repeated row, and each value that is no number.
        """
        of_rows = np.array(numbers, np.intp)[self.groups] % (len(asked) + 1)
        levels = [levels_of(rules, each) if each.type == "number" else () for each in asked]
        row_levels = quantile_rows.levels_in(self.parts)
        valid = quantile_rows.gather(rules, [*levels, ()], of_rows, row_levels, self.values)
        rows = _RowsOf(of_rows)
        rest = {}
        for number in range(len(asked)) if len(valid) < len(asked) else ():
            if number not in valid:
                own = rows[number]
                # A hub may allow more levels than it scores.
                is_extra = ~np.isin(row_levels[own], levels[number]) & ~np.isnan(row_levels[own])
                if levels[number] and not is_extra.all():
                    own = own[~is_extra]
                if given := self._given(asked[number], own, problems):
                    rest[number] = given
        return valid, rest

    def _given(self, question: Question, rows: Codes, problems: Problems) -> Given | None:
        """Some rows as one row of a submission."""
        before = len(problems)
        values: dict[str, float] = {}
        lines: dict[str, int] = {}
        is_one_number = question.type in ("mean", "median")
        for row, code, value in self._cells(rows):
            part = f"the {question.type}" if is_one_number else self.parts.cells[code]
            if question.type == "number" and not isnan(level := quantile_rows.level_or_nan(part)):
                part = cells.decimal(level)
            line = self.lines[row]
            if part == NA:
                problems.add(line, f"{question.id}: its {_PART} is empty; fill it in")
            elif part in values:
                first = line_in_words(self.name, lines[part])
                problems.add(line, f"{part} is repeated from {first}, for {question.id}; keep one")
            elif row in self.faults:
                problems.add(line, f"{question.id}: {self.faults[row]}")
            values[part] = value
            lines[part] = line
        if len(problems) > before:
            return None
        forecast: Any = values
        if is_one_number or question.type == "samples":
            forecast = next(iter(values.values())) if is_one_number else list(values.values())
        row_of_entry = {TYPES[question.type].key: forecast}
        return Given(question.id, self.lines[rows[0]], row_of_entry, dict, lines)

    def _cells(self, rows: Codes) -> Iterator[tuple[int, int, float]]:
        columns = rows.tolist(), self.parts.codes[rows].tolist(), self.values[rows].tolist()
        return zip(*columns, strict=True)


class _RowsOf:
    """The rows that have each code."""

    def __init__(self, codes: Codes) -> None:
        self._codes = codes

    @cached_property
    def _sorted(self) -> tuple[Codes, list[int]]:
        ends = np.cumsum(np.bincount(self._codes)).tolist()
        return np.argsort(self._codes, kind="stable"), [0, *ends]

    def __getitem__(self, code: int) -> Codes:
        order, starts = self._sorted
        return order[starts[code] : starts[code + 1]]


def _spelt(column: Coded) -> Coded:
    return Coded(list(map(spelt, column.cells)), column.codes)


def _numbers(table: ColumnTable, name: str) -> tuple[Floats, dict[int, str]]:
    if (values := table.floats(name)) is not None:
        return values, {}
    column = table.coded(name)
    found = list(read_numbers(column.cells, table.kind))
    values = np.array([np.nan if isinstance(n, ValueError) else float(n) for n in found])
    rows = np.flatnonzero(np.isnan(values[column.codes])).tolist()
    return values[column.codes], {row: str(found[column.codes[row]]) for row in rows}


def read_numbers(column: Sequence[Any], kind: type) -> Iterator[str | ValueError]:
    """Each cell as decimal text, read as its whole column is written, or else why it is no number."""
    numbers = NumberColumn()
    for cell in column:
        numbers.see(cell)
    for cell in column:
        try:
            if spelt(cell) == NA:
                raise ValueError("its value is empty; fill it in, or leave the forecast out")
            yield cells.decimal(numbers.read(cell, kind))
        except ValueError as error:
            yield error
