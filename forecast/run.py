"""`run`: ask a forecaster a scope's questions, and write its submission."""

import dataclasses
import re
from collections.abc import Callable, Sequence
from datetime import date
from itertools import groupby
from typing import Any, TypedDict, Unpack

from msgspec.structs import replace

from foreseal.forecast.ask_code import OwnForecaster
from foreseal.forecast.forecasting import Forecasting
from foreseal.forecast.outputs import submission_path, write_submission
from foreseal.forecast.run_record import save
from foreseal.release.checksums import sha256
from foreseal.release.reader import Release, open_release
from foreseal.release.submissions import with_later_text
from foreseal.schemas.base import Record
from foreseal.schemas.plain_answers import ANSWER
from foreseal.schemas.runs import Estimate, Model, RunManifest
from foreseal.support import canonical
from foreseal.support.dates import day_given
from foreseal.support.errors import InputError, public, suggest
from foreseal.support.options import taking, with_options
from foreseal.support.paths import StrPath, several

Occasion = Callable[[Any], tuple[date, str]]


# These ask for nothing, so a forecaster that is no agent does not refuse them.
_AGENT_DEFAULTS = (("evidence", "history"), ("search_budget", 5))


class RunOptions(TypedDict, total=False):
    """What `run` hands to the forecaster. One that has no use for an option refuses it.

    Attributes:
        allow_later_text: Also show text that is undated, or is from the cutoff or later.
        show: The `details` of a question set that your own forecaster gets. By default, none.
        model: The model that answers text, choice and binary questions, or that a forecaster calls.
            Where a question set has documents, it searches them.
        evidence: What the agent may search: `history` (the default), `window` or `closed`.
        search_budget: The agent's searches for each question. By default, 5.
        carry_forward: Have the agent estimate the recent state first.
        embedder: The embedding model of the forecaster `retrieval`. By default, a local MiniLM.
        embed_url: The address of that model's server, if not the chat model's.
        checkpoint: The trained models of the forecaster `mdf`, as `mdf seal` wrote them.
        without: Parts of `mdf` to turn off: `memory`, `prior` or `reinforcement`.
        base: Another home of the files of the checkpoint's base model.
    """

    allow_later_text: bool
    show: Sequence[str]
    model: str | Model | None
    evidence: str
    search_budget: int
    carry_forward: bool
    embedder: str | None
    embed_url: str | None
    checkpoint: StrPath | None
    without: Sequence[str]
    base: str | None


class RunReport(Record, frozen=True):
    """A dry run has an `estimate` and no `output`. `paid_calls` are those that the journal lacked."""

    release: str
    synthetic: bool
    forecaster: str
    privileged: bool
    questions: int
    output: str | None = None
    estimate: Estimate | None = None
    manifest: RunManifest | None = None
    paid_calls: int = 0
    warnings: tuple[str, ...] = ()
    later_text: bool = False
    gives_answers: bool = False


@public
@taking(RunOptions)
def run(
    release: StrPath,
    forecaster: str | OwnForecaster | None = None,
    output: StrPath | None = None,
    *,
    scope: str | None = None,
    questions: Sequence[str] = (),
    from_cutoff: date | str | None = None,
    limit: int | None = None,
    shard: str | None = None,
    dry_run: bool = False,
    **options: Unpack[RunOptions],
) -> RunReport:
    """Ask a forecaster a scope's questions, and write its submission.

    Args:
        release: A folder, or a Hub address.
        forecaster: A built-in name, or `package.module:name`. In Python, also such a function or
            class itself. For questions: no-skill. For attention: uniform, base-rate, momentum,
            ewma, trend-model, search-count, agent. For ideas: direct, retrieval, summary,
            topic-trend, memory, mdf. Leave it out to have `model` answer a question set.
        output: The submission file. A dry run needs none.
        scope: A named set of questions. By default `all`, or for papers `extended`.
        questions: Ask only these ids.
        from_cutoff: Ask only the questions with a cutoff from this day on.
        limit: Ask only the first so many.
        shard: Ask only part I of N, written `I/N`.
        dry_run: Only estimate the calls and tokens.

    Returns:
        What was asked, and for a model what it cost.

    Raises:
        InputError: The forecaster is unknown, gave an invalid forecast, or has no use for an option.
        IncompleteError: The forecaster or its server failed. No submission was written.
    """
    opened = open_release(release)
    part = _parse_shard(shard)
    occasion = opened.protocol.occasion
    whole = _in_order(_choose(opened, scope, several(questions)), occasion, from_cutoff, limit)
    asked = _share(whole, occasion, part)
    target = None if dry_run else submission_path(output, opened.protocol.forecast_keys)
    chosen = {key: value for key, value in options.items() if (key, value) not in _AGENT_DEFAULTS}
    forecasting = Forecasting.of(opened.protocol)
    make = with_options(forecasting.runner, f"the protocol {forecasting.name}", **chosen)
    runner = make(opened, forecaster, asked)
    later_text = options.get("allow_later_text", False) or runner.later_text
    report = RunReport(
        opened.digest,
        opened.recipe.dataset.synthetic,
        runner.name,
        runner.privileged,
        len(asked),
        later_text=later_text,
    )
    if target is None:
        return replace(report, estimate=runner.estimate(asked), warnings=runner.warnings)
    answered = runner.run(asked, target)
    rows = [with_later_text(row, later_text) for row in answered.rows]
    report = replace(
        report,
        output=str(output),
        paid_calls=answered.paid_calls,
        warnings=runner.warnings,
        gives_answers=bool(rows) and all(ANSWER in row for row in rows),
    )
    if (record := answered.record) is None:
        write_submission(target, rows)
        return replace(report, questions=len(rows))
    # Shards merge only if they divided the same questions.
    settings = record.settings | {"questions": sha256(canonical.row([each.id for each in whole]))}
    record = dataclasses.replace(record, settings=settings)
    return replace(report, manifest=save(rows, record, part, target))


def _choose(release: Release, scope: str | None, ids: Sequence[str]) -> list[Any]:
    if not ids:
        return release.scope(scope)
    known = {each.id: each for each in release.scope(scope)} if scope else release.questions
    where = f"the scope {scope}" if scope else "the release"
    if unknown := [id for id in ids if id not in known]:
        raise InputError(*(f"{where} has no question {id!r}{suggest(id, known)}" for id in unknown))
    return [known[id] for id in dict.fromkeys(ids)]


def _parse_shard(shard: str | None) -> tuple[int, int] | None:
    if shard is None:
        return None
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", shard)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"the shard {shard!r} is not I/N, with I from 1 to N")
    return int(match[1]), int(match[2])


def _in_order(
    questions: list[Any], occasion: Occasion, first: date | str | None, limit: int | None
) -> list[Any]:
    if limit is not None and limit < 1:
        raise InputError(f"the limit must be at least 1, not {limit}")
    day = date.min if first is None else day_given("--from-cutoff", first)
    if not (later := [each for each in questions if occasion(each)[0] >= day]):
        raise InputError(f"none of these questions has a cutoff from {day} on")
    # Evidence for a later cutoff reveals earlier answers, in other fields too since fields overlap.
    return sorted(later, key=lambda each: (occasion(each), each.id))[:limit]


def _share(ordered: list[Any], occasion: Occasion, shard: tuple[int, int] | None) -> list[Any]:
    # Questions that share a view go to one shard, so that no index is built twice.
    groups = [list(group) for _, group in groupby(ordered, occasion)]
    number, count = shard or (1, 1)
    return [question for group in groups[number - 1 :: count] for question in group]
