"""The sample and calibrate commands, and their reports in words."""

from collections.abc import Iterator
from pathlib import Path

from foreseal.protocols.papers.calibration import calibrating
from foreseal.protocols.papers.calibration.figures import origin, spelled
from foreseal.support.commands import Command, Flag
from foreseal.support.reports import fitted, section, synthetic, table
from foreseal.support.wording import counted


def sample() -> Command:
    return Command(calibrating.sample, _drawn)


@fitted
def _drawn(report: calibrating.SampleReport, output: Path) -> Iterator[str]:
    yield f"Wrote {output}: {report.rows:,} of {counted(report.pairs, 'pair')}, to check the {report.subject}"
    yield from synthetic(report.synthetic)
    yield (
        f"Have someone fill in {', '.join(report.columns)} with {'/'.join(report.choices)}, or ? if "
        "unsure. Then run `foreseal calibrate` on it."
    )


def calibrate() -> Command:
    return Command(calibrating.calibrate, _calibrated, {"by": Flag(metavar="NAME")})


@fitted
def _calibrated(report: calibrating.CalibrationReport, output: Path | None = None) -> Iterator[str]:
    yield origin(report.calibration)
    yield from synthetic(report.synthetic)
    yield from table([("", "estimate", "95% interval"), *spelled(report.figures)])
    yield from section("Warnings", report.warnings)
    if report.copy:
        yield f"Copied the judgments, {report.copy}"
    if output and report.calibration.subject == "judge":
        yield f"Wrote {output}. Later judgments carry it if you pass it to `judge --calibration`."
    elif output:
        yield f"Wrote {output}. To publish it, list it under corpus.calibrations, and build again."
