"""A forecast hub as questions: one for each task and output type that any model forecast."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from math import isnan
from pathlib import Path
from typing import Any, Literal, cast

from foreseal.protocols.questions.convert.converted import Converted
from foreseal.protocols.questions.convert.hub_forecasts import Asked, Filter, HubForecasts
from foreseal.protocols.questions.convert.stray_tasks import leave_out_strays
from foreseal.protocols.questions.hubverse import task_values
from foreseal.protocols.questions.hubverse.config import TASKS, HubConfig
from foreseal.protocols.questions.hubverse.model_output import TABLES
from foreseal.protocols.questions.hubverse.observations import Observations, find_observations
from foreseal.protocols.questions.hubverse.questions import baseline_among, most_usual, place_names
from foreseal.protocols.questions.hubverse.task_values import NA, PLACE
from foreseal.protocols.questions.quantile_rows import level_or_nan
from foreseal.protocols.questions.recipe import Settings
from foreseal.protocols.questions.records import Question
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.base import ForecastType, Levels
from foreseal.protocols.questions.types.number import level_names
from foreseal.schemas.recipe import HUB_RULE
from foreseal.support import limits
from foreseal.support.errors import InputError, Problems, excerpt, line_of
from foreseal.support.paths import StrPath
from foreseal.support.tables import column_key

# Each model's questions with its forecasts, by their ids.
Entries = dict[str, dict[str, tuple[Question, Any]]]


def convert(
    sources: Sequence[Path],
    *,
    truth: StrPath | None = None,
    tasks: StrPath | None = None,
    only: Filter | None = None,
    exclude: Filter | None = None,
    columns: Mapping[str, str] | None = None,
    order: Sequence[str] = (),
    scale: Literal["natural", "log"] | None = None,
    provisional: bool = False,
    skip_invalid: bool = False,
) -> Converted:
    folders = [each for each in sources if each.is_dir()]
    hub = next((each for each in folders if (each / "hub-config").is_dir()), None)
    own_tasks = hub / TASKS if hub and (hub / TASKS).is_file() else None
    config = HubConfig.read(Path(tasks) if tasks else own_tasks, hub)
    paths = dict.fromkeys(path for each in sources for path in forecast_files(each, config))
    found = HubForecasts(list(paths), config, columns or {}, only or {}, exclude or {})
    truth = Path(truth) if truth else find_observations(folders)
    observed = Observations.read(truth, found.columns, columns or {}) if truth else None
    _require_mapped(columns or {}, {*found.written, *(observed.written if observed else ())})
    for problem in found.uneven_columns():
        raise InputError(problem)

    _require_known_places(found, observed)
    strays = list(leave_out_strays(found))
    asked, levels, unused = _questions(found, order)
    questions = sorted(asked.values(), key=lambda each: each.id)
    answers = observed.answers(questions) if observed else {}
    details = tuple(sorted({name for each in questions for name in each.details}))
    rules = Settings(levels, True, details, scale="log" if scale == "log" else None)
    entries, invalid = _entries(found, asked, rules)
    if invalid and not skip_invalid:
        raise InputError("some forecasts are invalid; mend them, or pass --skip-invalid", *invalid)
    if observed and not answers:
        shared = ", ".join(observed.shared) or "any column"
        raise InputError(f"{truth}: none of its rows matches a forecast on {shared}")

    names = (observed.places if observed else {}) | (place_names(hub) if hub else {})
    places = {each.details.get(PLACE) for each in questions}
    targets = {config.target_of(each.details) for each in questions}
    described = found.columns.described(targets, {k: v for k, v in names.items() if k in places})
    keys = {"quantiles": levels, "optional": True, "details": details, "scale": rules.scale}
    status = "provisional" if provisional else "final"
    return Converted(
        name=config.admin.title,
        license="unknown",
        description="Converted from the files of a forecast hub.",
        rules=keys | {"baseline": baseline_among(entries), "hubverse": described},
        questions=questions,
        answers=[{"id": id, "answer": each, "status": status} for id, each in answers.items()],
        submissions={model: [own[id] for id in sorted(own)] for model, own in entries.items()},
        settings=rules,
        about={
            "rank_by": HUB_RULE,
            "homepage": config.admin.address,
            "maintainer": config.admin.maintainer_name,
        },
        warnings=[
            *strays,
            *unused,
            *_warnings(found, questions, entries, len(answers)),
            *(f"skipped {each}" for each in invalid),
        ],
    )


def forecast_files(source: Path, config: HubConfig) -> list[Path]:
    if not source.is_dir():
        return [source]
    folder = config.admin.model_output_dir
    inner = (path for path in (source / folder).glob("*/*") if path.suffix.lower() in TABLES)
    if not (files := [*inner, *source.glob("forecasts.*")]):
        raise InputError(f"{source}: it has no {folder}/MODEL/ folders; name the files")
    return sorted(path for path in files if not path.name.startswith("."))


def _require_mapped(named: Mapping[str, str], written: Collection[str]) -> None:
    for name, own in named.items():
        if column_key(own) not in map(column_key, written):
            raise InputError(f"--column: no table has the column {own!r}, named for {name}")


def _questions(
    found: HubForecasts, order: Sequence[str]
) -> tuple[dict[Asked, Question], Levels, list[str]]:
    """With the recipe's levels, which are those that most forecasts have, and warnings of others."""
    votes = defaultdict[Asked, Counter[tuple[str, ...]]](Counter)
    for (asked, parts), count in _counted(found):
        votes[asked][parts] += count
    if not votes:
        raise InputError("there is no forecast to convert")
    target_of = {each: found.columns.config.target_of(dict(each[1])) for each in votes}
    by_target = defaultdict[str, Counter[tuple[str, ...]]](Counter)
    for asked in (each for each in votes if each[0] == "quantile"):
        by_target[target_of[asked]].update(votes[asked])
    levels = {target: _usual_levels(each) for target, each in by_target.items()}
    usual = _usual_levels(sum(by_target.values(), Counter[tuple[str, ...]]()))
    sharing = Counter(output_type for output_type, _ in {(a[0], t) for a, t in target_of.items()})
    has_places = len({dict(task).get(PLACE) for _, task in votes}) > 1

    questions = {}
    for asked, target in target_of.items():
        own = levels[target] if asked[0] == "quantile" else usual
        questions[asked] = found.columns.question(
            *asked,
            [each for each in most_usual(votes[asked]) if each != NA],
            has_places=has_places,
            has_unit=sharing[asked[0]] > 1,
            levels=() if own == usual else own,
            order=order,
        )
    options = (set(each.options) for each in questions.values() if each.options)
    if order and not any(each <= set(order) for each in options):
        raise InputError("--order lists the categories of no question; check their spelling")
    unused = (_unused_levels(target, by_target[target], own) for target, own in levels.items())
    return questions, usual, sorted(filter(None, unused))


