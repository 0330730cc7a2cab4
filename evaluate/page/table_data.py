"""What the views of one table load: its entries in brief, its questions, and what each entry said."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from foreseal.evaluate.leaderboard import titles
from foreseal.evaluate.leaderboard.boards import Tally
from foreseal.evaluate.leaderboard.contest import Contender, joined
from foreseal.evaluate.leaderboard.matrix import Floats
from foreseal.evaluate.leaderboard.results import Board, Standing
from foreseal.evaluate.leaderboard.titles import Table
from foreseal.evaluate.page import bands, words
from foreseal.evaluate.page.columns import Glossary, best_of, places_of
from foreseal.evaluate.page.main_tables import MainTable
from foreseal.evaluate.page.question_list import QuestionList
from foreseal.evaluate.page.standings_within import standings_within
from foreseal.evaluate.sheets import Calibration, Score, pooled_calibration
from foreseal.schemas.plain_answers import PlainAnswer
from foreseal.support.digits import significant

# Enough for the script to call the same differences clear as the standings do.
_SCORE_DIGITS = 12
_FORECAST_DIGITS = 8
# Entries share a file until it has about so many forecasts.
_FORECASTS_IN_A_FILE = 2_000


class TableData:
    """`table` is the main one, with the coverage of intervals where overall standings lack it."""

    def __init__(self, main: MainTable, tally: Tally, glossary: Glossary) -> None:
        table = main.table
        self.main = main
        self._glossary = glossary
        self._wording = tally.rules.wording
        scope = table.scope if isinstance(table, Board) else None
        self._field = tally.fields[titles.footing_of(table), scope]
        self.questions = QuestionList(table, self._field, tally, bool(main.rounds))
        self._metrics = {
            name: column.metric
            for sheet in self._field.sheets
            for name, column in (sheet.columns | sheet.asides).items()
        }
        self._own_boards = defaultdict[str, list[Standing]](list)
        for standing in (each for board in main.boards for each in board.standings):
            self._own_boards[standing.name].append(standing)

        # A row for each entry, by metric.
        self._values = {name: self._rows(name) for name in self._metrics}
        scored = dict.fromkeys(name for each in main.boards for name in titles.metrics_of(each))
        self._coverages = {name: share for name in scored if (share := glossary.nominal(name))}
        self._bands: list[float] | None = None
        self._calibrations: list[Calibration] = []
        self._said = [self._read(place, each) for place, each in enumerate(self._field.contenders)]
        self.table = self._with_coverage(table)
        self._shown = [name for name in titles.metrics_of(self.table) if name in self._values]
        self._in_a_file = max(_FORECASTS_IN_A_FILE // len(self.questions.asked), 1)

    @property
    def has_calibration(self) -> bool:
        return any(self._calibrations)

    def parts(self, looks: dict[str, int]) -> Iterator[tuple[str, Any]]:
        """Each by its name. `looks` give an entry the same colour throughout the page."""
        id = self.main.id
        yield id, self._summary(looks)
        yield f"{id}-questions", self.questions.data() | {"guess": self._guess()}
        yield f"{id}-materials", self.questions.materials()
        count = len(self._said)
        for number, start in enumerate(range(0, count, self._in_a_file)):
            places = range(start, min(start + self._in_a_file, count))
            yield f"{id}-entries-{number}", [self._sheet(place) for place in places]
        values = {name: self._values[name] for name in self._shown}
        for number, sorting in enumerate(self.questions.sortings):
            within = standings_within(
                self.table, self._field, self.questions.columns, values, sorting, self._glossary
            )
            yield f"{id}-by-{number}", within

    def _rows(self, metric: str) -> Floats:
        field = self._field
        if metric == field.metric.name:
            return field.given[:, self.questions.columns]
        # Any other score of a team that forfeited would leave out the rounds that it kept back.
        columns = [
            None
            if each.forfeits
            else joined((s.columns | s.asides).get(metric) for s in each.sheets)
            for each in field.contenders
        ]
        return field.grid.rows(columns)[:, self.questions.columns]

    def _read(self, place: int, contender: Contender) -> dict[str, Any]:
        """What an entry said. This also notes its calibration, and which outcomes its bands held."""
        asked = self.questions.by_id
        forecasts = contender.forecasts
        if (quantiles := self._wording.quantiles(asked, forecasts)) is None:
            boards = self._own_boards[contender.name]
            self._calibrations.append(pooled_calibration(each.calibration for each in boards))
            return self._in_words(contender, boards)
        self._bands = bands.drawn_intervals(quantiles.levels)
        held = bands.held(quantiles, self.questions.outcomes)
        for name, share in self._coverages.items():
            if share in held and not contender.forfeits:
                shape = len(self._field.names), len(asked)
                if name not in self._values:
                    self._values[name] = np.full(shape, np.nan)
                self._values[name][place] = held[share]
        points = ((share, *_mean_and_count(row)) for share, row in held.items())
        self._calibrations.append(tuple(each for each in points if each[2]))
        return {"edges": [significant(row, _FORECAST_DIGITS) for row in bands.edges(quantiles)]}

    def _in_words(self, contender: Contender, boards: Sequence[Standing]) -> dict[str, Any]:
        asked = self.questions.by_id
        forecasts = contender.forecasts
        lines = self._wording.forecast_lines(asked, forecasts)
        given = (forecasts.get(id) for id in asked)
        outputs = [each.output if isinstance(each, PlainAnswer) else "" for each in given]
        return {
            "said": [lines.get(id, "") for id in asked],
            "isPlain": any(each.is_of_answers for each in contender.sheets),
            "outputs": outputs if any(outputs) else None,
            "credits": [row for each in boards for row in self._wording.credit_rows(each.credits)],
        }

    def _with_coverage(self, table: Table) -> Table:
        if isinstance(table, Board):
            return table
        standings = []
        for place, standing in enumerate(table.standings):
            rows = {
                name: self._values[name][place] for name in self._coverages if name in self._values
            }
            means = {name: _mean_and_count(row) for name, row in rows.items()}
            coverage = {name: Score(mean) for name, (mean, count) in means.items() if count}
            standings.append(replace(standing, scores=standing.scores | coverage))
        return replace(table, standings=tuple(standings))

    def _sheet(self, place: int) -> dict[str, Any]:
        """`ranked` is there where stand-ins make the ranking score another than the entry's own."""
        field = self._field
        ranked = field.values[place, self.questions.columns]
        own = self._values[field.metric.name][place]
        lost = set(field.contenders[place].forfeits)
        return self._said[place] | {
            "values": [_spelled(self._values[name][place]) for name in self._shown],
            "ranked": None if np.array_equal(ranked, own, equal_nan=True) else _spelled(ranked),
            "forfeited": [
                n for n, id in enumerate(self.questions.by_id if lost else ()) if id in lost
            ],
        }

    def _guess(self) -> dict[str, Any] | None:
        field = self._field
        if not field.guess:
            return None
        rows = field.grid.rows([field.guessed(name) for name in self._shown])
        return {"values": [_spelled(row[self.questions.columns]) for row in rows], "forfeited": []}

    def _summary(self, looks: dict[str, int]) -> dict[str, Any]:
        table = self.table
        sortings = self.questions.sortings
        rounds = next((each.values for each in sortings if each.facet.role == "round"), [])
        boards = self.main.rounds
        rows = []
        for place, (name, tags) in enumerate(words.tags_in(table).items()):
            each = table.standings[place]
            course = np.array([each.by_period.get(round, np.nan) for round in rounds])
            rows.append(
                {
                    "name": name,
                    "look": looks[name],
                    "tags": tags,
                    "showsSkill": not each.saw_answers and table.group != "self-judged",
                    "file": divmod(place, self._in_a_file),
                    "course": _spelled(course),
                    "calibration": self._calibrations[place],
                }
            )
        return {
            "title": words.title_of(table, self.questions.subject.name),
            "rows": rows,
            "metrics": list(map(self._metric, self._shown)),
            "facets": [
                {"key": e.facet.key, "noun": e.facet.noun, "role": e.facet.role, "values": e.values}
                for e in sortings
            ],
            "boards": [titles.id_of(boards[name]) if name in boards else None for name in rounds],
            "baseline": table.baseline,
            "guess": self._glossary.guess(table.guess) if table.guess else None,
            "bands": self._bands,
            "unit": self.questions.unit,
        }

    def _metric(self, name: str) -> dict[str, Any]:
        metric = self._metrics.get(name)
        span = metric.highest - metric.lowest if metric else math.inf
        term = self._glossary.metric(name)
        return {
            "key": name,
            "name": term.name,
            "meaning": term.meaning,
            "best": best_of(name, self._glossary),
            "places": places_of(self.table, name),
            "span": span if math.isfinite(span) else None,
        }


def _mean_and_count(row: Floats) -> tuple[float, int]:
    count = int(np.count_nonzero(~np.isnan(row)))
    return float(np.nansum(row)) / max(count, 1), count


def _spelled(row: Floats) -> str:
    """Numbers joined into one text, which takes less room than a list, as JavaScript reads them."""
    return significant(row, _SCORE_DIGITS).replace("inf", "Infinity")
