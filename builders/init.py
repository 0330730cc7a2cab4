"""`init`: a commented starter recipe."""

from pathlib import Path
from typing import Unpack

from foreseal.builders import organiser_key
from foreseal.builders.building import Building
from foreseal.builders.options import InitOptions
from foreseal.builders.starters import copy_starters, require_new
from foreseal.schemas.registry import find_protocol, protocol_names
from foreseal.support.atomic import write_file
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
    """Write a starter recipe and an organiser's key into a folder, or have a model draft a codebook.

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
    if options.get("draft") is not None:
        return write(Path(folder))

    require_new([Path(folder) / name for name in (*_SCHEDULE, organiser_key.FOLDER)])
    written = write(Path(folder)) + copy_starters(__package__, Path(folder), *_SCHEDULE)
    key_files, public_key = organiser_key.write_key(Path(folder))
    for path in written:
        if organiser_key.PLACEHOLDER in (data := path.read_bytes()):
            write_file(path, data.replace(organiser_key.PLACEHOLDER, public_key))
    return written + key_files
