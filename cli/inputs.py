"""One parameter of a function, as an argument or a flag of its command."""

import inspect
import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from typer import Argument, BadParameter, Option

from foreseal.support.commands import Flag, Parameter
from foreseal.support.options import flag_of

# The types that may stand for a union on the command line, best first, each with its metavar.
_METAVARS = {PathLike: "PATH", datetime: "TIME", date: "DATE", int: "N", float: "X", bool: None}


class Input:
    """An argument or a flag. `key` tells it from the command's others."""

    def __init__(self, parameter: Parameter, flag: Flag, key: str | None = None) -> None:
        self.parameter = parameter
        self.flag = flag
        self.key = key or parameter.name
        self.is_argument = parameter.positional and not flag.names
        self.names = flag.names.split() or [flag_of(parameter.name)]
        self.single, repeats = _shape(parameter.kind)
        parsed = _parsed_as(self.single)
        self.kind = flag.kind or (list[parsed] if repeats else parsed)  # type: ignore[valid-type]

    @property
    def shown(self) -> str:
        """What the help calls it."""
        if self.is_argument:
            return self.flag.metavar or self.parameter.name.upper()
        return self.names[0]

    def for_typer(self, shown: Mapping[str, str]) -> inspect.Parameter:
        """The parameter from which Typer makes it. `shown` is what the help calls each keyword."""
        text = with_flags(self.flag.help or self.parameter.help, shown)
        repeats = get_origin(self.kind) is list
        default = self._default()
        if self.is_argument:
            metavar = self.shown if default is ... else f"[{self.shown}]"
            info = Argument(default, metavar=metavar + ("..." if repeats else ""), help=text)
        else:
            info = Option(
                default,
                *self.names,
                metavar=self._metavar(),
                help=f"{text} Repeatable." if repeats else text,
                min=self.flag.min,
                max=self.flag.max,
            )
        keyword_only = inspect.Parameter.KEYWORD_ONLY
        return inspect.Parameter(self.key, keyword_only, default=info, annotation=self.kind)

    def read(self, parsed: Any) -> Any:
        """The function's argument, or None where the function's own default is to stand."""
        if parsed is None or parsed is False:
            return None
        if self.names[0].startswith("--no-"):
            return False
        if self.flag.read is None:
            return parsed
        try:
            return self.flag.read(parsed)
        except ValueError as error:
            raise BadParameter(str(error), param_hint=self.shown) from None

    def _default(self) -> Any:
        if self.kind is bool:
            return False
        if self.flag.default is not None:
            return self.flag.default
        return None if self.parameter.default == () else self.parameter.default

    def _metavar(self) -> str | None:
        if self.flag.metavar:
            return self.flag.metavar
        if get_origin(self.single) is Literal:
            return "|".join(get_args(self.single))
        return _METAVARS.get(self.single, self.names[0].lstrip("-").upper())


def with_flags(text: str, shown: Mapping[str, str]) -> str:
    """A docstring's text, with each `keyword` in it as the command line shows that."""
    return re.sub(r"`(\w+)`", lambda found: shown.get(found[1], found[0]), text)


def _shape(annotation: Any) -> tuple[Any, bool]:
    """The type of one value on the command line, and whether there may be several."""
    is_union = get_origin(annotation) in (Union, UnionType)
    members = get_args(annotation) if is_union else (annotation,)
    by_origin = {get_origin(each) or each: each for each in members}
    if Sequence in by_origin:
        return _shape(get_args(by_origin[Sequence])[0])[0], True
    if Mapping in by_origin or dict in by_origin:
        return str, True
    if Literal in by_origin:
        return by_origin[Literal], False
    return next((kind for kind in _METAVARS if kind in by_origin), str), False


def _parsed_as(single: Any) -> Any:
    """Dates stay text, since the functions read them and say what is wrong with them."""
    if single in (date, datetime):
        return str
    return Path if single is PathLike else single
