"""The forecasters that call a model, set up from a run's options."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import date

from msgspec import to_builtins

from foreseal.forecast.ask_model import Attempt, Forecasting, ModelForecaster
from foreseal.forecast.records import recent_start
from foreseal.forecast.search.tool import SearchTool
from foreseal.forecast.view import RenderedQuestion
from foreseal.models.client import Client
from foreseal.models.embedding import open_embedder
from foreseal.protocols.attention import agent
from foreseal.protocols.attention.agent import AgentSettings
from foreseal.protocols.attention.records import Question
from foreseal.protocols.ideas import strategies
from foreseal.schemas.runs import LOCAL_EMBEDDER, Estimate, Model
from foreseal.schemas.submission import Forecast
from foreseal.support.errors import InputError, suggest

_FIRST_DAYS: dict[str, Callable[[date], date]] = {
    "closed": lambda cutoff: cutoff,
    "window": recent_start,
    "history": lambda cutoff: date.min,
}


def agent_method(
    model: Model, evidence: str, search_budget: int, carry_forward: bool
) -> ModelForecaster:
    if evidence not in _FIRST_DAYS:
        raise InputError(
            f"there is no evidence condition {evidence!r}{suggest(evidence, _FIRST_DAYS)}"
        )
    if search_budget < 1:
        raise InputError("the search budget must be at least 1; for none, use --evidence closed")
    settings = AgentSettings(evidence, 0 if evidence == "closed" else search_budget, carry_forward)

    def forecast(attempt: Attempt, question: Question, rendered: RenderedQuestion) -> Forecast:
        tool = SearchTool(attempt.view, settings.search_budget)
        try:
            return agent.forecast(attempt.talk, question, rendered, tool, carry_forward)
        finally:
            attempt.searches, attempt.shown = (
                tool.used,
                {id: hit.date for id, hit in tool.found.items()},
            )

    return ModelForecaster(
        name="agent",
        settings=to_builtins(settings),
        prompts=agent.PROMPTS.hashes,
        first_day=_FIRST_DAYS[evidence],
        start=lambda _: nullcontext(forecast),
        cost=lambda rendered: agent.estimate(rendered, settings, model.reply_tokens),
    )


def strategy_method(
    name: str, model: Model, embedder: str | None, embed_url: str | None
) -> ModelForecaster:
    strategy, calls, characters = strategies.STRATEGIES[name]
    embeds, tokens = name == "retrieval", characters // 4 + 200 * calls

    @contextmanager
    def start(client: Client) -> Iterator[Forecasting]:
        with open_embedder(embedder, embed_url, client) if embeds else nullcontext() as vectors:
            yield lambda attempt, _, episode: strategy(strategies.Brief(attempt, episode, vectors))

    return ModelForecaster(
        name=name,
        settings={"embedder": embedder or LOCAL_EMBEDDER} if embeds else {},
        prompts=strategies.PROMPTS.hashes,
        first_day=_FIRST_DAYS["history"],
        start=start,
        cost=lambda _: Estimate(1, calls, 200, tokens, calls * model.reply_tokens),
    )
