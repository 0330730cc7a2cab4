"""Every command, under the role that uses it, with an example. A command's code loads when asked for."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import Any

from typer import Typer
from typer.core import TyperGroup
from typer.main import get_group

# For each role, each command's module in this folder and its example, which begins with its name.
ROLES: dict[str, list[tuple[str, str]]] = {
    "Start here": [
        ("tour", "demo"),
        ("practice", "practice-authority practice.pem"),
    ],
    "Make a release (maintainers)": [
        ("releases", "init quiz --protocol questions"),
        ("convert", "convert hubverse my-hub -o flu --name flu --license cc-by-4.0"),
        ("sources", "harvest --set cs:cs:CL -o papers"),
        ("terms", "terms recipe.toml -o terms.html"),
        ("sources", "label recipe.toml --model NAME -o labels"),
        ("releases", "build recipe.toml -o release"),
        ("calibration", "sample release -o sheet.xlsx"),
        ("calibration", "calibrate release sheet.xlsx --by NAME --kind people -o checked.json"),
        ("releases", "seal my-dataset"),
        ("rounds", "sign release --key ~/.ssh/id_ed25519"),
        ("rounds", "stamp release"),
        ("hub", "publish release OWNER/NAME --tag v1"),
        ("amendments", "amend release --version 1.1 --reason 'A typo' --answers fix.csv -o next"),
    ],
    "Run a round (maintainers)": [
        ("advance", "advance advance.toml"),
        ("rounds", "close release --inbox inbox --key organiser -o roster"),
        ("entries", "reveal release roster -o receipts"),
        ("rounds", "resolve release --version 2 --answers answers.csv --roster roster -o next"),
        ("ideas", "judge release ideas.jsonl --model NAME -o judgments"),
        ("boards", "leaderboard release receipts/* -o page"),
    ],
    "Check what others published (downloaders and auditors)": [
        ("hub", "download OWNER/NAME --revision v1 --expect release -o release"),
        ("releases", "verify release --expect release"),
        ("hub", "diff release next"),
        ("entries", "audit release --source my-harvest -o audit"),
        ("rounds", "verify-forecast receipt --release release"),
        ("entries", "verify-roster roster --release release --inbox inbox"),
        ("rounds", "verify-stamp file.txt file.tsr"),
    ],
    "Forecast and score (forecasters)": [
        ("forecasts", "run release --forecaster momentum -o forecast.jsonl"),
        ("agents", "check release forecast.csv"),
        ("forecasts", "score release forecast.csv"),
        ("entries", "submit release forecast.csv --team red --key ~/.ssh/id_ed25519 -o receipt"),
        ("rounds", "freeze release forecast.csv --team red -o receipt"),
    ],
    "Build a forecaster": [
        ("forecasts", "search release 'tool use' --field agents --cutoff 2025-01-01"),
        ("agents", "export release --cutoff 2025-01-01 -o sandbox"),
        ("agents", "serve release --cutoff 2025-01-01 -o forecast.jsonl"),
        ("agents", "collect release logs/run.eval -o forecast.jsonl"),
        ("forecasts", "merge part-1.jsonl part-2.jsonl -o forecast.jsonl"),
        ("agents", "ensemble release first.jsonl second.jsonl -o pooled.jsonl"),
        ("mdf", "mdf labels release training --until 2024-07-01 --model NAME"),
    ],
}
_BY_NAME = {entry[1].split()[0]: entry for entries in ROLES.values() for entry in entries}


@cache
def _load(name: str) -> Any:
    module, example = _BY_NAME[name]
    plain = Typer(rich_markup_mode=None)  # rich would double the time of --help
    plain.add_typer(import_module(f"foreseal.cli.{module}").app)
    command = get_group(plain).commands[name]
    command.epilog = f"\b\nExample:\n  foreseal {example}"  # \b keeps the lines as they are
    return command


class _Commands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return _load(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_BY_NAME)

    def __len__(self) -> int:
        return len(_BY_NAME)


class ByRole(TyperGroup):
    """The group of all commands."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands: Any = _Commands()

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for role, entries in ROLES.items():
            names = [example.split()[0] for _, example in entries]
            with formatter.section(role):
                formatter.write_dl(
                    [(name.ljust(width), _load(name).get_short_help_str(100)) for name in names]
                )
