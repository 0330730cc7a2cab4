"""The card's account of data quality."""

from collections.abc import Iterator

from foreseal.builders.corpus.quality import THIN
from foreseal.builders.report import Quality
from foreseal.support import markdown


def quality_section(quality: Quality) -> str:
    return "\n\n".join(_paragraphs(quality))


def _paragraphs(quality: Quality) -> Iterator[str]:
    if quality.warnings:
        yield "\n".join(
            f"- {markdown.escape(each[0].upper() + each[1:])}." for each in quality.warnings
        )
    yield "Distinct papers per month:"
    months = [f"{month:02}" for month in range(1, 13)]
    years = dict.fromkeys(month[:4] for month in quality.months)
    yield markdown.table(
        ("Year", *months),
        ((year, *(quality.months.get(f"{year}-{m}", "") for m in months)) for year in years),
    )
    yield from _coverage(quality)
    yield "A paper's text can come from a later version than its date, which a date filter cannot see."
    yield markdown.table(
        (
            "Cutoff",
            "Papers before it",
            "With text from on or after it",
            "With text of unknown date",
        ),
        ((each.cutoff, each.papers, each.revised, each.unknown) for each in quality.revised),
    )


def _coverage(quality: Quality) -> Iterator[str]:
    rows = []
    for name, each in quality.coverage.items():
        thin = ", ".join(
            f"{one.period}: {one.covered}" for one in quality.thin if one.field == name
        )
        cover = (
            ()
            if each.covered is None
            else (each.covered, f"{each.covered / (each.papers or 1):.0%}", thin)
        )
        rows.append((name, each.papers, *cover))
    if len(rows[0]) > 2:
        yield f"A covered paper has a direction. A thin window has fewer than {THIN} such papers."
    yield markdown.table(
        ("Field", "Papers", "Covered", "Coverage", "Thin windows")[: len(rows[0])], rows
    )
