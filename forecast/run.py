"""`run`: ask a forecaster a scope's questions, and write its submission."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from msgspec.structs import replace

from foreseal.forecast.ask_code import ask
from foreseal.forecast.evidence import Evidence
from foreseal.forecast.forecasters import AGENT, MDF, WITH_MODEL, OwnForecaster, find_entrant
from foreseal.forecast.records import save, submission_bytes
from foreseal.release.checksums import sha256
from foreseal.release.reader import DEFAULT_SCOPE, Release, open_release
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas.base import Record
from foreseal.schemas.runs import Estimate, Model, RunManifest, as_model
from foreseal.schemas.submission import Asked
from foreseal.support import canonical
from foreseal.support.atomic import write_file
from foreseal.support.dates import day_given
from foreseal.support.errors import InputError, public, suggest
from foreseal.support.paths import StrPath, several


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


@public
def run(
    release: StrPath,
    forecaster: str | OwnForecaster,
    output: StrPath | None = None,
    *,
    scope: str | None = None,
    questions: Sequence[str] = (),
    from_cutoff: date | str | None = None,
    limit: int | None = None,
    shard: str | None = None,
    dry_run: bool = False,
    exclude_revised: bool = False,
    model: str | Model | None = None,
    evidence: str = "history",
    search_budget: int = 5,
    carry_forward: bool = False,
    embedder: str | None = None,
    embed_url: str | None = None,
    checkpoint: StrPath | None = None,
    without: Sequence[str] = (),
    base: str | None = None,
) -> RunReport:
    """Write a submission for a scope (by default `extended`), or for the named `questions`.

    `forecaster` is a built-in name, `package.module:name`, or such a function or class itself.
    `model` and the arguments after it are for those that call one. The last three are for `mdf`.
    `shard` is written as `I/N`.
    """
    opened, part = open_release(release), _parse_shard(shard)
    whole = _in_order(_since(_choose(opened, scope, several(questions)), from_cutoff), limit)
    asked = _share(whole, part)
    seen, target = Evidence(opened, exclude_revised), None if dry_run else _target(output)
    report = RunReport(
        opened.digest, opened.recipe.dataset.synthetic, str(forecaster), False, len(asked)
    )
    if forecaster != AGENT and (evidence, search_budget, carry_forward) != ("history", 5, False):
        raise InputError(
            "--evidence, --search-budget and --carry-forward are for --forecaster agent"
        )
    if forecaster != "retrieval" and (embedder or embed_url):
        raise InputError("--embedder and --embed-url are for --forecaster retrieval")
    if forecaster != MDF and (checkpoint or without or base):
        raise InputError("--checkpoint, --without and --base are for --forecaster mdf")
    if forecaster not in WITH_MODEL[opened.recipe.protocol]:
        entrant = find_entrant(forecaster, opened.recipe.protocol)
        if model:
            raise InputError(f"{entrant.name} calls no model, so --model does not apply")
        report = replace(report, forecaster=entrant.name, privileged=entrant.privileged)
        if target is None:
            return replace(report, estimate=Estimate())
        write_file(target, submission_bytes(list(ask(seen, entrant, asked))))
        return replace(report, output=str(output), warnings=seen.warnings)

    # Both imports wait until here, since the openai client takes seconds and PyTorch more.
    if forecaster == MDF:
        from foreseal.protocols.ideas.mdf.forecaster import Mdf

        if model:
            raise InputError("mdf runs its own checkpoint, so --model does not apply")
        mdf = Mdf(seen, asked, checkpoint, several(without), base)
        report = replace(report, forecaster=mdf.name, warnings=mdf.warnings)
        if target is None:
            return replace(report, estimate=Estimate())
        record, paid = mdf.run(target)
    else:
        from foreseal.forecast import ask_model as attempts
        from foreseal.forecast import methods

        chosen = as_model(model)
        if forecaster == AGENT:
            method = methods.agent_method(chosen, evidence, search_budget, carry_forward)
        else:
            method = methods.strategy_method(str(forecaster), chosen, embedder, embed_url)
        if target is None:
            return replace(report, estimate=attempts.estimate_run(seen, asked, method))
        record, paid = attempts.run_method(seen, asked, chosen, method, target)
    # Shards merge only if they divided the same questions.
    record.settings["questions"] = sha256(canonical.row([each.id for each in whole]))
    manifest = save(record, part, target)
    warnings = report.warnings + seen.warnings
    return replace(
        report, output=str(output), manifest=manifest, paid_calls=paid, warnings=warnings
    )


def _target(output: StrPath | None) -> Path:
    if output is None or Path(output).is_dir():
        raise InputError("name the submission file with -o")
    require_unsealed(Path(output))
    return Path(output)


def _choose(release: Release, scope: str | None, ids: Sequence[str]) -> list[Asked]:
    if not ids:
        return release.scope(scope or DEFAULT_SCOPE)
    known = {each.id: each for each in release.scope(scope)} if scope else release.questions
    where = f"the scope {scope}" if scope else "the release"
    if unknown := [id for id in ids if id not in known]:
        raise InputError(*(f"{where} has no question {id!r}{suggest(id, known)}" for id in unknown))
    return [known[id] for id in dict.fromkeys(ids)]


def _since(questions: list[Asked], first: date | str | None) -> list[Asked]:
    day = date.min if first is None else day_given("--from-cutoff", first)
    if not (later := [each for each in questions if each.cutoff >= day]):
        raise InputError(f"none of these questions has a cutoff from {day} on")
    return later


def _parse_shard(shard: str | None) -> tuple[int, int] | None:
    if shard is None:
        return None
    match = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", shard)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(f"the shard {shard!r} is not I/N, with I from 1 to N")
    return int(match[1]), int(match[2])


def _in_order(questions: list[Asked], limit: int | None) -> list[Asked]:
    if limit is not None and limit < 1:
        raise InputError(f"the limit must be at least 1, not {limit}")
    # Evidence for a later cutoff reveals earlier answers, in other fields too since fields overlap.
    return sorted(questions, key=attrgetter("cutoff", "field", "id"))[:limit]


def _share(ordered: list[Asked], shard: tuple[int, int] | None) -> list[Asked]:
    # Questions that share a view go to one shard, so that no index is built twice.
    groups = [list(group) for _, group in groupby(ordered, attrgetter("cutoff", "field"))]
    number, count = shard or (1, 1)
    return [question for group in groups[number - 1 :: count] for question in group]
