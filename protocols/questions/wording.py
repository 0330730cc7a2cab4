"""How a leaderboard puts questions, answers and forecasts into words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, cast

from foreseal.evaluate.leaderboard.wording import Asked, Facet, Quantiles, Wording
from foreseal.protocols.questions.hubverse.task_values import TARGET
from foreseal.protocols.questions.prompting import marked_options
from foreseal.protocols.questions.recipe import HubTarget, Hubverse, QuestionsRecipe
from foreseal.protocols.questions.records import Answer, Question
from foreseal.protocols.questions.rules import type_of_task, unit_of_task
from foreseal.protocols.questions.submissions import as_forecast
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.base import AnswerType, ForecastType
from foreseal.protocols.questions.types.number import nominal_level
from foreseal.protocols.questions.types.quantities import Quantity
from foreseal.release.reader import Release
from foreseal.schemas.metrics import Definition
from foreseal.schemas.plain_answers import PlainAnswer

_ACCURACY = Definition(
    "Accuracy",
    "The share of questions that a model got right. A blank or unusable answer is wrong.",
)
_SCALED = ("wis", "ae_median", "crps")
_LONGEST_ANSWER = 300  # characters that a page shows


class QuestionsWording(Wording):
    best = MappingProxyType({"overall": "lowest"})

    def __init__(self, release: Release) -> None:
        super().__init__(release)
        self._rules = cast(QuestionsRecipe, release.recipe).questions
        self.is_of_answers = self._rules.asks_for_answers

    def about(self) -> str:
        if self.is_of_answers:
            return "Models answer a set of questions, whose right answers the maintainer supplies."
        return "Entries forecast a set of questions, whose answers the maintainer supplies."

    def task(self, task: str) -> Definition:
        kind = type_of_task(task)
        words = kind.task_words
        if self.is_of_answers and isinstance(kind, AnswerType):
            words = kind.answer_words
        if not (unit := unit_of_task(task)):
            return words
        target = self._rules.hubverse.targets.get(unit) if self._rules.hubverse else None
        return Definition(f"{words.name}: {target.name if target else unit}", words.meaning)

    def subject(self, task: str, questions: Sequence[Question]) -> Definition:
        words = self.task(task)
        if (target := self._target(questions)) is None:
            return words
        name = target.name[:1].upper() + target.name[1:]
        return Definition(name, f"{target.description} {words.meaning}")

    def unit(self, questions: Sequence[Question]) -> str:
        if not isinstance(TYPES[questions[0].type], Quantity):
            return ""
        target = self._target(questions)
        return target.unit if target else questions[0].unit

    def _target(self, questions: Sequence[Question]) -> HubTarget | None:
        """What a hub's questions forecast, if that is one thing."""
        if (hub := self._rules.hubverse) is None:
            return None
        sole = next(iter(hub.targets)) if len(hub.targets) == 1 else ""
        id, *others = {each.unit or each.details.get(TARGET, sole) for each in questions}
        return hub.targets.get(id, HubTarget(id)) if id and not others else None

    def facets(self, questions: Sequence[Question]) -> Iterator[Facet]:
        def values(key: str) -> list[str]:
            return [each.details.get(key, "") for each in questions]

        hub = self._rules.hubverse or Hubverse()
        if hub.place:
            yield Facet("place", "place", list(map(self._place, values(hub.place))), "group")
        if hub.horizon:
            yield Facet(
                "horizon", "horizon", values(hub.horizon), "horizon" if hub.date else "group"
            )
        yield self.by_period(questions)
        for key in self._rules.details:
            if key not in (hub.date, hub.horizon, hub.place):
                yield Facet(f"by-{key}", key.replace("_", " "), values(key), "detail")
        yield Facet("set", "question set", list(map(_own_scopes, questions)), "detail")
        yield self.by_group(questions)

    def _place(self, code: str) -> str:
        return self._place_names.get(code, code)

    @cached_property
    def _place_names(self) -> dict[str, str]:
        """By code. Namesakes keep their codes too."""
        places = self._rules.hubverse.places if self._rules.hubverse else {}
        uses = Counter(places.values())
        return {
            code: name if uses[name] == 1 else f"{name} ({code})" for code, name in places.items()
        }

    def nominal(self, metric: str) -> float | None:
        return nominal_level(metric)

    def metric(self, name: str) -> Definition:
        if name == "accuracy" and self.is_of_answers:
            return _ACCURACY
        if name == "overall":
            scopes = " and ".join(self._rules.overall)
            if self.is_earlier:
                return Definition("Overall", f"The mean of the first score's means on {scopes}.")
            return Definition(
                "Overall", f"The main score, with equal weight for the sets {scopes}."
            )
        for kind in TYPES.values():
            if definition := kind.define(name):
                return self._on_its_scale(name, definition)
        return super().metric(name)

    def _on_its_scale(self, metric: str, words: Definition) -> Definition:
        if self._rules.scale is None or metric not in _SCALED:
            return words
        meaning = words.meaning.replace(", in its own units", "")
        return Definition(
            f"{words.name}, log scale",
            f"{meaning} Each value x is taken as ln(1 + x), so that large ones do not decide.",
        )

    def guess(self, name: str) -> Definition:
        if self.is_of_answers:
            words = Definition("random guess", "What picking an option at random gets on average.")
        else:
            words = Definition(
                "even guess", "The same chance for every option, which needs no skill."
            )
        return words if self.is_earlier else Definition(f"{name} guess", words.meaning)

    def question(self, question: Question, answer: Answer) -> Asked:
        kind = TYPES[question.type]
        outcome = " or ".join(map(kind.spell_answer, answer.accepted)) or "Void"
        if answer.status == "provisional":
            outcome += " (provisional)"
        headings: tuple[str, ...] = ("Answer",)
        if isinstance(kind, ForecastType) and not self.is_of_answers:
            headings = kind.headings(self._rules, question)
        if self.is_earlier:
            return Asked(question.text, outcome, headings)
        is_a_number = isinstance(kind, Quantity) and answer.answer is not None
        number = float(str(answer.answer)) if is_a_number else None
        text, when = self._text(question), self._when(question)
        return Asked(
            text, outcome, headings, number, when, question.context or "", marked_options(question)
        )

    def _text(self, question: Question) -> str:
        """A hub's question has its place's code, so the name goes first."""
        hub = self._rules.hubverse
        code = question.details.get(hub.place or "", "") if hub else ""
        return (
            f"{self._place(code)}. {question.text}" if self._place(code) != code else question.text
        )

    def _when(self, question: Question) -> str:
        """Questions of several rounds make a curve only if something says that they measure one thing."""
        hub = self._rules.hubverse
        if hub and hub.date:
            return question.details.get(hub.date, "")
        is_of_a_series = hub or question.unit or question.group != question.id
        return question.round or "" if is_of_a_series else ""

    def forecast(self, question: Question, forecast: Any) -> Sequence[str]:
        kind = TYPES[question.type]
        if isinstance(forecast, PlainAnswer):
            if forecast.answer is None:
                return ["blank or unusable"]
            if self.is_of_answers or not self.is_earlier or not isinstance(kind, ForecastType):
                return [kind.spell_answer(forecast.answer)[:_LONGEST_ANSWER]]
            forecast = as_forecast(self._rules, question, forecast)
        return cast(ForecastType, kind).spell_forecast(self._rules, question, forecast)

    def forecast_lines(
        self, asked: Mapping[str, Question], forecasts: Mapping[str, Any]
    ) -> Mapping[str, str]:
        if {(each.type, each.quantiles) for each in asked.values()} != {("number", ())}:
            return super().forecast_lines(asked, forecasts)
        from foreseal.protocols.questions.types.quantile_texts import spell_many  # with NumPy

        ids = list(filter(forecasts.__contains__, asked))
        lines = spell_many(self._rules.quantiles, list(map(forecasts.__getitem__, ids)))
        return dict(zip(ids, lines, strict=True))

    def quantiles(
        self, asked: Mapping[str, Question], forecasts: Mapping[str, Any]
    ) -> Quantiles | None:
        from foreseal.protocols.questions.shown_quantiles import shown_quantiles  # with NumPy

        return shown_quantiles(self._rules, asked, forecasts)


def _own_scopes(question: Question) -> str:
    return ", ".join(question.scopes)
