"""The page's pictures of what happened: the shares of each field's directions over time."""

from collections.abc import Iterator
from io import StringIO

from matplotlib.artist import Artist

from foreseal.builders.corpus.census import tally
from foreseal.evaluate.leaderboard.plots import COLOURS, INK, drawing, legend
from foreseal.protocols.attention.shares import by_period
from foreseal.release import layout
from foreseal.release.reader import PaperRelease
from foreseal.schemas.periods import window
from foreseal.support import progress


def share_plots(release: PaperRelease) -> Iterator[tuple[str, str]]:
    with progress.track("Plotting", len(release.recipe.fields)) as advance:
        for book in release.recipe.codebooks:
            present = release.sealed.locate(layout.memberships(book.id)).exists()
            if present and (plot := _shares(release, book.id)):
                yield book.name, plot
            advance(1)


def _shares(release: PaperRelease, field: str) -> str | None:
    recipe, masses = release.recipe, by_period(tally(release.memberships(field)))
    periods = [
        p for p in sorted(masses) if window(p).start >= recipe.corpus.start and recipe.has_ended(p)
    ]
    if not periods:
        return None
    weight = {
        d: sum(masses[p].share(d.id) for p in periods) for d in release.codebook(field).directions
    }
    directions = sorted(weight, key=lambda d: (-weight[d], d.id))[: len(COLOURS)]
    with drawing(out := StringIO(), 3.1 + 0.11 * len(directions)) as axes:
        lines: list[Artist] = []
        for direction, colour in zip(directions, COLOURS, strict=False):
            lines += axes.plot(
                [100 * float(masses[p].share(direction.id)) for p in periods],
                "o-",
                color=colour,
                ms=4,
            )
        for place in (place for place, period in enumerate(periods) if period in recipe.periods):
            axes.axvline(place - 0.5, color=INK, ls=":", lw=0.8)
        axes.set_xticks(range(len(periods)), periods, rotation=45, ha="right")
        axes.set(ylim=(0, None), ylabel="share, %")
        legend(axes, lines, [direction.name for direction in directions])
    return out.getvalue()
