"""`search`: a field's papers before a cutoff."""

from datetime import date

from foreseal.forecast.evidence import Evidence
from foreseal.forecast.search.bm25 import ENGINES, Hit
from foreseal.release.reader import open_papers
from foreseal.schemas.base import Record
from foreseal.support.dates import parse_day
from foreseal.support.errors import InputError, public, suggest
from foreseal.support.paths import StrPath
from foreseal.support.tokens import tokens


class SearchReport(Record, frozen=True):
    results: tuple[Hit, ...]
    synthetic: bool
    warnings: tuple[str, ...]


@public
def search(
    release: StrPath,
    query: str,
    *,
    field: str,
    cutoff: date | str,
    k: int = 10,
    engine: str = "fast",
    exclude_revised: bool = False,
) -> SearchReport:
    """The `k` best papers of a field that are dated strictly before `cutoff`, by BM25."""
    if engine not in ENGINES:
        raise InputError(f"there is no engine {engine!r}{suggest(engine, ENGINES)}")
    if not tokens(query):
        raise InputError(
            f"the query {query!r} has no ASCII letter or digit, so it can match nothing"
        )
    try:
        day = parse_day(cutoff)
    except ValueError as error:
        raise InputError(f"the cutoff {error}") from None
    opened = open_papers(release)
    evidence = Evidence(opened, exclude_revised)
    hits = ENGINES[engine](evidence.papers(field, day)).search(query, day, k)
    return SearchReport(tuple(hits), opened.recipe.dataset.synthetic, evidence.warnings)
