"""Reading forecasts of ideas: our own rows, and the saved predictions of IdeaForecastBench."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import to_builtins

from foreseal.protocols.papers.ideas.records import MOST_IDEAS, Idea
from foreseal.protocols.papers.rules.paper import normal_text
from foreseal.support import canonical
from foreseal.support.errors import excerpt
from foreseal.support.rows import whole_json
from foreseal.support.tables import column_key


def check_ideas(value: object) -> tuple[Idea, ...]:
    """The ideas that a row or a reply gives. Raises ValueError with the cause."""
    if not isinstance(value, list | tuple):
        raise ValueError('an episode needs "ideas": a list of objects, each with a "title"')
    if len(value) > MOST_IDEAS:
        raise ValueError(f"it has {len(value)} ideas, and at most {MOST_IDEAS} are allowed")
    return tuple(_idea(rank, each) for rank, each in enumerate(value, 1))


def _idea(rank: int, given: object) -> Idea:
    if isinstance(given, Idea):
        given = to_builtins(given)
    parts = {}
    if isinstance(given, Mapping):
        parts = {column_key(str(key)): value for key, value in given.items()}
    terms = parts.get("keyterms")
    title, rationale, approach = (
        _text(parts.get(key)) for key in ("title", "rationale", "approach")
    )
    listed = terms if isinstance(terms, list | tuple) else _text(terms).split(",")
    idea = Idea(title, rationale, approach, tuple(filter(None, map(_text, listed))))
    if not idea.title:
        raise ValueError(f'idea {rank} has no "title"')
    return idea


def _text(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if not isinstance(value, str) or re.search("[\ud800-\udfff]", value):
        raise ValueError(f"{excerpt(value)} is not text")
    return normal_text(value)


def saved_predictions(data: bytes) -> list[dict[str, Any]] | None:
    """The authors' file as our rows, or None if it is another kind. Raises ValueError."""
    if b'"topic_results"' not in data:
        return None
    text = whole_json(data, "the submission").strip()
    if not text.startswith("{"):
        return None
    try:
        document, end = canonical.STRICT.raw_decode(text)
    except RecursionError:
        raise canonical.too_deep() from None
    is_theirs = "topic_results" in document and end == len(text)
    return list(_rows(document["topic_results"])) if is_theirs else None


def _rows(topics: Any) -> Iterator[dict[str, Any]]:
    try:
        for topic, result in topics.items():
            for window in (result.get("backtest") or {}).get("windows") or ():
                id = f"{topic}/forecast/ideas/{window['cutoff_month']}"
                ranked = {int(each["rank"]): each for each in window["predictions"]}
                if len(ranked) < len(window["predictions"]):
                    raise ValueError(f"{id} has two predictions of one rank")
                yield {"id": id, "ideas": [ranked[rank] for rank in sorted(ranked)[:MOST_IDEAS]]}
    except (KeyError, TypeError, AttributeError, OverflowError) as error:
        raise ValueError(
            f"topic_results.<topic>.backtest.windows needs cutoff_month and ranked predictions ({error!r})"
        ) from None