def _unused_levels(target: str, votes: Counter[tuple[str, ...]], used: Levels) -> str | None:
    given = {level_or_nan(part) for parts in votes for part in parts}
    if not (unused := sorted(each for each in given - set(used) if not isnan(each))):
        return None
    listed = excerpt(", ".join(level_names(tuple(unused)))).strip("'")
    return f"levels that most forecasts of {target or 'the target'} lack are left out: {listed}"


def _counted(found: HubForecasts) -> Iterator[tuple[tuple[Asked, tuple[str, ...]], int]]:
    """How many forecasts have each list of parts for each question."""
    # Equal ones are mostly one object, and its address is far quicker to count by than its value.
    counts = Counter[tuple[int, int]]()
    objects: dict[int, Any] = {}
    shared: dict[tuple[str, ...], tuple[str, ...]] = {}
    for file in found.files:
        own = {id(each): each for each in file.parts}
        same = {key: shared.setdefault(each, each) for key, each in own.items()}
        parts = [same[id(each)] for each in file.parts]
        counts.update(zip(map(id, file.asked), map(id, parts), strict=True))
        objects |= {id(each): each for each in (*file.asked, *same.values())}
    for (asked, listed), count in counts.items():
        if objects[asked]:
            yield (objects[asked], objects[listed]), count


