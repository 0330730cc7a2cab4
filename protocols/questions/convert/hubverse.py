"""A forecast hub as questions: quantiles ask for a number, and a pmf for a choice."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from foreseal.protocols.questions.convert.converted import Converted, Rows
from foreseal.protocols.questions.convert.hub_files import (
    NA,
    PMF,
    QUANTILE,
    Filter,
    HubConfig,
    ModelOutput,
    Observations,
    Output,
    Task,
)
from foreseal.protocols.questions.records import ALL, Question
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.base import ForecastType, Levels
from foreseal.schemas.recipe import HUB_RULE
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath

_ROUND_COLUMNS = ("reference_date", "origin_date", "forecast_date", "round_id")
# Where a hub's folder has each part.
_FORECASTS = ("model-output/*/*.csv", "model-output/*/*.parquet", "model-output/*/*.arrow")
_TRUTH = ("target-data/oracle-output.*", "target-data/time-series.*", "oracle-output.*", "truth.*")
_TASKS = ("hub-config/tasks.json",)

Asked = dict[tuple[str, Task], Question]


def convert(
    sources: Sequence[Path],
    *,
    truth: StrPath | None = None,
    tasks: StrPath | None = None,
    only: Filter | None = None,
    exclude: Filter | None = None,
    order: Sequence[str] = (),
    provisional: bool = False,
    skip_invalid: bool = False,
) -> Converted:
    """The questions are the tasks that any model forecast."""
    output = ModelOutput(only or {}, exclude or {})
    for path in dict.fromkeys(each for source in sources for each in _forecast_files(source)):
        output.read(path)
    output.require_filters_used()
    if not output.found:
        raise InputError("there is no forecast of the output type quantile or pmf to convert")
    tasks = tasks or _first(sources, _TASKS)
    truth = truth or _first(sources, _TRUTH)
    asked = _questions(output, HubConfig.read(Path(tasks)) if tasks else HubConfig(), order)
    quantiles = (models.values() for (type, _), models in output.found.items() if type == QUANTILE)
    levels = tuple(sorted(map(float, _usual_parts(each for some in quantiles for each in some))))
    submissions, invalid = _submissions(output, asked, levels)
    if invalid and not skip_invalid:
        raise InputError("some forecasts are invalid; mend them, or pass --skip-invalid", *invalid)
    answers = list(_answers(asked, Path(truth), provisional)) if truth else []
    details = sorted({name for question in asked.values() for name in question.details})
    return Converted(
        name="hub",
        license="unknown",
        description="Converted from the files of a forecast hub.",
        rules={"quantiles": levels, "optional": True, "details": details},
        questions=sorted(asked.values(), key=lambda each: each.id),
        answers=sorted(answers, key=lambda row: row["id"]),
        submissions=submissions,
        rank_by=HUB_RULE,
        warnings=[
            *_warnings(output, asked, len(answers)),
            *(f"skipped {each}" for each in invalid),
        ],
    )


def _forecast_files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    files = [path for pattern in (*_FORECASTS, "forecasts.*") for path in source.glob(pattern)]
    if not files:
        raise InputError(f"{source}: it has no model-output/MODEL/ folders; name the files")
    return sorted(path for path in files if not path.name.startswith("."))


def _first(sources: Sequence[Path], patterns: Sequence[str]) -> Path | None:
    found = (path for each in sources for name in patterns for path in sorted(each.glob(name)))
    return next(found, None)


def _questions(output: ModelOutput, config: HubConfig, order: Sequence[str]) -> Asked:
    columns = {name for _, task in output.found for name, _ in task}
    round = next((name for name in (*config.round_columns, *_ROUND_COLUMNS) if name in columns), "")
    # A place's forecasts err together. With a single place, so do those of one round.
    places = {dict(task).get("location") for _, task in output.found}
    group = "location" if len(places) > 1 else round
    first = [name for name in (round, "target") if name in columns]
    names = [*first, *sorted(columns - {*first})]
    asked = {}
    for (type, task), models in output.found.items():
        about = {name: dict(task).get(name, NA) for name in names}
        id = "/".join([*about.values(), PMF] if type == PMF else about.values())
        target = about.get("target", "")
        options = _usual_parts(models.values()) if type == PMF else ()
        orders = [order, *(each for name, each in config.orders if name == target)]
        scale = next((each for each in orders if options and {*options} <= {*each}), None)
        facts = [
            f"{k.replace('_', ' ')} {v}" for k, v in about.items() if k != "target" and v != NA
        ]
        scope = re.sub("[^a-z0-9]+", "-", target.lower()).strip("-")[:100]
        asked[type, task] = Question(
            id=id,
            type="choice" if type == PMF else "number",
            text=f"Forecast {config.names.get(target, target or 'the value')}: {', '.join(facts)}.",
            options=tuple(sorted(options, key=scale.index)) if scale else options,
            ordered=scale is not None,
            group=about.get(group, id),
            round=about.get(round),
            scopes=(scope,) if scope not in ("", ALL) else (),
            known_from=None,
            details={name: value for name, value in about.items() if value != NA},
        )
    if order and not any({*each.options} <= {*order} for each in asked.values() if each.options):
        raise InputError("--order lists the categories of no question; check their spelling")
    return asked


def _usual_parts(outputs: Iterable[Output]) -> tuple[str, ...]:
    """The levels or categories that most forecasts have, in the order of the first such."""
    written = Counter(tuple(each.values) for each in outputs)
    votes = Counter[frozenset[str]]()
    for parts, count in written.items():
        votes[frozenset(parts)] += count
    return max(written, key=lambda parts: (votes[frozenset(parts)], len(parts)), default=())


def _submissions(
    output: ModelOutput, asked: Asked, levels: Levels
) -> tuple[dict[str, Rows], list[str]]:
    """Each model's rows, and the forecasts that are invalid."""
    rows = defaultdict(list)
    invalid = []
    for key, question in sorted(asked.items(), key=lambda pair: pair[1].id):
        kind = cast(ForecastType, TYPES[question.type])
        for model, (place, values) in output.found[key].items():
            try:
                forecast = kind.read_forecast(levels, question, kind.key, values)
                written = kind.write_forecast(levels, question, forecast)
                rows[model].append({"id": question.id, kind.key: written})
            except ValueError as error:
                invalid.append(f"{place}: {model}, {question.id}: {error}")
    return dict(rows), invalid


