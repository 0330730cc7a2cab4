"""`convert`: from another project's files to a recipe of questions, with its submissions."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import msgspec

from foreseal.protocols.questions.convert import forecastbench, hubverse
from foreseal.protocols.questions.convert.converted import Converted
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas.base import Record
from foreseal.schemas.recipe import About
from foreseal.support import canonical
from foreseal.support.atomic import new_folder, require_vacant, write_files
from foreseal.support.errors import InputError, public, suggest
from foreseal.support.options import with_options
from foreseal.support.paths import StrPath, several

_FORMATS: dict[str, Callable[..., Converted]] = {
    "hubverse": hubverse.convert,
    "forecastbench": forecastbench.convert,
}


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
    order: Sequence[str] = (),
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
        truth: The observed values, as oracle output or as a time series.
        tasks: The hub's `tasks.json`.
        only: For some columns, the values to keep.
        exclude: For some columns, the values to leave out.
        order: Ordered categories, lowest first, where no `tasks.json` gives them.
        provisional: Mark the answers as ones that may still change.
        skip_invalid: Report invalid forecasts, and go on without them.

    Returns:
        The recipe's path, what it holds, and whatever was left out.

    Raises:
        InputError: A file is unreadable or holds an invalid forecast, or `output` is taken.
    """
    if format not in _FORMATS:
        raise InputError(f"there is no format {format!r}{suggest(format, _FORMATS)}")
    read = with_options(
        _FORMATS[format],
        f"the format {format}",
        truth=truth,
        tasks=tasks,
        only=only,
        exclude=exclude,
        order=order,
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
    if found.rank_by:
        about["rank_by"] = found.rank_by
    entries = _by_file_name(found.submissions)
    files = {
        "recipe.toml": _recipe(about | {"description": found.description}, found),
        "questions.jsonl": canonical.rows(found.questions),
        "answers.jsonl": canonical.rows(found.answers),
        **{f"submissions/{file}": canonical.rows(rows) for file, rows in entries.items()},
    }
    with new_folder(Path(output)) as root:
        write_files(root, files)
    return ConvertReport(
        recipe=str(Path(output) / "recipe.toml"),
        questions=len(found.questions),
        answers=len(found.answers),
        submissions={file: len(rows) for file, rows in entries.items()},
        warnings=tuple(found.warnings),
    )


def _by_file_name(submissions: Mapping[str, Sequence[object]]) -> dict[str, Sequence[object]]:
    """A model's name is someone else's text, so only its plain characters go into a path."""
    files = {}
    owners: dict[str, str] = {}
    for model, rows in sorted(submissions.items()):
        stem = re.sub(r"[^A-Za-z0-9_.+-]+", "_", model).strip("._-")[:150] or "model"
        if (other := owners.setdefault(stem.lower(), model)) != model:
            raise InputError(f"the models {other!r} and {model!r} would share a file; rename one")
        files[f"{stem}.jsonl"] = rows
    return files


def _recipe(about: Mapping[str, str], found: Converted) -> bytes:
    rules = {"sources": ["questions.jsonl"], "answers": ["answers.jsonl"], **found.rules}
    tables = [
        [f"[{name}]", *(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in table.items())]
        for name, table in (("dataset", about), ("questions", rules))
    ]
    return "\n".join([*tables[0], "", *tables[1], ""]).encode()
