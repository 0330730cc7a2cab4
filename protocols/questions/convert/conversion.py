"""`convert`: from another project's files to a recipe of questions, with its submissions."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from foreseal.protocols.questions.convert import forecastbench, hubverse
from foreseal.protocols.questions.convert.converted import Converted
from foreseal.protocols.questions.large_entries import as_table
from foreseal.protocols.questions.submissions import write_forecast
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas.base import Record
from foreseal.schemas.recipe import About
from foreseal.support import canonical
from foreseal.support.atomic import new_folder, require_vacant, write_files
from foreseal.support.errors import InputError, public, suggest
from foreseal.support.options import with_options
from foreseal.support.parquet import as_parquet
from foreseal.support.paths import StrPath, several
from foreseal.support.toml_text import as_toml

_FORMATS: dict[str, Callable[..., Converted]] = {
    "hubverse": hubverse.convert,
    "forecastbench": forecastbench.convert,
}
# Forecasts times levels.
_PARQUET_FROM = 1_000_000


class ConvertReport(Record, frozen=True):
    """What `convert` wrote. `submissions` gives each one's file name and number of forecasts."""

    recipe: str
    questions: int
    answers: int
    submissions: dict[str, int]
    warnings: tuple[str, ...]


@public
def convert(
    format: str,
    sources: Sequence[StrPath],
    output: StrPath,
    *,
    name: str | None = None,
    license: str | None = None,
    truth: StrPath | None = None,
    tasks: StrPath | None = None,
    only: Mapping[str, Sequence[str]] | None = None,
    exclude: Mapping[str, Sequence[str]] | None = None,
    columns: Mapping[str, str] | None = None,
    order: Sequence[str] = (),
    scale: Literal["natural", "log"] | None = None,
    provisional: bool = False,
    skip_invalid: bool = False,
) -> ConvertReport:
    """Write a recipe of questions, its sources and the submissions from another project's files.

    Args:
        format: `hubverse` or `forecastbench`. The options from `truth` on are for a hub alone.
        sources: The project's files, or a folder of them.
        output: A new or empty folder.
        name: The data set's name.
        license: Its licence. That of a hub is written as `unknown` unless it is given.
        truth: The observed values, as oracle output or as a time series. It may be a folder.
        tasks: The hub's `tasks.json`.
        only: For some columns, the values to keep.
        exclude: For some columns, the values to leave out.
        columns: The name that a file has for one of the hub's columns, such as `location`.
        order: Ordered categories, lowest first, where no `tasks.json` gives them.
        scale: With `log`, score each number x as ln(1 + x), so that large places do not decide.
        provisional: Mark the answers as ones that may still change.
        skip_invalid: Report invalid forecasts, and go on without them.

    Returns:
        The recipe's path, what it holds, and whatever was left out.

    Raises:
        InputError: A file is unreadable or holds an invalid forecast, or `output` is taken.
    """
    if format not in _FORMATS:
        raise InputError(f"there is no format {format!r}{suggest(format, _FORMATS)}")
    if scale not in (None, "natural", "log"):
        raise InputError(f"--scale takes natural or log, not {scale!r}")
    read = with_options(
        _FORMATS[format],
        f"the format {format}",
        truth=truth,
        tasks=tasks,
        only=only,
        exclude=exclude,
        columns=columns,
        order=order,
        scale=scale,
        provisional=provisional,
        skip_invalid=skip_invalid,
    )
    require_unsealed(Path(output))
    require_vacant(Path(output))
    found = read([Path(each) for each in several(sources)])
    about = {"name": name or found.name, "version": "1", "license": license or found.license}
    try:
        msgspec.convert(about, About)
    except ValueError as error:
        raise InputError(f"--name or --license: {error}") from None
    entries = _by_file_name(found.submissions)
    dataset = {**about, **found.about, "description": found.description}
    rules = {"sources": ["questions.jsonl"], "answers": ["answers.jsonl"], **found.rules}
    files = {
        "recipe.toml": as_toml({"dataset": dataset, "questions": rules}).encode(),
        "questions.jsonl": canonical.rows(found.questions),
        "answers.jsonl": canonical.rows(found.answers),
    }
    # All in one format, so that a glob never leaves out the largest without a word.
    suffix = ".parquet" if _is_large(found) else ".jsonl"
    with new_folder(Path(output)) as root:
        write_files(root, files)
        for stem, rows in entries.items():
            write_files(root, {f"submissions/{stem}{suffix}": _written(found, rows, suffix)})
    return ConvertReport(
        recipe=str(Path(output) / "recipe.toml"),
        questions=len(found.questions),
        answers=len(found.answers),
        submissions={stem + suffix: len(rows) for stem, rows in entries.items()},
        warnings=tuple(found.warnings),
    )


def _is_large(found: Converted) -> bool:
    levels = len(found.settings.quantiles) if found.settings else 0
    return levels * sum(map(len, found.submissions.values())) >= _PARQUET_FROM


def _written(found: Converted, rows: Sequence[Any], suffix: str) -> bytes:
    if (rules := found.settings) is None:
        return canonical.rows(rows)
    if suffix == ".parquet":
        return as_parquet(as_table(rules, rows))
    return canonical.rows({"id": each[0].id, **write_forecast(rules, *each)} for each in rows)


def _by_file_name(submissions: Mapping[str, Sequence[object]]) -> dict[str, Sequence[object]]:
    """A model's name is someone else's text, so only its plain characters go into a path."""
    files = {}
    owners: dict[str, str] = {}
    for model, rows in sorted(submissions.items()):
        stem = re.sub(r"[^A-Za-z0-9_.+-]+", "_", model).strip("._-")[:150] or "model"
        if (other := owners.setdefault(stem.lower(), model)) != model:
            raise InputError(f"the models {other!r} and {model!r} would share a file; rename one")
        files[stem] = rows
    return files
