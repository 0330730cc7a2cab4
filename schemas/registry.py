"""Finding a protocol by its name: among the built-in ones first, then among installed packages."""

import pkgutil
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from foreseal.schemas.protocol import Protocol
from foreseal.support.errors import IncompleteError, excerpt

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINTS = "foreseal.protocols"
_BUILT_IN = "foreseal.protocols"
# The tables of a recipe that are no protocol's own.
_SHARED_TABLES = ("dataset", "corpus", "rounds", "scopes")


@cache
def built_in_names() -> list[str]:
    """The folders of `protocols/`."""
    return [
        each.name for each in pkgutil.iter_modules(import_module(_BUILT_IN).__path__) if each.ispkg
    ]


def protocol_names() -> list[str]:
    return sorted({*built_in_names(), *_installed()})


@cache
def find_protocol(name: str) -> Protocol[Any]:
    """Raises IncompleteError if no package here provides it. A name never says what to import."""
    if name in built_in_names():
        return cast(Protocol[Any], import_module(f"{_BUILT_IN}.{name}.protocol").PROTOCOL)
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
    if not isinstance(protocol, Protocol) or protocol.name != name:
        raise IncompleteError(f"{points[0].value} is not a foreseal.Protocol named {name!r}")
    if package := points[0].dist:
        protocol.package = f"{package.name} {package.version}"
    return protocol


def named_in(tables: Iterable[str]) -> list[str]:
    """The protocols that a recipe has a table for. A sound recipe has exactly one."""
    own = [name for name in tables if name not in _SHARED_TABLES]
    built_in = [name for name in own if name in built_in_names()]
    return built_in or [name for name in own if name in _installed()]


def _installed() -> "dict[str, list[EntryPoint]]":
    from importlib.metadata import entry_points  # slow to import, and seldom needed

    found = defaultdict(list)
    for point in entry_points(group=ENTRY_POINTS):
        found[point.name].append(point)
    return found
