"""The judge command, and its report in words."""

from collections.abc import Iterator

from foreseal.models import cost_wording
from foreseal.protocols.papers.ideas.judge import judging
from foreseal.support.commands import Command, Flag
from foreseal.support.reports import section, synthetic
from foreseal.support.wording import counted


def judge() -> Command:
    flags = {
        "overrides": Flag("--override", metavar="TEXT"),
        "controls": Flag("--no-controls", help="Leave out the past window and generality."),
    }
    return Command(judging.judge, _judged, flags)


def _judged(report: judging.JudgeReport) -> Iterator[str]:
    if report.estimate is not None:
        yield f"Dry run: {counted(report.episodes, 'episode')} would be judged"
        yield from cost_wording.estimate(report.estimate)
    if report.manifest is not None:
        yield f"Judged {counted(report.episodes, 'episode')}, {report.digest}"
        yield from cost_wording.usage(report.manifest.usage, report.paid_calls)
        yield f"{counted(report.null, 'pair')} got no readable reply, and earned nothing"
    yield from synthetic(report.synthetic)
    yield from section("Warnings", report.warnings)
