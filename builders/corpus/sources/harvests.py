"""A harvest folder as a source. It knows which dates it is complete for, so a build can be held to that."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from foreseal.schemas.harvest import HarvestState
from foreseal.schemas.periods import Window
from foreseal.support import canonical
from foreseal.support.errors import InputError
from foreseal.support.text import read_text

STATE = "harvest.json"


def page_name(number: int) -> str:
    return f"page-{number:06}.xml.gz"


def read_state(folder: Path) -> HarvestState:
    try:
        return canonical.parse_document(read_text(folder / STATE).encode(), HarvestState)
    except ValueError as error:
        raise InputError(f"{folder / STATE}: {canonical.explain(error)}") from None


def require_covering(files: Sequence[Path], window: Window) -> None:
    """Other sources may fill in what a finished harvest does not cover; nothing mends an unfinished one."""
    folders = sorted({file.parent for file in files})
    states = {folder: read_state(folder) for folder in folders if (folder / STATE).is_file()}
    for folder, state in states.items():
        if state.as_of is None:
            raise InputError(
                f"{folder}: this harvest is unfinished; run `foreseal harvest` on it again"
            )
        if lost := [
            name for n in range(state.pages) if not (folder / (name := page_name(n + 1))).exists()
        ]:
            raise InputError(f"{folder}: {lost[0]} is missing; harvest into a new folder")
    if len(states) < len(folders):
        return
    for name in sorted({state.set for state in states.values()}):
        reached = window.start
        spans = [
            (s.since or date.min, s.as_of or date.min, f)
            for f, s in states.items()
            if s.set == name
        ]
        for start, end, folder in sorted(spans):
            if reached < min(start, window.end):
                raise InputError(
                    f"{folder}: the harvest starts on {start}, but papers from {reached} are needed"
                )
            reached = max(reached, end)
        if reached < window.end:
            _, end, folder = max(spans, key=lambda span: span[1])
            raise InputError(
                f"{folder}: the harvest is of {end}, but papers up to {window.end} are needed; "
                "run `foreseal harvest` on it again"
            )
