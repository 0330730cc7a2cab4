"""An entry's results on each type of question, with the state of the answers that they rest on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any, cast

from msgspec import UNSET, structs

from foreseal.evaluate.entries import Entry
from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.other_files import FoundRows
from foreseal.evaluate.scoring import Scoring, Values
from foreseal.evaluate.sheets import Score, Scorecard, Sheet, calibration
from foreseal.evaluate.task_table import Case, TaskTable
from foreseal.protocols.questions.harnesses.predictions import predictions_in
from foreseal.protocols.questions.recipe import QuestionsRecipe, Settings
from foreseal.protocols.questions.records import Answer, Question
from foreseal.protocols.questions.rounded_results import rounded_sheet
from foreseal.protocols.questions.rules import QuestionsRules, type_of_task
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.base import AnswersResult, AnswerType, ForecastType
from foreseal.protocols.questions.types.number import WIS_PARTS, NumberResult
from foreseal.protocols.questions.types.quantities import Quantity
from foreseal.protocols.questions.types.text import F1
from foreseal.protocols.questions.withheld import committed_ids, read_private, uncorrected
from foreseal.protocols.questions.wording import QuestionsWording
from foreseal.release.ancestors import oldest_first
from foreseal.release.reader import Release
from foreseal.schemas.metrics import ACCURACY, Metric
from foreseal.schemas.plain_answers import PlainAnswer
from foreseal.schemas.rounds import round_scope
from foreseal.support.dates import parse_day
from foreseal.support.earlier_states import changed_keys
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath

_ROUNDED = (
    "These scores rest on withheld answers, so they are rounded and have no intervals. Each one that "
    "you tell an entrant can still give an answer away; `leaderboard --private` limits how many."
)
_EXACT = (
    "These scores rest on withheld answers. Keep them private: one exact score of a crafted "
    "submission can give dozens of answers away."
)
# A hub's observations come some days after their date.
_HUB_PATIENCE = timedelta(days=14)
_CAUTIONS = {
    "provisional": "provisional answers",
    "changed": "answers changed since they were published",
    "voided": "questions made void after they were asked",
}


class QuestionsScoring(QuestionsRules, Scoring):
    def metrics(self, recipe: QuestionsRecipe, task: str) -> Sequence[Metric]:
        has_f1 = recipe.questions.match == "words"
        return [each for each in type_of_task(task).metrics if each != F1 or has_f1]

    def values(
        self, recipe: QuestionsRecipe, question: Question, answer: Answer, forecast: Any
    ) -> Values:
        kind = TYPES[question.type]
        rules = recipe.questions
        if isinstance(forecast, PlainAnswer):
            return cast(AnswerType, kind).marks(rules, answer.accepted, forecast.answer)
        return cast(ForecastType, kind).values(rules, question, str(answer.answer), forecast)

    def all_values(
        self, recipe: QuestionsRecipe, task: str, cases: Sequence[Case]
    ) -> Mapping[str, Sequence[float]] | None:
        kind = type_of_task(task)
        return kind.all_values(recipe.questions, cases) if isinstance(kind, ForecastType) else None

    def baseline_values(
        self, recipe: QuestionsRecipe, cases: Sequence[Case]
    ) -> Mapping[str, Iterable[Values]]:
        has_a_guess = cases and self.no_skill(recipe, cases[0].question) is not None
        return super().baseline_values(recipe, cases) if has_a_guess else {}

    def result_before_format_3(self, result: Any) -> Any:
        has_parts = isinstance(result, NumberResult)
        return structs.replace(result, **dict.fromkeys(WIS_PARTS, UNSET)) if has_parts else result

    def outcomes(self, question: Question, forecasts: Sequence[Any]) -> list[Answer] | None:
        kind = TYPES[question.type]
        telling = (
            kind.telling_answers(question, forecasts) if isinstance(kind, ForecastType) else None
        )
        if telling is None:
            return None
        return [Answer(question.id, each, "final", None) for each in telling]

    def score(
        self,
        release: Release,
        entry: Entry,
        method: IntervalMethod,
        *,
        private: StrPath | None = None,
        exact: bool = False,
    ) -> Scorecard:
        rules = _rules(release)
        answers = release.answers
        hidden: Mapping[str, Answer] = {}
        details = {}
        if private is not None:
            hidden = self.withheld_answers(release, Path(private))
            answers = {**answers, **hidden}
            details["notes"] = (_EXACT if exact else _ROUNDED,)
        elif rules.is_withholding and all(map(rules.commits_to, entry.questions)):
            raise InputError(
                f"the answers of the scope {entry.scope} are withheld; only the maintainer can "
                "score it, with --private DIR, until a later release publishes them"
            )
        tables = self.task_tables(release.recipe, entry, answers, method)
        sheets = []
        for table in tables:
            sheet = _sheet(release, table, entry)
            secret = sum(case.question.id in hidden for case in table.scored) if hidden else 0
            sheets.append(rounded_sheet(sheet, table, secret) if secret and not exact else sheet)
        return Scorecard(_with_short_names(sheets), details)

    def predictions_in(
        self, release: Release, data: bytes, name: object, scope: str | None, encoding: str | None
    ) -> FoundRows | None:
        return predictions_in(release, data, name, scope, encoding)

    def withheld_answers(self, release: Release, private: Path) -> Mapping[str, Answer]:
        return read_private(_rules(release), private)

    def revealed_answers(self, release: Release, ancestor: Release) -> Mapping[str, Answer]:
        first = next(each for each in oldest_first(release) if not _rules(each).is_withholding)
        rules = _rules(first)
        ids = committed_ids(rules, first.questions.values())
        later = rules.corrections[len(_rules(ancestor).corrections) :]
        return uncorrected({id: first.answers[id] for id in ids}, later)

    def answers_due(self, release: Release, round: str, known_from: datetime) -> datetime:
        if (hub := _rules(release).hubverse) is None:
            return known_from
        asked = (release.questions[id] for id in release.scopes.get(round_scope(round), ()))
        for day in {each.details.get(hub.date or "", "") for each in asked}:
            with suppress(ValueError):  # a task need not have a date
                known_from = max(known_from, datetime.combine(parse_day(day), time.min, UTC))
        return known_from + _HUB_PATIENCE

    def wording(self, release: Release) -> Wording:
        return QuestionsWording(release)

    def notes(self, release: Release) -> Sequence[str]:
        notes = ["The maintainer asserts the answers. A void question is scored for nobody."]
        if any(each.status == "provisional" for each in release.answers.values()):
            notes.append("Some answers are provisional, so these scores may change.")
        if withheld := _rules(release).withhold:
            notes.append(
                f"The maintainer knew the answers of {', '.join(withheld)} from the start, and "
                "withheld them. They count here only once a release has published them."
            )
        return notes


def _rules(release: Release) -> Settings:
    return cast(QuestionsRecipe, release.recipe).questions


def _with_short_names(sheets: Sequence[Sheet]) -> list[Sheet]:
    """A report names a task's unit only where the scope has that type in several."""
    short = ["/".join(each.task.split("/")[:2]) for each in sheets]
    counts = Counter(short)
    return [
        replace(each, reported_as=name) if counts[name] == 1 else each
        for each, name in zip(sheets, short, strict=True)
    ]


