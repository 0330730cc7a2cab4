"""The agent's search tool. It reaches only a view, so no date that a model asks for can pass the cutoff."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any

from foreseal.forecast.search.bm25 import Hit
from foreseal.forecast.view import View
from foreseal.schemas.times import Window
from foreseal.support import canonical, limits
from foreseal.support.dates import parse_day
from foreseal.support.errors import InputError, excerpt
from foreseal.support.tokens import tokens

RESULTS = 8
SNIPPET = 300
TEXT_AT_ONCE = 20_000  # characters of an opened document
_CALLS_A_SEARCH = 3  # for a model that may open documents too

_DAY = {"type": "string", "description": "YYYY-MM-DD, inclusive"}
DECLARATION: dict[str, Any] = {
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
_SEARCH_DOCUMENTS = DECLARATION["function"] | {
    "description": "Search the documents by keywords, optionally within dates."
}
_GET_DOCUMENT = {
    "name": "get_document",
    "description": "Read a document that a search found. A long one comes in parts.",
    "parameters": {
        "type": "object",
        "properties": {"document_id": {"type": "string"}, "offset": {"type": "integer"}},
        "required": ["document_id"],
    },
}


@dataclass
class SearchTool:
    """A malformed call is charged too, so that a confused model comes to an end.

    If it `opens` documents, that costs no search. `calls` counts a chat model's calls of both kinds.
    """

    view: View
    budget: int
    used: int = 0
    opens: bool = False
    calls: int = 0
    found: dict[str, Hit] = field(default_factory=dict)
    opened: list[str] = field(default_factory=list)

    @property
    def declarations(self) -> list[dict[str, Any]]:
        if not self.opens:
            return [DECLARATION]
        return [{"type": "function", "function": f} for f in (_SEARCH_DOCUMENTS, _GET_DOCUMENT)]

    @property
    def most_calls(self) -> int:
        return most_calls(self.budget, self.opens)

    def search(
        self, query: object, start_date: object = None, end_date: object = None
    ) -> list[Hit]:
        """Spend one search. Raises ValueError with the cause."""
        self._charge()
        return self._find(query, start_date, end_date)

    def open(self, id: object, offset: object, found: Collection[str]) -> dict[str, Any]:
        """A part of a document that is among the ids `found`. Raises ValueError with the cause."""
        # The same words for every id, so that they do not tell whether a later document exists.
        if not isinstance(id, str) or id not in found:
            raise ValueError(f"no search for this question has found the document {excerpt(id)}")
        document = self.view.document(id)
        if type(offset) is not int or not 0 <= offset < len(document.text):
            raise ValueError(
                f"the offset must be a whole number from 0 to {len(document.text) - 1}"
            )
        end = offset + TEXT_AT_ONCE
        return {
            "id": id,
            "date": str(document.date),
            "title": document.title,
            "url": document.url,
            "text": document.text[offset:end],
            "next_offset": end if end < len(document.text) else None,
        }

    def answer(self, call: Any) -> tuple[dict[str, str], str]:
        """A chat model's call in a form that any server takes back, and the text of its result."""
        self.calls += 1
        function = call.get("function") if isinstance(call, dict) else None
        function = function if isinstance(function, dict) else {}
        if self.opens and function.get("name") == _GET_DOCUMENT["name"]:
            name = "get_document"
            arguments, result = self._read(function)
        else:
            name = "search"
            arguments, result = self._searched(function)
        return {"name": name, "arguments": json.dumps(arguments)}, result

    def _read(self, function: dict[str, Any]) -> tuple[dict[str, Any], str]:
        try:
            arguments = _arguments(function, "document_id", "offset")
            part = self.open(arguments.get("document_id"), arguments.get("offset") or 0, self.found)
        except ValueError as error:
            return {}, f"Error: {canonical.explain(error)}."
        self.opened.append(in_full(part))
        return arguments, self.opened[-1]

    def _searched(self, function: dict[str, Any]) -> tuple[dict[str, Any], str]:
        try:
            self._charge()
        except ValueError as error:
            return {}, f"Error: {error}."
        try:
            if function.get("name") != "search":
                tools = "tools are search and get_document" if self.opens else "tool is search"
                raise ValueError(f"the only {tools}")
            arguments = _arguments(function, "query", "start_date", "end_date")
            return arguments, self.listing(self._find(**arguments))
        except ValueError as error:
            return {}, f"Error: {canonical.explain(error)}. Searches left: {self.left}."

    @property
    def left(self) -> int:
        return self.budget - self.used

    def listing(self, hits: Sequence[Hit]) -> str:
        """A search's result in words."""
        lines = [*map(self.describe, hits)] or [
            f"No {'document' if self.opens else 'paper'} matches."
        ]
        return "\n".join([*lines, f"Searches left: {self.left}."])

    def describe(self, hit: Hit) -> str:
        id = f"id {json.dumps(hit.id, ensure_ascii=False)}, " if self.opens else ""
        return f"- {id}{hit.date}: {hit.title or 'No title'}. {hit.abstract[:SNIPPET]}"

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


def most_calls(budget: int, opens: bool) -> int:
    """How often a chat model may call a tool for one question."""
    return budget * (_CALLS_A_SEARCH if opens else 1)


def require_budget(budget: int) -> None:
    if type(budget) is not int or not 0 <= budget <= limits.SEARCHES:
        raise InputError(f"the search budget must be a whole number from 0 to {limits.SEARCHES:,}")


def days_between(first: object, last: object) -> Window:
    """The days from one date to another, both included and both optional. Raises ValueError."""
    start = parse_day(first) if first else date.min
    end = parse_day(last) if last else date.max
    return Window(start, end + timedelta(days=1) if end < date.max else end)


def in_full(part: dict[str, Any]) -> str:
    """What `SearchTool.open` gave, in words."""
    heading = ", ".join(filter(None, (part["title"], part["date"], part["url"])))
    more = f"\n\nIt goes on at the offset {part['next_offset']}." if part["next_offset"] else ""
    return f"{heading}\n\n{part['text']}{more}"


def _arguments(function: dict[str, Any], *keys: str) -> dict[str, Any]:
    given = function.get("arguments")
    arguments = canonical.loads(given) if isinstance(given, str) else given
    if not isinstance(arguments, dict):
        return {}
    return {key: arguments[key] for key in keys if key in arguments}
