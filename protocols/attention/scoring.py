"""Scoring attention forecasts against the published answers."""

from collections import defaultdict

from foreseal.evaluate.entries import Entry
from foreseal.evaluate.intervals import IntervalMethod
from foreseal.protocols.attention.records import Answer, Question
from foreseal.protocols.attention.results import Case, TaskResult, task_result
from foreseal.release import layout
from foreseal.release.reader import Release
from foreseal.release.sealed import Broken
from foreseal.schemas.findings import Finding
from foreseal.schemas.submission import uniform


def score_attention(
    release: Release, entry: Entry, method: IntervalMethod
) -> dict[str, TaskResult]:
    return {key: task_result(each, method) for key, each in cases_by_task(release, entry).items()}


def cases_by_task(release: Release, entry: Entry) -> dict[str, list[Case]]:
    cases = defaultdict(list)
    for question in entry.questions:
        forecast = entry.submission.forecasts.get(question.id) or uniform(question)
        case = Case(question, _answer(release, question), forecast)
        cases[f"{question.setting}/{question.task}"].append(case)
    return dict(sorted(cases.items()))


def _answer(release: Release, question: Question) -> Answer:
    answer: Answer | None = release.answers.get(question.id)
    if (
        answer is None
        or tuple(share.direction for share in answer.shares) != question.directions
        or not set(answer.accepted) <= set(question.options)
        or bool(answer.accepted) != (question.task != "shares" and not answer.unscored)
    ):
        message = f"{question.id} has no answer that fits it; run `foreseal verify`"
        raise Broken(Finding("schema", layout.ANSWERS, message))
    return answer
