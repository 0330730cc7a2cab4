"""A report as HTML, for a notebook. All text is escaped here, and nothing grows without bound."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

from markupsafe import Markup
from msgspec import UNSET, Struct
from msgspec.structs import asdict

from foreseal.support.reports import synthetic
from foreseal.support.text import visible

_ROWS = 50
_COLUMNS = 20
_CELL_CHARACTERS = 500
_BLOCK_CHARACTERS = 50_000
_CHARACTERS = 200_000
_DEPTH = 2

_VERDICTS = {1: "FAILED", 3: "INCOMPLETE"}
_ALERT = "border-left: 4px solid #d33; padding-left: 0.5em; font-weight: bold"
# Without these classes, a notebook would typeset what stands between two dollar signs.
_FRAME = Markup('<div class="tex2jax_ignore mathjax_ignore">{}</div>')


def document(parts: Iterable[Markup]) -> str:
    """As many of the blocks as fit. So whatever a reader must not miss has to come first."""
    kept, is_whole = _fitting(parts, _CHARACTERS)
    if not is_whole:
        kept.append(alert("There is more, which is not shown here; read the report's keys."))
    return str(_FRAME.format(Markup("\n").join(kept)))


def blocks(record: Any, depth: int = _DEPTH) -> Iterator[Markup]:
    """Any record: its verdict and warnings, a table of its plain values, and then its other keys."""
    yield heading(type(record).__name__)
    yield from cautions(record)
    values = {key: each for key, each in asdict(record).items() if _is_set(each)}
    values.pop("warnings", None)
    for key in ("findings", "problems", "not_checked"):
        if key in values:
            yield from _part(key, values.pop(key), depth)
    plain = {key: each for key, each in values.items() if not _is_compound(each)}
    if plain:
        yield table("", (), plain.items())
    for key, each in values.items():
        if key not in plain:
            yield from _part(key, each, depth)


def cautions(record: Any) -> Iterator[Markup]:
    """What must be plain in any report. Its exit code tells whether all is well."""
    if code := getattr(record, "exit_code", 0):
        yield alert(_VERDICTS.get(code, "FAILED"))
    elif getattr(record, "verdict", None) == "ok":
        yield heading("OK")
    yield from map(alert, synthetic(getattr(record, "synthetic", False) is True))
    if part := getattr(record, "slice", None):
        yield alert(f"SLICE: only the questions with {part}, and not the whole scope.")
    yield from listing("Warnings", getattr(record, "warnings", ()), is_alert=True)


def heading(text: str) -> Markup:
    return Markup("<h4>{}</h4>").format(_cell(text))


def alert(text: str) -> Markup:
    return Markup('<p role="alert" style="{}">{}</p>').format(_ALERT, _cell(text))


def paragraph(text: str) -> Markup:
    return Markup("<p>{}</p>").format(_cell(text))


def listing(title: str, lines: Sequence[object], is_alert: bool = False) -> Iterator[Markup]:
    """Lines under a title, or nothing if there are none."""
    if lines:
        items = (Markup("<li>{}</li>").format(_cell(each)) for each in lines[:_ROWS])
        shown, _ = _fitting(items, _BLOCK_CHARACTERS)
        opening = (alert if is_alert else paragraph)(f"{title} ({len(lines):,}):")
        yield opening + Markup("<ul>{}</ul>").format(Markup().join(shown)) + _more(lines, shown)


def table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> Markup:
    """Each row's first cell is its heading."""
    every = list(rows)
    shown, _ = _fitting(map(_row, every[:_ROWS]), _BLOCK_CHARACTERS)
    top = Markup("<caption>{}</caption>").format(_cell(caption)) if caption else Markup()
    if header:
        names = Markup().join(Markup("<th>{}</th>").format(_cell(n)) for n in header[:_COLUMNS])
        top += Markup("<thead><tr>{}</tr></thead>").format(names)
    whole = Markup("<table>{}<tbody>{}</tbody></table>").format(top, Markup().join(shown))
    if len(header) > _COLUMNS:
        whole += paragraph(f"... and {len(header) - _COLUMNS:,} more columns")
    return whole + _more(every, shown)


def _fitting(parts: Iterable[Markup], room: int) -> tuple[list[Markup], bool]:
    """The first parts that fit, and whether that is all of them."""
    kept: list[Markup] = []
    for part in parts:
        if (room := room - len(part)) < 0:
            return kept, False
        kept.append(part)
    return kept, True


def _more(every: Sequence[object], shown: Sequence[object]) -> Markup:
    rest = len(every) - len(shown)
    return paragraph(f"... and {rest:,} more") if rest else Markup()


def _row(cells: Sequence[object]) -> Markup:
    first, *others = map(_cell, cells[:_COLUMNS])
    rest = Markup().join(Markup("<td>{}</td>").format(each) for each in others)
    return Markup("<tr><th>{}</th>{}</tr>").format(first, rest)


def _part(key: str, value: Any, depth: int) -> Iterator[Markup]:
    title = key.replace("_", " ").capitalize()
    if isinstance(value, Struct):
        yield from blocks(value, depth - 1) if depth else [table("", (), [(key, value)])]
    elif isinstance(value, Mapping):
        yield table(title, (), value.items())
    elif len(kinds := set(map(type, value))) == 1 and issubclass(kind := kinds.pop(), Struct):
        keys = kind.__struct_fields__
        yield table(title, keys, ([getattr(each, name) for name in keys] for each in value))
    else:
        yield from listing(title, value)


def _is_set(value: object) -> bool:
    is_empty = isinstance(value, Mapping | list | tuple) and not value
    return value is not None and value is not UNSET and not is_empty


def _is_compound(value: object) -> bool:
    return isinstance(value, Struct | Mapping | list | tuple)


def _cell(value: object) -> str:
    """Plain text, which `Markup.format` then escapes."""
    text = _words(value, _DEPTH)
    if len(text) > _CELL_CHARACTERS:
        text = text[:_CELL_CHARACTERS] + "..."
    return visible(text).encode(errors="backslashreplace").decode()


def _words(value: object, depth: int) -> str:
    if value is None or value is UNSET:
        return ""
    if isinstance(value, float):
        return f"{value:.6g}"
    if not _is_compound(value):
        return str(value)
    if not depth:
        return "..."
    items: Any = asdict(value) if isinstance(value, Struct) else value
    if isinstance(items, Mapping):
        parts = (f"{key}: {_words(each, depth - 1)}" for key, each in items.items())
    else:
        parts = (_words(each, depth - 1) for each in items)
    return ", ".join(islice(parts, _ROWS)) + (", ..." if len(items) > _ROWS else "")
