"""Scoring ideas from sealed judgments, with no model. Several judges are reported apart."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from itertools import combinations
from pathlib import Path

from foreseal.evaluate.entries import Entry
from foreseal.evaluate.intervals import IntervalMethod
from foreseal.protocols.ideas.judge.ratings import passes
from foreseal.protocols.ideas.judge.read_sealed import Judgments, read_judgments, round_warnings
from foreseal.protocols.ideas.judge.records import JudgmentsManifest
from foreseal.protocols.ideas.results import IdeasResult, ScoredEpisode, ideas_result
from foreseal.release.reader import Release
from foreseal.schemas.base import Record
from foreseal.support.agreement import kappa
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath

ON_TRUST = (
    "Taken on trust: the judge's replies, the similarities and clusters, and the past window's papers.",
    "No judge was calibrated against people.",
    "Agreement between judges is not correctness.",
)


class JudgeResult(Record, frozen=True):
    """`self_judged` is false only if a key of `signers` signed the judgments."""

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


def score_ideas(
    release: Release,
    entry: Entry,
    folders: Sequence[StrPath],
    signers: StrPath | None,
    method: IntervalMethod,
    knowledge: date | None,
) -> tuple[tuple[JudgeResult, ...], tuple[JudgeAgreement, ...]]:
    if not folders:
        raise InputError(
            "ideas are scored from judgments; run `foreseal judge`, and pass --judgments"
        )
    every = [read_judgments(Path(folder), release, entry, signers) for folder in folders]
    results, verdicts = [], []
    for judgments in every:
        outcomes = outcomes_of(release, entry, judgments)
        result = ideas_result(outcomes, len(entry.questions) - len(outcomes), method, knowledge)
        warnings = round_warnings(release, entry, judgments.manifest)
        results.append(
            JudgeResult(
                judgments.digest, judgments.manifest, not judgments.is_signed, warnings, result
            )
        )
        verdicts.append(_verdicts(outcomes))
    agreements = []
    for (first, ours), (second, theirs) in combinations(enumerate(verdicts, 1), 2):
        counts = Counter((ours[pair], theirs[pair]) for pair in ours.keys() & theirs.keys())
        same = (counts[True, True] + counts[False, False]) / counts.total() if counts else None
        agreements.append(JudgeAgreement((first, second), counts.total(), same, kappa(counts)))
    return tuple(results), tuple(agreements)


def outcomes_of(release: Release, entry: Entry, judgments: Judgments) -> list[ScoredEpisode]:
    outcomes = []
    for episode in entry.questions:
        answer, ideas = release.answers[episode.id], entry.submission.forecasts.get(episode.id, ())
        if not answer.unscored:
            outcomes.append(
                ScoredEpisode(
                    episode,
                    answer.targets,
                    ideas,
                    judgments.episodes[episode.id] if ideas else None,
                )
            )
    return outcomes


def _verdicts(outcomes: Sequence[ScoredEpisode]) -> dict[tuple[str, int, str], bool]:
    return {
        (each.episode.id, rank, candidate.id): passes(candidate)
        for each in outcomes
        for rank, idea in enumerate(each.rated)
        for candidate in idea.candidates
        if candidate.rating.scores is not None
    }
