"""How a leaderboard puts questions, answers and forecasts into words."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

from foreseal.evaluate.leaderboard.wording import Asked, Term, Wording, percent
from foreseal.protocols.questions.recipe import QuestionsRecipe
from foreseal.protocols.questions.records import NO, YES, Answer, Question

_TELLING = (0.05, 0.5, 0.95)
_TASKS = {
    "questions/binary": Term("Yes or no", "An entry gives the chance that the answer is yes."),
    "questions/choice": Term("Choices", "An entry gives each option a chance."),
    "questions/number": Term(
        "Numbers", "An entry gives quantiles: values that the outcome stays under with set chances."
    ),
}
_METRICS = {
    "log": Term(
        "Log score",
        "How surprised an entry was by what happened: minus the logarithm of the chance that it "
        "gave. 0 is perfect, and one outcome that was given no chance makes it infinite.",
    ),
    "rps": Term(
        "Ranked probability score",
        "For options that have an order: like the Brier score, but a near miss costs less than a "
        "far one. 0 is perfect.",
    ),
    "wis": Term(
        "Weighted interval score",
        "How far the quantiles were from the outcome, in its own units. Wide intervals and missed "
        "outcomes both cost, and 0 is perfect.",
    ),
    "ae_median": Term("Median's error", "How far an entry's middle value was from the outcome."),
}


class QuestionsWording(Wording):
    def about(self) -> str:
        return "Entries forecast a set of questions, whose answers the maintainer supplies."

    def task(self, task: str) -> Term:
        return _TASKS[task]

    def metric(self, name: str) -> Term:
        if (level := name.removeprefix("coverage_")) != name:
            share = percent(float(level))
            meaning = f"How often the outcome fell within the central {share} interval."
            return Term(f"{share} coverage", f"{meaning} The nearer to {level}, the better.")
        return _METRICS.get(name) or super().metric(name)

    def guess(self, name: str) -> Term:
        return Term("even guess", "The same chance for every option, which needs no skill.")

    def question(self, question: Question, answer: Answer) -> Asked:
        outcome = answer.answer or "Void"
        if question.type == "binary":
            outcome = {YES: "Yes", NO: "No"}.get(outcome, outcome)
        caveat = " (provisional)" if answer.status == "provisional" else ""
        return Asked(question.text, outcome + caveat, self._headings(question))

    def forecast(self, question: Question, forecast: Any) -> Sequence[str]:
        if question.type == "number":
            return [_rounded(forecast[place]) for place in self._places]
        return list(map(percent, forecast)) if question.type == "choice" else [percent(forecast)]

    def _headings(self, question: Question) -> tuple[str, ...]:
        if question.type == "number":
            return tuple(f"{100 * self._levels[place]:g}% quantile" for place in self._places)
        return question.options or ("Chance of yes",)

    @cached_property
    def _places(self) -> list[int]:
        """Where the levels are that stand for a whole forecast."""
        nearest = (min(self._levels, key=lambda level: abs(level - each)) for each in _TELLING)
        return sorted(set(map(self._levels.index, nearest)))

    @property
    def _levels(self) -> tuple[float, ...]:
        return cast(QuestionsRecipe, self.release.recipe).questions.quantiles


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
