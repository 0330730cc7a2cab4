"""The command that lets a round be rehearsed offline."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import foreseal
from foreseal.cli.terminal import say

app = Typer()


@app.command()
def practice_authority(
    root: Annotated[Path, Argument(metavar="PEM", help="The file to which its root is added.")],
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="On 127.0.0.1.")] = 3161,
) -> None:
    """Give timestamps on this machine, to rehearse a round."""
    with foreseal.practice_authority(root, port=port) as address, suppress(KeyboardInterrupt):
        say(
            "A practice authority is running. Its stamps prove nothing to others.",
            f"Use it with: --tsa {address} --trust {root}",
        )
        while True:
            time.sleep(60)
