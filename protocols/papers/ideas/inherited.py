"""Judgments along a lineage: an episode's stay valid for as long as its targets stay the same."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from pathlib import Path

from foreseal.evaluate.entries import Entry
from foreseal.protocols.papers.ideas.judge.judgments import (
    MANIFEST,
    JudgedEpisode,
    JudgmentsManifest,
)
from foreseal.protocols.papers.ideas.judge.read_sealed import Judgments, read_judgments, to_judge
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.release import layout
from foreseal.release.ancestors import oldest_first
from foreseal.release.corrections import amendments
from foreseal.release.sealed import Broken, Sealed
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath


def valid_judgments(
    release: PaperRelease,
    entry: Entry,
    folders: Sequence[StrPath],
    signers: StrPath | None,
    name_of: Callable[[JudgmentsManifest], str],
) -> Iterator[tuple[Judgments, Entry]]:
    """Each judge's judgments, with the part of the entry that they cover.

    One judge's folders for several releases are joined. The earliest judgment of an episode counts,
    so that an amendment buys no second roll of the judge.
    """
    line = [each for each in reversed(oldest_first(release)) if isinstance(each, PaperRelease)]
    ages = {each.digest: age for age, each in enumerate(line)}
    # Each judge's name, with its judgments by the age of the release that they were made for.
    judges: list[tuple[str, dict[int, Judgments]]] = []
    for folder in map(Path, folders):
        age = ages.get(_judged_release(folder), 0)
        judgments = _still_valid(folder, line[age], release, entry, signers)
        name = name_of(judgments.manifest)
        for known, by_age in judges:
            if known == name and age not in by_age:
                by_age[age] = judgments
                break
        else:
            judges.append((name, {age: judgments}))
    for _, by_age in judges:
        joined = _join([by_age[age] for age in sorted(by_age, reverse=True)])
        yield joined, _covered(release, entry, joined)


def paper_dates(release: PaperRelease, topic: str) -> dict[str, date]:
    """The dates of a topic's papers, and of those that an amendment has taken out of it."""
    moved = (each for record in amendments(release) for each in record.papers)
    held = release.papers(topic) if layout.corpus(topic) in release.sealed.hashes else ()
    return {each.id: each.date for each in moved} | {each.id: each.date for each in held}


def _judged_release(folder: Path) -> str:
    with Broken.inside(str(folder)):
        return str(Sealed.at(folder).document(MANIFEST, dict).get("release"))


def _still_valid(
    folder: Path, origin: PaperRelease, release: PaperRelease, entry: Entry, signers: StrPath | None
) -> Judgments:
    """Judgments that were made for `origin`, of the episodes that mean the same in `release`."""

    def basis(source: PaperRelease, id: str) -> object:
        answer = source.answers.get(id)
        judged_on = answer and (answer.targets, answer.history > 0, bool(answer.unscored))
        return source.questions.get(id), judged_on

    same = [each for each in entry.questions if basis(origin, each.id) == basis(release, each.id)]
    judgments = read_judgments(folder, origin, dataclasses.replace(entry, questions=same), signers)
    ids = {each.id for each in same}
    episodes = {id: each for id, each in judgments.episodes.items() if id in ids}
    return dataclasses.replace(judgments, episodes=episodes)


def _join(oldest_first: Sequence[Judgments]) -> Judgments:
    episodes: dict[str, JudgedEpisode] = {}
    for each in oldest_first:
        episodes = each.episodes | episodes
    is_signed = all(each.is_signed for each in oldest_first)
    return dataclasses.replace(oldest_first[0], episodes=episodes, is_signed=is_signed)


def _covered(release: PaperRelease, entry: Entry, judgments: Judgments) -> Entry:
    stale = {each.id for each, _ in to_judge(release, entry)} - judgments.episodes.keys()
    if stale and not entry.may_be_partial:
        raise InputError(
            "these judgments were made for a release in which some episodes have other targets, or "
            "none. A round needs those made for the release that resolved it; for any other scope, "
            "judge this release too, and pass both folders",
            *(f"{id} is not judged against its targets" for id in sorted(stale)),
        )
    return dataclasses.replace(entry, questions=[q for q in entry.questions if q.id not in stale])
