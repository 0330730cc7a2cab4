"""The harvest command, and its report in words."""

from collections.abc import Iterator

from foreseal.protocols.papers.harvest import harvest as harvesting
from foreseal.support.commands import Command, Flag
from foreseal.support.reports import section
from foreseal.support.wording import counted


def harvest() -> Command:
    return Command(harvesting.harvest, _harvested, {"since": Flag("--from")})


def _harvested(report: harvesting.HarvestReport) -> Iterator[str]:
    yield f"Fetched {counted(report.records, 'record')} of {report.set}"
    yield f"Fetched the first version of {counted(report.first_versions, 'revised paper')}"
    yield from section(
        "No first version was given, so run this again later", report.without_first_version
    )
    yield f"{report.output} holds {counted(report.pages, 'page')}, and is complete as of {report.as_of}"
