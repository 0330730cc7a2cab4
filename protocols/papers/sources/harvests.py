"""A harvest folder as a source. It knows which dates it is complete for, so a build can be held to that."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path

from foreseal.protocols.papers.rules.periods import SETTLING_TIME
from foreseal.protocols.papers.sources.harvest_state import HarvestState
from foreseal.release.reader import open_folder
from foreseal.schemas.times import Window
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
    """Refuse files of a harvest that is unfinished, has lost a page, or does not cover `window`.

    Other sources may fill in the dates that a finished harvest lacks.
    """
    folders = sorted({file.parent for file in files})
    states = {folder: read_state(folder) for folder in folders if (folder / STATE).is_file()}
    for folder, state in states.items():
        if state.as_of is None:
            raise InputError(
                f"{folder}: this harvest is unfinished; run `foreseal harvest` on it again"
            )
        for page in map(page_name, range(1, state.pages + 1)):
            if not (folder / page).exists():
                raise InputError(f"{folder}: {page} is missing; harvest into a new folder")
    if len(states) < len(folders):
        return
    for name in sorted({state.set for state in states.values()}):
        reached = window.start
        spans = [
            (state.since or date.min, state.as_of or date.min, folder)
            for folder, state in states.items()
            if state.set == name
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


def unsettled(sources: Iterable[Path | str], until: date) -> str | None:
    """Why harvests among the sources may lack papers from just before `until`, if they may.

    Such papers reach the server in the days after `until`, so each set's harvests must cover those
    days without a hole. Harvests that end before `until` are a matter for `require_covering`.
    """
    states = {place: read_state(path) for each in sources for place, path in _harvests_in(each)}
    spans = sorted(
        (state.since or date.min, state.as_of, state.set, place)
        for place, state in states.items()
        if state.as_of and state.as_of >= until
    )
    reached: dict[str, tuple[date, str]] = {}
    for start, end, name, place in spans:
        if name not in reached or start <= reached[name][0] < end:
            reached[name] = end, place
    for end, place in reached.values():
        if end - until < SETTLING_TIME:
            return (
                f"{place}: the harvest is of {end}, less than {SETTLING_TIME.days} days after "
                f"{until}, when arXiv may not have announced all its papers yet; run `foreseal "
                f"harvest` on it again from {until + SETTLING_TIME} on, or pass --allow-recent"
            )
    return None


def _harvests_in(source: Path | str) -> Iterator[tuple[str, Path]]:
    """Each harvest that a source draws on: its name in a message, and its folder on this machine."""
    if isinstance(source, Path) and not source.is_dir():
        if (source.parent / STATE).is_file():
            yield str(source.parent), source.parent
        return
    address = source if isinstance(source, Path) else source.partition("#")[0]
    folder = open_folder(address)
    for name in sorted(folder.names):
        if name.rpartition("/")[2] == STATE:
            yield f"{address}/{name}".removesuffix(f"/{STATE}"), folder.locate(name).parent
