"""The ranks that a table had before its answers were revised, so that no revision can hide them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from foreseal.evaluate.leaderboard.contest import Field
from foreseal.evaluate.leaderboard.results import EarlierRanking
from foreseal.evaluate.leaderboard.undecided import Held
from foreseal.evaluate.scoring import Scoring
from foreseal.release.ancestors import oldest_first
from foreseal.release.corrections import amendments
from foreseal.release.reader import Release
from foreseal.schemas.amendments import HIDDEN_CORRECTIONS
from foreseal.support.earlier_states import changed_keys

# An ancestor, and the ids of those of its answers that a later version changed.
Revision = tuple[Release, frozenset[str]]


def revisions(release: Release) -> list[Revision]:
    """One for each version whose child changed an answer, the oldest first."""
    found = []
    revised = set[str]()
    for child, parent in pairwise(reversed(_with_withheld_answers(release))):
        changed = {id for id in changed_keys(child.answers, parent.answers) if id in parent.answers}
        revised = {id for id in revised if id in parent.answers} | changed
        if changed:
            found.append((parent, frozenset(revised)))
    return found[::-1]


def _with_withheld_answers(release: Release) -> list[Release]:
    """The lineage. Where answers were corrected in secret, each version has those that it hid."""
    line = oldest_first(release)
    scoring = Scoring.of(release.protocol)
    rules = (rule.key for each in amendments(release) for rule in each.rules)
    if HIDDEN_CORRECTIONS not in rules or scoring.is_withholding(release.recipe):
        return line
    for place, version in enumerate(line):
        if scoring.is_withholding(version.recipe):
            line[place] = version.view()
            line[place].answers = {**version.answers, **scoring.revealed_answers(release, version)}
    return line


def earlier_rankings(
    field: Field, questions: Sequence[Held], revised: Sequence[Revision]
) -> Iterator[EarlierRanking]:
    """Each other ranking that a version's answers give, beside today's where that had none."""
    if field.footing.judge:  # its judgments are of today's answers alone
        return
    held = {each.question.id: each for each in questions if not each.has_left}
    seen = [field.ranks]
    for version, ids in revised:
        answers = {
            id: version.answers[id]
            for id in sorted(ids & held.keys())
            if _was_other(version, held[id])
        }
        if answers and (ranks := _ranks_under(field, held, answers)) not in seen:
            seen.append(ranks)
            yield ranking_of(field, ranks, version.dataset.version)


def ranking_of(field: Field, ranks: Sequence[int | None], version: str | None) -> EarlierRanking:
    placed = sorted((rank, name) for name, rank in zip(field.names, ranks, strict=True) if rank)
    return EarlierRanking(version, field.metric.name, {name: rank for rank, name in placed})


def _was_other(version: Release, held: Held) -> bool:
    """Whether a version gave the same question an answer that scores otherwise."""
    id = held.question.id
    protocol = held.release.protocol
    if version.protocol is not protocol or not has_same_options(
        version.questions[id], held.question
    ):
        return False
    now = held.release.answers.get(id)
    return now is None or protocol.outcome(version.answers[id]) != protocol.outcome(now)


def has_same_options(one: Any, other: Any) -> bool:
    """A question may be reworded, but an answer means nothing under other options."""
    return all(getattr(one, key, None) == getattr(other, key, None) for key in ("type", "options"))


def _ranks_under(
    field: Field, held: Mapping[str, Held], answers: Mapping[str, Any]
) -> list[int | None]:
    columns = [field.values[:, place] for id, place in field.due.items() if id not in answers]
    for id, answer in answers.items():
        if field.protocol.is_scored(answer):
            recipe = held[id].release.recipe
            question = held[id].question
            bids = (field.bid_of(each, recipe, question) for each in field.contenders)
            columns.append(
                np.array([field.stand_ins.value(b, recipe, question, answer) for b in bids])
            )
    return field.ranks_of(np.column_stack(columns)) if columns else field.ranks
