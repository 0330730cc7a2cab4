"""Copying the starter files that `init` writes."""

from importlib.resources import files
from pathlib import Path

from foreseal.support.atomic import write_file
from foreseal.support.errors import InputError


def copy_starters(package: str, folder: Path, *names: str) -> list[Path]:
    """Copy files from a package's `starter/`, where each lies under its base name."""
    paths = [folder / name for name in names]
    require_new(paths)
    for path in paths:
        write_file(path, (files(package) / "starter" / path.name).read_bytes())
    return paths


def require_new(paths: list[Path]) -> None:
    if taken := [path for path in paths if path.exists()]:
        raise InputError(
            *(f"{path}: this exists already, and is never overwritten" for path in taken)
        )
