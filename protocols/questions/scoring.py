"""An entry's results on each type of question, with the state of the answers that they rest on."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, cast

from foreseal.evaluate.by_metrics import MetricsResult, TaskTable, task_tables
from foreseal.evaluate.entries import Entry
from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.scoring import Scoring
from foreseal.evaluate.sheets import Calibration, Score, Scorecard, Sheet, calibration
from foreseal.protocols.questions import metrics
from foreseal.protocols.questions.metrics import coverage
from foreseal.protocols.questions.recipe import QuestionsRecipe, Settings
from foreseal.protocols.questions.records import NO, YES, Answer, Question
from foreseal.protocols.questions.rules import QuestionsRules
from foreseal.protocols.questions.withheld import read_private
from foreseal.release.ancestors import ancestors
from foreseal.release.reader import Release
from foreseal.schemas.metrics import Metric
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath

_LEAK = (
    "These scores rest on withheld answers. Keep them private, or round them and give few: one "
    "exact score of a crafted submission can give dozens of answers away."
)
_CAUTIONS = {
    "provisional": "provisional answers",
    "changed": "answers changed since they were published",
    "voided": "questions made void after they were asked",
}
# The intervals whose coverage a page shows, if they are asked for.
_SHOWN = ("0.5", "0.95")


class QuestionsResult(MetricsResult, frozen=True, kw_only=True):
    """The scores on one type of question.

    Each of the scope's `questions` is `scored`, `skipped`, `open`, `withheld` or `void`. Of the
    scored ones, `provisional` have an answer that may change, and `changed` have another than was
    first published. `voided` counts the void ones that were not so when they were first asked.
    """

    withheld: int
    void: int
    provisional: int
    changed: int
    voided: int


class BinaryResult(QuestionsResult, frozen=True):
    """`infinite` counts the outcomes that were given no chance, any one of which makes `log` null."""

    brier: float | None
    log: float | None
    accuracy: float | None
    infinite: int


class ChoiceResult(BinaryResult, frozen=True):
    """`rps` covers the questions whose options are ordered."""

    rps: float | None


class NumberResult(QuestionsResult, frozen=True):
    """`coverage` is the share of outcomes within each central interval, by its nominal level."""

    wis: float | None
    ae_median: float | None
    coverage: dict[str, float]


def score_questions(
    release: Release, entry: Entry, method: IntervalMethod, private: StrPath | None
) -> Scorecard:
    rules, answers = cast(QuestionsRecipe, release.recipe).questions, release.answers
    if private is not None:
        answers = answers | read_private(rules, Path(private)).answers
    elif rules.is_withholding and all(map(rules.commits_to, entry.questions)):
        raise InputError(
            f"the answers of the scope {entry.scope} are withheld; only the maintainer can score "
            "it, with --private DIR, until a later release publishes them"
        )
    sheets = [
        _sheet(release, rules, answers, table)
        for table in task_tables(release, entry, answers, method)
    ]
    return Scorecard(sheets, {"notes": (_LEAK,)} if private is not None else {})


def _sheet(
    release: Release, rules: Settings, answers: Mapping[str, Answer], table: TaskTable
) -> Sheet:
    states = _states(release, rules, answers, table)
    figures: dict[str, Any] = table.figures | states
    cautions = tuple(f"{words}: {states[key]:,}" for key, words in _CAUTIONS.items() if states[key])
    if (type := table.questions[0].type) == "number":
        cases = ((table.forecasts[id], float(str(answers[id].answer))) for id in table.scored)
        result = NumberResult(**figures, coverage=coverage(rules.quantiles, cases))
        sheet = table.sheet(result)
        shown = {f"coverage_{n}": Score(v) for n, v in result.coverage.items() if n in _SHOWN}
        return dataclasses.replace(sheet, scores=sheet.scores | shown, cautions=cautions)
    logs = table.columns["log"].values if "log" in table.columns else ()
    kind = BinaryResult if type == "binary" else ChoiceResult
    sheet = table.sheet(kind(**figures, infinite=logs.count(math.inf)))
    chances = partial(_calibration, release, answers, table)
    return dataclasses.replace(sheet, calibration=chances, cautions=cautions)


def _states(
    release: Release, rules: Settings, answers: Mapping[str, Answer], table: TaskTable
) -> dict[str, int]:
    unanswered = [each for each in table.questions if each.id not in answers]
    withheld = sum(map(rules.commits_to, unanswered)) if rules.is_withholding else 0
    void = [q.id for q in table.questions if q.id in answers and answers[q.id].status == "void"]
    revised = _revised(release)
    return {
        "open": len(unanswered) - withheld,
        "withheld": withheld,
        "void": len(void),
        "provisional": Counter(answers[id].status for id in table.scored)["provisional"],
        "changed": len(revised.intersection(table.scored)),
        "voided": len(revised.intersection(void)),
    }


@lru_cache(maxsize=1)  # a leaderboard asks once for each entry
def _revised(release: Release) -> frozenset[str]:
    """The questions that an ancestor answered otherwise, or asked before they became void."""
    void = {id for id, each in release.answers.items() if each.status == "void"}
    revised = set()
    for ancestor in ancestors(release):
        revised |= (void & ancestor.questions.keys()) - ancestor.answers.keys()
        for id, then in ancestor.answers.items():
            if id in release.answers and release.answers[id].answer != then.answer:
                revised.add(id)
    return frozenset(revised)


def _calibration(release: Release, answers: Mapping[str, Answer], table: TaskTable) -> Calibration:
    return calibration(
        pair
        for id in table.scored
        for pair in _chances(release.questions[id], answers[id].answer, table.forecasts[id])
    )


def _chances(question: Question, answer: str | None, forecast: Any) -> Iterator[tuple[float, bool]]:
    if question.type == "choice":
        yield from zip(forecast, (option == answer for option in question.options), strict=True)
    elif answer in (YES, NO):
        yield forecast, answer == YES


class QuestionsScoring(QuestionsRules, Scoring):
    def metrics(self, recipe: QuestionsRecipe, task: str) -> Sequence[Metric]:
        return metrics.METRICS[task.partition("/")[2]]

    def values(
        self, recipe: QuestionsRecipe, question: Question, answer: Answer, forecast: Any
    ) -> Mapping[str, float]:
        return metrics.values(recipe.questions.quantiles, question, str(answer.answer), forecast)

    def score(
        self,
        release: Release,
        entry: Entry,
        method: IntervalMethod,
        *,
        private: StrPath | None = None,
    ) -> Scorecard:
        return score_questions(release, entry, method, private)

    def wording(self, release: Release) -> Wording:
        from foreseal.protocols.questions.wording import QuestionsWording

        return QuestionsWording(release)

    def notes(self, release: Release) -> Sequence[str]:
        notes = ["The maintainer asserts the answers. A void question is scored for nobody."]
        if any(each.status == "provisional" for each in release.answers.values()):
            notes.append("Some answers are provisional, so these scores may change.")
        if withheld := release.recipe.questions.withhold:  # type: ignore[attr-defined]
            notes.append(
                f"The maintainer knew the answers of {', '.join(withheld)} from the start, and "
                "withheld them. They count here only once a release has published them."
            )
        return notes


PART = QuestionsScoring()
