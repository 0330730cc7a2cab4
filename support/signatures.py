"""A function's parameters, with the types and the help that its source gives them."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, get_args, get_type_hints

from docstring_parser import google

from foreseal.support.commands import Parameter


def purpose_of(function: Callable[..., Any]) -> str:
    """The first paragraph of the docstring."""
    return (inspect.getdoc(function) or "").partition("\n\n")[0]


def parameters_of(function: Callable[..., Any]) -> Iterator[Parameter]:
    """The parameters that a function or a record's class names in its signature."""
    types = get_type_hints(function)
    helps = _helps(function)
    for name, each in inspect.signature(function).parameters.items():
        if each.kind is not each.VAR_KEYWORD:
            default = ... if each.default is each.empty else each.default
            positional = each.kind is not each.KEYWORD_ONLY
            yield Parameter(name, types[name], default, helps.get(name, ""), positional)


def options_of(function: Callable[..., Any]) -> Iterator[Parameter]:
    """The keywords that a function takes as `**options: Unpack[SomeTypedDict]`."""
    for each in inspect.signature(function).parameters.values():
        if each.kind is each.VAR_KEYWORD:
            (record,) = get_args(get_type_hints(function)[each.name])
            helps = _helps(record)
            for name, kind in get_type_hints(record).items():
                yield Parameter(name, kind, None, helps.get(name, ""))


def _helps(documented: Any) -> dict[str, str]:
    """The text of `Args:` or `Attributes:`, by name. A TypedDict's own overrides its bases'."""
    helps: dict[str, str] = {}
    for base in getattr(documented, "__orig_bases__", ()):
        if isinstance(base, type):
            helps |= _helps(base)
    for each in google.parse(documented.__doc__ or "").params:
        helps[each.arg_name] = " ".join((each.description or "").split())
    return helps
