"""`judge`: a model's judgments of a submission's ideas, in a sealed folder."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from msgspec import convert
from msgspec.structs import asdict, replace

from foreseal.evaluate.entries import Entry, read_entry
from foreseal.models.budget import rough_tokens
from foreseal.models.client import connect
from foreseal.models.embedding import open_embedder
from foreseal.models.journal import work_folder
from foreseal.models.prompts import CORRECTION
from foreseal.protocols.papers.calibration.figures import read_calibration
from foreseal.protocols.papers.ideas.fixed_judge import OPEN_SETTINGS
from foreseal.protocols.papers.ideas.judge.judgments import CANDIDATES, EPISODES, JudgmentsManifest
from foreseal.protocols.papers.ideas.judge.one_episode import Docket, Judge, match_prompt
from foreseal.protocols.papers.ideas.judge.prompts import PROMPTS
from foreseal.protocols.papers.ideas.judge.read_sealed import (
    departures,
    fixed_rounds,
    past_start,
    round_warnings,
    to_judge,
)
from foreseal.protocols.papers.ideas.judge.write_sealed import carrying, seal_judgments
from foreseal.protocols.papers.ideas.records import IdeasRecipe
from foreseal.protocols.papers.rules.release import PaperRelease, open_papers
from foreseal.release import layout
from foreseal.release.sealed import Broken
from foreseal.release.submissions import ReadOptions
from foreseal.release.trust.signatures import key_fingerprint
from foreseal.release.trust.ssh_keygen import make_signature
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas.base import Record
from foreseal.schemas.findings import Finding
from foreseal.schemas.recipe import Round
from foreseal.schemas.runs import Estimate, Model, Usage, as_model, model_settings
from foreseal.support import VERSION, canonical, progress
from foreseal.support.atomic import new_folder
from foreseal.support.errors import IncompleteError, InputError, public
from foreseal.support.paths import StrPath, several


class JudgeReport(Record, frozen=True):
    """A dry run has only an `estimate`. `null` counts the pairs whose replies could not be read."""

    synthetic: bool
    episodes: int
    estimate: Estimate | None = None
    digest: str | None = None
    manifest: JudgmentsManifest | None = None
    null: int = 0
    paid_calls: int = 0
    warnings: tuple[str, ...] = ()


@public
def judge(
    release: StrPath,
    submission: StrPath,
    output: StrPath | None = None,
    *,
    model: str | Model,
    scope: str | None = None,
    embedder: str | None = None,
    embed_url: str | None = None,
    overrides: Sequence[str] = (),
    controls: bool = True,
    key: StrPath | None = None,
    trust: Sequence[StrPath] = (),
    dry_run: bool = False,
    calibration: StrPath | None = None,
    encoding: str | None = None,
) -> JudgeReport:
    """Have a model judge the episodes that a submission has ideas for, and seal its judgments.

    Args:
        release: A release of the ideas protocol, as a folder or a Hub address.
        submission: A submission or a receipt.
        output: The new folder for the judgments. A dry run needs none.
        model: The judge. It runs at temperature 0, and its other settings are recorded.
        scope: The scope to judge, if not the submission's own.
        embedder: A served model that finds each idea's nearest papers, in place of the local one.
        embed_url: The embedder's server, if not the judge's.
        overrides: Settings made on the server that can change a reply, for the record.
        controls: Whether to judge the past window and generality too, which doubles the calls.
        key: An SSH key that signs the judgments.
        trust: Further root certificates for a receipt's timestamps.
        dry_run: Only estimate the cost.
        calibration: A file from `calibrate` about this very judge, for the judgments to carry.
        encoding: The text encoding of the submission, such as `cp1251`. Needed only for text
            that is not Unicode, which by default is read as Windows-1252.

    Returns:
        The judgments' digest and manifest, or a dry run's estimate.

    Raises:
        InputError: The release has no ideas, or the submission or a setting cannot be used.
        CheckError: The release or the receipt is not what it claims to be.
        IncompleteError: An outage or a cap stopped the job. The same call resumes it.
    """
    opened = open_papers(release)
    chosen = as_model(model)
    if not isinstance(opened.recipe, IdeasRecipe):
        raise InputError("only ideas are judged; this release is scored from its answers alone")
    if chosen.temperature:
        raise InputError("a judge runs at temperature 0")
    entry = read_entry(opened, Path(submission), scope, True, trust, ReadOptions(encoding))
    fixed = fixed_rounds(opened, entry)
    chosen = _with_settings_of(fixed, chosen)
    measured = read_calibration(Path(calibration)) if calibration else None
    report = JudgeReport(opened.recipe.dataset.synthetic, len(to_judge(opened, entry)))
    if dry_run:
        costs = (_estimate(each, controls, chosen) for each in _dockets(opened, entry, controls))
        return replace(report, estimate=Estimate.total(costs))
    if output is None:
        raise InputError("name the folder for the judgments with -o")
    target = Path(output)
    require_unsealed(target)
    probe = b"a key that cannot sign should fail before any call is paid for"
    signer = None if key is None else make_signature(probe, key)[1]
    declared = tuple(several(overrides))
    pairs = 0
    null = 0
    with (
        new_folder(target) as root,
        connect(chosen, work_folder(target), repr((opened.digest, declared))) as client,
        open_embedder(embedder, embed_url, client) as vectors,
    ):
        manifest = JudgmentsManifest(
            format=1,
            release=opened.digest,
            submission=entry.hash,
            tool_version=VERSION,
            judge=chosen.name,
            overrides=declared,
            embedder=vectors.name,
            prompts=PROMPTS.hashes | CORRECTION.hashes,
            controls=controls,
            usage=Usage(),
            settings=model_settings(replace(chosen, temperature=0.0)),
        )
        manifest = carrying(manifest, measured) if measured else manifest
        _require_as_fixed(fixed, manifest, signer)
        client.hold_to_one_model()
        for docket in _dockets(opened, entry, controls):
            vectors.warm([paper.text for paper in (*docket.history, *docket.target)])
        referee = Judge(client, vectors, controls)
        with (
            (root / EPISODES).open("wb") as file,
            progress.track("Judging", report.episodes) as advance,
        ):
            for episode in client.map(referee.episode, _dockets(opened, entry, controls)):
                file.write(canonical.row(episode))
                scores = [each.rating.scores for idea in episode.ideas for each in idea.candidates]
                pairs += len(scores)
                null += scores.count(None)
                advance(1)
        if pairs and null == pairs:
            raise IncompleteError(
                "no reply of the judge could be read, so nothing was written; "
                "a reasoning model may need more --reply-tokens"
            )
        manifest = replace(manifest, usage=referee.usage)
        digest = seal_judgments(root, manifest, key)
    return replace(
        report,
        digest=digest,
        manifest=manifest,
        null=null,
        paid_calls=client.budget.calls,
        warnings=round_warnings(opened, entry, manifest),
    )


def _with_settings_of(fixed: Mapping[str, Round], model: Model) -> Model:
    """A round's settings stand in for those that were left at their defaults."""
    usual = Model(model.name)
    for round in fixed.values():
        for name, value in (round.judge_settings or {}).items():
            if name in OPEN_SETTINGS and getattr(model, name) == getattr(usual, name):
                model = replace(model, **{name: value})
    try:
        return as_model(convert(asdict(model), Model))
    except ValueError as error:
        raise InputError(f"the judge's settings cannot be used: {error}") from None


