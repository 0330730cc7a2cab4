"""A hub's own settings, from `tasks.json`, `admin.json` and `target-data.json`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from foreseal.protocols.questions.hubverse.task_values import (
    NA,
    ROUND_ID,
    TARGET,
    Kind,
    Task,
    by_value,
    kind_of,
    spelt,
)
from foreseal.support import canonical
from foreseal.support.errors import InputError
from foreseal.support.rows import whole_json
from foreseal.support.text import read_text, visible

T = TypeVar("T")

TASKS = "hub-config/tasks.json"
# R's parser allows comments, so some hubs have them. A text in quotes is matched to be kept.
_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+")|//[^\n]*|/\*(?:[^*]|\*(?!/))*+(?:\*/)?')


class Allowed(msgspec.Struct):
    required: list[Any] | None = None
    optional: list[Any] | None = None

    @property
    def values(self) -> list[str]:
        return list(map(spelt, (*(self.required or ()), *(self.optional or ()))))


class OutputType(msgspec.Struct):
    output_type_id: Allowed = msgspec.field(default_factory=Allowed)


class TargetMetadata(msgspec.Struct):
    target_id: str
    target_name: str
    target_type: str = ""
    target_units: str = ""
    description: str = ""
    time_unit: str | None = None
    # The task columns that tell the target, with its values of them. Older hubs give a list.
    target_keys: dict[str, str | list[str]] | None = None


class TaskGroup(msgspec.Struct):
    task_ids: dict[str, Allowed] = msgspec.field(default_factory=dict)
    output_type: dict[str, OutputType] = msgspec.field(default_factory=dict)
    target_metadata: list[TargetMetadata] = msgspec.field(default_factory=list)


class SubmissionsDue(msgspec.Struct):
    """When forecasts are taken: two dates, or two numbers of days from a task column's date."""

    start: int | str
    end: int | str
    relative_to: str | None = None


class HubRound(msgspec.Struct):
    """With `round_id_from_variable`, `round_id` names a task column, and each value is a round."""

    round_id_from_variable: bool
    round_id: str
    model_tasks: list[TaskGroup]
    submissions_due: SubmissionsDue | None = None


class _TasksFile(msgspec.Struct):
    rounds: list[HubRound]


class Admin(msgspec.Struct):
    name: str = ""
    timezone: str = "UTC"
    model_output_dir: str = "model-output"
    repository: Any = None
    maintainer: Any = None

    @property
    def title(self) -> str:
        return " ".join(self.name.split()) or "hub"

    @property
    def maintainer_name(self) -> str | None:
        text = self.maintainer if isinstance(self.maintainer, str) else ""
        return visible(" ".join(text.split())) or None

    @property
    def address(self) -> str | None:
        own = self.repository if isinstance(self.repository, dict) else {}
        path = f"{own.get('owner')}/{own.get('name')}"
        is_known = own.get("host") == "github" and re.fullmatch(r"[\w.-]+/[\w.-]+", path, re.ASCII)
        return f"https://github.com/{path}" if is_known else None


class TargetData(msgspec.Struct):
    date_col: str | None = None
    observable_unit: list[str] | None = None


