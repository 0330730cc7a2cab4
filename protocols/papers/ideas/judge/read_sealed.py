"""Reading sealed judgments, and checking them against the release and the submission."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from foreseal.evaluate.entries import Entry
from foreseal.protocols.papers.ideas.judge.judgments import (
    CALIBRATED,
    CANDIDATES,
    CLUSTERS,
    EPISODES,
    GENERALITY,
    MANIFEST,
    MATCH,
    JudgedEpisode,
    JudgedIdea,
    JudgmentsManifest,
    Rating,
)
from foreseal.protocols.papers.ideas.judge.ratings import read_reply
from foreseal.protocols.papers.ideas.records import Episode, Idea
from foreseal.protocols.papers.rules.periods import months_between
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.release import layout
from foreseal.release.checksums import sha256
from foreseal.release.sealed import Broken, Sealed, read_bounded
from foreseal.release.trust.signatures import key_fingerprint, signing_key
from foreseal.schemas.findings import Finding
from foreseal.schemas.manifests import too_new
from foreseal.schemas.recipe import Round
from foreseal.schemas.rounds import round_scope
from foreseal.schemas.runs import TRIES
from foreseal.schemas.times import add_months
from foreseal.support import canonical, limits
from foreseal.support.errors import IncompleteError
from foreseal.support.paths import StrPath


@dataclass(frozen=True)
class Judgments:
    """A sealed folder of judgments, found to fit its release and entry.

    Anyone can write and seal replies. `is_signed` means by the round's own judge key, or else by a
    key of the verifier's list. `verdicts` is the hash of the episodes' file.
    """

    digest: str
    manifest: JudgmentsManifest
    episodes: dict[str, JudgedEpisode]
    is_signed: bool
    verdicts: str


def idea_hash(idea: Idea) -> str:
    return sha256(canonical.row(idea))


def to_judge(release: PaperRelease, entry: Entry) -> list[tuple[Episode, tuple[Idea, ...]]]:
    if absent := [each.id for each in entry.questions if each.id not in release.answers]:
        raise Broken(
            Finding("schema", layout.ANSWERS, f"{absent[0]} has no answer; run `foreseal verify`")
        )
    return [
        (episode, ideas)
        for episode in entry.questions
        if (ideas := entry.submission.forecasts.get(episode.id))
        and not release.answers[episode.id].unscored
    ]


def past_start(release: PaperRelease, episode: Episode) -> date | None:
    """Where as many months before the cutoff as the target has begin, if the corpus covers them."""
    start = add_months(episode.cutoff, -months_between(episode.cutoff, episode.target.end))
    return start if start >= release.recipe.corpus.start else None


def fixed_rounds(release: PaperRelease, entry: Entry) -> dict[str, Round]:
    """The round that an entry is scored on, if it fixes its judge."""
    rounds = release.recipe.rounds.items()
    return {
        name: each for name, each in rounds if each.judge_key and entry.scope == round_scope(name)
    }


def round_warnings(
    release: PaperRelease, entry: Entry, manifest: JudgmentsManifest
) -> tuple[str, ...]:
    """How a judge differs from the one that the entry's rounds named."""
    periods = {each.period for each in entry.questions}
    rounds = [(name, round) for name, round in release.recipe.rounds.items() if name in periods]
    return tuple(each for name, round in rounds for each in departures(name, round, manifest))


def departures(name: str, round: Round, manifest: JudgmentsManifest) -> Iterator[str]:
    if (round.judge, round.embedder) != (manifest.judge, manifest.embedder):
        yield f"the round {name} named {round.judge} as its judge and {round.embedder} as its embedder"
    if round.judge_prompts not in (None, manifest.prompts):
        yield f"the round {name} fixed other prompts; judge with the version of foreseal that opened it"
    if round.judge_settings not in (None, manifest.settings):
        settings = canonical.row(round.judge_settings).decode().strip()
        yield f"the round {name} fixed its judge's settings as {settings}"
    if round.judge_settings is not None and manifest.overrides:
        yield f"the round {name} fixed its judge's settings, so none may be overridden"


