"""The agent's search tool. It reaches only a view, so no date that a model asks for can pass the cutoff."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from foreseal.forecast.search.bm25 import Hit
from foreseal.forecast.view import View
from foreseal.support import canonical
from foreseal.support.dates import parse_day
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

    def answer(self, call: Any) -> tuple[dict[str, Any], str]:
        """The call in a form that any server takes back, and the text of its result."""
        if self.used >= self.budget:
            return {}, "Error: no searches are left."
        self.used += 1
        left = f"Searches left: {self.budget - self.used}."
        try:
            arguments = _arguments(call)
            start, end = (
                parse_day(d) if (d := arguments.get(k)) else None
                for k in ("start_date", "end_date")
            )
        except ValueError as error:
            return {}, f"Error: {canonical.explain(error)}. {left}"
        before = end + timedelta(days=1) if end and end < date.max else None
        hits = self.view.search(arguments["query"], RESULTS, start=start, end=before)
        self.found |= {hit.id: hit for hit in hits}
        return arguments, "\n".join(
            [*(map(describe, hits) if hits else ["No paper matches."]), left]
        )


def describe(hit: Hit) -> str:
    return f"- {hit.date}: {hit.title}. {hit.abstract[:SNIPPET]}"


def _arguments(call: Any) -> dict[str, Any]:
    function = call.get("function") if isinstance(call, dict) else None
    if not isinstance(function, dict) or function.get("name") != "search":
        raise ValueError("the only tool is search")
    given = function.get("arguments")
    arguments = canonical.loads(given) if isinstance(given, str) else given
    if (
        not isinstance(arguments, dict)
        or not isinstance(query := arguments.get("query"), str)
        or not tokens(query)
    ):
        raise ValueError('search needs a "query" with at least one word')
    return {key: arguments[key] for key in ("query", "start_date", "end_date") if key in arguments}
