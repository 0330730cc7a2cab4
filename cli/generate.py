"""Making a command from its declaration, and from the signature and docstring of its function."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from typer import Exit, Typer
from typer.main import get_command

import foreseal
from foreseal.cli.flags import MODEL, SHARED
from foreseal.cli.inputs import Input, with_flags
from foreseal.cli.terminal import say, say_json
from foreseal.support.commands import Command, Flag, Parameter
from foreseal.support.signatures import options_of, parameters_of, purpose_of

_JSON = Parameter("json", bool, False, "Print the report as JSON.")


def generate(name: str, command: Command) -> Any:
    """The command, as Typer runs it."""
    parameters = [*parameters_of(command.function), *options_of(command.function)]
    model = next((each for each in parameters if each.name == "model"), None)
    own = [_input(each, command) for each in parameters if each is not model]
    of_model = list(_model_inputs(model)) if model else []
    extra = [_input(each, command) for each in command.extra]
    if command.json:
        extra.append(Input(_JSON, Flag()))

    def run(**parsed: Any) -> None:
        keywords = _read(own, parsed)
        if fields := _read(of_model, parsed):
            keywords["model"] = foreseal.Model(fields.pop("name", ""), **fields)
        elif model and model.default is ...:
            keywords["model"] = ""  # the function says that it needs one
        _run(command, keywords, _read(extra, parsed))

    shown = {each.key: each.shown for each in own}
    signature = [each.for_typer(shown) for each in (*own, *of_model, *extra)]
    run.__signature__ = inspect.Signature(signature)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in signature}
    app = Typer(add_completion=False, rich_markup_mode=None)  # rich would double the time of --help
    app.command(name, help=with_flags(purpose_of(command.function), shown))(run)
    return get_command(app)


def _input(parameter: Parameter, command: Command) -> Input:
    usual = SHARED.get(parameter.name, Flag())
    return Input(parameter, command.flags.get(parameter.name, usual))


def _model_inputs(model: Parameter) -> Iterator[Input]:
    """A flag for each field of `Model`. None has a default, so that we know which were given."""
    for field in parameters_of(foreseal.Model):
        text = model.help if field.name == "name" else field.help
        if field.default not in (None, ...):
            text += f" By default, {field.default:g}."
        optional = Parameter(field.name, field.kind, None, text)
        yield Input(optional, MODEL.get(field.name, Flag()), key=f"model_{field.name}")


def _read(inputs: Sequence[Input], parsed: Mapping[str, Any]) -> dict[str, Any]:
    values = {each.parameter.name: each.read(parsed[each.key]) for each in inputs}
    return {name: value for name, value in values.items() if value is not None}


def _run(command: Command, keywords: dict[str, Any], extra: dict[str, Any]) -> None:
    call = command.call or command.function
    report = call(**keywords, **_named_by(call, extra))
    if report is None:
        return
    if "json" in extra:
        say_json(report)
    elif command.describe:
        say(*command.describe(report, **_named_by(command.describe, keywords | extra, skip=1)))
    raise Exit(getattr(report, "exit_code", 0))


def _named_by(
    function: Callable[..., Any], values: Mapping[str, Any], skip: int = 0
) -> dict[str, Any]:
    """The values for which the function has a parameter, after its first `skip`."""
    names = list(inspect.signature(function).parameters)[skip:]
    return {name: values[name] for name in names if name in values}
