"""Holes in a release's new papers. What they lack is lost to the lineage for good."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from itertools import pairwise
from statistics import median

from foreseal.protocols.papers.corpus.quality import SILENCE
from foreseal.schemas.times import Window
from foreseal.support.errors import InputError

# How many papers each day has, if it has any.
ByDay = Mapping[date, int]

_DAY = timedelta(days=1)
# A small field, or a source that gives only the month, is often silent for weeks. So a hole is also
# half as long again as all but one in twenty of the earlier pauses.
_USUAL_SHARE = 0.95
_MARGIN = 1.5
# A month is thin below this share of a usual one, if a usual one is too large to fall so by chance.
_THIN = 0.2
_LARGE = 50


def require_no_hole(earlier: ByDay, new: ByDay, window: Window) -> None:
    """`earlier` is before the window, and `new` within it."""
    if holes := list(_silences(earlier, new, window)) or list(_thin_months(earlier, new, window)):
        raise InputError(
            "the sources have a gap, and answers that are counted across it are final; add the "
            "missing papers, or pass --allow-gaps if there really were none",
            *holes,
        )


def _silences(earlier: ByDay, new: ByDay, window: Window) -> Iterator[str]:
    pauses = sorted(later - day for day, later in pairwise(sorted(earlier)))
    usual = pauses[int(_USUAL_SHARE * (len(pauses) - 1))] if pauses else timedelta()
    for day, later in pairwise([window.start - _DAY, *sorted(new), window.end]):
        if later - day > max(SILENCE, _MARGIN * usual):
            yield f"no paper is dated {day + _DAY} to {later - _DAY}"


def _thin_months(earlier: ByDay, new: ByDay, window: Window) -> Iterator[str]:
    """Such as a harvest leaves that began too late, and so got only the papers revised since."""
    usual = median(list(_by_month(earlier).values())[-12:] or [0])
    for month, count in _by_month(new).items():
        is_whole = window.start <= month < window.end.replace(day=1)
        if is_whole and usual >= _LARGE and count < _THIN * usual:
            yield f"{month:%Y-%m} has {count:,} papers, where a month usually has {usual:,.0f}"


def _by_month(by_day: ByDay) -> Counter[date]:
    months = Counter[date]()
    for day in sorted(by_day):
        months[day.replace(day=1)] += by_day[day]
    return months