def _require_as_fixed(
    fixed: Mapping[str, Round], manifest: JudgmentsManifest, signer: str | None
) -> None:
    """Judgments that a round would not count are refused before they are paid for."""
    problems: list[str] = []
    for name, round in fixed.items():
        problems += departures(name, round, manifest)
        due = round.judge_key and key_fingerprint(round.judge_key)
        if due and due != signer:
            problems.append(
                f"the round {name} counts only judgments that {due} signed; pass it as --key"
            )
    if problems:
        raise InputError(*problems)


def _dockets(release: PaperRelease, entry: Entry, controls: bool) -> Iterator[Docket]:
    papers_of = lru_cache(maxsize=1)(release.papers)
    for episode, ideas in to_judge(release, entry):
        papers = papers_of(episode.field)
        history = [paper for paper in papers if paper.date < episode.cutoff]
        target = [paper for paper in papers if episode.target.holds(paper.date)]
        if tuple(paper.id for paper in target) != release.answers[episode.id].targets:
            message = f"{episode.id} has another target in the corpus"
            raise Broken(Finding("derivation", layout.ANSWERS, message))
        start = past_start(release, episode) if controls else None
        past = [paper for paper in history if paper.date >= start] if start else None
        yield Docket(episode.id, ideas, history, target, past)


def _estimate(docket: Docket, controls: bool, model: Model) -> Estimate:
    papers = [*docket.target[:CANDIDATES], *(docket.past or [])[:CANDIDATES]]
    calls = len(docket.ideas) * (len(papers) + (1 if controls else 0))
    tokens = sum(
        rough_tokens(match_prompt(idea, paper)) for idea in docket.ideas for paper in papers
    )
    return Estimate(calls, calls, tokens, tokens, calls * model.reply_tokens)
