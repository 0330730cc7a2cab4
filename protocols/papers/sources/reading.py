"""From the sources that a user names to their batches of records."""

from collections.abc import Iterable, Iterator

from foreseal.builders.locations import Source, files_of
from foreseal.protocols.papers.sources.batches import Batch
from foreseal.protocols.papers.sources.columns import Columns
from foreseal.protocols.papers.sources.formats import read_file
from foreseal.protocols.papers.sources.harvests import require_covering
from foreseal.schemas.times import Window


def read_sources(
    sources: Iterable[Source],
    columns: Columns,
    window: Window,
    encoding: str | None,
    notes: list[str],
) -> Iterator[Batch]:
    """`window` is the range that the sources are said to be complete for."""
    files = {
        path.resolve(): (name, path)
        for each in sources
        for name, path in files_of(each, notes).items()
    }
    require_covering([path for _, path in files.values()], window)
    for name, path in files.values():
        yield from read_file(path, name, columns, encoding, notes)
