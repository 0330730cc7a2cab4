"""`init`: a commented starter recipe."""

from pathlib import Path
from typing import Unpack

from foreseal.builders.building import Building
from foreseal.builders.options import InitOptions
from foreseal.builders.starters import copy_starters, require_new
from foreseal.schemas.registry import find_protocol, protocol_names
from foreseal.support.errors import InputError, public, suggest
from foreseal.support.options import taking, with_options
from foreseal.support.paths import StrPath

# What `advance` needs to run the rounds by itself.
_SCHEDULE = ("advance.toml", ".github/workflows/advance.yml")


@public
@taking(InitOptions)
def init(
    folder: StrPath,
    *,
    protocol: str = "attention",
    **options: Unpack[InitOptions],
) -> list[Path]:
    """Write a starter recipe into a folder, or have a model draft a codebook for the one there.

    Args:
        folder: Where the recipe goes. No file in it is overwritten.
        protocol: The kind of benchmark: `questions` for a question set of your own, `attention`,
            `ideas`, or that of a plugin.

    Returns:
        The paths that were written.

    Raises:
        InputError: A file exists already, or there is no such protocol.
    """
    if protocol not in protocol_names():
        raise InputError(f"there is no protocol {protocol!r}{suggest(protocol, protocol_names())}")
    building = Building.of(find_protocol(protocol))
    write = with_options(building.init, f"the protocol {protocol}", **options)
    schedule = _SCHEDULE if options.get("draft") is None else ()
    require_new([Path(folder) / name for name in schedule])
    return write(Path(folder)) + copy_starters(__package__, Path(folder), *schedule)
