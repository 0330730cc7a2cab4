"""Finding a protocol by its name: among the built-in ones first, then among installed packages."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, ClassVar, Self, cast

from foreseal.schemas.rules import Rules
from foreseal.support.errors import IncompleteError, excerpt
from foreseal.support.packages import subpackages

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINTS = "foreseal.protocols"
# The tables of a recipe that are no protocol's own.
_SHARED_TABLES = ("dataset", "corpus", "rounds", "scopes")


class Part(Rules):
    """A protocol's rules, with what one job needs beyond them.

    A plugin has all its parts in one class. A built-in protocol has a module for each, so that
    verifying loads no code that builds.
    """

    module: ClassVar[str]

    @classmethod
    def of(cls, protocol: Rules) -> Self:
        if isinstance(protocol, cls):
            return protocol
        return cast(Self, _built_in_part(protocol.name, cls.module))


def built_in_names() -> list[str]:
    return sorted(_built_in())


def protocol_names() -> list[str]:
    return sorted({*_built_in(), *_installed()})


@cache
def find_protocol(name: str) -> Rules:
    """Raises IncompleteError if no package here provides it. A name never says what to import."""
    if name in _built_in():
        return _built_in_part(name, "rules")
    if not (points := _installed().get(name)):
        raise IncompleteError(
            f"the protocol {excerpt(name)} is not installed; install the package that provides it, "
            "or upgrade foreseal"
        )
    if len({point.value for point in points}) > 1:
        raise IncompleteError(
            f"several packages provide the protocol {name!r}; uninstall all but one"
        )
    try:
        protocol = points[0].load()()
    except Exception as error:
        raise IncompleteError(f"the protocol {name!r} cannot be loaded: {error!r}") from error
    if not isinstance(protocol, Part) or protocol.name != name:
        raise IncompleteError(f"{points[0].value} is not a foreseal.Protocol named {name!r}")
    if package := points[0].dist:
        protocol.package = f"{package.name} {package.version}"
    return protocol


def named_in(tables: Iterable[str]) -> list[str]:
    """The protocols that a recipe has a table for. A sound recipe has exactly one."""
    own = [name for name in tables if name not in _SHARED_TABLES]
    built_in = [name for name in own if name in _built_in()]
    return built_in or [name for name in own if name in _installed()]


@cache
def _built_in() -> dict[str, str]:
    """The package of each built-in protocol, by name, as each family lists them in PROTOCOLS."""
    packages: dict[str, str] = {}
    for family in subpackages("foreseal.protocols"):
        packages |= import_module(family).PROTOCOLS
    return packages


@cache
def _built_in_part(name: str, module: str) -> Rules:
    return cast(Rules, import_module(f"{_built_in()[name]}.{module}").PART)


def _installed() -> "dict[str, list[EntryPoint]]":
    from importlib.metadata import entry_points  # slow to import, and seldom needed

    found = defaultdict(list)
    for point in entry_points(group=ENTRY_POINTS):
        found[point.name].append(point)
    return found
