"""The one text that stands for a value, in whatever format it was saved.

The hash of a table's rows is made from these, so a change here is a new format. Values of JSON
are spelled in Python, and all others in SQL. Both must agree.
"""

import math
from typing import Any

from foreseal.schemas.versions import ValueKind

# How a column of plain text must be written throughout, to count as of another kind. A number
# with a leading or a trailing zero, such as 007 or 3.10, may be a name, so it stays text.
SPELLINGS: dict[ValueKind, str] = {
    "number": r"-?(0|[1-9][0-9]*)|-?(0|[1-9][0-9]{0,16})\.(0|[0-9]{0,21}[1-9])"
    r"|-?[1-9](\.[0-9]{0,16}[1-9])?e[+-]?[0-9]{1,3}|-?inf",
    "boolean": "true|false|True|False|TRUE|FALSE",
    "time": r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
    r"([T ][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,6}0{0,3})?(Z|[+-][0-9]{2}:?[0-9]{2})?)?",
}
_WHOLE_BELOW = 1e16  # from here on, a float is spelled with an exponent
_KINDS_IN_JSON: dict[type, ValueKind] = {
    bool: "boolean",
    int: "number",
    float: "number",
    str: "text",
    list: "list",
    dict: "record",
}


def kind_in_json(kind: type) -> ValueKind | None:
    return _KINDS_IN_JSON.get(kind)


def text_of_json(value: Any) -> str | None:
    """The text of a cell, which is None if it is missing or NaN."""
    return value if value is None or type(value) is str else _within(value)


def _within(value: Any) -> str | None:
    """A value as it is spelled within a list or a record."""
    match value:
        case None:
            return None
        case bool():
            return "true" if value else "false"
        case str():
            return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
        case float() if math.isnan(value):
            return None
        case float() if value.is_integer() and abs(value) < _WHOLE_BELOW:
            return str(int(value))
        case list():
            return "[" + ",".join(_within(each) or "null" for each in value) + "]"
        case dict():
            texts = ((key, _within(value[key])) for key in sorted(value))
            return "{" + ",".join(f"{_within(key)}:{text}" for key, text in texts if text) + "}"
    return repr(value)


def kind_of_type(stored: Any) -> ValueKind:
    """The kind of value that one of DuckDB's types holds."""
    name = stored.id
    if name.endswith(("int", "integer")) or name in ("float", "double", "decimal"):
        return "number"
    if name.startswith(("timestamp", "date")):
        return "time"
    others: dict[str, ValueKind] = {
        "boolean": "boolean",
        "blob": "bytes",
        "list": "list",
        "array": "list",
        "map": "list",
        "struct": "record",
    }
    return others.get(name, "text")


def text_of_typed(value: str, stored: Any, depth: int = 0) -> str:
    """SQL for the text of `value`, which is SQL of the type `stored`."""
    match stored.id:
        case "float" | "double":
            return _text_of_float(value)
        case "decimal":
            short = rf"regexp_replace({value}::VARCHAR, '\.0*$|(\.[0-9]*[1-9])0+$', '\1')"
            return text_of_spelled(rf"regexp_replace({short}, '^(-?)(\.|$)', '\10\2')", "number")
        case "timestamp with time zone":
            return _text_of_time(f"make_timestamp(epoch_us({value}))")
        case name if name.startswith("timestamp"):
            return _text_of_time(value)
        case "blob":
            return f"sha256({value})"
        case "list" | "array":
            item = _within_typed(f"item{depth}", stored.children[0][1], depth + 1)
            items = f"list_transform({value}, lambda item{depth}: coalesce({item}, 'null'))"
            return f"('[' || array_to_string({items}, ',') || ']')"
        case "struct":
            return _text_of_record(value, stored.children, depth)
    return f"{value}::VARCHAR"


def text_as_float(text: str) -> str:
    """SQL for the text of the float that is nearest to a number, however that is written."""
    return _text_of_float(f"try_cast({text} AS DOUBLE)")


def text_of_spelled(text: str, kind: ValueKind) -> str:
    """SQL for the text of a value that is written as SPELLINGS has it for its kind."""
    match kind:
        case "number":
            as_float = text_as_float(text)
            # One with more digits than a float holds keeps them.
            is_a_float = (
                f"regexp_matches({text}, '[.eE]') AND {_digits(text)} = {_digits(as_float)}"
            )
            return f"CASE WHEN {is_a_float} THEN {as_float} ELSE {text} END"
        case "boolean":
            return f"lower({text})"
        case "time":
            moment = f"make_timestamp(epoch_us(try_cast({text} AS TIMESTAMPTZ)))"
            return f"coalesce({_text_of_time(moment)}, {text})"  # 2024-13-45 is no day
    return text


def literal(text: str) -> str:
    """Any text as SQL."""
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def _text_of_float(value: str) -> str:
    is_whole = f"{value} = trunc({value}) AND abs({value}) < {_WHOLE_BELOW}"
    return (
        f"CASE WHEN isnan({value}) THEN NULL WHEN {is_whole} THEN {value}::BIGINT::VARCHAR "
        f"ELSE {value}::VARCHAR END"
    )


def _digits(number: str) -> str:
    return f"trim(regexp_replace({number}, '[eE].*|[-.]', '', 'g'), '0')"


def _text_of_time(value: str) -> str:
    return f"regexp_replace({value}::VARCHAR, ' 00:00:00$', '')"


def _text_of_record(value: str, fields: list[tuple[str, Any]], depth: int) -> str:
    """Its keys are sorted, and one without a value is left out, as JSON may leave it out."""
    parts = {
        name: literal(f"{_within(name)}:")
        + " || "
        + _within_typed(f"struct_extract_at({value}, {place})", stored, depth)
        for place, (name, stored) in enumerate(fields, 1)
    }
    joined = f"concat_ws(',', {', '.join(parts[name] for name in sorted(parts))})"
    return f"CASE WHEN {value} IS NOT NULL THEN '{{' || {joined} || '}}' END"


def _within_typed(value: str, stored: Any, depth: int) -> str:
    text = text_of_typed(value, stored, depth)
    if kind_of_type(stored) in ("text", "time", "bytes"):
        return rf"""('"' || replace(replace({text}, '\', '\\'), '"', '\"') || '"')"""
    return text
