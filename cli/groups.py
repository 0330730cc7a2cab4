"""Groups of commands, which know only names and summaries until a command is chosen."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from typer.core import TyperCommand, TyperGroup

from foreseal.cli.contents import GENERIC, by_role
from foreseal.support.commands import Command, Listing


class ListedGroup(TyperGroup):
    """Its `commands` are stand-ins, which serve the help and the shell's completion of names."""

    def __init__(self, listings: Iterable[Listing], prefix: str, **settings: Any) -> None:
        super().__init__(**settings)
        self.prefix = prefix
        self.listings: dict[str, Listing] = {}
        self.add_listings(listings)

    def add_listings(self, listings: Iterable[Listing]) -> None:
        for each in listings:
            self.listings[each.name] = each
            self.add_command(TyperCommand(each.name, help=each.summary, short_help=each.summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, self.load(name) if name else None, rest

    def load(self, name: str) -> Any:
        """The real command, for which its function is imported."""
        from foreseal.cli.generate import generate

        listing = self.listings[name]
        declared = getattr(import_module(listing.module), name.replace("-", "_"))()
        path = f"{self.prefix} {name}"
        command: Any
        if isinstance(declared, Command):
            command = generate(name, declared)
        else:
            command = ListedGroup(
                declared,
                path,
                name=name,
                help=listing.summary,
                no_args_is_help=True,
                rich_markup_mode=None,
            )
        command.epilog = f"\b\nExample:\n  {path} {listing.example}"  # \b keeps the lines unwrapped
        return command


class ByRole(ListedGroup):
    """The group of all commands. A generic command runs without a look at the protocols' own."""

    def __init__(self, **settings: Any) -> None:
        generic = [each for listings in GENERIC.values() for each in listings]
        super().__init__(generic, "foreseal", **settings)

    def list_commands(self, ctx: Any) -> list[str]:
        self._add_all()
        return list(self.listings)

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        if args[0] not in self.listings:
            self._add_all()
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for role, listings in by_role().items():
            with formatter.section(role):
                formatter.write_dl([(each.name.ljust(width), each.summary) for each in listings])

    def _add_all(self) -> None:
        for listings in by_role().values():
            self.add_listings(listings)
