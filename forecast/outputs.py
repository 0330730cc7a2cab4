"""Where a command may write a submission."""

from collections.abc import Collection
from pathlib import Path

from foreseal.release.write_seal import require_unsealed
from foreseal.support import canonical, limits
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath

_LABELS = {"id", "forecaster"}


def submission_path(output: StrPath | None, forecast_keys: Collection[str]) -> Path:
    """A path that is free, or holds a submission that a command wrote and can write again."""
    if output is None or (path := Path(output)).is_dir():
        raise InputError("name the submission file with -o")
    require_unsealed(path)
    if path.is_file() and not _is_generated(path, {*_LABELS, "privileged", *forecast_keys}):
        raise InputError(
            f"{path}: this exists, and is not a submission that Foreseal wrote, so it is never "
            "overwritten; choose another path, or delete it"
        )
    return path


def _is_generated(path: Path, keys: set[str]) -> bool:
    """A file of answers can look just like forecasts, except that it names no forecaster."""
    with path.open("rb") as file:
        try:
            return all(
                _LABELS <= canonical.parse_row(line, dict).keys() <= keys
                for line in iter(lambda: file.readline(limits.LINE_BYTES), b"")
            )
        except ValueError:
            return False
