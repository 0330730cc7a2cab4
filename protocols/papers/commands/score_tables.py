"""The tables of a score, for attention and for ideas."""

from __future__ import annotations

from collections.abc import Iterator

import foreseal
from foreseal.support.reports import THIN, section, span, table


def attention_scores(report: foreseal.ScoreReport) -> Iterator[str]:
    results = report.results.values()
    rows = [["", "n", "score", "95% interval", "uniform", "constant", "against it"]]
    headings = {}  # a task's name stands on a line of its own, so that it widens no column
    for name, result in report.results.items():
        headings[len(rows)] = name
        rows += _task_rows(result)
    yield ""
    for place, line in enumerate(table(rows)):
        if place in headings:
            yield headings[place]
        yield line
    yield ""
    yield "accuracy: the share right. brier: the squared error of the probabilities; lower is better."
    if any(result.spearman is not None for result in results):
        yield "spearman: how well the order of the shares was forecast, from -1 to 1."
    yield "uniform: even odds. constant: the one forecast for every question that is best in hindsight."
    yield "against it: by the paired 95% interval and a sign-flip test."
    if any(result.thin for result in results):
        yield THIN
    yield "decisive: accuracy on the changes beyond noise; it selects on the outcome."


def _task_rows(result: foreseal.TaskResult) -> Iterator[list[str]]:
    def measured(metric: str) -> list[str]:
        interval = span(result.intervals[metric], metric in result.thin)
        return [f"{getattr(result, metric):.3f}", interval]

    for metric, lead in result.lead.items():
        count = result.brier_scored if metric == "brier" else result.scored
        lower_is_better = metric == "brier"
        standing = "unclear"
        if lead.clear:
            standing = "better" if (lead.difference > 0) != lower_is_better else "worse"
        baselines = [f"{result.uniform[metric]:.3f}", f"{result.best_constant[metric]:.3f}"]
        yield [f"  {metric}", f"{count:,}", *measured(metric), *baselines, standing]
    if result.decisive:
        yield ["  decisive", f"{result.decisive:,}", *measured("decisive_accuracy"), "", "", ""]
    if result.unscored:
        yield ["  unscored", f"{result.unscored:,}", "", "", "", "", ""]


def ideas_scores(report: foreseal.ScoreReport) -> Iterator[str]:
    for number, each in enumerate(report.judges, 1):
        standing = "self-judged" if each.self_judged else "signed by a key of --signers"
        yield ""
        yield f"Judge {number}: {each.manifest.judge}, {standing}"
        yield from section("Declared overrides", each.manifest.overrides)
        yield from section("Settings that its server refused", each.manifest.usage.dropped)
        yield from section("Warnings", each.warnings)
        yield from _judged(each.result)
    yield ""
    for both in report.agreement:
        kappa = "undefined" if both.kappa is None else f"{both.kappa:.2f}"
        share = f"{both.agreement or 0:.0%} of {both.pairs:,} pairs"
        yield f"Judges {both.judges[0]} and {both.judges[1]} agree on {share} (kappa {kappa})"
    yield from report.notes


def _judged(result: foreseal.IdeasResult) -> Iterator[str]:
    def row(
        name: str, count: int, mean: float, interval: tuple[float, float] | None
    ) -> tuple[str, ...]:
        return name, f"{count:,}", f"{mean:.3f}", span(interval, result.thin)

    rows: list[tuple[str, ...]] = [("", "episodes", "mean", "95% interval")]
    rows += [
        row(name, result.scored, getattr(result, name), interval)
        for name, interval in result.intervals.items()
    ]
    diagnostics = {
        "strict gate": result.strict,
        "past window": result.past,
        "target less past": result.over_past,
        "before the knowledge date": result.before,
        "from the knowledge date": result.after,
    }
    rows += [
        row(f"hit, {name}", part.episodes, part.means["hit"], part.intervals["hit"])
        for name, part in diagnostics.items()
        if part
    ]
    yield from table(rows)
    if any(each[-1].endswith("*") for each in rows):
        yield THIN
    if result.too_early:
        yield f"Papers dated by the round's close earn no credit. Matches lost so: {result.too_early:,}"
    yield f"Slots filled {result.slots_filled or 0:.0%}, repeated titles {result.repeated_titles:,}"
    yield f"Null judgments {result.null_judgments:,}, unscored episodes {result.unscored:,}"
    if result.generality is not None:
        rates = (
            f"{level}: {rate.credited:.0%} of {rate.ideas:,}"
            for level, rate in result.by_generality.items()
        )
        yield f"Generality {result.generality:.1f} of 12. Ideas credited, by generality: {'; '.join(rates)}"
