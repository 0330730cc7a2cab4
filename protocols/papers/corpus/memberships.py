"""Imported memberships: a file of rows, or a sealed folder that also says who made them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foreseal.protocols.papers.rules.calibration_fit import codebooks_hash
from foreseal.protocols.papers.rules.paper import Label
from foreseal.protocols.papers.rules.recipe import Labeller, PaperRecipe
from foreseal.protocols.papers.sources.columns import paper_id
from foreseal.release.folder import explain_mismatch, hash_file
from foreseal.release.sealed import Broken, Sealed
from foreseal.support.errors import InputError, Problems, excerpt, suggest
from foreseal.support.rows import Cells, NoHeader, read_rows
from foreseal.support.tables import column_key

ROWS = "memberships.jsonl"
LABELLER = "labeller.json"
CODEBOOKS = "codebooks"

_WORD = re.compile(r"[^\s,;|\[\]'\"]+")


@dataclass(frozen=True)
class ImportedLabels:
    path: Path
    labeller: Labeller | None

    @classmethod
    def at(cls, path: Path) -> "ImportedLabels":
        if not path.is_dir():
            return cls(path, None)
        sealed = Sealed.at(path)
        rows = path / ROWS
        if not sealed.hashes.keys() >= {ROWS, LABELLER} or not rows.is_file():
            raise InputError(f"{path}: a folder of labels must hold {ROWS} and {LABELLER}, sealed")
        if (actual := hash_file(rows)) != sealed.hashes[ROWS]:
            raise Broken(explain_mismatch(str(rows), rows, sealed.hashes[ROWS], actual))
        return cls(rows, sealed.document(LABELLER, Labeller))

    @property
    def made_for(self) -> str | None:
        """The codebooks that `label` worked from. Its folders have a row for every paper."""
        return self.labeller.details.get(CODEBOOKS) if self.labeller else None

    def read(
        self, recipe: PaperRecipe, encoding: str | None = None, notes: list[str] | None = None
    ) -> Iterator[tuple[int, Label]]:
        """Each row with its line. Raises at the end if any was bad."""
        if self.made_for not in (None, codebooks_hash(recipe)):
            raise InputError(
                f"{self.path}: these labels were made for other codebooks; label again"
            )
        known = {book.id: {d.id for d in book.directions} for book in recipe.codebooks}
        problems = Problems(self.path)
        try:
            for number, row in read_rows(self.path, _is_header, encoding, notes=notes):
                try:
                    yield number, _label(row, known)
                except ValueError as error:
                    problems.add(number, str(error))
        except NoHeader as error:
            raise InputError(
                f"{error.name}:1: this is not a table with the columns id, field and directions"
            ) from None
        problems.raise_any()


def _is_header(keys: list[str]) -> bool:
    return {"id", "field", "directions"} <= set(keys)


def _label(row: dict[str, Any] | str, known: Mapping[str, set[str]]) -> Label:
    if isinstance(row, str):
        raise ValueError(row)
    in_cells = isinstance(row, Cells)
    row = {column_key(key): value for key, value in row.items()}
    field = row.get("field")
    directions = row.get("directions")
    if in_cells and isinstance(directions, str):
        directions = _WORD.findall(directions)  # the whole list, in whatever punctuation
    if "id" not in row or not isinstance(field, str) or not isinstance(directions, list):
        raise ValueError('a row needs "id", "field" and a list of "directions"')
    if (field := field.strip()) not in known:
        raise ValueError(f"the recipe has no field {excerpt(field)}{suggest(field, known)}")
    names = sorted({str(direction).strip() for direction in directions})
    for name in names:
        if name not in known[field]:
            raise ValueError(
                f"{field} has no direction {excerpt(name)}{suggest(name, known[field])}"
            )
    return Label(paper_id(row["id"])[0], field, tuple(names))
