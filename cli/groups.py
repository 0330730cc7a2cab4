"""Groups of commands, which know only names and summaries until a command is chosen."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from typer.core import TyperCommand, TyperGroup

from foreseal.cli.contents import GENERIC, by_role
from foreseal.support.commands import Command, Synopsis


class ListedGroup(TyperGroup):
    """Its `commands` are stand-ins, which serve the help and the shell's completion of names."""

    def __init__(self, synopses: Iterable[Synopsis], prefix: str, **settings: Any) -> None:
        super().__init__(**settings)
        self.prefix = prefix
        self.synopses: dict[str, Synopsis] = {}
        self.add_synopses(synopses)

    def add_synopses(self, synopses: Iterable[Synopsis]) -> None:
        for each in synopses:
            self.synopses[each.name] = each
            self.add_command(TyperCommand(each.name, help=each.summary, short_help=each.summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, self.load(name) if name else None, rest

    def load(self, name: str) -> Any:
        """The real command, for which its function is imported."""
        from foreseal.cli.generate import generate

        synopsis = self.synopses[name]
        declared = getattr(import_module(synopsis.module), name.replace("-", "_"))()
        path = f"{self.prefix} {name}"
        command: Any
        if isinstance(declared, Command):
            command = generate(name, declared)
        else:
            command = ListedGroup(
                declared,
                path,
                name=name,
                help=synopsis.summary,
                no_args_is_help=True,
                rich_markup_mode=None,
            )
        command.epilog = (
            f"\b\nExample:\n  {path} {synopsis.example}"  # \b keeps the lines unwrapped
        )
        return command


class ByRole(ListedGroup):
    """The group of all commands. A generic command runs without a look at the protocols' own."""

    def __init__(self, **settings: Any) -> None:
        generic = [each for synopses in GENERIC.values() for each in synopses]
        super().__init__(generic, "foreseal", **settings)

    def list_commands(self, ctx: Any) -> list[str]:
        self._add_all()
        return list(self.synopses)

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        if args[0] not in self.synopses:
            self._add_all()
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for role, synopses in by_role().items():
            with formatter.section(role):
                formatter.write_dl([(each.name.ljust(width), each.summary) for each in synopses])

    def _add_all(self) -> None:
        for synopses in by_role().values():
            self.add_synopses(synopses)
