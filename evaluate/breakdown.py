"""Why an entry scored as it did: its results for each value of a key, and for each question."""

import csv
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from importlib import import_module
from io import StringIO
from pathlib import Path
from typing import Any

from foreseal.evaluate.entries import Entry
from foreseal.evaluate.sheets import Scorecard, Sheet
from foreseal.release.reader import Release
from foreseal.release.slices import grouped
from foreseal.release.write_seal import require_unsealed
from foreseal.support import canonical
from foreseal.support.atomic import write_file
from foreseal.support.errors import InputError
from foreseal.support.spreadsheets import inert

_LEADING = ("id", "task", "group", "judge")
_TRAILING = ("forecast", "answer")


class QuestionRows(list[dict[str, Any]]):
    """A dict for each question and judge. All have the same keys."""

    def to_pandas(self) -> Any:
        """The same rows as a DataFrame, in which a value that is not defined is NaN."""
        try:
            pandas = import_module("pandas")
        except ImportError:
            raise InputError("a DataFrame needs pandas; run `pip install pandas`") from None
        return pandas.DataFrame(self)

    def _repr_html_(self) -> str:
        from foreseal.support import notebook

        header = list(self[0]) if self else []
        rows = ([row.get(key) for key in header] for row in self)
        return notebook.document([notebook.table("", header, rows)])


def results_of(sheets: Sequence[Sheet], whole: Sequence[Sheet] = ()) -> dict[str, Any]:
    """Each task's result, under the key that it has in the `whole`. The first judge's counts."""
    keys = {each.task: each.reported_as or each.task for each in whole or sheets}
    results: dict[str, Any] = {}
    for sheet in sheets:
        results.setdefault(keys[sheet.task], sheet.result)
    return results


def values_of(sheet: Sheet) -> dict[str, dict[str, float]]:
    """Each scored question's values, by metric."""
    values: dict[str, dict[str, float]] = defaultdict(dict)
    for name, column in (sheet.columns | sheet.asides).items():
        for id, value in zip(column.ids, column.values, strict=True):
            values[id][name] = value
    return dict(values)


def results_by(
    key: str, release: Release, entry: Entry, whole: Scorecard, score: Callable[[Entry], Scorecard]
) -> dict[str, dict[str, Any]]:
    """The results of the slice for each value of a key, if any of its questions is scored."""
    scored = {id for sheet in whole.sheets for id in values_of(sheet)}
    return {
        value: results_of(score(replace(entry, questions=questions)).sheets, whole.sheets)
        for value, questions in grouped(release, entry.questions, key).items()
        if any(question.id in scored for question in questions)
    }


def require_replaceable(path: Path) -> None:
    """A table of values may replace an earlier one, but nothing else."""
    require_unsealed(path)
    if path.is_file():
        with path.open("rb") as file:
            first = file.readline(1 << 24)
        if first and not _opens_a_table(first):
            raise InputError(
                f"{path}: this exists, and is not a table of per-question values, so it is never "
                "overwritten; choose another path"
            )


def question_rows(release: Release, entry: Entry, scorecard: Scorecard) -> QuestionRows:
    """The rows of the file, with every column in each, and with infinity as a number."""
    rows = [row for sheet in scorecard.sheets for row in _rows(release, entry, sheet)]
    metrics = _metrics_in(rows)
    return QuestionRows(
        {key: row[key] for key in _LEADING}
        | {name: None if row.get(name) is None else float(row[name]) for name in metrics}
        | canonical.parse_row(canonical.row({key: row[key] for key in _TRAILING}), dict)
        for row in rows
    )


def write_per_question(path: Path, release: Release, entry: Entry, scorecard: Scorecard) -> None:
    """One row for each question and judge: CSV if the name says so, and otherwise JSON Lines."""
    rows = [row for sheet in scorecard.sheets for row in _rows(release, entry, sheet)]
    write_file(path, _as_csv(rows) if path.suffix.lower() == ".csv" else canonical.rows(rows))


def _opens_a_table(line: bytes) -> bool:
    try:
        keys = list(canonical.parse_row(line, dict))
    except ValueError:
        keys = line.decode(errors="replace").strip().split(",")
    return (*keys[: len(_LEADING)], *keys[-len(_TRAILING) :]) == (*_LEADING, *_TRAILING)


def _rows(release: Release, entry: Entry, sheet: Sheet) -> Iterator[dict[str, Any]]:
    protocol = release.protocol
    values = values_of(sheet)
    forecasts = entry.submission.forecasts
    metrics = [*sheet.columns, *sheet.asides]
    for question in entry.questions:
        if protocol.task_of(question) == sheet.task:
            own = values.get(question.id, {})
            forecast = forecasts.get(question.id)
            if forecast is not None:
                forecast = protocol.write_forecast(release.recipe, question, forecast)
            yield {
                "id": question.id,
                "task": sheet.task,
                "group": protocol.group_of(question),
                "judge": sheet.judge,
                **{name: _spelt(own.get(name)) for name in metrics},
                "forecast": forecast,
                "answer": release.answers.get(question.id),
            }


def _spelt(value: float | None) -> float | str | None:
    """JSON has no infinity, and null already means that a metric is not defined."""
    return value if value is None or math.isfinite(value) else str(value)


def _metrics_in(rows: Sequence[dict[str, Any]]) -> list[str]:
    keys = dict.fromkeys(key for row in rows for key in row)
    return [key for key in keys if key not in _LEADING + _TRAILING]


def _as_csv(rows: Sequence[dict[str, Any]]) -> bytes:
    out = StringIO()
    writer = csv.DictWriter(out, [*_LEADING, *_metrics_in(rows), *_TRAILING], lineterminator="\n")
    writer.writeheader()
    for row in rows:
        nested = {key: row[key] and canonical.row(row[key]).decode().strip() for key in _TRAILING}
        writer.writerow({key: inert(cell) for key, cell in (row | nested).items()})
    return out.getvalue().encode()