def read_judgments(
    folder: Path, release: PaperRelease, entry: Entry, signers: StrPath | None
) -> Judgments:
    sealed = Sealed.at(folder)
    with Broken.inside(str(folder)):
        if reason := too_new(sealed.document(MANIFEST, dict), CALIBRATED):
            raise IncompleteError(f"{folder}: {reason}")
        manifest = sealed.document(MANIFEST, JudgmentsManifest)
        if (manifest.release, manifest.submission) != (release.digest, entry.hash):
            is_of_release = manifest.release == release.digest
            other = "submission, or of other bytes of it" if is_of_release else "release"
            message = f"these are judgments of another {other}; judge again"
            raise Broken(Finding("mismatch", MANIFEST, message))
        if manifest.has_foreign_calibration:
            raise Broken(Finding("mismatch", MANIFEST, "its calibration is of another judge"))
        rows = sealed.rows(EPISODES, JudgedEpisode)
        episodes = {row.id: row for row in rows}
        problems = ["an episode is judged twice"] if len(episodes) < len(rows) else []
        # A page's copy of a submission has other bytes, so the hash alone does not show it whole.
        problems += [
            f"{each.id}: it has judged ideas, which the submission lacks"
            for each in entry.questions
            if each.id in episodes and not entry.submission.forecasts.get(each.id)
        ]
        for episode, ideas in to_judge(release, entry):
            judged = episodes.get(episode.id)
            answer = release.answers[episode.id]
            found = list(_problems(judged, ideas, answer.targets))
            has_past = manifest.controls and past_start(release, episode) is not None
            due = answer.history > 0, has_past, manifest.controls
            if judged and any(_parts(idea) != due for idea in judged.ideas):
                found.append("its novelty or a control is left out, or is there without cause")
            problems += [f"{episode.id}: {problem}" for problem in found]
        if problems:
            raise Broken(*(Finding("derivation", EPISODES, problem) for problem in problems))
    keys = {round.judge_key for round in fixed_rounds(release, entry).values() if round.judge_key}
    is_signed = _is_signed(folder, sealed, keys, signers)
    return Judgments(sealed.digest, manifest, episodes, is_signed, sealed.hashes[EPISODES])


def _is_signed(folder: Path, sealed: Sealed, keys: set[str], signers: StrPath | None) -> bool:
    """By the key that the round fixed, for which no other can stand in. Without any, by `signers`."""
    if keys:
        return set(map(key_fingerprint, keys)) <= set(_signing_keys(folder, sealed))
    if signers is None:
        return False
    from foreseal.verify.steps import verify

    return bool(verify(folder, quick=True, digest=sealed.digest, signers=signers))


def _signing_keys(folder: Path, sealed: Sealed) -> Iterator[str]:
    for path in (folder / layout.ATTESTATIONS).glob("*.sig"):
        with suppress(ValueError, Broken):
            yield signing_key(read_bounded(path, path.name, limits.MIB), sealed.sums)


def _parts(idea: JudgedIdea) -> tuple[bool, ...]:
    return tuple(part is not None for part in (idea.nearest_history, idea.past, idea.generality))


def _problems(
    judged: JudgedEpisode | None, ideas: Sequence[Idea], targets: Sequence[str]
) -> Iterator[str]:
    if judged is None or [each.idea for each in judged.ideas] != list(map(idea_hash, ideas)):
        yield "its ideas are not all judged, each once and in order"
        return
    clusters = min(CLUSTERS, len(targets))
    if len(judged.clusters) != len(targets) or max(judged.clusters, default=0) >= clusters:
        yield "its clusters do not fit its target"
    places = {id: place for place, id in enumerate(targets)}
    for rank, idea in enumerate(judged.ideas, 1):
        yield from (f"idea {rank}: {problem}" for problem in _idea_problems(idea, places))


def _idea_problems(idea: JudgedIdea, places: dict[str, int]) -> Iterator[str]:
    ids = [each.id for each in idea.candidates]
    past = idea.past or ()
    due = min(CANDIDATES, len(places))
    if not len(ids) == len(places.keys() & ids) == due:
        yield f"it needs {due} different candidates, all from the episode's target"
    else:
        order = [(-each.similarity, places[each.id]) for each in idea.candidates]
        if order != sorted(order):
            yield "its candidates are not nearest first, with ties in corpus order"
    if not len({each.id for each in past} - places.keys()) == len(past) <= CANDIDATES:
        yield "its past candidates repeat, are too many, or are from the target"
    ratings: list[tuple[Rating, Sequence[str]]] = [
        (each.rating, MATCH) for each in (*idea.candidates, *past)
    ]
    ratings += [(idea.generality, GENERALITY)] if idea.generality else []
    if not all(_is_faithful(*each) for each in ratings):
        yield "a stored score is not what its raw replies say"


def _is_faithful(rating: Rating, keys: Sequence[str]) -> bool:
    """The first reply that can be read counts, and a null needs every try."""
    *earlier, last = (read_reply(reply, keys) for reply in rating.replies)
    return (
        last == rating.scores
        and not any(earlier)
        and (last is not None or len(rating.replies) == TRIES)
    )
