"""`init`: a commented starter recipe."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from foreseal.schemas.registry import find_protocol, protocol_names
from foreseal.schemas.runs import Model
from foreseal.support.atomic import write_file
from foreseal.support.errors import InputError, public, suggest
from foreseal.support.options import with_options
from foreseal.support.paths import StrPath

# What `advance` needs to run the rounds by itself.
_SCHEDULE = ("advance.toml", ".github/workflows/advance.yml")


@public
def init(
    folder: StrPath,
    *,
    protocol: str = "attention",
    example: str | None = None,
    draft: str | None = None,
    terms: Sequence[str] = (),
    sources: Sequence[StrPath] = (),
    model: str | Model | None = None,
) -> list[Path]:
    """Write a starter recipe into a folder, or have a model draft a codebook for the one there.

    Args:
        folder: Where the recipe goes. No file in it is overwritten.
        protocol: The kind of benchmark.
        example: A ready-made benchmark to write in place of the starter: `cs-cl`, for either
            protocol of papers.
        draft: The id of a field whose codebook `model` is to draft.
        terms: What puts a paper in that field. By default, the words of its id.
        sources: Papers for the draft, in place of the recipe's own.
        model: The model that drafts.

    Returns:
        The paths that were written.

    Raises:
        InputError: A file exists already, or there is no such protocol.
    """
    if protocol not in protocol_names():
        raise InputError(f"there is no protocol {protocol!r}{suggest(protocol, protocol_names())}")
    options = {
        "example": example,
        "draft": draft,
        "terms": terms,
        "sources": sources,
        "model": model,
    }
    write = with_options(find_protocol(protocol).init, f"the protocol {protocol}", **options)
    schedule = _SCHEDULE if draft is None else ()
    require_new([Path(folder) / name for name in schedule])
    return write(Path(folder)) + copy_starters(__package__, Path(folder), *schedule)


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