@dataclass(frozen=True)
class HubConfig:
    rounds: Sequence[HubRound] = ()
    admin: Admin = field(default_factory=Admin)
    target_data: TargetData = field(default_factory=TargetData)

    @classmethod
    def read(cls, tasks: Path | None, hub: Path | None = None) -> "HubConfig":
        """The other two files are those in the `hub`, or else beside `tasks`, if they are there."""
        folder = hub / "hub-config" if hub else tasks and tasks.parent

        def beside(name: str, kind: type[T]) -> T:
            return _read(folder / name, kind) if folder and (folder / name).is_file() else kind()

        rounds = _read(tasks, _TasksFile, "tasks.json").rounds if tasks else ()
        return cls(rounds, beside("admin.json", Admin), beside("target-data.json", TargetData))

    @property
    def tasks(self) -> Iterator[TaskGroup]:
        return (task for each in self.rounds for task in each.model_tasks)

    @cached_property
    def values(self) -> Mapping[str, set[str]]:
        """All that each task column may hold."""
        found = defaultdict[str, set[str]](set)
        for task in self.tasks:
            for name, allowed in task.task_ids.items():
                found[name].update(each for each in allowed.values if each != NA)
        if self.named_rounds:
            found[ROUND_ID].update(self.named_rounds)
        return {name: values for name, values in found.items() if values}

    @cached_property
    def kinds(self) -> Mapping[str, Kind]:
        """Numbers that the file has in quotes, such as the codes of places, are text."""
        kinds = {name: kind_of(values) for name, values in self.values.items()}
        for task in self.tasks:
            for name, allowed in task.task_ids.items():
                given = (*(allowed.required or ()), *(allowed.optional or ()))
                if given and all(type(each) in (int, float) for each in given):
                    kinds[name] = "number"
                elif kinds.get(name) == "number" and any(str(each).isdigit() for each in given):
                    kinds[name] = "text"
        return kinds | ({ROUND_ID: "text"} if self.named_rounds else {})

    def allows(self, task: Task) -> bool:
        """Whether a group of tasks has each of its values, in the columns that the group has."""
        return any(
            all(value in group[name] for name, value in task if name in group)
            for group in self._groups
        )

    @cached_property
    def _groups(self) -> list[dict[str, set[str]]]:
        groups = []
        for round in self.rounds:
            named = {} if round.round_id_from_variable else {ROUND_ID: {round.round_id}}
            for each in round.model_tasks:
                ids = each.task_ids.items()
                groups.append(
                    {name: self._by_value(name, allowed) for name, allowed in ids} | named
                )
        return groups

    def _by_value(self, column: str, allowed: Allowed) -> set[str]:
        try:
            return {by_value(column, self.kinds.get(column, "text"), v) for v in allowed.values}
        except ValueError as error:
            raise InputError(f"tasks.json: {error}") from None

    @property
    def round_columns(self) -> list[str]:
        return [each.round_id for each in self.rounds if each.round_id_from_variable]

    @property
    def named_rounds(self) -> list[str]:
        """Those whose id is only in the names of their files."""
        return [each.round_id for each in self.rounds if not each.round_id_from_variable]

    @cached_property
    def targets(self) -> Mapping[str, TargetMetadata]:
        return {each.target_id: each for task in self.tasks for each in task.target_metadata}

    def target_of(self, about: Mapping[str, str]) -> str:
        """A task's target, which some hubs tell by other columns than `target`."""
        for id, each in self.targets.items() if self._has_other_keys else ():
            keys = (each.target_keys or {}).items()
            if keys and all(about.get(name) in _listed(value) for name, value in keys):
                return id
        return about.get(TARGET, "")

    def categories(self, target: str, output_type: str) -> Iterator[list[str]]:
        """Each order that the hub gives a target's categories or thresholds."""
        for task in self.tasks:
            for each in task.target_metadata if output_type in task.output_type else ():
                is_ordered = output_type == "cdf" or each.target_type == "ordinal"
                if each.target_id == target and is_ordered:
                    yield task.output_type[output_type].output_type_id.values

    @cached_property
    def _has_other_keys(self) -> bool:
        return any(set(each.target_keys or ()) - {TARGET} for each in self.targets.values())


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _read(path: Path, kind: type[T], called: str | None = None) -> T:
    # A comment keeps its line ends, so that an error names the right line.
    text = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), read_text(path))
    try:
        return msgspec.convert(canonical.loads(whole_json(text.encode(), path)), kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: this is not a hub's {called or path.name} ({error})") from None
    except ValueError as error:
        line = getattr(error, "lineno", 1)
        raise InputError(f"{path}:{line}: {canonical.explain(error)}") from None
