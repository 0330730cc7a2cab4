"""An entry's results on each type of question, with the state of the answers that they rest on."""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, cast

from foreseal.evaluate.by_metrics import MetricsResult, TaskTable, task_tables
from foreseal.evaluate.entries import Entry
from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.sheets import Calibration, Score, Scoring, Sheet, calibration
from foreseal.protocols.questions.metrics import coverage
from foreseal.protocols.questions.recipe import QuestionsRecipe, Rules
from foreseal.protocols.questions.records import NO, YES, Answer, Question
from foreseal.protocols.questions.withheld import read_private
from foreseal.release.ancestors import ancestors
from foreseal.release.reader import Release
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
) -> Scoring:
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
    return Scoring(sheets, {"notes": (_LEAK,)} if private is not None else {})


def _sheet(
    release: Release, rules: Rules, answers: Mapping[str, Answer], table: TaskTable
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
    release: Release, rules: Rules, answers: Mapping[str, Answer], table: TaskTable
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
