"""`search`: a release's documents before a cutoff."""

from datetime import date

from foreseal.forecast.forecasting import Forecasting
from foreseal.forecast.search.bm25 import ENGINES, Hit
from foreseal.forecast.search.tool import days_between
from foreseal.release.reader import open_release
from foreseal.schemas.base import Record
from foreseal.support.dates import parse_day
from foreseal.support.errors import InputError, public, suggest
from foreseal.support.paths import StrPath
from foreseal.support.tokens import tokens


class SearchReport(Record, frozen=True):
    """What a search found, best first."""

    results: tuple[Hit, ...]
    synthetic: bool
    warnings: tuple[str, ...]


@public
def search(
    release: StrPath,
    query: str,
    *,
    cutoff: date | str,
    field: str | None = None,
    k: int = 10,
    start_date: date | str | None = None,
    end_date: date | str | None = None,
    engine: str = "fast",
    allow_later_text: bool = False,
) -> SearchReport:
    """Search a release's documents, or a field's papers, that are dated strictly before `cutoff`, by BM25.

    Args:
        release: A folder, or a Hub address.
        query: Keywords.
        cutoff: Nothing from this day on is found, or changes a score.
        field: The field to search, in a release of papers that has several.
        k: How many results.
        start_date: The first day of the results.
        end_date: Their last day. It cannot move the cutoff.
        engine: `fast`, or `reference` for rank-bm25 itself.
        allow_later_text: Also show text that is undated, or is from the cutoff or later.

    Returns:
        What was found, best first.

    Raises:
        InputError: The query has no word, a date cannot be read, or the field is unknown.
    """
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
    try:
        within = days_between(start_date, end_date)
    except ValueError as error:
        raise InputError(f"--start-date and --end-date: {error}") from None
    if within.start >= within.end:
        raise InputError("--start-date is after --end-date, so nothing can match")
    opened = open_release(release)
    if not (evidence := Forecasting.of(opened.protocol).evidence(opened, allow_later_text)):
        raise InputError(f"{release}: it has no papers, and its recipe has no [documents]")
    if field is None and len(fields := evidence.fields()) > 1:
        raise InputError(f"name a field with --field{suggest('', fields)}")
    field = field or evidence.fields()[0]
    hits = ENGINES[engine](evidence.documents(field, day)).search(query, day, k, within)
    warnings = ("these results may hold text from after the cutoff",) if allow_later_text else ()
    return SearchReport(tuple(hits), opened.recipe.dataset.synthetic, warnings)
