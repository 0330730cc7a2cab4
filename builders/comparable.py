"""Two tables' columns in forms that are equal just where their values are the same."""

from collections.abc import Sequence

from foreseal.release.tables import values
from foreseal.release.tables.engine import OpenTable, TableColumn
from foreseal.support.tables import column_key

# The last two are what pandas calls an index without a name, in Parquet and in CSV.
_IDS = ("id", "idx", "uid", "uuid", "guid", "qid", "index", "key", "indexlevel0", "unnamed0")
_DECIMAL = r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]{1,3})?"


def is_an_id(name: str) -> bool:
    return column_key(name) in _IDS


def comparable(one: OpenTable, other: OpenTable, names: Sequence[str]) -> tuple[str, str]:
    """A query for each table, with these columns as v0, v1 and so on."""

    def query(own: OpenTable, theirs: OpenTable) -> str:
        forms = (_form(own.columns[name], theirs.columns[name]) for name in names)
        cells = ", ".join(f"{form} AS v{place}" for place, form in enumerate(forms))
        return f"SELECT {cells} FROM {own.view}"

    return query(one, other), query(other, one)


def _form(own: TableColumn, theirs: TableColumn) -> str:
    """As exact as both formats allow. CSV has no types, and cannot tell empty from missing."""
    untyped = [each for each in (own, theirs) if each.table.is_untyped]
    is_stored_alike = (own.stored, own.declared) == (theirs.stored, theirs.declared)
    if is_stored_alike and not untyped:
        is_bulky = own.declared in ("bytes", "list", "record")
        return own.text if is_bulky else own.sql
    if is_stored_alike and (len(untyped) == 1 or own.kind != theirs.kind):
        return f"nullif({own.sql}, '')"
    if own.table.is_untyped and theirs.declared == "number":
        is_a_number = f"regexp_full_match({own.sql}, {values.literal(_DECIMAL)})"
        as_a_number = values.text_of_spelled(own.sql, "number")
        if theirs.stored.id == "double":  # such as 0.10000000000000001, as C prints 0.1
            as_a_number = values.text_as_float(own.sql)
        return f"CASE WHEN {is_a_number} THEN {as_a_number} ELSE nullif({own.sql}, '') END"
    return own.text
