"""The data behind an earlier page's script: every question, what each entry said, and the charts."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from foreseal.evaluate.leaderboard.admission import Scored
from foreseal.evaluate.leaderboard.boards import Tally
from foreseal.evaluate.leaderboard.results import Board, Standing, TeamStanding
from foreseal.evaluate.leaderboard.stand_ins import worst
from foreseal.evaluate.leaderboard.titles import Table, footing_of, id_of, metrics_of, title_of
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.page.markup import script_json
from foreseal.evaluate.scoring import Scoring
from foreseal.evaluate.sheets import Column, Sheet
from foreseal.schemas.rounds import round_scope
from foreseal.support.digits import significant


def explorer_data(tables: Sequence[Table], tally: Tally) -> str:
    """JSON that is safe inside a script element. Each sheet is there once, however often shown."""
    wording = tally.rules.wording
    questions: dict[str, Any] = {}
    sheets: dict[str, Any] = {}
    for table in tables:
        for scope in table.scopes:
            if (key := f"{table.task} {scope}") not in questions:
                questions[key] = list(_questions(tally, table.task, scope))
        if isinstance(table, Board):
            asked = tally.questions(table.task, table.scope)
            entries = tally.sheets[footing_of(table)][table.scope]
            sheets[id_of(table)] = [
                _sheet(each, *entries[each.name], asked, wording) for each in table.standings
            ]
    data = {
        "nouns": {"group": wording.group_noun, "period": wording.period_noun},
        "names": list(dict.fromkeys(each.name for table in tables for each in table.standings)),
        "questions": questions,
        "sheets": sheets,
        "tables": {id_of(each): _table(each, tables, tally) for each in tables},
        "charts": list(wording.charts()),
    }
    return script_json(data)


def _questions(tally: Tally, task: str, scope: str) -> Iterator[tuple[Any, ...]]:
    release = tally.answers(scope)
    protocol = release.protocol
    wording = Scoring.of(release.protocol).wording(release)
    wording.is_of_answers = tally.rules.wording.is_of_answers
    wording.is_earlier = True
    for id, question in tally.questions(task, scope).items():
        asked = wording.question(question, release.answers[id])
        group = protocol.group_of(question)
        shared = "" if group == id else wording.group(group)
        yield id, shared, protocol.period_of(question), asked.text, asked.answer, asked.headings


def _sheet(
    standing: Standing, scored: Scored, sheet: Sheet, asked: Mapping[str, Any], wording: Wording
) -> dict[str, Any]:
    """Cells are joined into strings, which take a third of the room of lists."""
    said = wording.forecast_lines(asked, scored.entry.submission.forecasts)
    columns = sheet.columns | sheet.asides
    return {
        "name": standing.name,
        "said": "\n".join([said.get(id, "") for id in asked]),
        "values": {name: _values(column, asked) for name, column in columns.items()},
        "credits": wording.credit_rows(standing.credits),
        "calibration": [
            (_short(p), _short(seen), count) for p, seen, count in standing.calibration
        ],
    }


def _values(column: Column, asked: Mapping[str, Any]) -> str:
    """As `_short` spells each, in one call for them all."""
    values = dict(zip(column.ids, column.values, strict=True))
    ordered = np.fromiter(map(values.get, asked, repeat(np.nan)), np.float64, len(asked))
    return significant(ordered, 5).replace("inf", "Infinity")


def _table(table: Table, tables: Sequence[Table], tally: Tally) -> dict[str, Any]:
    footing = footing_of(table)
    wording = tally.rules.wording
    boards = {
        each.scope: id_of(each)
        for each in tables
        if isinstance(each, Board) and footing_of(each) == footing and each.scope in table.scopes
    }
    metrics = {
        name: column.metric
        for scope in boards
        for _, sheet in tally.sheets[footing][scope].values()
        for name, column in (sheet.columns | sheet.asides).items()
    }
    return {
        "title": title_of(table, wording),
        "task": table.task,
        "boards": {scope: boards.get(scope) for scope in table.scopes},
        "metrics": [
            (name, wording.metric(name), metrics[name].lower_is_better)
            for name in metrics_of(table)
            if name in metrics
        ],
        "worst": _short(worst(metrics[table.metric])),
        "rows": [
            {
                "name": each.name,
                "course": {period: _short(value) for period, value in each.by_period.items()},
                "forfeited": list(map(round_scope, each.forfeited))
                if isinstance(each, TeamStanding)
                else [],
            }
            for each in table.standings
        ],
    }


def _short(value: float) -> str:
    """A number as JavaScript reads it, with more digits than the page shows."""
    return f"{value:.5g}".replace("inf", "Infinity")
