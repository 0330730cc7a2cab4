"""A score as the Hub reads it from a model's repository, under `.eval_results/`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from foreseal.evaluate.entries import Entry
from foreseal.release.reader import Release, is_remote, open_folder
from foreseal.release.write_seal import require_unsealed
from foreseal.support import limits
from foreseal.support.atomic import write_file
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath

_MARK = "# Written by `foreseal score`.\n"


def write_eval_results(
    place: Path, location: StrPath, release: Release, entry: Entry, results: Mapping[str, Any]
) -> None:
    """`place` is a `.yaml` file, or the folder of a model. `location` is where the release is."""
    import yaml

    task = _task_of(release, entry)
    repository, revision = _home(location, release)
    [result] = results.values()
    if result.skipped:
        raise InputError(
            "--eval-results: the entry skips questions, so its score is not the task's"
        )
    dataset = {"id": repository, "task_id": task} | ({"revision": revision} if revision else {})
    about = f"Accuracy on version {release.dataset.version}, whose digest is {release.digest}"
    record = {"dataset": dataset, "value": result.accuracy, "notes": about}
    path = place
    if place.suffix not in (".yaml", ".yml"):
        folder = place if place.name == ".eval_results" else place / ".eval_results"
        path = folder / f"{repository.replace('/', '--')}--{task}.yaml"
    require_unsealed(path)
    if path.exists() and not _is_ours(path):
        raise InputError(f"{path}: this exists, and Foreseal did not write it; choose another path")
    write_file(path, (_MARK + yaml.safe_dump([record], sort_keys=False)).encode())


def _task_of(release: Release, entry: Entry) -> str:
    """The task of `eval.yaml` that has just the entry's questions."""
    ids = {each.id for each in entry.questions}
    tasks = release.protocol.hub_tasks(release.recipe)
    for name in tasks:
        if set(release.scopes.get(name, release.questions)) == ids:
            return name
    if not tasks:
        raise InputError(
            "--eval-results is for a release of text or choice questions, with an eval.yaml"
        )
    raise InputError(f"--eval-results takes a whole task; pass --scope {' or '.join(tasks)}")


def _home(location: StrPath, release: Release) -> tuple[str, str | None]:
    """The dataset on the Hub, and the commit if the release was read from there."""
    origin = open_folder(location).origin if is_remote(location) else ""
    if found := re.fullmatch(r"hf://datasets/([^@]+)@(\w+)", str(origin)):
        return found[1], found[2]
    if not (repository := release.recipe.dataset.repository):
        raise InputError(
            "--eval-results: the release names no `repository`; score it by its address on the Hub"
        )
    return repository, None


def _is_ours(path: Path) -> bool:
    is_small = path.is_file() and path.stat().st_size < limits.WRITTEN_BYTES
    return is_small and path.read_bytes().startswith(_MARK.encode())
