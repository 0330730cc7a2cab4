"""Scoring ideas from sealed judgments, with no model. Several judges are reported apart."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date
from functools import lru_cache, partial
from itertools import combinations
from pathlib import Path
from typing import Any

from foreseal.evaluate.entries import Entry
from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.scoring import Values
from foreseal.evaluate.sheets import Score, Scorecard
from foreseal.evaluate.task_table import Case
from foreseal.protocols.papers.ideas.inherited import paper_dates, valid_judgments
from foreseal.protocols.papers.ideas.judge.judgments import MANIFEST, JudgmentsManifest
from foreseal.protocols.papers.ideas.judge.ratings import passes
from foreseal.protocols.papers.ideas.judge.read_sealed import Judgments, round_warnings
from foreseal.protocols.papers.ideas.records import RANKING_METRICS, Episode
from foreseal.protocols.papers.ideas.results import (
    METRICS,
    Credit,
    IdeasResult,
    ScoredEpisode,
    episode_values,
    ideas_result,
)
from foreseal.protocols.papers.ideas.rules import IdeasRules
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.protocols.papers.scoring import PaperScoring
from foreseal.release import layout
from foreseal.release.checksums import sha256
from foreseal.release.sealed import Broken, Sealed
from foreseal.schemas.base import Record
from foreseal.schemas.metrics import Metric
from foreseal.schemas.rounds import round_scope
from foreseal.support import canonical
from foreseal.support.agreement import kappa
from foreseal.support.dates import day_given
from foreseal.support.errors import IncompleteError, InputError
from foreseal.support.paths import StrPath, several

TASK = "forecast/ideas"
ON_TRUST = (
    "Taken on trust: the judge's replies, the similarities and clusters, and the past window's papers.",
    "No judge was calibrated against people, unless its judgments say so.",
    "Agreement between judges is not correctness.",
)


class JudgeResult(Record, frozen=True):
    """One judge's result. `self_judged` is false only if a key of `signers` signed the judgments."""

    digest: str
    manifest: JudgmentsManifest
    self_judged: bool
    warnings: tuple[str, ...]
    result: IdeasResult


class JudgeAgreement(Record, frozen=True):
    """On whether a pair passes, over the pairs that both judges rated. `judges` count from 1."""

    judges: tuple[int, int]
    pairs: int
    agreement: float | None
    kappa: float | None


class IdeasScoring(IdeasRules, PaperScoring):
    unranked_metrics = tuple(each.name for each in METRICS if each.name not in RANKING_METRICS)

    def metrics(self, recipe: Any, task: str) -> Sequence[Metric]:
        return METRICS

    def values(self, recipe: Any, question: Any, answer: Any, forecast: ScoredEpisode) -> Values:
        """Ideas have no value until they are judged, so the forecast comes with its judgments."""
        return episode_values(forecast)

    def score(
        self,
        release: PaperRelease,
        entry: Entry,
        method: IntervalMethod,
        *,
        judgments: Sequence[StrPath] = (),
        signers: StrPath | None = None,
        knowledge_date: date | str | None = None,
    ) -> Scorecard:
        knowledge = day_given("--knowledge-date", knowledge_date) if knowledge_date else None
        if not (folders := several(judgments)):
            raise InputError(
                "ideas are scored from judgments of these very bytes; run `foreseal judge`, and "
                "pass --judgments"
            )
        sheets = []
        judges = []
        verdicts = []
        for judged, covered in valid_judgments(release, entry, folders, signers, _judge_name):
            manifest = judged.manifest
            outcomes = _outcomes(release, covered, judged)
            cases = [Case(each.episode, each.targets, each) for each in outcomes]
            table = self.task_table(release.recipe, TASK, cases, method)
            result = ideas_result(table, len(entry.questions) - len(outcomes), knowledge)
            warnings = round_warnings(release, entry, manifest)
            sheet = table.sheet(
                result,
                scores=_scores(result),
                credits=partial(_credits, release, outcomes),
                judge=_judge_name(manifest),
                may_rank=judged.is_signed and not warnings,
                cautions=(*warnings, *_uncredited(result), *_calibration(manifest)),
            )
            sheets.append(sheet)
            self_judged = not judged.is_signed
            judges.append(JudgeResult(judged.digest, manifest, self_judged, warnings, result))
            verdicts.append(_verdicts(outcomes))
        calibrations = (note for each in judges for note in _calibration(each.manifest))
        details = {
            "labels": "derived",
            "judges": tuple(judges),
            "agreement": tuple(_agreements(verdicts)),
            "notes": (*ON_TRUST, *calibrations),
        }
        return Scorecard(sheets, details)

    def judged_entry(self, folder: Path) -> str | None:
        try:
            return str(Sealed.at(folder).document(MANIFEST, dict).get("submission"))
        except (Broken, InputError):
            return None

    def wording(self, release: PaperRelease) -> Wording:
        from foreseal.protocols.papers.ideas.page import IdeasWording

        return IdeasWording(release)

    def notes(self, release: PaperRelease) -> Sequence[str]:
        return (*ON_TRUST, *super().notes(release))

    def judge(self, release: StrPath, entry: Path, output: Path, **options: Any) -> None:
        from foreseal.protocols.papers.ideas.judge.judging import judge

        judge(release, entry, output, **options)


