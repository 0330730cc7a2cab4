"""How a column of numbers or choices is written, decided from all of its cells.

`1.250` is 1.25 or 1250, and the answer `0` may be an option or a position. Other cells of the
column often tell. If two readings remain, the column is refused.
"""

import re
from dataclasses import dataclass, field
from string import ascii_uppercase

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.records import Question
from foreseal.support.errors import excerpt
from foreseal.support.tables import Cells, CommaCells

_EITHER_WAY = re.compile(r"[+\-\u2212]?[1-9]\d{0,2}([.,])\d{3}", re.ASCII)
_DIGITS_AND_MARKS = re.compile(r"[+\-\u2212]?[\d.,'\s]+")
_OTHER_MARK = {".": ",", ",": "."}
# What a cell may mean besides the option itself, with the name of each option in turn.
_READINGS = {
    "a position counted from 0": str,
    "a position counted from 1": lambda place: str(place + 1),
    "a letter": lambda place: ascii_uppercase[place : place + 1],
}
_POSITIONS = _READINGS.keys() - {"a letter"}


@dataclass
class NumberColumn:
    """A column of numbers. `see` every cell first, then `read` those that had to wait."""

    _decimal_marks: set[str] = field(default_factory=set)

    def see(self, cell: object) -> bool:
        """Note what a cell shows of the decimal mark. Returns whether it must wait for the rest."""
        if not isinstance(cell, str):
            return False
        if _EITHER_WAY.fullmatch(text := cell.strip()):
            return True
        if (place := max(text.rfind("."), text.rfind(","))) >= 0:
            last = text[place]
            if _DIGITS_AND_MARKS.fullmatch(text):
                self._decimal_marks.add(last if text.count(last) == 1 else _OTHER_MARK[last])
        return False

    def read(self, cell: object, row_kind: type) -> object:
        """A cell in a spelling that has one reading. Raises ValueError if nothing decides it."""
        if not isinstance(cell, str) or not (match := _EITHER_WAY.fullmatch(cell.strip())):
            return cell
        text = match[0]
        mark = match[1]
        whole = text.replace(mark, "")
        fraction = text.replace(mark, ".") + "0"
        if len(self._decimal_marks) == 1:
            return fraction if mark in self._decimal_marks else whole
        has_decimal_points = row_kind is CommaCells or not issubclass(row_kind, Cells)
        if mark == "." and has_decimal_points and not self._decimal_marks:
            return fraction
        raise ValueError(
            f"{text!r} is ambiguous, and the rest of its column does not decide it; write {whole} "
            f"or {fraction}"
        )


@dataclass
class ChoiceColumn:
    """A column of options. `see` every cell, then `doubt` says if they could all mean others.

    An entry's cell `may_be_wrong`, and then one that is no option is not an error of its own.
    """

    may_be_wrong: bool = False
    _possible: set[str] = field(default_factory=lambda: set(_READINGS))
    # For each reading, the first line on which it gives another option, and the words for that.
    _differences: dict[str, tuple[int, str]] = field(default_factory=dict)

    def see(self, line: int, question: Question, cell: object, row_kind: type) -> None:
        if cells.is_blank(cell):
            return
        if isinstance(cell, str) and not issubclass(row_kind, Cells):
            self._possible.clear()  # JSON and Parquet tell text from a number
        if not self._possible:
            return
        text = cells.text(cell).upper()
        try:
            itself = f"the option {(option := cells.option(cell, question.options))!r}"
        except ValueError:
            option = None
            itself = "no option at all"
            self._possible &= _POSITIONS if self.may_be_wrong else set()
        for reading in sorted(self._possible):
            named = map(_READINGS[reading], range(len(question.options)))
            other = dict(zip(named, question.options, strict=True)).get(text)
            if other is None:
                self._possible.remove(reading)
            elif other != option and reading not in self._differences:
                doubt = (
                    f"{question.id}: the answer {excerpt(text)} may be {itself}, or "
                    f"{reading}, which gives {other!r}; every answer in this column fits both"
                )
                self._differences[reading] = line, doubt

    def doubt(self) -> tuple[int, str] | None:
        """The line and the words for a second reading that remains, if one does."""
        remaining = self._possible & self._differences.keys()
        return min((self._differences[each] for each in remaining), default=None)
