"""The tables of `score --by`, for any protocol."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from foreseal.cli.terminal import table

if TYPE_CHECKING:
    from foreseal import ScoreReport


def breakdown(report: ScoreReport) -> Iterator[str]:
    for key, slices in report.by.items():
        for task in report.results:
            if results := {value: each[task] for value, each in slices.items() if task in each}:
                yield from ("", f"Slices of {task} by {key}")
                yield from _table(results)
    if report.by:
        yield from ("", "Each row is a slice, and not the entry's score. --json has its intervals.")


def _table(results: Mapping[str, Any]) -> Iterator[str]:
    metrics = list(dict.fromkeys(name for each in results.values() for name in each.intervals))
    rows = [("", "n", *metrics)]
    for value, result in results.items():
        means = (getattr(result, name) for name in metrics)
        cells = ("-" if mean is None else f"{mean:.3f}" for mean in means)
        rows.append((f"  {value or '(none)'}", f"{result.scored:,}", *cells))
    return table(rows)
