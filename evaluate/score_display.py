"""A score as a notebook shows it, for any protocol."""

from collections.abc import Iterator, Mapping
from typing import Any

from markupsafe import Markup
from msgspec.structs import asdict, astuple

from foreseal.evaluate.score import ScoreReport
from foreseal.support import notebook
from foreseal.support.reports import THIN, advantages, decimal, span


def blocks(report: ScoreReport) -> Iterator[Markup]:
    is_plain = report.gives_answers and report.receipt is None
    opening = "Score of a model's answers" if is_plain else f"{report.timing.upper()} score"
    yield notebook.heading(f"{opening} on the scope {report.scope}")
    yield from notebook.cautions(report)
    yield from map(notebook.alert, _cautions(report))
    for judge in report.judges:
        standing = "SELF-JUDGED" if judge.self_judged else "signed by a key of the signers"
        name = f"Judged by {judge.manifest.judge}, {standing}"
        yield from notebook.listing("Warnings about the judge below", judge.warnings, is_alert=True)
        yield from _task(name, judge.result)
    if not report.judges:
        for task, result in report.results.items():
            yield from _task(task, result)
    if report.amended:
        header = ("task", "metric", "first", "n", "amended", "n")
        yield notebook.table(
            "Under the amendments", header, map(astuple, report.amended.comparison)
        )
    for key, slices in report.by.items():
        for task in report.results:
            if results := {value: each[task] for value, each in slices.items() if task in each}:
                yield _slices(f"Slices of {task} by {key}", key, results)
    yield from notebook.listing("Amendments", report.amendments)
    yield from notebook.listing("Notes", report.notes)
    if report.receipt is not None:
        yield from notebook.blocks(report.receipt)
    about = ("release", "verified", "labels", "missing", "ignored", "interval", "tool_version")
    yield notebook.table("", (), ((key, getattr(report, key)) for key in about))


def _cautions(report: ScoreReport) -> Iterator[str]:
    for task, result in report.results.items():
        if step := getattr(result, "step", None):
            yield f"ROUNDED to a step of {step:g}: {task} rests on withheld answers."
    if report.missing:
        yield f"Questions that the entry leaves out: {report.missing:,}"
    yield from advantages(report.privileged, report.later_text)
    if report.amended:
        yield "AMENDED since this round was decided. The first scores rank."
    if not report.verified:
        yield "The release was not verified: only its checksums were checked."


def _task(title: str, result: Any) -> Iterator[Markup]:
    """A row for each metric. A protocol's own figures by metric, such as baselines, are columns."""
    values = asdict(result)
    metrics = result.intervals.keys()
    columns = {
        key: each
        for key, each in values.items()
        if isinstance(each, dict) and each and each.keys() <= metrics
        if key not in ("intervals", "lead")
    }
    thin = metrics if result.thin is True else result.thin or ()
    leads = values.get("lead")
    rows = []
    for name, interval in result.intervals.items():
        row = [name, _mean(result, name), span(interval, name in thin)]
        row += [_figure(each.get(name)) for each in columns.values()]
        if leads and (lead := leads.get(name)):
            row.append(f"{lead.difference:+.3f}, {'clear' if lead.clear else 'may be luck'}")
        rows.append(row)
    header = ["metric", "score", "95% interval"]
    header += ["n" if key == "counts" else key.replace("_", " ") for key in columns]
    header += ["score less the strongest guess"] if leads else []
    yield notebook.table(title, header, rows)
    counts = (f"{key}: {n:,}" for key, n in values.items() if type(n) is int and n)
    yield notebook.paragraph(", ".join(counts).replace("_", " ") or "Nothing is scored.")
    further = {k: v for k, v in values.items() if type(v) in (float, str) and k not in metrics}
    if further:
        yield notebook.table("", (), ((key, _figure(value)) for key, value in further.items()))
    if isinstance(coverage := values.get("coverage"), dict) and coverage:
        yield notebook.table("Coverage", ("central interval", "share held"), coverage.items())
    if any(row[2].endswith("*") for row in rows):
        yield notebook.paragraph(THIN)


def _slices(title: str, key: str, results: Mapping[str, Any]) -> Markup:
    metrics = list(dict.fromkeys(name for each in results.values() for name in each.intervals))
    rows = (
        (value or "(none)", result.scored, *(_mean(result, name) for name in metrics))
        for value, result in results.items()
    )
    return notebook.table(title, (key, "n", *metrics), rows)


def _mean(result: Any, metric: str) -> str:
    """The mean of a metric that some question defines is null only if it is infinite."""
    mean = getattr(result, metric)
    is_infinite = mean is None and metric in result.intervals and result.scored
    return "infinite" if is_infinite else decimal(mean)


def _figure(value: object) -> object:
    return decimal(value) if isinstance(value, float) else value
