"""The label command, and its report in words."""

from collections.abc import Iterator

from foreseal.models import cost_wording
from foreseal.protocols.papers.attention.labeller import labelling
from foreseal.support.commands import Command, Flag
from foreseal.support.reports import synthetic
from foreseal.support.wording import counted


def label() -> Command:
    return Command(labelling.label, _labelled, {"recipe": Flag(kind=str)})


def _labelled(report: labelling.LabelReport) -> Iterator[str]:
    if report.estimate is not None:
        yield f"Dry run: {counted(report.rows, 'corpus record')} would be labelled"
        yield from cost_wording.estimate(report.estimate)
    if report.usage is not None:
        yield f"Wrote {counted(report.rows, 'model-labelled row')}, {report.digest}"
        yield from cost_wording.usage(report.usage, report.paid_calls)
    yield from synthetic(report.synthetic)
    if report.failed:
        yield f"{counted(report.failed, 'row')} got no valid reply: marked failed, with no direction"
    if both := report.agreement:
        kappa = "undefined" if both.kappa is None else f"{both.kappa:.2f}"
        yield f"Agreement with the term rules, which is not correctness: kappa {kappa}"
        yield f"  by both {both.both:,}, model only {both.model_only:,}, terms only {both.terms_only:,}"
