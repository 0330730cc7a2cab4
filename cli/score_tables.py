"""The tables of a score, for any protocol."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import foreseal
from foreseal.support.reports import THIN, decimal, span, table

_STATES = {
    "skipped": "skipped by the entry",
    "open": "open",
    "withheld": "withheld",
    "void": "void",
}

_WIS_PARTS = ("dispersion", "overprediction", "underprediction")

_CAVEATS = {
    "invalid": "Invalid answers, which are blank or unusable",
    "provisional": "Provisional answers, which may still change",
    "changed": "Answers that were changed after they were first published",
    "voided": "Questions that were made void after they were asked",
    "infinite": "Outcomes that were given no chance, and make the log score infinite",
}


def by_metric(report: foreseal.ScoreReport) -> Iterator[str]:
    """A table for each task, with a row for each metric."""
    results = report.results.values()
    yield from report.notes
    if filled := sum(result.filled for result in results if hasattr(result, "invalid")):
        yield f"Missing answers, which are wrong: {filled:,}"
    if filled := sum(result.filled for result in results if not hasattr(result, "invalid")):
        yield f"Missing forecasts that were scored as no skill: {filled:,}"
    for task, result in report.results.items():
        yield ""
        yield from _task(task, result, "guessing" if report.gives_answers else "no skill")
    if any(result.no_skill for result in results):
        yield ""
        yield "against it: by the paired 95% interval and a sign-flip test."
    if any(result.intervals[name] for result in results for name in result.thin):
        yield THIN


def _task(task: str, result: Any, guess: str) -> Iterator[str]:
    states = [f"{count:,} {words}" for words, count in _counts(result, _STATES)]
    yield ", ".join([f"{task}: {result.scored:,} of {result.questions:,} scored", *states])
    if result.scored:
        header = ["", "n", "score", "95% interval"]
        if result.no_skill:
            header += [guess, "against it"]
        yield from table([header, *(_row(result, metric) for metric in _shown(result))])
    if step := getattr(result, "step", None):
        yield f"  Rounded to a step of {step:g}"
    if getattr(result, "scale", None):
        yield "  On the log scale: each value x is taken as ln(1 + x)"
    if isinstance(overall := getattr(result, "overall", None), float):
        yield f"  Overall, with each of the recipe's scopes counting alike: {overall:.3f}"
    if isinstance(getattr(result, "dispersion", None), float):
        parts = (f"{name}\xa0{getattr(result, name):.3f}" for name in _WIS_PARTS)
        yield f"  wis is the sum of {', '.join(parts)}"
    if coverage := getattr(result, "coverage", None):
        # A no-break space keeps each level on the same line as its share.
        shares = (f"{float(level):.0%}:\xa0{share:.1%}" for level, share in coverage.items())
        yield f"  Outcomes within each central interval: {', '.join(shares)}"
    for words, count in _counts(result, _CAVEATS):
        yield f"  {words}: {count:,}"


def _shown(result: Any) -> list[str]:
    """A rounded result may have counted a metric whose mean it keeps back."""
    return [name for name in result.counts if isinstance(getattr(result, name), float | None)]


def _counts(result: Any, words_by_key: Mapping[str, str]) -> Iterator[tuple[str, int]]:
    """The words for each count that the result has and that is not zero."""
    for key, words in words_by_key.items():
        if count := getattr(result, key, 0):
            yield words, count


def _row(result: Any, metric: str) -> list[str]:
    mean = getattr(result, metric)
    row = [
        f"  {metric}",
        f"{result.counts[metric]:,}",
        "infinite" if mean is None else f"{mean:.3f}",
        span(result.intervals[metric], metric in result.thin),
    ]
    if metric in result.no_skill:
        row += [f"{result.no_skill[metric]:.3f}", _standing(result, metric)]
    elif result.no_skill:
        row += ["", ""]
    return row


def _standing(result: Any, metric: str) -> str:
    if (lead := result.lead.get(metric)) is None:
        return "-"
    if not lead.clear:
        return "unclear"
    return "better" if (lead.difference < 0) == result.lower_is_better[metric] else "worse"


def by_slice(report: foreseal.ScoreReport) -> Iterator[str]:
    """The tables of `score --by`."""
    for key, slices in report.by.items():
        for task in report.results:
            if results := {value: each[task] for value, each in slices.items() if task in each}:
                yield ""
                yield f"Slices of {task} by {key}"
                yield from _slices(results)
    if report.by:
        yield ""
        yield "Each row is a slice, and not the entry's score. --json has its intervals."


def _slices(results: Mapping[str, Any]) -> Iterator[str]:
    metrics = list(dict.fromkeys(name for each in results.values() for name in each.intervals))
    rows = [("", "n", *metrics)]
    for value, result in results.items():
        means = (decimal(getattr(result, name)) for name in metrics)
        rows.append((f"  {value or '(none)'}", f"{result.scored:,}", *means))
    return table(rows)


def beside_amended(report: foreseal.ScoreReport) -> Iterator[str]:
    """A round's first scores, beside those under today's answers."""
    if report.amended is None:
        return
    rows = [["", "first", "n", "amended", "n"]]
    for each in report.amended.comparison:
        first = [decimal(each.first), f"{each.first_scored:,}"]
        amended = [decimal(each.amended), f"{each.amended_scored:,}"]
        rows.append([f"{each.task} {each.metric}", *first, *amended])
    yield ""
    yield "AMENDED since this round was decided. The first scores rank, and are those above."
    yield from table(rows)
    yield "`foreseal leaderboard` shows whether the amendment would change who is first."
