"""How a command is declared. Its arguments, flags and help are made from its function."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple


class Synopsis(NamedTuple):
    """What the table of contents says of a command, without loading it.

    Attributes:
        module: The module that declares the command, in a function of the command's name. That
            returns a `Command`, or the synopses of a group's commands.
        name: The command's name.
        summary: One line on what it does.
        example: The rest of a command line that it accepts.
        after: For a protocol's command, the command that it follows in the contents.
    """

    module: str
    name: str
    summary: str
    example: str
    after: str | None = None


class Parameter(NamedTuple):
    """One parameter of a function. A `default` of `...` means that it is required."""

    name: str
    kind: Any
    default: Any
    help: str
    positional: bool = False


class Flag(NamedTuple):
    """Where a parameter differs on the command line from what its function says of it.

    Attributes:
        names: Such as `--output -o`. A name that begins with `--no-` passes False.
        metavar: What stands for the value in the help.
        kind: The type to parse, such as `str` for a path that may be an address.
        read: Turns what was parsed into the argument. Its ValueError is a usage error.
        default: The default, in place of the function's.
        help: The help, in place of the function's.
        min: The lowest number allowed.
        max: The highest number allowed.
    """

    names: str = ""
    metavar: str | None = None
    kind: Any = None
    read: Callable[[Any], Any] | None = None
    default: Any = None
    help: str | None = None
    min: float | None = None
    max: float | None = None


class Command(NamedTuple):
    """What is particular to one command.

    The function's positional parameters are the command's arguments, unless a `Flag` names them.
    The command exits with the report's `exit_code`, if that has one.

    Attributes:
        function: The public function.
        describe: Words the report. It also gets each argument that it names after the report.
        flags: The parameters that differ on the command line, by keyword.
        call: Runs in place of the function. If it returns None, no report is printed.
        extra: Parameters that only the command has, for `call` or `describe` to name.
        json: Whether the command takes `--json`.
    """

    function: Callable[..., Any]
    describe: Callable[..., Iterable[str]] | None = None
    flags: Mapping[str, Flag] = {}
    call: Callable[..., Any] | None = None
    extra: Sequence[Parameter] = ()
    json: bool = True