def _judge_name(manifest: JudgmentsManifest) -> str:
    """Two judges are the same only if all that could sway them is."""
    setup: tuple[object, ...] = (
        manifest.usage.served,
        manifest.embedder,
        manifest.prompts,
        manifest.overrides,
    )
    if manifest.settings:  # left out otherwise, so that early judgments keep their judge's name
        setup += (sorted(manifest.settings.items()),)
    return f"{manifest.judge} (setup {sha256(canonical.row(setup))[:8]})"


def _calibration(manifest: JudgmentsManifest) -> Iterator[str]:
    if manifest.calibration:
        from foreseal.protocols.papers.calibration.figures import summary  # numpy is slow to import

        yield f"{manifest.judge}: {summary(manifest.calibration)}"


def _uncredited(result: IdeasResult) -> Iterator[str]:
    if result.null_judgments:
        yield f"null judgments, which were unreadable and earn nothing: {result.null_judgments:,}"
    if result.too_early:
        yield f"matches with papers that were out by the close, which earn nothing: {result.too_early:,}"


def _scores(result: IdeasResult) -> dict[str, Score]:
    means = {name: (getattr(result, name), span) for name, span in result.intervals.items()}
    controls = {
        "strict_hit": result.strict,
        "past_hit": result.past,
        "hit_less_past": result.over_past,
    }
    for name, part in controls.items():
        if part:
            means[name] = part.means["hit"], part.intervals["hit"]
    scores = {name: Score(mean, span, result.thin) for name, (mean, span) in means.items()}
    if result.generality is not None:
        scores["generality"] = Score(result.generality)
    return scores


def _credits(release: PaperRelease, outcomes: Sequence[ScoredEpisode]) -> tuple[Credit, ...]:
    credits = []
    for each in outcomes:
        for idea, paper in zip(each.ideas, each.credited(), strict=True):
            if paper:
                title = _titles(release, each.episode.field).get(paper.id)
                credits.append(Credit(each.episode.id, idea.text, paper.id, title))
            else:
                credits.append(Credit(each.episode.id, idea.text, None, None))
    return tuple(credits)


@lru_cache(maxsize=64)
def _titles(release: PaperRelease, topic: str) -> dict[str, str]:
    present = release.sealed.locate(layout.corpus(topic)).exists()
    return {each.id: each.title for each in release.papers(topic)} if present else {}


def _agreements(
    verdicts: Sequence[Mapping[tuple[str, int, str], bool]],
) -> Iterator[JudgeAgreement]:
    for (first, ours), (second, theirs) in combinations(enumerate(verdicts, 1), 2):
        counts = Counter((ours[pair], theirs[pair]) for pair in ours.keys() & theirs.keys())
        same = (counts[True, True] + counts[False, False]) / counts.total() if counts else None
        yield JudgeAgreement((first, second), counts.total(), same, kappa(counts))


def _outcomes(release: PaperRelease, entry: Entry, judgments: Judgments) -> list[ScoredEpisode]:
    outcomes = []
    for episode in entry.questions:
        answer = release.answers[episode.id]
        ideas = entry.submission.forecasts.get(episode.id, ())
        if answer.unscored:
            continue
        judged = judgments.episodes[episode.id] if ideas else None
        is_round = entry.scope == round_scope(episode.period)
        too_early = _papers_by_the_close(release, episode) if is_round and ideas else ()
        outcomes.append(ScoredEpisode(episode, answer.targets, ideas, judged, too_early))
    return outcomes


@lru_cache(maxsize=1024)
def _papers_by_the_close(release: PaperRelease, episode: Episode) -> frozenset[str]:
    """The target papers that a team could have read, or written, before its round closed."""
    last_day = release.recipe.rounds[episode.period].closes.astimezone(UTC).date()
    if last_day < episode.cutoff:
        return frozenset()
    corpus = layout.corpus(episode.field)
    if corpus in release.sealed.hashes and not release.sealed.locate(corpus).exists():
        raise IncompleteError(
            f"{corpus} is absent, and a round needs it to tell which papers were out by its close; "
            "download the whole release"
        )
    dates = paper_dates(release, episode.field)
    return frozenset(id for id, day in dates.items() if episode.cutoff <= day <= last_day)


def _verdicts(outcomes: Sequence[ScoredEpisode]) -> dict[tuple[str, int, str], bool]:
    return {
        (each.episode.id, rank, candidate.id): passes(candidate)
        for each in outcomes
        for rank, idea in enumerate(each.rated)
        for candidate in idea.candidates
        if candidate.rating.scores is not None
    }


PART = IdeasScoring()
