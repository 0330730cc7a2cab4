"""The built-in forecasters of attention, each with the evidence that it is allowed."""

from collections.abc import Callable
from contextlib import nullcontext
from datetime import date
from functools import cache, partial

from msgspec import to_builtins

from foreseal.forecast.ask_code import CodeRunner
from foreseal.forecast.run_record import recent_start
from foreseal.forecast.runner import Runner
from foreseal.forecast.search.tool import SearchTool
from foreseal.forecast.view import Prediction
from foreseal.protocols.papers.attention import baselines
from foreseal.protocols.papers.attention.records import Question
from foreseal.protocols.papers.attention.rendering import RenderedQuestion
from foreseal.protocols.papers.attention.shares import by_period
from foreseal.protocols.papers.attention.submissions import Forecast
from foreseal.protocols.papers.evidence import PaperEvidence
from foreseal.protocols.papers.rules.census import tally
from foreseal.protocols.papers.rules.paper import Membership
from foreseal.protocols.papers.rules.periods import window
from foreseal.schemas.runs import Model, as_model
from foreseal.support.errors import InputError, suggest

Render = Callable[[Question], RenderedQuestion]

_FROM_EXACT_COUNTS = {
    "base-rate": baselines.base_rate,
    "momentum": baselines.momentum,
    "ewma": baselines.ewma,
}
_NO_DATES = "without corpora/, nothing tells which labels are from later text, so all were counted"
_FIRST_DAYS: dict[str, Callable[[date], date]] = {
    "closed": lambda cutoff: cutoff,
    "window": recent_start,
    "history": lambda cutoff: date.min,
}


def baseline_runner(seen: PaperEvidence, render: Render, name: str, /) -> Runner:
    runner = partial(CodeRunner, seen.release, name, render=render)
    if name == "uniform":
        return runner(lambda: lambda question, _: baselines.uniform(question))
    if name == "search-count":
        return runner(lambda: baselines.search_count, sees=seen.view)
    if seen.release.lacks_corpora:
        seen = PaperEvidence(seen.release, allow_later_text=True)
        runner = partial(runner, later_text=True, warnings=(_NO_DATES,))
    if name == "trend-model":
        return runner(partial(_trend_model, seen), sees=partial(_counts, seen), privileged=True)
    forecast = baselines.with_exact_counts(_FROM_EXACT_COUNTS[name])
    return runner(lambda: forecast, sees=partial(_counts, seen), privileged=True)


def agent_runner(
    seen: PaperEvidence,
    render: Render,
    /,
    *,
    model: str | Model | None = None,
    evidence: str = "history",
    search_budget: int = 5,
    carry_forward: bool = False,
) -> Runner:
    # Imported here, since the openai client takes seconds.
    from foreseal.protocols.papers.ask_model import Attempt, ModelRunner
    from foreseal.protocols.papers.attention import agent

    chosen = as_model(model)
    if evidence not in _FIRST_DAYS:
        raise InputError(
            f"there is no evidence condition {evidence!r}{suggest(evidence, _FIRST_DAYS)}"
        )
    if search_budget < 1:
        raise InputError("the search budget must be at least 1; for none, use --evidence closed")
    settings = agent.AgentSettings(
        evidence, 0 if evidence == "closed" else search_budget, carry_forward
    )

    def forecast(attempt: Attempt, question: Question, rendered: RenderedQuestion) -> Forecast:
        tool = SearchTool(attempt.view, settings.search_budget)
        try:
            return agent.forecast(attempt.talk, question, rendered, tool, carry_forward)
        finally:
            attempt.searches = tool.used
            attempt.shown = {id: hit.date for id, hit in tool.found.items()}

    return ModelRunner(
        name="agent",
        model=chosen,
        evidence=seen,
        render=render,
        settings=to_builtins(settings),
        prompts=agent.PROMPTS.hashes,
        start=lambda _: nullcontext(forecast),
        cost=lambda rendered: agent.estimate(rendered, settings, chosen.reply_tokens),
        first_day=_FIRST_DAYS[evidence],
    )


def _trend_model(seen: PaperEvidence) -> Callable[[RenderedQuestion, baselines.Counts], Prediction]:
    from foreseal.protocols.papers.attention.trend_model import TrendModel

    fitted = cache(partial(TrendModel.at, seen))

    def forecast(question: RenderedQuestion, counts: baselines.Counts) -> Prediction:
        if question.setting == "state":
            return baselines.exact_state(question, counts.exact)
        return fitted(question.cutoff).forecast(question)

    return forecast


def _counts(seen: PaperEvidence, question: Question) -> baselines.Counts:
    start = seen.release.recipe.corpus.start

    def history(rows: list[Membership]) -> baselines.History:
        """The half-years that start within the corpus and have a covered paper, oldest first."""
        periods = by_period(tally(rows))
        return {each: periods[each] for each in sorted(periods) if window(each).start >= start}

    every = seen.release.memberships(question.field, before=question.cutoff)
    known = seen.known_labels(every, question.field, question.cutoff)
    return baselines.Counts(exact=history(every), known=history(known))
