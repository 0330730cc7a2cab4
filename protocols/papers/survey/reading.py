"""The papers that `terms` looks at."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from foreseal.builders.locations import files_of
from foreseal.protocols.papers.corpus.intake import Inputs, fill
from foreseal.protocols.papers.corpus.spool import merged, open_spool
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.protocols.papers.rules.recipe import PaperRecipe
from foreseal.protocols.papers.survey.cache import Cache
from foreseal.release.checksums import sha256
from foreseal.schemas.base import Record
from foreseal.schemas.times import Window
from foreseal.support import VERSION, limits
from foreseal.support.errors import InputError


class Reading(Record, frozen=True):
    """`papers` are in the order of their ids' hashes, so the first of any kind are a fair sample."""

    inputs: str
    papers: list[Paper]
    warnings: list[str]


def read_papers(recipe: PaperRecipe, window: Window, inputs: Inputs, cache: Cache) -> Reading:
    """The recipe's papers of a window. The sources are read only if they have changed."""
    key = _fingerprint(recipe, window, inputs)
    if (reading := cache.load("papers", Reading)) and reading.inputs == key:
        return reading
    warnings: list[str] = []
    papers = sorted(_read(recipe, window, inputs, warnings), key=lambda p: sha256(p.id.encode()))
    cache.keep("papers", reading := Reading(key, papers, warnings))
    return reading


def _fingerprint(recipe: PaperRecipe, window: Window, inputs: Inputs) -> str:
    paths = [path for source in inputs.sources for path in files_of(source, []).values()]
    states = [
        (path.resolve(), (s := path.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns) for path in paths
    ]
    how = inputs.columns, inputs.encoding, inputs.skip_invalid
    return sha256(ascii((VERSION, states, how, window, recipe.corpus.categories)).encode())


def _read(
    recipe: PaperRecipe, window: Window, inputs: Inputs, warnings: list[str]
) -> Iterator[Paper]:
    with TemporaryDirectory() as scratch, open_spool(Path(scratch)) as spool:
        warnings += fill(spool, recipe, window, inputs)
        if spool.papers_in(window) > limits.SURVEYED:
            raise InputError(
                f"the sources have more than the limit of {limits.SURVEYED:,} papers from "
                f"{window.start} to before {window.end}; pass an earlier --until, or fewer sources"
            )
        for groups in spool.groups(window):
            papers = merged(spool.records, groups).papers
            yield from (paper for paper in papers if recipe.corpus.admits(paper.categories))
