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

# The page's style sheet turns this colour into that of its text, in light and dark alike.
INK = "#010203"
COLOURS = ("#2f7ed8", "#e08a00", "#1fa07a", "#d1495b", "#9467d8", "#35b0d0", "#a08a5a", "#d66fb0")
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
def drawing(out: StringIO, height: float) -> Iterator[Axes]:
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


def legend(axes: Axes, lines: list[Artist], names: list[str]) -> None:
    axes.figure.legend(
        lines,
        [f" {_short(name)}" for name in names],
        loc="outside lower center",
        ncols=2,
        fontsize=10,
    )


def intervals(board: Board) -> str:
    with drawing(out := StringIO(), 1.3 + 0.32 * len(board.standings)) as axes:
        for place, each in enumerate(board.standings):
            score = each.scores[board.metric]
            axes.plot(
                score.interval or [],
                [place] * 2 if score.interval else [],
                color=COLOURS[0],
                lw=2.5,
            )
            axes.plot(score.value, place, "o", color=COLOURS[0], ms=7)
        lines = [
            axes.axvline(values[board.metric], color=colour, ls=style, lw=1.4)
            for values, colour, style in zip(
                board.baselines.values(), (INK, COLOURS[1]), (":", "--"), strict=False
            )
        ]
        axes.set_yticks(
            range(len(board.standings)), [_short(each.entry) for each in board.standings]
        )
        axes.set(
            ylim=(len(board.standings) - 0.5, -0.5), xlabel=f"{board.metric}, with its 95% interval"
        )
        if lines:
            legend(axes, list(lines), list(board.baselines))
    return out.getvalue()


def calibration(board: Board) -> str | None:
    if not (shown := [each for each in board.standings if each.calibration][: len(COLOURS)]):
        return None
    with drawing(out := StringIO(), 3.9) as axes:
        axes.plot((0, 1), (0, 1), ":", color=INK, lw=1)
        lines: list[Artist] = []
        for each, colour in zip(shown, COLOURS, strict=False):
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
        legend(axes, lines, [each.entry for each in shown])
    return out.getvalue()
