"""The agent's search tool. It reaches only a view, so no date that a model asks for can pass the cutoff."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from foreseal.forecast.search.bm25 import Hit
from foreseal.forecast.view import View
from foreseal.schemas.times import Window
from foreseal.support import canonical, limits
from foreseal.support.dates import parse_day
from foreseal.support.errors import InputError
from foreseal.support.tokens import tokens

RESULTS = 8
SNIPPET = 300

_DAY = {"type": "string", "description": "YYYY-MM-DD, inclusive"}
DECLARATION = {
    "type": "function",
    "function": {
        "name": "search",
        "description": "Search the field's papers by keywords, optionally within dates.",
        "parameters": {
            "type": "object",
            "properties": {"query": {"type": "string"}, "start_date": _DAY, "end_date": _DAY},
            "required": ["query"],
        },
    },
}


@dataclass
class SearchTool:
    """A malformed call is charged too, so that a confused model comes to an end."""

    view: View
    budget: int
    used: int = 0
    found: dict[str, Hit] = field(default_factory=dict)

    def search(
        self, query: object, start_date: object = None, end_date: object = None
    ) -> list[Hit]:
        """Spend one search. Raises ValueError with the cause."""
        self._charge()
        return self._find(query, start_date, end_date)

    def answer(self, call: Any) -> tuple[dict[str, Any], str]:
        """A chat model's call in a form that any server takes back, and the text of its result."""
        try:
            self._charge()
        except ValueError as error:
            return {}, f"Error: {error}."
        try:
            arguments = _arguments(call)
            return arguments, self.listing(self._find(**arguments))
        except ValueError as error:
            return {}, f"Error: {canonical.explain(error)}. Searches left: {self.left}."

    @property
    def left(self) -> int:
        return self.budget - self.used

    def listing(self, hits: Sequence[Hit]) -> str:
        """A search's result in words."""
        lines = list(map(describe, hits)) or ["No paper matches."]
        return "\n".join([*lines, f"Searches left: {self.left}."])

    def _charge(self) -> None:
        if self.left <= 0:
            raise ValueError("no searches are left")
        self.used += 1

    def _find(
        self, query: object = None, start_date: object = None, end_date: object = None
    ) -> list[Hit]:
        if isinstance(query, str) and len(query) > limits.QUERY_CHARACTERS:
            raise ValueError(
                f"the query is over the limit of {limits.QUERY_CHARACTERS:,} characters"
            )
        if not isinstance(query, str) or not tokens(query):
            raise ValueError('search needs a "query" with at least one word')
        days = days_between(start_date, end_date)
        hits = self.view.search(query, RESULTS, start=days.start, end=days.end)
        self.found |= {hit.id: hit for hit in hits}
        return hits


def require_budget(budget: int) -> None:
    if type(budget) is not int or not 0 <= budget <= limits.SEARCHES:
        raise InputError(f"the search budget must be a whole number from 0 to {limits.SEARCHES:,}")


def days_between(first: object, last: object) -> Window:
    """The days from one date to another, both included and both optional. Raises ValueError."""
    start = parse_day(first) if first else date.min
    end = parse_day(last) if last else date.max
    return Window(start, end + timedelta(days=1) if end < date.max else end)


def describe(hit: Hit) -> str:
    return f"- {hit.date}: {hit.title}. {hit.abstract[:SNIPPET]}"


def _arguments(call: Any) -> dict[str, Any]:
    function = call.get("function") if isinstance(call, dict) else None
    if not isinstance(function, dict) or function.get("name") != "search":
        raise ValueError("the only tool is search")
    given = function.get("arguments")
    arguments = canonical.loads(given) if isinstance(given, str) else given
    if not isinstance(arguments, dict):
        return {}
    return {key: arguments[key] for key in ("query", "start_date", "end_date") if key in arguments}
