"""ForecastBench's question, resolution and forecast sets as binary questions.

A question about a data set is asked once for each of its dates. One about a market is asked once,
and stays open until the market resolves.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from foreseal.builders.documents import Document
from foreseal.protocols.questions import cells
from foreseal.protocols.questions.convert.converted import Converted
from foreseal.schemas.probabilities import probability
from foreseal.support.dates import parse_day
from foreseal.support.errors import InputError

_DETAILS = (
    *("source", "url", "background", "resolution_criteria", "market_info_resolution_criteria"),
    *("freeze_datetime", "freeze_datetime_value", "freeze_datetime_value_explanation"),
)
# Those that are published, since they say how a question resolves.
_RULES = ("market_info_resolution_criteria", "resolution_criteria")
_CONSTANTS = (0, 0.5, 1)

Item = dict[str, Any]


def convert(sources: Sequence[Path]) -> Converted:
    """Each file is told by its content. A folder may hold other JSON files too."""
    sets = _Sets()
    documents = list(_documents(sources))
    steps = {"questions": sets.ask, "resolutions": sets.answer, "forecasts": sets.forecast}
    for key, take in steps.items():
        for document in documents:
            if key in document.data:
                _each_item(document, key, take)
        if not sets.questions:
            raise InputError("name a question set: a JSON file with the key `questions`")
    ids = sorted(sets.questions)
    constants = {f"always-{p}": dict.fromkeys(ids, p) for p in _CONSTANTS}
    scopes = sorted({scope for each in sets.questions.values() for scope in each["scopes"]})
    rules = [key for key in _RULES if any(key in each for each in sets.questions.values())]
    return Converted(
        name="forecastbench",
        license="cc-by-sa-4.0",
        description="Converted from ForecastBench, by the Forecasting Research Institute.",
        rules={"type": "binary", "overall": scopes if len(scopes) > 1 else None, "details": rules},
        questions=[sets.questions[id] for id in ids],
        answers=[sets.answers[id][1] for id in ids if id in sets.answers],
        submissions={
            model: [{"id": id, "p": p} for id, p in sorted(chances.items())]
            for model, chances in (constants | sets.forecasts).items()
        },
        warnings=[f"left out, as {why}: {count:,}" for why, count in sorted(sets.left_out.items())],
    )


@dataclass
class _Sets:
    questions: dict[str, Item] = field(default_factory=dict)
    # Each with its resolution date.
    answers: dict[str, tuple[str, Item]] = field(default_factory=dict)
    forecasts: dict[str, dict[str, float]] = field(default_factory=lambda: defaultdict(dict))
    left_out: Counter[str] = field(default_factory=Counter)

    def ask(self, file: Item, item: Item) -> None:
        if isinstance(item["id"], list):
            self.left_out["combinations of two questions"] += 1
            return
        due = _due(file)
        group = f"{item['source']}/{item['id']}"
        days = re.findall(r"\d{4}-\d\d-\d\d", str(item.get("resolution_dates")))
        if not days and item.get("resolution_dates") != "N/A":
            raise ValueError(f"{group} is not of a market, and has no resolution dates")
        for day in days or [None]:
            if (id := "/".join(filter(None, (due, group, day)))) in self.questions:
                raise ValueError(f"{id} is repeated; name one question set for each due date")
            text = item["question"].replace("{forecast_due_date}", due)
            self.questions[id] = {
                "id": id,
                "text": text.replace("{resolution_date}", day or "the resolution date"),
                "group": group,
                "round": due,
                "scopes": ["dataset" if day else "market"],
                "known_from": day,
                **{key: item[key] for key in _DETAILS if item.get(key) not in (None, "N/A")},
            }

    def answer(self, file: Item, item: Item) -> None:
        if (id := self._id(file, item)) is None:
            self.left_out["resolutions of other questions"] += 1
        elif not cells.is_blank(item["resolved_to"]):
            if not isinstance(item["resolved"], bool):
                raise ValueError("`resolved` is neither true nor false")
            if not item["resolved"]:  # its value is then a market's price, and no outcome
                return
            row = {"id": id, "answer": probability(item["resolved_to"])}
            day = str(parse_day(item["resolution_date"]))
            then, earlier = self.answers.get(id, ("", row))
            if then == day and earlier != row:
                raise ValueError(f"{id} has another resolution for the same date; keep one")
            # A market is listed again at each date, and the latest counts.
            if day >= then:
                self.answers[id] = day, row

    def forecast(self, file: Item, item: Item) -> None:
        if (id := self._id(file, item)) is None:
            self.left_out["forecasts of other questions"] += 1
        elif item["forecast"] is not None:
            chances = self.forecasts[f"{file['organization']}.{file['model']}"]
            p = probability(item["forecast"])
            if chances.setdefault(id, p) != p:
                raise ValueError(f"{id} has two forecasts; a set must be that of one forecaster")

    def _id(self, file: Item, item: Item) -> str | None:
        """The id of the question that a resolution or a forecast is about, if it is asked."""
        market = f"{_due(file)}/{item['source']}/{item['id']}"
        dated = f"{market}/{str(item.get('resolution_date'))[:10]}"
        return next((id for id in (market, dated) if id in self.questions), None)


def _due(file: Item) -> str:
    return str(parse_day(file.get("forecast_due_date") or str(file["question_set"])[:10]))


def _documents(sources: Sequence[Path]) -> Iterator[Document]:
    """Each once. `latest-llm.json` is a link to the newest set, a copy of it, or else its name."""
    seen = set()
    for source in sources:
        for path in sorted(source.rglob("[!.]*.json")) if source.is_dir() else [source]:
            if path != source and _names_another_file(path):
                continue
            document = Document.read(path)
            if document.text in seen:
                continue
            seen.add(document.text)
            if document.data.keys() & {"questions", "resolutions", "forecasts"}:
                yield document
            elif path == source:
                raise InputError(f"{path}: it has no `questions`, `resolutions` or `forecasts`")


def _names_another_file(path: Path) -> bool:
    """Where there are no links, git checks one out as a file with the name of its target."""
    return path.stat().st_size < 200 and path.read_bytes().strip().endswith(b".json")


def _each_item(document: Document, key: str, take: Callable[[Item, Item], None]) -> None:
    if not isinstance(items := document.data[key], list):
        raise InputError(f"{document.path}: `{key}` is not a list")
    for number, item in enumerate(items, 1):
        try:
            take(document.data, item)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            cause = f"the key {error} is missing" if isinstance(error, KeyError) else error
            raise InputError(f"{document.path}: item {number} of `{key}`: {cause}") from None
