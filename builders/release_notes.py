"""The difference between two versions of a dataset, as Markdown for its card or its announcement."""

from collections.abc import Callable, Iterator, Sequence

from foreseal.builders.report import DiffReport, TableDiff
from foreseal.schemas.versions import VersionRecord
from foreseal.support.markdown import escape
from foreseal.support.wording import counted

_NAMED = 5


def release_notes(
    report: DiffReport, earlier: VersionRecord | None, record: VersionRecord | None
) -> Iterator[str]:
    if record:
        since = f" (since {escape(earlier.version)})" if earlier else ""
        yield f"## {escape(record.name)} {escape(record.version)}{since}"
        if record.reason and record != earlier:
            yield escape(record.reason)
    for table in report.tables:
        yield f"- {escape(str(table))}: {in_words(table, escape)}."
    if files := report.other_files:
        for verb in ("added", "removed", "changed"):
            if names := getattr(files, verb):
                yield f"- Other files {verb}: {_some(names, escape)}."
    if report.new:
        yield f"- Digest: {report.new}"


def in_words(table: TableDiff, quote: Callable[[str], str] = str) -> str:
    """Such as `1 row changed (label), 2 added`."""
    if table.status == "added":
        return f"a new table of {counted(table.added, 'row')}"
    if table.status == "removed":
        return f"removed, with its {counted(table.removed, 'row')}"
    parts = []
    if table.changed:
        concerned = _some(list(table.columns), quote)
        parts.append(f"{counted(table.changed, 'row')} changed ({concerned})")
    for count, verb in ((table.added, "added"), (table.removed, "removed")):
        if count:
            parts.append(f"{counted(count, 'row')} {verb}")
    for names, words in (
        (table.columns_added, "columns added"),
        (table.columns_removed, "columns removed"),
        (table.columns_retyped, "columns of another type, or with other class names"),
    ):
        if names:
            parts.append(f"{words}: {_some(names, quote)}")
    return "; ".join(parts) or "the same rows"


def _some(names: Sequence[str], quote: Callable[[str], str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(map(quote, names[:_NAMED])) + more