def _sheet(release: Release, table: TaskTable, entry: Entry) -> Sheet:
    kind = type_of_task(table.task)
    states = _states(release, table)
    cautions = [f"{words}: {states[key]:,}" for key, words in _CAUTIONS.items() if states[key]]
    gives_answers = isinstance(kind, AnswerType) and entry.submission.gives_answers
    if gives_answers or not isinstance(kind, ForecastType):
        return _sheet_of_answers(table, states, cautions)
    scored = table.scored
    # Where quantiles are taken too, an entry could keep a question out of the ranking by crps.
    if kind is TYPES["number"] and release.recipe.dataset.rank_by != "crps":
        table = replace(table, unranked_metrics=("crps",))
    overall = _overall(_rules(release), table)
    result = kind.result(
        _rules(release),
        figures=table.figures() | states | overall,
        values=table.at_once or {name: column.values for name, column in table.columns.items()},
        answered=scored,
    )
    further = {
        name: Score(value) for name, value in (kind.further_scores(result) | overall).items()
    }
    return table.sheet(
        result,
        scores=table.scores | further,
        calibration=lambda: calibration(_chances(kind, scored)),
        cautions=tuple(cautions),
    )


def _overall(rules: Settings, table: TaskTable) -> dict[str, float]:
    """The mean of the scopes' means, if the recipe names scopes and each has a score."""
    if not rules.overall or (column := table.columns.get(table.metrics[0].name)) is None:
        return {}
    parts = [
        column.only({case.question.id for case in table.scored if name in case.question.scopes})
        for name in rules.overall
    ]
    is_whole = all(each.ids for each in parts)
    return {"overall": fmean(each.mean for each in parts)} if is_whole else {}


def _sheet_of_answers(table: TaskTable, states: Mapping[str, int], cautions: list[str]) -> Sheet:
    table = replace(table, metrics=[each for each in table.metrics if each in (ACCURACY, F1)])
    invalid = sum(case.state == "given" and case.forecast.answer is None for case in table.scored)
    if invalid:
        cautions.append(f"blank or unusable answers: {invalid:,}")
    figures: dict[str, Any] = {**table.figures(), **states}
    result = AnswersResult(**figures, invalid=invalid)
    return table.sheet(result, cautions=tuple(cautions), is_of_answers=True)


def _states(release: Release, table: TaskTable) -> dict[str, int]:
    rules = _rules(release)
    unscored = [case for case in table.cases if case.state != "given"]
    unanswered = [case.question for case in unscored if case.state == "open"]
    withheld = sum(map(rules.commits_to, unanswered)) if rules.is_withholding else 0
    void = [case.question.id for case in unscored if case.state == "void"]
    revised = _revised(release)
    return {
        "open": len(unanswered) - withheld,
        "withheld": withheld,
        "void": len(void),
        "provisional": [case.answer.status for case in table.scored].count("provisional"),
        "changed": sum(case.question.id in revised for case in table.scored) if revised else 0,
        "voided": len(revised.intersection(void)),
    }


@lru_cache(maxsize=1)  # a leaderboard asks once for each entry
def _revised(release: Release) -> frozenset[str]:
    """The questions that an ancestor answered otherwise, or asked before they became void."""
    revised = set()
    for parent, child in pairwise(oldest_first(release)):
        touched = {
            *changed_keys(child.answers, parent.answers),
            *changed_keys(child.questions, parent.questions),
        }
        versions = (parent,) if child.digest == release.digest else (parent, child)
        for id in filter(release.answers.__contains__, touched):
            if any(_differs(release.answers[id], each) for each in versions):
                revised.add(id)
    return frozenset(revised)


def _differs(answer: Answer, ancestor: Release) -> bool:
    if (then := ancestor.answers.get(answer.id)) is None:
        return answer.status == "void" and answer.id in ancestor.questions
    return bool(then.accepted != answer.accepted)


def _chances(kind: ForecastType, cases: Sequence[Case]) -> Iterator[tuple[float, bool]]:
    for case in () if isinstance(kind, Quantity) else cases:
        yield from kind.chances(case.question, case.answer.answer, case.forecast)


PART = QuestionsScoring()
