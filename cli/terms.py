"""The terms command."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import foreseal
from foreseal.cli import describe, options
from foreseal.cli.terminal import fitted, show, table
from foreseal.support.wording import counted

if TYPE_CHECKING:
    from foreseal.protocols.papers.survey.report import FieldSurvey, TermSurvey

app = Typer()


@app.command()
def terms(
    recipe: Annotated[Path, Argument(metavar="RECIPE", help="A TOML recipe, or a recipe.json.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Also write an offline HTML page."),
    ] = None,
    field: Annotated[
        list[str] | None, Option(metavar="ID", help="Only this field, with samples. Repeatable.")
    ] = None,
    until: Annotated[
        str | None,
        Option(metavar="DAY", help="Read papers before this. [default: the first cutoff]"),
    ] = None,
    sources: options.Sources = None,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    skip_invalid: options.SkipInvalid = False,
    as_json: options.Json = False,
) -> None:
    """Show what each term of a recipe matches, and what is missed."""
    report = foreseal.terms(
        recipe,
        output,
        fields=field or (),
        until=until,
        sources=sources or (),
        columns=options.pairs(columns),
        encoding=encoding,
        skip_invalid=skip_invalid,
    )
    show(report, as_json, lambda each: _report(each, output))


def _report(report: "foreseal.TermsReport", page: Path | None) -> Iterator[str]:
    yield f"{counted(report.papers, 'paper')} from {report.start} to before {report.until}"
    if report.revised:
        yield f"Left out, since their text is from later: {report.revised:,}"
    yield from describe.synthetic(report.synthetic)
    for field in report.fields:
        yield ""
        yield from _table(field)
        yield from fitted(_gaps)(field)
        if len(report.fields) == 1:
            yield from fitted(_samples)(field)
    if report.warnings:  # last, where a terminal leaves them in sight
        yield from ("", "Look at these first:")
        yield from fitted(iter)([f"  {each}" for each in report.warnings])
    yield ""
    yield f"Wrote {page}" if page else "For sample matches, pass --field ID, or -o terms.html."


def _table(field: "FieldSurvey") -> Iterator[str]:
    rows, notes = [(field.id, "papers", "alone")], ["often as"]
    for rule in (field, *field.directions):
        rows.append(("  (the field)" if rule is field else f"  {rule.id}", f"{rule.papers:,}", ""))
        notes.append("")
        for mark, terms in (("", rule.terms), ("not ", rule.not_terms)):
            rows += [(f"    {mark}{t.term}", f"{t.papers:,}", f"{t.alone:,}") for t in terms]
            notes += map(_often_as, terms)
    lines = list(table(rows))
    yield from (f"{line}  {note}".rstrip() for line, note in zip(lines, notes, strict=True))


def _often_as(term: "TermSurvey") -> str:
    """What a `*` stood for, or else the phrases that make up a twentieth of the term's papers."""
    common = term.words[:3] or [
        each for each in term.phrases[:2] if each.papers > 2 + term.papers / 20
    ]
    return (
        ", ".join(f"{each.text} {each.papers:,}" for each in common) if term.papers else "NO PAPER"
    )


def _gaps(field: "FieldSurvey") -> Iterator[str]:
    if field.directions:
        yield f"  Without a direction: {field.uncovered:,} of {counted(field.papers, 'paper')}"
    if field.phrases:
        phrases = ", ".join(f"{each.text} {each.papers:,}" for each in field.phrases[:8])
        yield f"  Frequent phrases that no term has: {phrases}"
    for each in field.overlaps[:1]:
        yield f"  Largest overlap: {each.share:.0%} of {each.smaller} is in {each.larger} too"


def _samples(field: "FieldSurvey") -> Iterator[str]:
    for rule in (field, *field.directions):
        yield from ("", f"Matches of {rule.id}:") if rule.papers else ()
        for term in (*rule.terms, *rule.not_terms):
            yield from (f"  {s.id} {s.before}[{s.match}]{s.after}" for s in term.samples[:2])
    if field.samples:
        yield from (
            "",
            "Papers without a direction:" if field.directions else "Some of its papers:",
        )
    yield from (f"  {each.id} {each.title}" for each in field.samples)
