"""What an attention release asks: selected directions, questions and scopes."""

from collections.abc import Iterator

from msgspec.structs import replace

from foreseal.protocols.papers.attention.answers import answer
from foreseal.protocols.papers.attention.recipe import AttentionRecipe
from foreseal.protocols.papers.attention.records import (
    SELECTED,
    SHARES_SHOWN,
    AttentionAnswer,
    AttentionQuestion,
    Setting,
    Task,
)
from foreseal.protocols.papers.attention.shares import by_period
from foreseal.protocols.papers.rules.census import Census, DerivedField
from foreseal.protocols.papers.rules.paper import DirectionEntry, FieldEntry
from foreseal.protocols.papers.rules.periods import shift, window
from foreseal.protocols.papers.rules.recipe import Codebook, PaperRecipe
from foreseal.release.checksums import sha256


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
    known: dict[
        object, AttentionAnswer
    ] = {}  # a forecast and a state question differ only in their cutoff
    for question in questions:
        if not recipe.has_ended(question.period):
            continue
        key = question.task, question.period, question.directions
        if key not in known:
            earlier = masses[shift(question.period, -1)]
            known[key] = answer(question, earlier, masses[question.period])
        answers.append(replace(known[key], id=question.id))
    entries = tuple(DirectionEntry(each.id, each.name, each.scope) for each in codebook.directions)
    entry = FieldEntry(codebook.id, codebook.name, codebook.core, tuple(sorted(selected)), entries)
    return DerivedField(entry, questions, answers)


def _occasions(recipe: PaperRecipe) -> Iterator[tuple[Setting, str]]:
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
) -> AttentionQuestion:
    later = window(period)
    # An order that looks random, so that a candidate's position tells nothing.
    shown = sorted(directions, key=lambda id: sha256(f"{field}/{period}/{id}".encode()))
    return AttentionQuestion(
        id="/".join((field, setting, task, period, *(directions if task == "trend" else ()))),
        field=field,
        task=task,
        setting=setting,
        period=period,
        cutoff=later.start if setting == "forecast" else later.end,
        earlier=window(shift(period, -1)),
        later=later,
        directions=tuple(shown),
    )
