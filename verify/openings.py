"""Decides whether each round was opened as it must be. `build` and `resolve` ask it too.

1. No round asks a question that an earlier version answered, though an amendment took that back.

From format 3 on, in the first release in which a round is open:

2. It names the lineage's organiser. Unless it is synthetic, the lineage must have one.
3. Unless it is synthetic, it says from when each outcome may be known.
4. If a question may be skipped, some forecast stands in for it: one that needs no skill, or else
   that of a baseline. Under the forecast hubs' rule nothing stands in, so that needs none.
5. It asks nothing that another round asks too, and whose outcome may be known before it closes.

And for as long as such a round is open:

6. It asks nothing that has an answer, under whatever id.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from foreseal.release.corrections import amendment_of
from foreseal.release.organisers import organisers
from foreseal.release.reader import Release
from foreseal.schemas.recipe import HUB_RULE, is_same_key
from foreseal.schemas.rounds import round_scope
from foreseal.support.earlier_states import changed_keys

_NO_ORGANISER = (
    "needs an `organiser`, or anyone could make its roster: the line of a public SSH key, such as "
    "the one that `foreseal init` or `ssh-keygen -t ed25519` makes"
)
_NO_TIME = (
    "needs `known_from`, the moment from which its outcome may be known, since a team can choose "
    "between its forecasts until the roster is made; give it to the round, or to each question"
)
_TELL_APART = "if it is about another day or place, say that in its text"
_NO_BASELINE = (
    "lets entries skip numbers, so it needs a `baseline`: the name of the team whose forecast "
    "stands in for a skipped one"
)

# For each phrasing, from when each question's outcome may be known, and its id.
_Decided = Mapping[Hashable, Sequence[tuple[datetime, str]]]


@dataclass
class _Answered:
    """The questions that have had an answer so far: their ids, and one id for each phrasing."""

    ids: set[str] = field(default_factory=set)
    phrasings: dict[Hashable, str] = field(default_factory=dict)

    def add(self, release: Release, parent: Release | None) -> None:
        ids = (
            release.answers.keys()
            if parent is None
            else changed_keys(release.answers, parent.answers)
        )
        reworded = changed_keys(release.questions, parent.questions) if parent else ()
        for id in sorted({*ids, *reworded}):
            if release.is_scored(id) and id in release.questions:
                self.ids.add(id)
                self.phrasings.setdefault(release.protocol.phrasing(release.questions[id]), id)


def opening_problems(release: Release) -> Iterator[tuple[Release, str]]:
    """Each breach of the rules along a lineage, with the release that it is in."""
    if not release.recipe.rounds:
        return
    answered = _Answered()
    # The rounds that have been open, each with whether these rules hold for it.
    opened: dict[str, bool] = {}
    voided = set[str]()
    was_amended = False
    parent = None
    for each, organiser in organisers(release):
        rounds = each.recipe.rounds.keys()
        if parent and was_amended:
            for name in sorted(rounds - parent.recipe.rounds.keys()):
                for id in filter(answered.ids.__contains__, each.scopes.get(round_scope(name), ())):
                    yield each, f"the round {name} asks {id}, which an earlier version answered"
        answered.add(each, parent)
        if record := amendment_of(each):
            voided.update(record.voided_rounds)
            was_amended = True

        still_open = list(filter(each.is_open, sorted(rounds - voided)))
        is_strict = each.dataset.format >= 3
        new = {name for name in still_open if name not in opened}
        opened |= dict.fromkeys(new, is_strict)
        decided = _decided_early(each, still_open) if new and is_strict else {}
        for name in filter(opened.get, still_open):
            problems = list(_answered_already(each, name, answered))
            if name in new:
                problems += _unstated(each, name, organiser)
                problems += _asked_elsewhere(each, name, decided)
            yield from ((each, f"the round {name} {problem}") for problem in problems)
        parent = each


def _unstated(release: Release, name: str, organiser: str | None) -> Iterator[str]:
    """Rules 2 to 4."""
    protocol = release.protocol
    recipe = release.recipe
    is_real = not recipe.dataset.synthetic
    named = recipe.rounds[name].organiser
    questions = release.scope(round_scope(name))

    if named is None and (is_real or organiser):
        yield _NO_ORGANISER
    elif named and organiser and not is_same_key(named, organiser):
        yield "names another `organiser` than its lineage has; `resolve --hand-over` changes that"
    if is_real and not all(protocol.known_from(recipe, each) for each in questions):
        yield _NO_TIME
    if protocol.may_skip(recipe) and recipe.dataset.rank_by != HUB_RULE:
        unguessed = (each for each in questions if protocol.if_missing(recipe, each, False) is None)
        if not all(protocol.baseline(recipe, each) for each in unguessed):
            yield _NO_BASELINE


def _decided_early(release: Release, open_rounds: Sequence[str]) -> _Decided:
    """The questions of open rounds whose outcomes may be known before the last of those closes."""
    protocol = release.protocol
    rounds = release.recipe.rounds
    last_close = max(rounds[name].closes for name in open_rounds)
    decided = defaultdict(list)
    for name in open_rounds:
        for question in release.scope(round_scope(name)):
            known = protocol.known_from(release.recipe, question) or rounds[name].closes
            if known < last_close and (phrasing := protocol.phrasing(question)) is not None:
                decided[phrasing].append((known, question.id))
    return decided


def _asked_elsewhere(release: Release, name: str, decided: _Decided) -> Iterator[str]:
    """Rule 5."""
    if not decided:
        return
    closes = release.recipe.rounds[name].closes
    for question in release.scope(round_scope(name)):
        alike = decided.get(release.protocol.phrasing(question), ())
        twin = next((id for known, id in reversed(alike) if known < closes), question.id)
        if twin != question.id:
            yield f"asks {question.id} word for word as {twin}, which is decided sooner; {_TELL_APART}"


def _answered_already(release: Release, name: str, answered: _Answered) -> Iterator[str]:
    """Rule 6."""
    for question in release.scope(round_scope(name)):
        if question.id in release.answers:
            continue
        phrasing = release.protocol.phrasing(question)
        twin = answered.phrasings.get(phrasing, question.id)
        if phrasing is not None and twin != question.id:
            yield f"asks {question.id} word for word as {twin}, which has an answer; {_TELL_APART}"
