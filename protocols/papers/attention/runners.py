"""The baselines of attention as runners, each with the evidence that it is allowed."""

from collections.abc import Callable
from datetime import date
from functools import cache, partial
from typing import Any, NamedTuple

from foreseal.forecast.ask_code import CodeRunner
from foreseal.forecast.runner import Runner
from foreseal.forecast.view import Prediction
from foreseal.protocols.papers.attention import baselines
from foreseal.protocols.papers.attention.records import AttentionQuestion
from foreseal.protocols.papers.attention.rendering import RenderedQuestion, render
from foreseal.protocols.papers.attention.shares import by_period
from foreseal.protocols.papers.evidence import PaperEvidence
from foreseal.protocols.papers.rules.census import tally
from foreseal.protocols.papers.rules.paper import Membership
from foreseal.protocols.papers.rules.periods import window

_FROM_EXACT_COUNTS = {
    "base-rate": baselines.base_rate,
    "momentum": baselines.momentum,
    "ewma": baselines.ewma,
}
_NO_DATES = "without corpora/, nothing tells which labels are from later text, so all were counted"


class Counts(NamedTuple):
    """A field's past: `exact` as the answers count it, and `known` without text from later."""

    exact: baselines.History
    known: baselines.History


def baseline_runner(seen: PaperEvidence, name: str, /) -> Runner:
    runner = partial(CodeRunner, seen.release, name, render=partial(render, seen.release))
    if name == "uniform":
        return runner(lambda: lambda question, _: baselines.uniform(question))
    if name == "search-count":
        return runner(lambda: baselines.search_count, sees=seen.view)
    if seen.release.lacks_corpora:
        seen = PaperEvidence(seen.release, allow_later_text=True)
        runner = partial(runner, later_text=True, warnings=(_NO_DATES,))
    return runner(partial(_from_counts, seen, name), sees=partial(_counts, seen), privileged=True)


def _from_counts(seen: PaperEvidence, name: str) -> Callable[[Any, Counts], Prediction]:
    """Start a forecaster that works from counts. All of them answer a state question exactly."""

    @cache
    def trend_model(cutoff: date) -> Callable[[RenderedQuestion], Prediction]:
        from foreseal.protocols.papers.attention.trend_model import TrendModel

        return TrendModel.at(seen, cutoff).forecast

    def forecast(question: RenderedQuestion, counts: Counts) -> Prediction:
        if question.setting == "state":
            return baselines.exact_state(question, counts.exact)
        if name == "trend-model":
            return trend_model(question.cutoff)(question)
        if not counts.known:
            return baselines.uniform(question)
        return _FROM_EXACT_COUNTS[name](question, list(counts.known.values()))

    return forecast


def _counts(seen: PaperEvidence, question: AttentionQuestion) -> Counts:
    start = seen.release.recipe.corpus.start

    def history(rows: list[Membership]) -> baselines.History:
        """The half-years that start within the corpus and have a covered paper, oldest first."""
        periods = by_period(tally(rows))
        return {each: periods[each] for each in sorted(periods) if window(each).start >= start}

    every = seen.release.memberships(question.field, before=question.cutoff)
    known = seen.known_labels(every, question.field, question.cutoff)
    return Counts(exact=history(every), known=history(known))
