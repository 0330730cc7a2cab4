"""The scores of a protocol whose answers are asserted, in words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from foreseal.cli.describe import THIN, span
from foreseal.cli.terminal import table

if TYPE_CHECKING:
    from foreseal import ScoreReport

_STATES = {
    "skipped": "skipped by the entry",
    "open": "open",
    "withheld": "withheld",
    "void": "void",
}
_CAVEATS = {
    "provisional": "Provisional answers, which may still change",
    "changed": "Answers that were changed after they were first published",
    "voided": "Questions that were made void after they were asked",
    "infinite": "Outcomes that were given no chance, and make the log score infinite",
}


def scores(report: ScoreReport) -> Iterator[str]:
    results = report.results
    yield from report.notes
    if filled := sum(result.filled for result in results.values()):
        yield f"Missing forecasts that were scored as no skill: {filled:,}"
    for task, result in results.items():
        states = (f"{n:,} {words}" for key, words in _STATES.items() if (n := _count(result, key)))
        yield ""
        yield ", ".join((f"{task}: {result.scored:,} of {result.questions:,} scored", *states))
        if result.scored:
            header = ("", "n", "score", "95% interval", "no skill", "against it")
            yield from table([header[: 6 if result.no_skill else 4], *_rows(result)])
        if coverage := getattr(result, "coverage", None):
            shares = (f"{float(level):.0%}: {share:.1%}" for level, share in coverage.items())
            yield "  Outcomes within each central interval: " + ", ".join(
                each.replace(" ", "\xa0") for each in shares
            )
        for key, words in _CAVEATS.items():
            if count := _count(result, key):
                yield f"  {words}: {count:,}"
    if any(result.no_skill for result in results.values()):
        yield from ("", "against it: by the paired 95% interval and a sign-flip test.")
    if any(result.intervals[name] for result in results.values() for name in result.thin):
        yield THIN


def _count(result: Any, key: str) -> int:
    return getattr(result, key, 0)


def _rows(result: Any) -> Iterator[tuple[str, ...]]:
    for metric, count in result.counts.items():
        mean, interval = getattr(result, metric), result.intervals[metric]
        value = "infinite" if mean is None else f"{mean:.3f}"
        cells = f"  {metric}", f"{count:,}", value, span(interval, metric in result.thin)
        if metric in result.no_skill:
            yield *cells, f"{result.no_skill[metric]:.3f}", _standing(result, metric)
        else:
            yield *cells, *("", "") * bool(result.no_skill)


def _standing(result: Any, metric: str) -> str:
    if (lead := result.lead.get(metric)) is None:
        return "-"
    if not lead.clear:
        return "unclear"
    return "better" if (lead.difference < 0) == result.lower_is_better[metric] else "worse"