def _usual_levels(votes: Counter[tuple[str, ...]]) -> Levels:
    by_value = Counter[Levels]()
    for parts, count in votes.items():
        levels = {each for each in map(level_or_nan, parts) if not isnan(each)}
        by_value[tuple(sorted(levels))] += count
    return most_usual(by_value)


def _require_known_places(found: HubForecasts, observed: Observations | None) -> None:
    """A place that matches nothing would make questions that nobody else is asked, or that stay open."""
    tasks = found.tasks()
    places = {value for task in tasks for name, value in task if name == PLACE}
    listed = found.columns.config.values.get(PLACE, set())
    seen = observed.places.keys() if observed else set()
    for place in sorted(places - seen):
        if task_values.look_alike(place, seen) or (seen and place not in listed):
            cause = task_values.unmatched_place(place, seen, "of the observations'")
        elif listed and place not in listed:
            cause = task_values.unmatched_place(place, listed, "in tasks.json")
        elif not listed and not place.startswith("0") and task_values.look_alike(place, places):
            cause = task_values.unmatched_place(place, places, "of the other forecasts'")
        else:
            continue
        advice = f"to leave it out, pass --exclude {PLACE}={place}"
        if observed and seen and places.isdisjoint(seen):
            advice = f"{observed.path}: none of its rows matches a forecast on {PLACE}"
        row = found.first_row_of({task for task in tasks if (PLACE, place) in task})
        raise InputError(f"{row}: {cause}", advice)


def _entries(
    found: HubForecasts, questions: Mapping[Asked, Question], rules: Settings
) -> tuple[Entries, list[str]]:
    """Each model's valid forecasts, and a message for each invalid one."""
    entries: Entries = defaultdict(dict)
    invalid: list[str] = []
    for file in found.files:
        output = file.output
        wanted: dict[tuple[str, str], int] = {}
        firsts: list[tuple[str, Question, int]] = []
        numbers = []
        for model, asked, line in zip(file.models, file.asked, output.group_lines, strict=True):
            if asked is None:
                numbers.append(-1)
                continue
            question = questions[asked]
            numbers.append(number := wanted.setdefault((model, question.id), len(wanted)))
            if number == len(firsts):
                firsts.append((model, question, line))
        problems = Problems(output.name, limits.SKIPPED)
        forecasts, rest = output.forecasts(rules, numbers, [each[1] for each in firsts], problems)
        invalid += problems.placed()
        for number, (model, question, line) in enumerate(firsts):
            try:
                if question.id in entries[model]:
                    raise ValueError("it is in an earlier file too; keep one")
                if number in forecasts:
                    entries[model][question.id] = question, forecasts[number]
                elif number in rest:
                    kind = cast(ForecastType, TYPES[question.type])
                    value = rest[number].row[kind.key]
                    forecast = kind.read_forecast(rules, question, kind.key, value)
                    entries[model][question.id] = question, forecast
            except ValueError as error:
                invalid.append(f"{line_of(output.name, line)}: {model}, {question.id}: {error}")
    return {model: own for model, own in entries.items() if own}, invalid


def _warnings(
    found: HubForecasts, questions: Sequence[Question], entries: Entries, answered: int
) -> Iterator[str]:
    for file in found.files:
        if not file.asked:
            yield f"{file.output.name}: it has no rows"
    if not found.columns.config.targets:
        yield "no tasks.json says in words what is forecast, so a page cannot either; --tasks gives one"
    for output_type, count in sorted(found.other_types.items()):
        yield f"forecasts of the unknown output type {output_type} are left out: {count:,}"
    if answered < len(questions):
        yield f"questions that have no observation, and so are open: {len(questions) - answered:,}"
    askers = Counter(id for own in entries.values() for id in own)
    for model, own in sorted(entries.items()) if len(entries) > 1 else ():
        alone = sum(askers[id] == 1 for id in own)
        if alone == len(own):
            yield f"{model} shares no task with another model; check how its dates and places are spelt"
        elif alone > len(own) / 4:
            yield f"{alone:,} tasks have only a forecast of {model}, so others may go unranked"
    choices = [each for each in questions if each.type == "choice" and not each.ordered]
    for target in sorted({each.details.get("target", "a target") for each in choices}):
        yield f"the categories of {target} have no known order, so no RPS; --order gives one"
