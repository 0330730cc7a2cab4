"""The Inspect task `foreseal/forecast`. Inspect imports this module through an entry point.

Each question is a conversation of its own, with a search that ends at its own cutoff. Only the
scorer reads the answers.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from statistics import fmean
from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageTool,
    ChatMessageUser,
    ContentImage,
    ContentText,
)
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, Value, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import Tool, ToolDef, ToolError
from msgspec import to_builtins

from foreseal.evaluate.breakdown import values_of
from foreseal.evaluate.entries import Entry, open_for_scoring
from foreseal.evaluate.intervals import student
from foreseal.evaluate.scoring import Scoring
from foreseal.forecast.forecasting import Forecasting
from foreseal.forecast.handout import Handout
from foreseal.forecast.search.tool import in_full, most_calls, require_budget
from foreseal.models.prompts import CORRECTION, Prompts
from foreseal.release.reader import Release, open_release
from foreseal.release.slices import Slice, Where, sliced
from foreseal.release.submissions import Submission
from foreseal.schemas.runs import TRIES
from foreseal.support.errors import InputError
from foreseal.workflows.collect import LATER_TEXT_KEY, RELEASE_KEY, SEARCHES_KEY, forecast_in

PROMPTS = Prompts("foreseal.forecast", "question")


@task
def forecast(
    release: str,
    scope: str | None = None,
    setting: Sequence[str] = (),
    period: Sequence[str] = (),
    field: Sequence[str] = (),
    cutoff: date | str | None = None,
    from_cutoff: date | str | None = None,
    where: Where | None = None,
    search_budget: int = 5,
    allow_later_text: bool = False,
    show: Sequence[str] = (),
) -> Task:
    """Put a scope of a Foreseal release to a model. The options are those of `score` and `serve`."""
    require_budget(search_budget)
    opened = open_release(release)
    part = Slice.given(where, cutoff, from_cutoff, setting=setting, period=period, field=field)
    handout = Handout(opened, sliced(opened, opened.scope(scope), part), allow_later_text, show)
    budget = search_budget if handout.evidence else 0
    if budget:
        handout.require_dated()
    samples = [
        Sample(_input(handout, question, budget), id=id)
        for id, question in handout.questions.items()
    ]

    @solver
    def offer_search() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            state.tools = _tools(handout, state, budget) if budget else []
            return state

        return solve

    @solver
    def investigate() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            return await _investigate(handout, state, generate, budget)

        return solve

    return Task(
        dataset=MemoryDataset(samples, name=opened.recipe.dataset.name),
        setup=offer_search(),  # so that a solver of the user's own has the search too
        solver=investigate(),
        scorer=per_question(str(release), opened.digest),
        metadata={
            RELEASE_KEY: opened.digest,
            LATER_TEXT_KEY: handout.later_text,
            "synthetic": opened.recipe.dataset.synthetic,
            "slice": to_builtins(part),
        },
    )


def _input(handout: Handout, question: Any, budget: int) -> str | list[ChatMessage]:
    release = handout.release
    forecasting = Forecasting.of(release.protocol)
    prompt = forecasting.plain_prompt(release.recipe, question, handout.show)
    if prompt and budget:
        prompt = f"{handout.about_searching(question.cutoff, budget)}\n\n{prompt}"
    prompt = prompt or _prompt_with_a_form(handout, question, budget)
    if (image := forecasting.image(release, question)) is None:
        return prompt
    return [ChatMessageUser(content=[ContentImage(image=image), ContentText(text=prompt)])]


def _prompt_with_a_form(handout: Handout, question: Any, budget: int) -> str:
    shown = handout.shown(question)
    parts = [shown[key] for key in ("context", "text") if key in shown]
    parts += [f"{key}: {text}" for key, text in shown.get("details", {}).items()]
    if budget:
        parts.append(handout.about_searching(question.cutoff, budget))
    form = json.dumps(shown["form"], ensure_ascii=False)
    return PROMPTS.fill("question", question="\n\n".join(parts), form=form)


def _tools(handout: Handout, state: TaskState, budget: int) -> list[Tool]:
    question = handout.questions[str(state.sample_id)]
    found = set[str]()

    async def search(query: str, start_date: str | None = None, end_date: str | None = None) -> str:
        """Search the documents by keywords, optionally within dates.

        Args:
            query: Keywords.
            start_date: The first day, as YYYY-MM-DD.
            end_date: The last day, as YYYY-MM-DD.
        """
        tool = handout.search_tool(question, budget, state.store.get(SEARCHES_KEY, 0))
        try:
            return tool.listing(tool.search(query, start_date, end_date))
        except ValueError as error:
            raise ToolError(f"{error}. Searches left: {tool.left}.") from None
        finally:
            state.store.set(SEARCHES_KEY, tool.used)
            found.update(tool.found)

    async def get_document(document_id: str, offset: int = 0) -> str:
        """Read a document that a search found. A long one comes in parts.

        Args:
            document_id: Its id.
            offset: Where to go on in a long one.
        """
        try:
            return in_full(
                handout.search_tool(question, budget, 0).open(document_id, offset, found)
            )
        except ValueError as error:
            raise ToolError(f"{error}.") from None

    tools = [ToolDef(search, name="search")]
    if handout.opens_documents:
        # Inspect would cut a long result short, and the next part would not follow on.
        tools.append(ToolDef(get_document, name="get_document", max_output=0))
    return [each.as_tool() for each in tools]


async def _investigate(
    handout: Handout, state: TaskState, generate: Generate, budget: int
) -> TaskState:
    """Let the model search while its budget lasts, and correct a reply that is not valid."""
    question = handout.questions[str(state.sample_id)]
    failures = 0
    allowed = most_calls(budget, handout.opens_documents)
    for turn in range(allowed + TRIES):
        calls = max(turn - failures, state.store.get(SEARCHES_KEY, 0))
        if state.tools and calls >= allowed:
            state.tool_choice = "none"
        state = await generate(state, tool_calls="single")
        if isinstance(state.messages[-1], ChatMessageTool):
            continue
        try:
            forecast_in(handout.release, question, state.output)
            break
        except ValueError as error:
            failures += 1
            if failures == TRIES:
                break
            correction = CORRECTION.fill("correction", fault=error)
            state.messages.append(ChatMessageUser(content=correction))
    return state


@metric(scores="unreduced")
def means() -> Metric:
    """The mean of each task's metrics, over the samples on which they are defined."""

    def compute(scores: list[SampleScore]) -> Value:
        columns = defaultdict(list)
        for each in scores:
            for name, value in each.score.as_dict().items():
                columns[name].append(float(value or 0))
        return {name: fmean(values) for name, values in sorted(columns.items())}

    return compute


@scorer(metrics=[means()])
def per_question(release: str, digest: str) -> Scorer:
    """Score each reply as `foreseal score --allow-missing` does, under `TASK/METRIC`."""
    opened = open_for_scoring(release, digest, verify=True, trust=())

    async def score(state: TaskState, target: Target) -> Score:
        question = opened.questions[str(state.sample_id)]
        submission = Submission()
        problem = None
        try:
            submission.forecasts[question.id] = forecast_in(opened, question, state.output)
        except ValueError as error:
            problem = f"no valid forecast: {error}"
        try:
            values = _values(opened, question, submission)
        except InputError as error:  # such as an open round, which still yields a submission
            return Score.unscored(explanation=problem or str(error))
        if not values:
            return Score.unscored(explanation=problem)
        return Score(value=values, explanation=problem)

    return score


def _values(release: Release, question: Any, submission: Submission) -> dict[str, float]:
    release.protocol.require_outcome(release.recipe, [question])
    entry = Entry(release.protocol.default_scope, [question], submission, hash="", receipt=None)
    return {
        f"{sheet.task}/{name}": value
        for sheet in Scoring.of(release.protocol).score(release, entry, student).sheets
        for name, value in values_of(sheet).get(question.id, {}).items()
    }
