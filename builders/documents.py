"""Files that people write by hand, checked against a published schema with every problem placed."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from foreseal.schemas.published import schema
from foreseal.schemas.recipe import Flaw, Key
from foreseal.schemas.times import spell_time
from foreseal.support import canonical, limits
from foreseal.support.dates import parse_day, parse_time
from foreseal.support.errors import InputError, excerpt, suggest
from foreseal.support.rows import whole_json
from foreseal.support.text import read_text
from foreseal.support.written import check_toml

if TYPE_CHECKING:
    from jsonschema import ValidationError

T = TypeVar("T")

_TABLE = re.compile(r"\s*(\[\[?)([^\[\]=,]+)\]\]?\s*(?:#.*)?")
_ASSIGNMENT = re.compile(r"([\w.\"'\s-]+)=")
_KINDS = {
    "string": "text in quotes",
    "array": "a list in square brackets",
    "object": "a table",
    "boolean": "true or false",
}


@dataclass(frozen=True)
class Document:
    path: Path
    text: str
    data: dict[str, Any]
    first_line: int = 1

    @classmethod
    def read(cls, path: Path) -> "Document":
        """TOML, or JSON if it opens with a brace."""
        text = read_text(path)
        try:
            if text.lstrip().startswith("{"):
                data = canonical.loads(whole_json(text.encode(), path))
            else:
                check_toml(text, path)
                canonical.check_depth(data := tomllib.loads(text))
            return cls(path, text, _plain(data))
        except RecursionError:
            raise InputError(f"{path}: {canonical.too_deep()}") from None
        except ValueError as error:
            raise InputError(_syntax_problem(path, text, error)) from None

    def convert(self, schema_name: str, kind: type[T]) -> T:
        try:
            return msgspec.convert(self.data, kind)
        except ValueError as error:
            first = f"{self.path}: {error}"
        # The schema is made from the same type. It is slower, but tells every problem.
        from jsonschema import Draft202012Validator

        errors = Draft202012Validator(schema(schema_name)).iter_errors(self.data)
        found = (flaw for error in errors for flaw in _explain(error))
        flaws = dict.fromkeys(islice(found, limits.PROBLEMS))
        raise InputError(*[self.place(key, message) for key, message in flaws] or [first])

    def read_dates(self) -> None:
        """Put a recipe's dates and times into one spelling."""
        tables: list[tuple[Key, Any, tuple[str, ...]]]
        tables = [(("corpus",), self.data.get("corpus"), ("from", "until"))]
        if isinstance(rounds := self.data.get("rounds"), dict):
            times = ("deadline", "closes", "reveals")
            tables += [(("rounds", name), table, times) for name, table in rounds.items()]
        for home, table, keys in tables:
            for key in keys:
                if isinstance(table, dict) and key in table:
                    try:
                        value, is_day = table[key], home == ("corpus",)
                        table[key] = (
                            str(parse_day(value)) if is_day else spell_time(parse_time(value))
                        )
                    except ValueError as error:
                        raise InputError(self.place((*home, key), str(error))) from None

    def place(self, key: Key, message: str) -> str:
        name = ".".join(part for part in key if isinstance(part, str))
        return f"{self.path}:{self._line(key)}: {name}{': ' if name else ''}{message}"

    def _line(self, key: Key) -> int:
        """The line of a TOML key, or of the nearest table around it."""
        around = (key[:length] for length in range(len(key), 0, -1))
        return next((self._lines[each] for each in around if each in self._lines), self.first_line)

    @cached_property
    def _lines(self) -> dict[Key, int]:
        """Where each key and table first appears. tomllib keeps no positions."""
        lines: dict[Key, int] = {}
        entries: Counter[Key] = Counter()
        table: Key = ()
        for number, line in enumerate(self.text[: limits.WRITTEN_BYTES].split("\n"), 1):
            if header := _TABLE.fullmatch(line[:200]):
                key = table = _parts(header[2])
                if header[1] == "[[":
                    entries[table] += 1
                    key = table = (*table, entries[table] - 1)
            elif assignment := _ASSIGNMENT.match(line[:200]):
                key = (*table, *_parts(assignment[1]))
            else:
                continue
            for length in range(1, len(key) + 1):
                lines.setdefault(key[:length], number)
        return lines


def _parts(dotted: str) -> Key:
    return tuple(part.strip(" \t\"'") for part in dotted.split("."))


def _plain(value: Any) -> Any:
    """JSON's types, with text in NFC as that of papers is, so that accented terms match."""
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_plain(inner) for inner in value]
    if isinstance(value, date | time):
        return value.isoformat()
    return (
        unicodedata.normalize("NFC", value.encode().decode()) if isinstance(value, str) else value
    )


def _syntax_problem(path: Path, text: str, error: ValueError) -> str:
    if not isinstance(error, tomllib.TOMLDecodeError):
        return f"{path}:{getattr(error, 'lineno', 1)}: {canonical.explain(error)}"
    lines = text.split("\n")
    at = re.search(r"at line (\d+)", str(error))
    number = int(at[1]) if at else len(lines)
    hint = ""
    if re.search("[\u201c\u201d\u2018\u2019\u00a0]", lines[number - 1]):
        hint = "; replace the curly quotes or no-break spaces with plain ones"
    elif "\\" in lines[number - 1]:
        hint = "; write paths with /, or in 'single quotes'"
    elif re.search(r"= *\d+[/.-]\d+[/.-]\d", lines[number - 1]):
        hint = "; write dates as YYYY-MM-DD, and versions in quotes"
    return f"{path}:{number}: not valid TOML: {error}{hint}"


def _explain(error: "ValidationError") -> Iterator[Flaw]:
    key = tuple(error.absolute_path)
    value: Any = error.instance
    rules: Any = error.schema
    match error.validator:
        case "anyOf":  # an optional value: say what is wrong with it as a value
            for inner in error.context or ():
                if inner.validator_value != "null":
                    yield from _explain(inner)
        case "additionalProperties":
            for name in sorted(value.keys() - rules["properties"].keys()):
                yield (*key, name), f"unknown key{suggest(name, rules['properties'])}"
        case "required":
            for name in rules["required"]:
                if name not in value:
                    yield key, f"the key {name!r} is missing"
        case "type":
            yield key, f"{excerpt(value)} must be {_KINDS.get(rules['type'], rules['type'])}"
        case "pattern":
            yield key, f"{excerpt(value)} is not {rules['description']}"
        case "enum":
            yield key, f"{excerpt(value)} is unknown{suggest(str(value), rules['enum'])}"
        case "minItems":
            yield key, f"it needs at least {rules['minItems']}, and has {len(value)}"
        case _:
            yield key, error.message
