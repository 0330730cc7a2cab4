"""What happened, from a hub's oracle output or time series, joined to its tasks by value.

The join must tell apart all that the tasks do. Otherwise next week would get this week's value.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.hubverse import task_values
from foreseal.protocols.questions.hubverse.model_output import OUTPUT_TYPE, read_numbers
from foreseal.protocols.questions.hubverse.questions import TaskColumns
from foreseal.protocols.questions.hubverse.task_values import HORIZON, NA, PLACE, hub_names, spelt
from foreseal.protocols.questions.records import Question
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.cdf import ABOVE
from foreseal.support.column_tables import Coded, ColumnTable, read_columns
from foreseal.support.dates import parse_time
from foreseal.support.errors import InputError, Problems
from foreseal.support.file_names import lies_beside_data
from foreseal.support.tables import NoHeader, column_key

# Where a hub has them, best first. Each is a file, or a folder of files.
_PLACES = ("target-data/oracle-output", "target-data/time-series", "oracle-output", "truth")
_OBSERVED = ("oracle_value", "observation", "value")
_PART = "output_type_id"
_AS_OF = "as_of"
PLACE_NAME = "location_name"
# What hubs call the date of an observation.
_DATES = ("target_end_date", "target_date", "date", "truth_date", "time_idx")

# The values of the shared columns, then an output type that has a row for each part, and that part.
_Key = tuple[tuple[str, ...], str, str]
_Read = Callable[[object], Any]


def find_observations(folders: Sequence[Path]) -> Path | None:
    for folder in folders:
        for name in _PLACES:
            if (folder / name).is_dir():
                return folder / name
            if files := sorted(folder.glob(f"{name}.*")):
                return files[0]
    return None


@dataclass
class Observations:
    """`shared` are the task columns that they have too. `written` are all their columns' names."""

    path: Path
    tasks: TaskColumns
    named: Mapping[str, str]
    shared: tuple[str, ...] = ()
    written: set[str] = field(default_factory=set)
    places: dict[str, str] = field(default_factory=dict)
    # Each with the time of its version.
    _found: dict[_Key, tuple[float, str]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path, tasks: TaskColumns, named: Mapping[str, str]) -> "Observations":
        self = cls(path, tasks, named)
        files = sorted(filter(Path.is_file, path.rglob("[!._]*"))) if path.is_dir() else [path]
        for file in files:
            if file == path or not lies_beside_data(file.name):
                self._read(file)
        return self

    def answer(self, question: Question) -> str | None:
        """As a release stores it. Raises InputError if the observations contradict each other."""
        task = tuple(question.details.get(name, NA) for name in self.shared)

        def value(output_type: str = "", part: str = "") -> str | None:
            return self._found.get((task, output_type, part), (0, None))[1]

        if question.type == "choice":
            true = [each for each in question.options if value("pmf", each) == "1"]
            if len(true) > 1:
                raise InputError(f"{self.path}: both {true[0]} and {true[1]} answer {question.id}")
            return true[0] if true else None
        if question.type == "cdf":
            reached = [value("cdf", _threshold(each)) for each in question.options]
            if None not in reached:
                return question.options[reached.index("1")] if "1" in reached else ABOVE
        if (number := value()) is None:
            return None
        try:
            return TYPES[question.type].stored_answer(question, number)
        except ValueError as error:
            raise InputError(f"{self.path}: the observation for {question.id}: {error}") from None

    def _read(self, file: Path) -> None:
        table = self._table(file)
        if not table.lines:
            return
        self.written |= table.columns.keys()
        names = hub_names(table.columns, self.named)
        observed = table.coded(next(names.pop(name) for name in _OBSERVED if name in names))
        columns = {name: table.coded(written) for name, written in names.items()}
        for part in file.relative_to(self.path).parent.parts:  # as in target=flu/part-0.parquet
            name, is_partition, value = part.partition("=")
            cell = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            if is_partition:
                columns.setdefault(name, Coded([cell], observed.codes * 0))
        self._share(columns, file)

        problems = Problems(file)
        absent = Coded([None], observed.codes * 0)
        tasks = [_read_cells(columns[name], self._reader(name), table) for name in self.shared]
        types, parts, place_names = (
            _read_cells(columns.get(name, absent), spelt, table)
            for name in (OUTPUT_TYPE, _PART, PLACE_NAME)
        )
        versions = _read_cells(columns.get(_AS_OF, absent), _version, table)
        numbers = list(read_numbers(observed.cells, table.kind))
        is_missing = [spelt(each) in (NA, "NaN") for each in observed.cells]  # R's 0 / 0
        rows = zip(
            table.lines, observed.codes.tolist(), types, parts, versions, *tasks, strict=True
        )
        for line, code, output_type, part, version, *task in rows:
            if is_missing[code]:
                continue
            key: _Key = tuple(task), "", ""
            if output_type in ("pmf", "cdf"):
                key = tuple(task), output_type, _threshold(part) if output_type == "cdf" else part
            try:
                self._take(key, version, numbers[code], columns.keys())
            except ValueError as error:
                problems.add(line, str(error))
        problems.raise_any()
        if PLACE in self.shared:
            self.places |= zip(tasks[self.shared.index(PLACE)], place_names, strict=True)

    def _table(self, file: Path) -> ColumnTable:
        keys = {column_key(self.named.get(name, name)) for name in _OBSERVED}
        keys |= set(map(column_key, _OBSERVED))
        try:
            return read_columns(file, lambda header: not keys.isdisjoint(header))
        except NoHeader:
            raise InputError(
                f"{file}:1: this is not a table with the column {' or '.join(_OBSERVED)}; if it has "
                "another name, pass --column observation=NAME"
            ) from None

    def _reader(self, name: str) -> _Read:
        return lambda cell: task_values.by_value(name, self.tasks.kinds[name], spelt(cell))

    def _share(self, columns: dict[str, Coded], file: Path) -> None:
        """Give the date its task column's name, and refuse a join that leaves the time out."""
        tasks = self.tasks
        if tasks.date and tasks.date not in columns:
            usual = (tasks.config.target_data.date_col, *_DATES)
            own = [name for name in usual if name in columns and name not in tasks.kinds]
            if own:
                columns[tasks.date] = columns.pop(str(own[0]))
        shared = tuple(sorted(columns.keys() & tasks.kinds.keys()))
        if self.shared not in ((), shared):
            raise InputError(f"{file}: its task columns differ from those of the other files")
        self.shared = shared
        dates = [
            name
            for name, column in columns.items()
            if name not in (*shared, _AS_OF, _PART)
            and task_values.kind_of(list(map(spelt, column.cells[:1000]))) == "date"
        ]
        times = [name for name in (tasks.round or "", HORIZON) if name in tasks.kinds]
        has_time = tasks.date in shared or (HORIZON in times and set(times) <= set(shared))
        if has_time or not (
            tasks.date or HORIZON in times or (dates and tasks.round not in shared)
        ):
            if not shared:
                raise InputError(f"{file}: it shares no column with the forecasts")
            return
        if tasks.date:
            cause = f"it lacks the column {tasks.date}"
            mend = f"pass --column {tasks.date}={dates[0] if dates else 'NAME'}"
        else:
            cause = f"the forecasts have no column that matches its {dates[0] if dates else 'time'}"
            mend = f"give it the columns {' and '.join(times)}, or give them the date they are for"
        raise InputError(f"{file}: {cause}, so one date's value would answer another's; {mend}")

    def _take(
        self, key: _Key, version: float, value: str | ValueError, columns: Collection[str]
    ) -> None:
        """A hub that revises its data keeps each version, and the latest counts."""
        if isinstance(value, ValueError):
            raise value
        then, earlier = self._found.setdefault(key, (version, value))
        if then == version and earlier != value:
            others = sorted(set(columns) - {*self.shared, OUTPUT_TYPE, _PART, _AS_OF, PLACE_NAME})
            mend = f", or if {others[0]} is a task column, name it with --column" if others else ""
            raise ValueError(
                f"{', '.join(key[0])} is {value} here, and {earlier} above; keep one{mend}"
            )
        if version > then:
            self._found[key] = version, value

    def answers(self, questions: Collection[Question]) -> dict[str, str]:
        """By the questions' ids. Raises InputError where one value would answer unlike questions."""
        found = {q.id: answer for q in questions if (answer := self.answer(q)) is not None}
        unit = self.tasks.config.target_data.observable_unit
        times = (self.tasks.round, self.tasks.date, HORIZON)
        for name in self.tasks.kinds.keys() - {*self.shared, *times} if found else ():
            values = sorted(
                {q.details[name] for q in questions if q.id in found and name in q.details}
            )
            if len(values) > 1 and (unit is None or name in unit):
                raise InputError(
                    f"{self.path}: it has no column `{name}`, and would answer {values[0]} and "
                    f"{values[1]} alike; pass --column {name}=NAME, or --only {name}=VALUE"
                )
        return found


def _read_cells(column: Coded, read: _Read, table: ColumnTable) -> list[Any]:
    """Each row's cell. Each distinct one is read once."""
    found = []
    for code, cell in enumerate(column.cells):
        try:
            found.append(read(cell))
        except ValueError as error:
            line = table.lines[int((column.codes == code).argmax())]
            raise InputError(f"{table.name}:{line}: {error}") from None
    return list(map(found.__getitem__, column.codes.tolist()))


def _version(cell: object) -> float:
    try:
        return -math.inf if spelt(cell) == NA else parse_time(cell).timestamp()
    except ValueError as error:
        raise ValueError(f"{_AS_OF}: {error}") from None


def _threshold(name: str) -> str:
    """So that 1 and 1.0 are one."""
    try:
        return cells.decimal(name)
    except ValueError:
        return name
