"""`sample` draws a blind sheet, and `calibrate` reads it back."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from foreseal.builders.starters import require_new
from foreseal.evaluate.entries import read_entry
from foreseal.protocols.papers.calibration.drawing import Population, Sample, draw
from foreseal.protocols.papers.calibration.figures import Figure, figures
from foreseal.protocols.papers.calibration.labels import LabelPairs
from foreseal.protocols.papers.calibration.matches import MatchPairs
from foreseal.protocols.papers.calibration.sheets import ID, SUFFIXES, Filled, sheet_bytes
from foreseal.protocols.papers.ideas.judge.write_sealed import copy_judgments
from foreseal.protocols.papers.ideas.records import IdeasRecipe
from foreseal.protocols.papers.rules.calibrations import (
    Answers,
    Calibration,
    Kind,
    Stratum,
    Subject,
)
from foreseal.protocols.papers.rules.release import PaperRelease, open_papers
from foreseal.release.folder import hash_file
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas.base import Record
from foreseal.support import canonical
from foreseal.support.atomic import write_file
from foreseal.support.errors import InputError, public
from foreseal.support.paths import StrPath
from foreseal.support.wording import counted


class SampleReport(Record, frozen=True):
    """`rows` were drawn from so many `pairs`. People fill in the `columns` with one of the `choices`."""

    synthetic: bool
    subject: Subject
    rows: int
    pairs: int
    columns: tuple[str, ...]
    choices: tuple[str, ...]


class CalibrationReport(Record, frozen=True):
    """`copy` is the digest of the judgments that now carry the calibration."""

    synthetic: bool
    calibration: Calibration
    figures: dict[str, Figure]
    copy: str | None
    warnings: tuple[str, ...]


@public
def sample(
    release: StrPath,
    output: StrPath,
    *,
    size: int = 200,
    seed: int = 0,
    fields: bool = False,
    submission: StrPath | None = None,
    judgments: StrPath | None = None,
    scope: str | None = None,
    trust: Sequence[StrPath] = (),
) -> SampleReport:
    """Draw a sheet on which people check a release's labels or a judge, blind to the machine's verdicts.

    Args:
        release: A release of papers, as a folder or a Hub address.
        output: The new sheet, whose name ends in `.xlsx` or `.csv`.
        size: How many rows to draw.
        seed: The same seed and size give the same rows.
        fields: Ask about fields, and not directions. For a release of ideas that is the default.
        submission: The ideas that were judged, or their receipt.
        judgments: A folder from `judge`. With it, the sheet checks that judge.
        scope: The scope that was judged, if not the submission's own.
        trust: Further root certificates for a receipt's timestamps.

    Returns:
        What was drawn, and how to fill it in.

    Raises:
        InputError: An input is unreadable, the size is out of range, or `output` is taken.
        CheckError: The release or the judgments are not what they claim to be.
    """
    if (suffix := Path(output).suffix.lower()) not in SUFFIXES:
        raise InputError(f"{output}: a sheet's name must end in {' or '.join(SUFFIXES)}")
    _require_free(Path(output))
    opened = open_papers(release)
    of_labels: Subject = "directions" if opened.recipe.has_directions and not fields else "fields"
    subject: Subject = "judge" if (judgments or submission) and not fields else of_labels
    population = _population(opened, subject, submission, judgments, scope, trust)
    drawn = draw(population, seed, size)
    shown = population.shown([pair for _, pair in drawn.rows.values()])
    rows = [{ID: id, **cells} for id, cells in zip(drawn.rows, shown, strict=True)]
    write_file(Path(output), sheet_bytes(suffix, rows, population))
    synthetic = opened.recipe.dataset.synthetic
    pairs = sum(drawn.sizes.values())
    return SampleReport(
        synthetic, subject, len(rows), pairs, population.columns, population.choices
    )


@public
def calibrate(
    release: StrPath,
    sheet: StrPath,
    output: StrPath | None = None,
    *,
    by: str,
    kind: Kind,
    submission: StrPath | None = None,
    judgments: StrPath | None = None,
    scope: str | None = None,
    copy_to: StrPath | None = None,
    key: StrPath | None = None,
    trust: Sequence[StrPath] = (),
    encoding: str | None = None,
) -> CalibrationReport:
    """Read a filled-in sheet, and estimate how good the labels or the judge are.

    Args:
        release: The release that `sample` was given.
        sheet: The sheet, in any form of table and with its rows in any order.
        output: A new file for the calibration, which a recipe or `judge` can then carry.
        by: Who or what filled in the sheet.
        kind: Whether that was `people`, a `model` or something `other`.
        submission: For a judge's sheet, the one that `sample` was given.
        judgments: For a judge's sheet, those that `sample` was given.
        scope: The scope that was judged, if not the submission's own.
        copy_to: A new folder for a sealed copy of the judgments that carries the calibration.
        key: An SSH key that signs that copy.
        trust: Further root certificates for a receipt's timestamps.
        encoding: The text encoding of the sheet, such as `cp1251`. Needed only for text
            that is not Unicode, which by default is read as Windows-1252.

    Returns:
        The calibration, and its figures with their 95% intervals.

    Raises:
        InputError: The sheet is unreadable, has too few answers, or was drawn from something else.
        CheckError: The release or the judgments are not what they claim to be.
    """
    if (key and not copy_to) or (copy_to and not judgments):
        raise InputError("--key needs --copy-to, which needs --judgments")
    if output:
        _require_free(Path(output))
    opened = open_papers(release)
    warnings = list[str]()
    filled = Filled.read(Path(sheet), encoding, warnings)
    subject, seed, size = filled.design
    population = _population(opened, subject, submission, judgments, scope, trust)
    drawn = draw(population, seed, size)
    answers = filled.answers(population, drawn.rows)
    if blank := len(drawn.rows) - len(answers):
        warnings.append(
            f"{counted(blank, 'row')} of {len(drawn.rows):,} had no answer; the figures take the "
            "answered rows to be like them, which is false if the hard ones were skipped"
        )
    record: dict[str, Any] = {"format": 1, "subject": subject, "by": by.strip(), "kind": kind}
    record |= {"basis": population.identity, "release": opened.digest, "seed": seed}
    record["sheet"] = hash_file(Path(sheet))
    record["strata"] = _strata(population, drawn, answers, sheet)
    if isinstance(population, MatchPairs):
        judged = population.judgments
        record |= {"basis": judged.manifest.setup, "judgments": judged.digest}
        record["ideas"] = len(population.ideas)
    try:
        calibration = msgspec.convert(msgspec.to_builtins(record), Calibration)
    except ValueError:
        raise InputError(
            "--by takes one line of 1 to 200 characters, and --kind people, model or other"
        ) from None
    copy = None
    if judgments and copy_to:
        copy = copy_judgments(Path(judgments), Path(copy_to), calibration, key)
    if output:
        write_file(Path(output), canonical.document(calibration))
    synthetic = opened.recipe.dataset.synthetic
    return CalibrationReport(synthetic, calibration, figures(calibration), copy, tuple(warnings))


def _require_free(path: Path) -> None:
    require_unsealed(path)
    require_new([path])


def _population(
    release: PaperRelease,
    subject: Subject,
    submission: StrPath | None,
    judgments: StrPath | None,
    scope: str | None,
    trust: Sequence[StrPath],
) -> Population:
    if subject != "judge":
        if submission or judgments or scope:
            raise InputError(f"a sheet of {subject} takes no --submission, --judgments or --scope")
        return LabelPairs(release, subject)
    if not (submission and judgments and isinstance(release.recipe, IdeasRecipe)):
        raise InputError("a judge's sheet needs a release of ideas, --submission and --judgments")
    entry = read_entry(release, Path(submission), scope, True, trust)
    return MatchPairs(release, entry, Path(judgments))


def _strata(
    population: Population, drawn: Sample, answers: Mapping[str, Sequence[str]], sheet: StrPath
) -> dict[Stratum, Answers]:
    strata = {}
    for stratum, size in drawn.sizes.items():
        pairs = {id: pair for id, (home, pair) in drawn.rows.items() if home == stratum}
        if not (given := {pairs[id]: answers[id] for id in pairs if id in answers}):
            raise InputError(
                f"{sheet}: {counted(len(answers), 'answer')} in {len(drawn.rows):,} rows cannot speak for "
                f"every kind of pair; fill in {', '.join(population.columns)} in more rows"
            )
        same = Counter[Any]()
        for pair, answer in given.items():
            for scale, agrees in population.same(pair, answer).items():
                same[scale] += int(agrees)
        yes = sum(map(population.is_yes, given.values()))
        strata[stratum] = Answers(size, len(pairs), len(given), yes, dict(same))
    return strata
