"""`ensemble`: one submission that pools several."""

from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from statistics import fmean
from typing import Any

from foreseal.forecast.outputs import submission_path, write_submission
from foreseal.release.reader import Release, open_release
from foreseal.release.submissions import ReadOptions, Submission, canonical_row, parse_forecasts
from foreseal.schemas.base import Record
from foreseal.support.errors import InputError, public
from foreseal.support.paths import StrPath, several
from foreseal.support.text import byte_chunks, read_whole

NAME = "ensemble"


class EnsembleReport(Record, frozen=True):
    """`partial` counts the questions that only some of the `members` had a forecast for."""

    release: str
    synthetic: bool
    output: str
    members: int
    forecasts: int
    partial: int
    privileged: bool
    warnings: tuple[str, ...]
    later_text: bool = False


@public
def ensemble(
    release: StrPath,
    submissions: Sequence[StrPath],
    output: StrPath,
    *,
    weights: Sequence[float] = (),
    allow_missing: bool = False,
    encoding: str | None = None,
) -> EnsembleReport:
    """Pool submissions by the mean of each probability, share or quantile.

    Args:
        release: A folder, or a Hub address.
        submissions: Two or more files of forecasts.
        output: The pooled submission.
        weights: A positive number for each submission. By default they count alike.
        allow_missing: Where only some have a forecast, pool those.
        encoding: The text encoding of the submissions, such as `cp1251`. Needed only for text
            that is not Unicode, which by default is read as Windows-1252.

    Returns:
        What was pooled. The result is privileged if any member is.

    Raises:
        InputError: A submission is invalid, they cover different questions, or their forecasts
            are not numbers.
    """
    opened = open_release(release)
    paths = [Path(each) for each in several(submissions)]
    if len(paths) < 2:
        raise InputError("name at least two submissions to pool")
    weights = weights or [1.0] * len(paths)
    if len(weights) != len(paths) or not all(1e-9 <= each <= 1e9 for each in weights):
        raise InputError(f"give {len(paths)} weights from 1e-9 to 1e9, one for each submission")
    target = submission_path(output, opened.protocol.forecast_keys)
    if target.exists() and any(map(target.samefile, paths)):
        raise InputError(f"{target}: this is one of the submissions to pool; choose another path")
    members = [_read(opened, path, encoding) for path in paths]
    ids = sorted({id for member in members for id in member.forecasts})
    gaps = [
        (path, id)
        for path, member in zip(paths, members, strict=True)
        for id in ids
        if id not in member.forecasts
    ]
    if gaps and not allow_missing and not opened.protocol.may_skip(opened.recipe):
        raise InputError(
            "the submissions cover different questions; --allow-missing pools whichever have one",
            *(f"{path}: no forecast for {id}" for path, id in gaps),
        )
    privileged = any(member.privileged for member in members)
    later_text = any(member.later_text for member in members)
    rows = []
    for id in ids:
        question = opened.questions[id]
        pooled = _pool(opened, question, members, weights)
        rows.append(canonical_row(opened, question, pooled, NAME, privileged, later_text))
    write_submission(target, rows)
    return EnsembleReport(
        release=opened.digest,
        synthetic=opened.recipe.dataset.synthetic,
        output=str(output),
        members=len(members),
        forecasts=len(rows),
        partial=len({id for _, id in gaps}),
        privileged=privileged,
        later_text=later_text,
        warnings=tuple(note for member in members for note in member.notes),
    )


def _read(release: Release, path: Path, encoding: str | None) -> Submission:
    data = read_whole(byte_chunks(path), path)
    member = parse_forecasts(
        release, data, path, release.questions.values(), ReadOptions(encoding, as_forecasts=True)
    )
    if member.problems or not member.forecasts:
        raise InputError(*member.problems or [f"{path}: it holds no forecast"])
    return member


def _pool(
    release: Release, question: Any, members: Sequence[Submission], weights: Sequence[float]
) -> Any:
    protocol = release.protocol
    recipe = release.recipe
    rows = []
    shares = []
    for member, weight in zip(members, weights, strict=True):
        if question.id in member.forecasts:
            rows.append(protocol.write_forecast(recipe, question, member.forecasts[question.id]))
            shares.append(weight)
    try:
        return protocol.read_forecast(recipe, question, _mean(rows, shares))
    except ValueError as error:
        raise InputError(f"the forecasts for {question.id} cannot be pooled: {error}") from None


def _mean(values: Sequence[Any], weights: Sequence[float]) -> Any:
    """The mean of numbers, or of like mappings key by key."""
    first = values[0]
    if all(isinstance(each, Real) for each in values):
        # Rounding must not move a mean of equal values, nor take it outside their range.
        return min(max(fmean(values, weights), min(values)), max(values))
    if all(isinstance(each, Mapping) and each.keys() == {"samples"} for each in values):
        size = max(len(each["samples"]) for each in values)
        ranks = zip(*(_stretched(each["samples"], size) for each in values), strict=True)
        return {"samples": [_mean(each, weights) for each in ranks]}
    if all(isinstance(each, Mapping) and each.keys() == first.keys() for each in values):
        return {key: _mean([each[key] for each in values], weights) for key in first}
    raise ValueError("only numbers have a mean")


def _stretched(samples: Sequence[float], size: int) -> list[float]:
    """So many of their quantiles, evenly spaced."""
    rising = sorted(samples)
    return [rising[int((rank + 0.5) * len(rising) / size)] for rank in range(size)]
