"""The papers that `terms` looks at."""

from pathlib import Path
from tempfile import TemporaryDirectory

from foreseal.builders.locations import files_of
from foreseal.protocols.papers.corpus.intake import Inputs, fill
from foreseal.protocols.papers.corpus.sorting import admitted
from foreseal.protocols.papers.corpus.spool import open_spool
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
    with TemporaryDirectory() as scratch, open_spool(Path(scratch)) as spool:
        warnings = fill(spool, recipe, window, inputs)
        if spool.papers_in(window) > limits.SURVEYED:
            raise InputError(
                f"the sources have more than the limit of {limits.SURVEYED:,} papers from "
                f"{window.start} to before {window.end}; pass an earlier --until, or fewer sources"
            )
        papers = [paper for batch in admitted(recipe.corpus, spool, window) for paper in batch]
    papers.sort(key=lambda paper: sha256(paper.id.encode()))
    reading = Reading(key, papers, warnings)
    cache.keep("papers", reading)
    return reading


def _fingerprint(recipe: PaperRecipe, window: Window, inputs: Inputs) -> str:
    states = []
    for source in inputs.sources:
        for path in files_of(source, []).values():
            stat = path.stat()
            states.append((path.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    how = inputs.columns, inputs.encoding, inputs.skip_invalid
    return sha256(ascii((VERSION, states, how, window, recipe.corpus.categories)).encode())
