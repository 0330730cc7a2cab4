"""An example protocol: put a race's runners in the order in which they will finish."""

import csv
from collections.abc import Iterator, Mapping
from itertools import combinations
from pathlib import Path
from typing import Any

import foreseal

Order = tuple[str, ...]


class RankingTable(foreseal.Record, frozen=True):
    """The recipe's table `[ranking]`. `races` is a CSV file beside the recipe, which is published."""

    races: str


class RankingRecipe(foreseal.Recipe, frozen=True):
    ranking: RankingTable


class Race(foreseal.Record, frozen=True):
    """A question. Its runners are in alphabetical order, so that they give nothing away."""

    id: str
    text: str
    runners: Order


class Finish(foreseal.Record, frozen=True):
    """An answer."""

    id: str
    order: Order


class Ranking(foreseal.Protocol):
    name = "ranking"
    subject = "finishing orders"
    recipe_kind = RankingRecipe
    question_kind = Race
    answer_kind = Finish
    forecast_keys = ("order",)

    def data_files(self, recipe: RankingRecipe) -> list[str]:
        return [recipe.ranking.races]

    def derive(
        self, recipe: RankingRecipe, files: Mapping[str, bytes]
    ) -> tuple[list[Race], list[Finish]]:
        """`build` makes the questions and answers with this, and `verify` makes them again."""
        table = csv.DictReader(files[recipe.ranking.races].decode("utf-8-sig").splitlines())
        if table.fieldnames != ["id", "finish"]:
            raise ValueError(f"{recipe.ranking.races} must have the columns id and finish")
        finishes = [Finish(row["id"], _order(row["finish"])) for row in table]
        races = [
            Race(each.id, f"In which order will {each.id} end?", tuple(sorted(each.order)))
            for each in finishes
        ]
        return races, finishes

    def evaluator(self) -> bytes:
        return Path(__file__).with_name("score.py").read_bytes()

    def problems(self, recipe: Any, question: Race, answer: Finish | None) -> Iterator[str]:
        if len(question.runners) < 2 or list(question.runners) != sorted(set(question.runners)):
            yield "a race needs two or more runners, each once and in alphabetical order"
        if answer and tuple(sorted(answer.order)) != question.runners:
            yield "those who finished are not its runners"

    def read_forecast(self, recipe: Any, question: Race, row: Mapping[str, Any]) -> Order:
        order = _order(row.get("order"))
        if tuple(sorted(order)) != question.runners:
            raise ValueError(f'"order" must name each of {", ".join(question.runners)} once')
        return order

    def write_forecast(self, recipe: Any, question: Race, forecast: Order) -> dict[str, Any]:
        return {"order": forecast}

    def metrics(self, recipe: Any, task: str) -> list[foreseal.Metric]:
        return [
            foreseal.Metric("swapped", lower_is_better=True, lowest=0, highest=1),
            foreseal.Metric("winner", lower_is_better=False, lowest=0, highest=1),
        ]

    def values(
        self, recipe: Any, question: Race, answer: Finish, forecast: Order
    ) -> dict[str, float]:
        """The share of pairs that are the wrong way round, and whether the winner is right."""
        pairs = list(combinations(map(answer.order.index, forecast), 2))
        swapped = sum(first > second for first, second in pairs) / len(pairs)
        return {"swapped": swapped, "winner": float(forecast[0] == answer.order[0])}

    def no_skill(self, recipe: Any, question: Race) -> Order:
        return question.runners


def _order(value: object) -> Order:
    """A JSON list, or a table's cell such as `Hare > Tortoise`."""
    names = value if isinstance(value, list | tuple) else str(value).split(">")
    return tuple(str(name).strip() for name in names)