def _answers(asked: Asked, path: Path, provisional: bool) -> Iterator[dict[str, Any]]:
    observed = Observations.read(path, {name for _, task in asked for name, _ in task})
    found = {key: answer for key in asked if (answer := observed.answer(*key)) is not None}
    targets = sorted({dict(task).get("target", "") for _, task in found})
    if not found:
        shared = ", ".join(observed.columns)
        raise InputError(f"{path}: none of its rows matches a forecast on {shared or 'any column'}")
    if len(targets) > 1 and "target" not in observed.columns:
        raise InputError(
            f"{path}: it has no column `target`, and would answer {' and '.join(targets)} alike; "
            "pass --only target=NAME"
        )
    for key, answer in found.items():
        status = "provisional" if provisional else "final"
        yield {"id": asked[key].id, "answer": answer, "status": status}


def _warnings(output: ModelOutput, asked: Mapping[Any, Question], answered: int) -> Iterator[str]:
    for type, count in sorted(output.other_types.items()):
        yield f"rows of the output type {type} are left out: {count:,}"
    if answered < len(asked):
        yield f"questions that have no observation, and so are open: {len(asked) - answered:,}"
    if len(models := {model for each in output.found.values() for model in each}) > 1:
        shared = {model for each in output.found.values() if len(each) > 1 for model in each}
        for model in sorted(models - shared):
            yield f"{model} shares no task with another model; check how its dates and places are spelt"
    choices = [each for each in asked.values() if each.options and not each.ordered]
    for target in sorted({each.details.get("target", "a target") for each in choices}):
        yield f"the categories of {target} have no known order, so no RPS; --order gives one"
    numbers = {each.scopes for each in asked.values() if each.type == "number"}
    if len(numbers) > 1:
        yield "several targets are numbers, whose WIS may differ in scale; score each with --scope"
