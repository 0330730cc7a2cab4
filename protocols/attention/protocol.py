"""The attention protocol, as the generic steps see it."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import timedelta
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, get_args

from msgspec.structs import replace

from foreseal.protocols.attention import submissions
from foreseal.protocols.attention.recipe import Attention, AttentionRecipe, AttentionTable
from foreseal.protocols.attention.records import Answer, Question, Task
from foreseal.protocols.attention.rendering import RenderedQuestion, render
from foreseal.protocols.papers import PaperProtocol
from foreseal.release.reader import PaperRelease, Release
from foreseal.schemas.paper_recipe import Codebook, Corpus, PaperRecipe
from foreseal.schemas.periods import midnight
from foreseal.schemas.probabilities import Probability
from foreseal.schemas.recipe import About
from foreseal.schemas.runs import Model, as_model
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath, several

if TYPE_CHECKING:
    from foreseal.builders.card.readme import Card
    from foreseal.builders.corpus.census import Census, DerivedField
    from foreseal.builders.documents import Document
    from foreseal.evaluate.entries import Entry
    from foreseal.evaluate.intervals import IntervalMethod
    from foreseal.evaluate.leaderboard.wording import Wording
    from foreseal.evaluate.sheets import Scoring
    from foreseal.forecast.evidence import Evidence
    from foreseal.forecast.runner import Runner
    from foreseal.release.diff import DiffReport

_NOTES = (
    "The best constant gives one forecast to every question, and is chosen in hindsight.",
    "Decisive accuracy counts only the changes beyond sampling noise. "
    "It selects on the outcome, so it is never ranked.",
    "A privileged entry saw exact memberships, which on state questions are the answer.",
)


class AttentionProtocol(PaperProtocol):
    name = "attention"
    subject = "research attention"
    evaluator_packages = ("foreseal.protocols", __package__)
    recipe_kind, question_kind, answer_kind, table_kind = (
        AttentionRecipe,
        Question,
        Answer,
        AttentionTable,
    )
    row_keys: ClassVar = {
        "p_gain": Probability,
        "probabilities": dict[str, Probability],
        "shares": dict[str, Probability],
    }
    forecast_keys = tuple(row_keys)
    long_columns = (("option", "probability"),)
    forecasters = (
        "uniform",
        "base-rate",
        "momentum",
        "ewma",
        "trend-model",
        "search-count",
        "agent",
    )

    def schemas(self) -> Mapping[str, Any]:
        return {
            **super().schemas(),
            "recipe": AttentionRecipe,
            "question": Question,
            "answer": Answer,
        }

    def init(
        self,
        folder: Path,
        *,
        example: str | None = None,
        draft: str | None = None,
        terms: Sequence[str] = (),
        sources: Sequence[StrPath] = (),
        model: str | Model | None = None,
    ) -> list[Path]:
        from foreseal.builders.corpus.example import write_example
        from foreseal.builders.init import copy_starters

        if example and draft:
            raise InputError("--example and --draft are separate steps; run them in turn")
        if draft is not None:
            from foreseal.protocols.attention.labeller.draft_codebook import write_draft

            return [write_draft(folder, draft, tuple(several(terms)), sources, as_model(model))]
        if terms or sources or model:
            raise InputError("--term, --source and --model belong to --draft FIELD")
        if example:
            return write_example(example, self.name, folder)
        paths = copy_starters(__package__, folder, "recipe.toml", "codebooks/retrieval.toml")
        (folder / "papers").mkdir(exist_ok=True)
        return paths

    def from_table(
        self, document: Document, about: About, corpus: Corpus, table: AttentionTable
    ) -> tuple[PaperRecipe, list[Document]]:
        from foreseal.builders.corpus.recipes import read_codebook, read_fields

        books, origins = read_fields(
            document, ("attention", "codebooks"), table.codebooks, read_codebook
        )
        tasks = tuple(task for task in get_args(Task) if task in table.tasks)
        rules = Attention(table.periods, tasks, "derived", None, books)
        return AttentionRecipe(about, corpus, rules, rounds={}), origins

    def derive(self, recipe: AttentionRecipe, codebook: Codebook, census: Census) -> DerivedField:
        from foreseal.protocols.attention.questions import derive_field

        return derive_field(recipe, codebook, census)

    def about(self, answers: Sequence[Answer]) -> Card:
        from foreseal.builders.card.readme import Card, template

        about = template(
            "about.md", __package__, decisive=f"{sum(each.decisive for each in answers):,}"
        )
        return Card(about, guide=template("guide.md", __package__))

    def head_start(self, recipe: AttentionRecipe, round: str) -> Iterator[str]:
        window = recipe.window(round)
        overlap = recipe.rounds[round].deadline - midnight(window.start)
        if (days := math.ceil(overlap / timedelta(days=1))) > 0:
            yield (
                f"the deadline of {round} is inside its period, so a team can see up to {days} of "
                f"the {(window.end - window.start).days} days that decide the answers"
            )

    def outcome(self, answer: Answer) -> object:
        if answer.accepted or answer.unscored:
            return answer.accepted
        shares = {each.direction: Fraction(each.later or 0) for each in answer.shares}
        return {id: sum(other < share for other in shares.values()) for id, share in shares.items()}

    def compare(
        self, old: Release, new: PaperRelease, report: DiffReport, absent: Collection[str]
    ) -> DiffReport:
        report = super().compare(old, new, report, absent)
        shared = old.answers.keys() & new.answers.keys() if report.comparable else ()
        if any(old.answers[id].decisive != new.answers[id].decisive for id in shared):
            note = " Decisive accuracy is not: other questions are decisive."
            return replace(report, summary=report.summary + note)
        return report

    def read_forecast(self, recipe: Any, question: Question, row: Mapping[str, Any]) -> Any:
        return submissions.read_forecast(question, row)

    def write_forecast(self, recipe: Any, question: Question, forecast: Any) -> dict[str, Any]:
        return submissions.write_forecast(question, forecast)

    def prediction_key(self, question: Question) -> str:
        return submissions.KEYS[question.task]

    def privilege_is_answer(self, task: str) -> bool:
        return task.startswith("state/")

    def blank_forecast(self, recipe: Any, question: Question) -> dict[str, Any]:
        labels = [f"D{place}" for place, _ in enumerate(question.directions, 1)]
        blank = None if question.task == "trend" else dict.fromkeys(labels)
        return {self.prediction_key(question): blank}

    def task_order(self, task: str) -> tuple[Any, ...]:
        setting, name = task.split("/")
        return setting, get_args(Task).index(name)

    def score(self, release: PaperRelease, entry: Entry, method: IntervalMethod) -> Scoring:
        from foreseal.evaluate.sheets import Scoring
        from foreseal.protocols.attention.scoring import attention_sheets

        return Scoring(attention_sheets(release, entry, method), {"labels": release.recipe.labels})

    def render(self, release: PaperRelease, question: Question) -> RenderedQuestion:
        return render(question, release.codebook(question.field))

    def built_in_runner(
        self, evidence: Evidence, name: str, questions: Sequence[Any]
    ) -> Callable[..., Runner]:
        from foreseal.protocols.attention.runners import agent_runner, baseline_runner

        shown = partial(self.render, evidence.release)
        return (
            partial(agent_runner, evidence, shown)
            if name == "agent"
            else partial(baseline_runner, evidence, shown, name)
        )

    def wording(self, release: PaperRelease) -> Wording:
        from foreseal.protocols.attention.page import AttentionWording

        return AttentionWording(release)

    def notes(self, release: PaperRelease) -> Sequence[str]:
        return (*_NOTES, *super().notes(release))


PROTOCOL = AttentionProtocol()
