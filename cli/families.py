"""What each family of protocols adds to the command line.

A family that has commands names their package in COMMANDS. That package lists them in SYNOPSES.
Its module `wording` words the family's own part of the generic commands' reports.
"""

from importlib import import_module
from types import ModuleType

from foreseal.support.commands import Synopsis
from foreseal.support.packages import subpackages


def synopses() -> list[Synopsis]:
    return [each for family in _families() for each in import_module(family.COMMANDS).SYNOPSES]


def wording_of_record(record: object) -> ModuleType | None:
    """The wording of the family that defines this record's class."""
    for family in _families():
        if type(record).__module__.startswith(f"{family.__name__}."):
            return import_module(f"{family.COMMANDS}.wording")
    return None


def wording_of_protocol(name: str) -> ModuleType | None:
    """The wording of the family that has this protocol."""
    for family in _families():
        if name in family.PROTOCOLS:
            return import_module(f"{family.COMMANDS}.wording")
    return None


def _families() -> list[ModuleType]:
    """Those that have commands. The registry lists all, but is too slow to import for --help."""
    families = map(import_module, subpackages("foreseal.protocols"))
    return [family for family in families if hasattr(family, "COMMANDS")]
