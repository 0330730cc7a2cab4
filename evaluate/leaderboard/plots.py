"""The page's plots, as inline SVG whose bytes depend on the numbers alone."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import StringIO

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from foreseal.evaluate.leaderboard.records import Board
from foreseal.protocols.attention.shares import by_period, tally
from foreseal.release.reader import Release
from foreseal.schemas.periods import window

# The page's style sheet turns this colour into that of its text, in light and dark alike.
INK = "#010203"
_COLOURS = ("#2f7ed8", "#e08a00", "#1fa07a", "#d1495b", "#9467d8", "#35b0d0", "#a08a5a", "#d66fb0")
_STYLE = {
    "svg.hashsalt": "foreseal",
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    **dict.fromkeys(
        ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), INK
    ),
}


@contextmanager
def _drawing(out: StringIO, height: float) -> Iterator[Axes]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about glyphs, which the browser draws and not we
        figure = Figure(figsize=(5.6, height), layout="constrained")
        yield figure.subplots()
        svg = StringIO()
        figure.savefig(
            svg,
            format="svg",
            transparent=True,
            metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")),
        )
        out.write(svg.getvalue()[svg.getvalue().index("<svg") :])


def _short(name: str) -> str:
    return name if len(name) <= 24 else name[:23] + "\u2026"


def _legend(axes: Axes, lines: list[Artist], names: list[str]) -> None:
    axes.figure.legend(
        lines,
        [f" {_short(name)}" for name in names],
        loc="outside lower center",
        ncols=2,
        fontsize=10,
    )


def intervals(board: Board) -> str:
    with _drawing(out := StringIO(), 1.3 + 0.32 * len(board.standings)) as axes:
        for place, each in enumerate(board.standings):
            score = each.scores[board.metric]
            axes.plot(
                score.interval or [],
                [place] * 2 if score.interval else [],
                color=_COLOURS[0],
                lw=2.5,
            )
            axes.plot(score.value, place, "o", color=_COLOURS[0], ms=7)
        lines = [
            axes.axvline(values[board.metric], color=colour, ls=style, lw=1.4)
            for values, colour, style in zip(
                board.baselines.values(), (INK, _COLOURS[1]), (":", "--"), strict=False
            )
        ]
        axes.set_yticks(
            range(len(board.standings)), [_short(each.entry) for each in board.standings]
        )
        axes.set(
            ylim=(len(board.standings) - 0.5, -0.5), xlabel=f"{board.metric}, with its 95% interval"
        )
        if lines:
            _legend(axes, list(lines), list(board.baselines))
    return out.getvalue()


def calibration(board: Board) -> str | None:
    if not (shown := [each for each in board.standings if each.calibration][: len(_COLOURS)]):
        return None
    with _drawing(out := StringIO(), 3.9) as axes:
        axes.plot((0, 1), (0, 1), ":", color=INK, lw=1)
        lines: list[Artist] = []
        for each, colour in zip(shown, _COLOURS, strict=False):
            forecast, observed, counts = zip(*each.calibration, strict=True)
            lines += axes.plot(forecast, observed, color=colour, lw=1.2)
            axes.scatter(
                forecast, observed, [8 + 160 * count / sum(counts) for count in counts], colour
            )
        axes.set(
            xlim=(-0.04, 1.04),
            ylim=(-0.06, 1.06),
            xlabel="forecast probability",
            ylabel="how often it came true",
        )
        _legend(axes, lines, [each.entry for each in shown])
    return out.getvalue()


def shares(release: Release, field: str) -> str | None:
    recipe, masses = release.recipe, by_period(tally(release.memberships(field)))
    periods = [
        p for p in sorted(masses) if window(p).start >= recipe.corpus.start and recipe.has_ended(p)
    ]
    if not periods:
        return None
    weight = {
        d: sum(masses[p].share(d.id) for p in periods) for d in release.codebook(field).directions
    }
    directions = sorted(weight, key=lambda d: (-weight[d], d.id))[: len(_COLOURS)]
    with _drawing(out := StringIO(), 3.1 + 0.11 * len(directions)) as axes:
        lines: list[Artist] = []
        for direction, colour in zip(directions, _COLOURS, strict=False):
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
        _legend(axes, lines, [direction.name for direction in directions])
    return out.getvalue()
