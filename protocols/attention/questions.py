"""What an attention release asks: selected directions, questions and scopes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from foreseal.builders.corpus.census import Census
from foreseal.protocols.attention.answers import answer
from foreseal.protocols.attention.recipe import AttentionRecipe
from foreseal.protocols.attention.records import (
    SELECTED,
    SHARES_SHOWN,
    Answer,
    Question,
    Setting,
    Task,
)
from foreseal.protocols.attention.shares import by_period
from foreseal.protocols.ideas.records import Episode, Targets
from foreseal.release.checksums import sha256
from foreseal.schemas.manifests import Scopes
from foreseal.schemas.papers import DirectionEntry, FieldEntry
from foreseal.schemas.periods import shift, window
from foreseal.schemas.recipe import Codebook, Recipe
from foreseal.schemas.rounds import round_scope


@dataclass(frozen=True)
class DerivedField:
    entry: FieldEntry
    questions: Sequence[Question | Episode]
    answers: Sequence[Answer | Targets]


def derive_field(recipe: AttentionRecipe, codebook: Codebook, census: Census) -> DerivedField:
    masses = by_period(census.tallies[codebook.id])
    # Directions are chosen before the first period, so that no listed outcome informs the choice.
    basis = masses[shift(recipe.periods[0], -1)]
    ids = [direction.id for direction in codebook.directions]
    selected = codebook.selected or basis.largest(ids, SELECTED)
    candidates: dict[Task, list[tuple[str, ...]]] = {
        "trend": [(direction,) for direction in selected],
        "comparison": [selected],
        "shares": [basis.largest(ids, SHARES_SHOWN)],
    }
    questions = [
        _question(codebook.id, setting, task, period, directions)
        for setting, period in _occasions(recipe)
        for task in recipe.attention.tasks
        for directions in candidates[task]
    ]
    answers = []
    known: dict[object, Answer] = {}  # a forecast and a state question differ only in their cutoff
    for question in (each for each in questions if recipe.has_ended(each.period)):
        if (key := (question.task, question.period, question.directions)) not in known:
            known[key] = answer(
                question, masses[shift(question.period, -1)], masses[question.period]
            )
        answers.append(replace(known[key], id=question.id))
    entries = tuple(DirectionEntry(each.id, each.name, each.scope) for each in codebook.directions)
    entry = FieldEntry(codebook.id, codebook.name, codebook.core, tuple(sorted(selected)), entries)
    return DerivedField(entry, questions, answers)


def derive_scopes(recipe: Recipe, questions: Iterable[Question | Episode]) -> Scopes:
    core = {codebook.id for codebook in recipe.codebooks if codebook.core}
    scopes = defaultdict(list)
    periods = set(recipe.periods)
    for question in questions:
        if question.period not in periods:
            scopes["auxiliary"].append(question.id)
        elif recipe.has_ended(question.period):
            scopes["extended"].append(question.id)
            if question.field in core:
                scopes["core"].append(question.id)
        if question.period in recipe.rounds and question.setting == "forecast":
            scopes[round_scope(question.period)].append(question.id)
    return {name: tuple(sorted(ids)) for name, ids in sorted(scopes.items())}


def _occasions(recipe: Recipe) -> Iterator[tuple[Setting, str]]:
    before = shift(recipe.periods[0], -1)
    if recipe.corpus.start <= window(shift(before, -1)).start and recipe.has_ended(before):
        yield "state", before
    for period in recipe.periods:
        if recipe.has_ended(period) or period in recipe.rounds:
            yield "forecast", period
        if recipe.has_ended(period):
            yield "state", period


def _question(
    field: str, setting: Setting, task: Task, period: str, directions: tuple[str, ...]
) -> Question:
    later = window(period)
    return Question(
        id="/".join((field, setting, task, period, *(directions if task == "trend" else ()))),
        field=field,
        task=task,
        setting=setting,
        period=period,
        cutoff=later.start if setting == "forecast" else later.end,
        earlier=window(shift(period, -1)),
        later=later,
        # An order that looks random, so that a candidate's position tells nothing.
        directions=tuple(
            sorted(directions, key=lambda id: sha256(f"{field}/{period}/{id}".encode()))
        ),
    )
