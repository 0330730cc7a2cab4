"""The quick way to check a slice: build its files again from its own papers, and compare the bytes.

It can only find that a slice is sound. Any other is read row by row, which says what is wrong.
"""

from collections.abc import Mapping, Sequence
from io import BytesIO
from itertools import pairwise
from operator import attrgetter
from pathlib import Path

from foreseal.protocols.papers.checks.normal_form import are_normal
from foreseal.protocols.papers.checks.rows import Key
from foreseal.protocols.papers.checks.slicing import SLICE_BYTES, CorpusSlice
from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.census import Census
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.protocols.papers.rules.placing import Merged, sort_into_fields
from foreseal.protocols.papers.rules.recipe import PaperRecipe
from foreseal.protocols.papers.rules.terms import TermRules
from foreseal.release import layout
from foreseal.support import canonical, limits

# A row's id and date. Should two rows start alike, the rebuilt files differ, which only costs time.
_START = 80
_KEY = attrgetter("date", "id")


def sound_slice(
    recipe: PaperRecipe, rules: TermRules, files: Mapping[str, Path], piece: CorpusSlice
) -> tuple[Census, dict[str, int], list[tuple[str, str]]] | None:
    """A sound slice's census, its lines in each file, and each paper's id with its first field."""
    is_whole = len(files) == 2 * len(recipe.fields)
    if recipe.labels != "derived" or not is_whole or piece.size > 4 * SLICE_BYTES:
        return None
    published = {name: _read(path, *piece.spans[name]) for name, path in files.items()}
    distinct: dict[bytes, tuple[bytes, str]] = {}
    for field in sorted(recipe.fields):
        for line in BytesIO(published[layout.corpus(field)]):
            distinct.setdefault(line[:_START], (line, field))
    lines = [line for line, _ in distinct.values()]
    if (papers := _canonical_papers(lines)) is None:
        return None
    keys = list(map(_KEY, papers))
    order = sorted(range(len(keys)), key=keys.__getitem__)
    if not _are_in_place([keys[number] for number in order], recipe, piece):
        return None
    found = Merged([papers[number] for number in order], [lines[number] for number in order], {})
    outcome, rebuilt = sort_into_fields(recipe, rules, found)
    if any(b"".join(rebuilt.get(name, ())) != data for name, data in published.items()):
        return None
    counts = {layout.corpus(name): count for name, count in outcome.census.records.items()}
    for name, tally in outcome.census.tallies.items():
        counts[paper_layout.memberships(name)] = tally.total()
    holders = [
        (paper.id, field) for paper, (_, field) in zip(papers, distinct.values(), strict=True)
    ]
    return outcome.census, counts, holders


def _read(path: Path, start: int, end: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(end - start)


def _canonical_papers(lines: Sequence[bytes]) -> list[Paper] | None:
    """The papers of some lines, if each is written in the one way and is in normal form."""
    if max(map(len, lines), default=0) > limits.LINE_BYTES:
        return None
    try:
        papers = list(map(canonical.decoder(Paper).decode, lines))
    except (ValueError, RecursionError):
        return None
    is_canonical = all(map(bytes.__eq__, map(canonical.row, papers), lines))
    return papers if is_canonical and are_normal(papers) else None


def _are_in_place(keys: Sequence[Key], recipe: PaperRecipe, piece: CorpusSlice) -> bool:
    """Whether sorted keys are distinct, and within both the slice and the recipe's range."""
    ends = [*keys[:1], *keys[-1:]]
    return all(earlier < later for earlier, later in pairwise(keys)) and all(
        piece.low <= key < piece.high and recipe.corpus.window.holds(key[0]) for key in ends
    )
