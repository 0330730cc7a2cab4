"""The command line. Each command is made from a public function, which is imported only for it."""

import gc
import os
import sys

import typer

from foreseal.cli.groups import ByRole
from foreseal.cli.libraries import quieten
from foreseal.cli.process import as_command
from foreseal.cli.terminal import progress_bar, say
from foreseal.support import VERSION, progress
from foreseal.support.errors import ForesealError, IncompleteError

app = typer.Typer(
    cls=ByRole,
    help="Release benchmarks that anyone can check, and score forecasts on them.",
    epilog="`foreseal COMMAND --help` gives a command's options and an example.\n\n"
    "Exit codes: 0 done or verified, 1 a check failed, 2 wrong usage or unreadable input, "
    "3 could not check or finish.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"foreseal {VERSION}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Print the version."
    ),
) -> None:
    if sys.stderr.isatty():
        progress.display.set(progress_bar)


def main() -> None:
    gc.set_threshold(100_000)  # records hold no cycles, and searching them for any is slow
    quieten()
    try:
        with as_command():
            app(prog_name="foreseal")
    except ForesealError as error:
        say(*f"error: {error}".split("\n"), file=sys.stderr)
        sys.exit(error.exit_code)
    except Exception as error:  # Python's own exit code, 1, would pass for a failed check
        if os.environ.get("FORESEAL_DEBUG"):
            raise
        say(f"error: unexpected {error!r}; FORESEAL_DEBUG=1 shows where", file=sys.stderr)
        sys.exit(IncompleteError.exit_code)
    finally:
        gc.freeze()  # spares the last search, when Python ends
