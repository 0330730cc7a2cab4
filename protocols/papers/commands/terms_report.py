"""The terms command, and its report in words."""

from collections.abc import Iterator
from pathlib import Path

from foreseal.protocols.papers.survey import survey
from foreseal.protocols.papers.survey.remedies import by_kind
from foreseal.protocols.papers.survey.report import FieldSurvey, TermsReport, TermSurvey
from foreseal.support.commands import Command, Flag
from foreseal.support.reports import synthetic, table, wrapped
from foreseal.support.wording import counted


def terms() -> Command:
    return Command(survey.terms, _report, {"fields": Flag("--field")})


def _report(report: TermsReport, output: Path | None = None) -> Iterator[str]:
    yield f"{counted(report.papers, 'paper')} from {report.start} to before {report.until}"
    if report.revised:
        yield f"Left out, since their text is from later: {report.revised:,}"
    yield from synthetic(report.synthetic)
    for field in report.fields:
        yield ""
        yield from _table(field)
        yield from wrapped(_gaps(field))
        if len(report.fields) == 1:
            yield from wrapped(_samples(field))
    if report.warnings:  # last, where a terminal leaves them in sight
        yield ""
        yield from wrapped(_warnings(report))
    yield ""
    yield f"Wrote {output}" if output else "For sample matches, pass --field ID, or -o terms.html."


def _warnings(report: TermsReport) -> Iterator[str]:
    yield "Look at these first:"
    yield from (f"  {each}" for each in report.reading_warnings)
    for advice, concerns in by_kind(report.concerns):
        yield ""
        yield f"{advice.title} ({len(concerns):,}):"
        yield from (f"  {each.warning}" for each in concerns)
        yield f"  What to do: {advice.remedy}"


def _table(field: FieldSurvey) -> Iterator[str]:
    rows = [(field.id, "papers", "alone")]
    notes = ["often as"]
    for rule in (field, *field.directions):
        name = "(the field)" if rule is field else rule.id
        rows.append((f"  {name}", f"{rule.papers:,}", ""))
        notes.append("")
        for mark, listed in (("", rule.terms), ("not ", rule.not_terms)):
            for term in listed:
                rows.append((f"    {mark}{term.term}", f"{term.papers:,}", f"{term.alone:,}"))
                notes.append(_often_as(term))
    for line, note in zip(table(rows), notes, strict=True):
        yield f"{line}  {note}".rstrip()


def _often_as(term: TermSurvey) -> str:
    """What a `*` stood for, or else the phrases that make up a twentieth of the term's papers."""
    if not term.papers:
        return "NO PAPER"
    phrases = [each for each in term.phrases[:2] if each.papers > 2 + term.papers / 20]
    return ", ".join(f"{each.text} {each.papers:,}" for each in term.words[:3] or phrases)


def _gaps(field: FieldSurvey) -> Iterator[str]:
    if field.directions:
        yield f"  Without a direction: {field.uncovered:,} of {counted(field.papers, 'paper')}"
    if field.phrases:
        phrases = ", ".join(f"{each.text} {each.papers:,}" for each in field.phrases[:8])
        yield f"  Frequent phrases that no term has: {phrases}"
    for each in field.overlaps[:1]:
        yield f"  Largest overlap: {each.share:.0%} of {each.smaller} is in {each.larger} too"


def _samples(field: FieldSurvey) -> Iterator[str]:
    for rule in (field, *field.directions):
        if rule.papers:
            yield ""
            yield f"Matches of {rule.id}:"
        for term in (*rule.terms, *rule.not_terms):
            for each in term.samples[:2]:
                yield f"  {each.id} {each.before}[{each.match}]{each.after}"
    if field.samples:
        yield ""
        yield "Papers without a direction:" if field.directions else "Some of its papers:"
    yield from (f"  {each.id} {each.title}" for each in field.samples)
