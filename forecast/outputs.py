"""Writing a submission, and where a command may do so."""

from collections.abc import Collection, Iterable
from operator import itemgetter
from pathlib import Path
from typing import Any

from foreseal.release.submission_columns import ABOUT
from foreseal.release.write_seal import require_unsealed
from foreseal.support import canonical, limits
from foreseal.support.atomic import write_file
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath

_LABELS = {"id", "forecaster"}


def submission_path(output: StrPath | None, forecast_keys: Collection[str]) -> Path:
    """A path that is free, or holds a submission that a command wrote and can write again."""
    if output is None or (path := Path(output)).is_dir():
        raise InputError("name the submission file with -o")
    require_unsealed(path)
    if path.is_file() and not _is_generated(path, {"id", *ABOUT, *forecast_keys}):
        raise InputError(
            f"{path}: this exists, and is not a submission that Foreseal wrote, so it is never "
            "overwritten; choose another path, or delete it"
        )
    return path


def submission_bytes(rows: Iterable[dict[str, Any]]) -> bytes:
    return canonical.rows(sorted(rows, key=itemgetter("id")))


def write_submission(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    write_file(path, submission_bytes(rows))


def _is_generated(path: Path, keys: set[str]) -> bool:
    """Foreseal names a forecaster in each row, and has one way to space and spell it."""
    with path.open("rb") as file:
        try:
            for line in iter(lambda: file.readline(limits.LINE_BYTES), b""):
                row = canonical.parse_row(line, dict)
                if not _LABELS <= row.keys() <= keys or canonical.rows([row]) != line:
                    return False
        except ValueError:
            return False
    return True
