"""What the published papers themselves say about how far a release can be trusted."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby, pairwise
from typing import Any

from foreseal.protocols.papers.reports import Coverage, Quality, Revisions, ThinWindow
from foreseal.protocols.papers.rules.census import Census
from foreseal.protocols.papers.rules.periods import month_of, shift
from foreseal.protocols.papers.rules.recipe import PaperRecipe
from foreseal.protocols.papers.rules.terms import OwnedTerm, terms_of
from foreseal.schemas.times import Window
from foreseal.support.wording import counted

THIN = 30
STEP = 2.5
SILENCE = timedelta(days=14)
_ENOUGH_FOR_A_STEP = 30
_NAMED = 6


def assess(recipe: PaperRecipe, census: Census, questions: Sequence[Any]) -> Quality:
    has_directions = recipe.has_directions
    days = Counter(f"{day:%Y-%m}" for day in _days(recipe.corpus.window))
    months = dict.fromkeys(days, 0)
    for day, count in census.by_day.items():
        months[f"{day:%Y-%m}"] += count
    coverage = {}
    for name in recipe.fields:
        covered = census.tallies[name].total() if has_directions else None
        coverage[name] = Coverage(census.records[name], covered)
    thin = tuple(_thin_windows(recipe, census, questions)) if has_directions else ()
    cutoffs = sorted({each.cutoff for each in questions})
    revised = tuple(_revisions(census, cutoff) for cutoff in cutoffs)
    warnings = [*_gaps(census, recipe.corpus.window), *_steps(months, days)]
    if empty := [name for name, each in coverage.items() if not each.papers or each.covered == 0]:
        warnings.append(f"no paper can be counted in {_some(empty)}")
    if thin:
        warnings.append(
            f"{counted(len(thin), 'window')} had fewer than {THIN} covered papers, too few to trust, "
            f"in {_some(list(dict.fromkeys(each.field for each in thin)))}"
        )
    if census.postdated:
        warnings.append(
            f"the date of {counted(census.postdated, 'paper')} is well after the month of the arXiv id, "
            "so it cannot be that of the first submission"
        )
    warnings += [*_revision_warnings(census, revised), *_empty_directions(recipe, census)]
    return Quality(months, coverage, thin, revised, tuple(warnings))


def dead_terms(recipe: PaperRecipe, used: Collection[OwnedTerm]) -> Iterator[str]:
    """A warning of the terms that brought no paper. Imported labels leave directions' terms idle."""
    dead = [
        f"{term.text!r} of {term.field}/{term.direction}".removesuffix("/")
        for term in terms_of(recipe.codebooks)
        if not (term.excludes or term in used or (term.direction and recipe.labels == "asserted"))
    ]
    if dead:
        yield (
            f"{counted(len(dead), 'term')} brought no paper: {_some(dead)}; "
            "`foreseal terms` shows the nearest spellings"
        )


def _empty_directions(recipe: PaperRecipe, census: Census) -> Iterator[str]:
    empty = []
    for book in recipe.codebooks:
        held = {id for _, directions in census.tallies[book.id] for id in directions}
        empty += [f"{book.id}/{each.id}" for each in book.directions if each.id not in held]
    if empty:
        yield f"no paper is in {counted(len(empty), 'direction')}: {_some(empty)}"


def _days(window: Window) -> Iterator[date]:
    return map(date.fromordinal, range(window.start.toordinal(), window.end.toordinal()))


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def _gaps(census: Census, window: Window) -> Iterator[str]:
    stretches = groupby(_days(window), lambda day: day in census.by_day)
    runs = (list(run) for has_papers, run in stretches if not has_papers)
    if gaps := [f"{run[0]} to {run[-1]}" for run in runs if len(run) >= SILENCE.days]:
        yield f"a gap in the sources? No paper is dated {_some(gaps)}"


def _steps(months: dict[str, int], days: Counter[str]) -> Iterator[str]:
    rates = {
        month: count / days[month] for month, count in months.items() if days[month] >= SILENCE.days
    }
    steps = [
        f"from {months[before]:,} to {months[after]:,} in {after}"
        for before, after in pairwise(rates)
        if max(months[before], months[after]) >= _ENOUGH_FOR_A_STEP
        and max(rates[before], rates[after]) >= STEP * min(rates[before], rates[after])
    ]
    if steps:
        yield f"a sudden step in papers per month, from a change of source or a conference: {_some(steps)}"


def _thin_windows(
    recipe: PaperRecipe, census: Census, questions: Sequence[Any]
) -> Iterator[ThinWindow]:
    asked = {shift(each.period, step) for each in questions for step in (-1, 0)}
    for name in recipe.fields:
        covered = Counter[str]()
        for (period, _), count in census.tallies[name].items():
            covered[period] += count
        for period in sorted(filter(recipe.has_ended, asked)):
            if covered[period] < THIN:
                yield ThinWindow(name, period, covered[period])


def _revisions(census: Census, cutoff: date) -> Revisions:
    first_after = month_of(cutoff)  # a cutoff is the first day of a month
    before = [
        (text, count)
        for (period, text), count in census.by_revision.items()
        if period < first_after
    ]
    return Revisions(
        cutoff=cutoff,
        papers=sum(count for _, count in before),
        revised=sum(count for text, count in before if text and text >= first_after),
        unknown=sum(count for text, count in before if not text),
        unannounced=census.unannounced(cutoff),
    )


def _revision_warnings(census: Census, revised: Sequence[Revisions]) -> Iterator[str]:
    if (worst := max(revised, key=lambda each: each.revised)).revised:
        yield (
            f"{worst.revised:,} of the {worst.papers:,} papers before {worst.cutoff} carry text from on or "
            "after it, so forecasters do not see them there; `foreseal harvest` fetches first versions"
        )
    if (worst := max(revised, key=lambda each: each.unannounced)).unannounced:
        yield (
            f"{counted(worst.unannounced, 'paper')} dated before {worst.cutoff} got an arXiv id, and so "
            "became public, only from then on; forecasters do not see them at that cutoff"
        )
    if unknown := sum(count for (_, text), count in census.by_revision.items() if not text):
        yield (
            f"{counted(unknown, 'paper')} had no text_date, so the text may be from after a cutoff; "
            "past a round's deadline, a forecaster gets real papers like these only with --allow-later-text"
        )
