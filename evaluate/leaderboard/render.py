"""A leaderboard as files. In each of them, other people's text stays text."""

import csv
import io
from collections.abc import Iterator
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from foreseal.evaluate.intervals import Interval
from foreseal.evaluate.leaderboard import plots
from foreseal.evaluate.leaderboard.records import Board, Entrant, Leaderboard, Standing
from foreseal.evaluate.sheets import Score
from foreseal.release import layout
from foreseal.release.reader import Release
from foreseal.schemas.periods import spell_time
from foreseal.support import canonical, markdown

_SPACE = "---\ntitle: Leaderboard\nsdk: static\n---\n\nOpen `index.html`, or read `results.md`.\n"
_SYNTHETIC = "Synthetic data: these scores say nothing about real research."


def render(board: Leaderboard, release: Release) -> dict[str, bytes]:
    return {
        "index.html": _page(board, release).encode(),
        "results.json": canonical.document(board),
        "results.csv": _csv(board).encode("utf-8-sig"),
        "results.md": ("\n\n".join(_markdown(board)) + "\n").encode(),
        layout.CARD: _SPACE.encode(),
    }


def verdict(board: Board) -> str:
    """Who is ahead, and whether the lead is real."""
    if board.group == "self-judged":
        return "These entries are not ranked: no trusted key signed judgments by the right judge."
    leader, *others = board.standings
    if not others:
        words = f"{leader.entry} is the only entry."
    elif leader.level_with:
        words = f"{leader.entry} is first, but cannot be told apart from {rivals(board, leader)}."
    else:
        words = f"{leader.entry} leads, beyond the 95% interval against every other entry."
    if board.baselines:
        interval = leader.result.lead[board.metric].interval
        beats = "beats" if interval and interval[0] > 0 else "does not clearly beat"
        words += f" It {beats} the best constant forecast."
    return words


def rivals(board: Board, standing: Standing) -> str:
    """The entries that one cannot be told from. The paired differences list them all."""
    names = standing.level_with
    if len(names) == len(board.standings) - 1 > 1:
        return "any other entry"
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if names[3:] else "")


def _span(interval: Interval | None) -> str:
    return f"{interval[0]:.3f} to {interval[1]:.3f}" if interval else ""


def _timing(entrant: Entrant) -> str:
    return f"refused: {entrant.refused}" if entrant.refused else str(entrant.timing)


def _unrevealed(page: Leaderboard) -> list[tuple[str, str]]:
    """Each silent team, with the words that stand in for its timing."""
    return [
        (team, f"not revealed in {period}")
        for period, teams in page.unrevealed.items()
        for team in teams
    ]


def _page(board: Leaderboard, release: Release) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"span": _span, "time": spell_time, "fixed": "{:.3f}".format}
    folder = files(__package__) / "templates"
    page, style, script = (
        (folder / f"page.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")
    )
    fields = list(release.protocol.plots(release))
    values = {
        "plots": plots,
        "verdict": verdict,
        "rivals": rivals,
        "synthetic": _SYNTHETIC,
        "style": style,
        "script": script,
    }
    return environment.from_string(page).render(page=board, fields=fields, **values)


def _csv(page: Leaderboard) -> str:
    entrants, out = {each.name: each for each in page.entries}, io.StringIO()
    rows: list[tuple[object, ...]] = []
    for board in page.boards:
        place = board.task, board.scope, board.group, board.judge
        for each in board.standings:
            rows += [
                (each.entry, _timing(entrants[each.entry]), *place, each.rank, name, score.value,
                 *(score.interval or (None, None)), each.privileged, each.missing)
                for name, score in each.scores.items()
            ]  # fmt: skip
        for baseline, values in board.baselines.items():
            rows += [(baseline, "baseline", *place, None, *pair) for pair in values.items()]
    rows += [(each.name, _timing(each)) for each in page.entries if each.refused]
    rows += _unrevealed(page)
    header = [
        "entry",
        "timing",
        "task",
        "scope",
        "group",
        "judge",
        "rank",
        "metric",
        "value",
        "low",
        "high",
        "privileged",
        "missing",
    ]
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow([*header, "release", "synthetic"])
    for row in rows:
        writer.writerow(
            [*map(_inert, row), *[None] * (len(header) - len(row)), page.release, page.synthetic]
        )
    return out.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") else cell


def _markdown(page: Leaderboard) -> Iterator[str]:
    def cell(score: Score | None) -> str:
        return (
            ""
            if score is None
            else f"{score.value:.3f}" + (f" ({_span(score.interval)})" if score.interval else "")
        )

    yield f"# {markdown.escape(f'{page.name} {page.version}')}"
    yield from [f"**{_SYNTHETIC}**"] * page.synthetic
    for board in page.boards:
        columns = board.columns
        rows: list[tuple[object, ...]] = [
            (
                each.rank or "",
                each.entry + " (privileged)" * each.privileged,
                *(cell(each.scores.get(c)) for c in columns),
                each.missing,
            )
            for each in board.standings
        ]
        rows += [
            ("", name, *(cell(Score(values[c]) if c in values else None) for c in columns), "")
            for name, values in board.baselines.items()
        ]
        yield from (f"## {markdown.escape(board.title)}", markdown.escape(verdict(board)))
        yield markdown.table(("Rank", "Entry", *map(markdown.escape, columns), "Missing"), rows)
    yield "## Entries"
    entries = [
        (e.name, _timing(e), e.authority or "", spell_time(e.stamped_by) if e.stamped_by else "")
        for e in page.entries
    ]
    entries += [(team, timing, "", "") for team, timing in _unrevealed(page)]
    yield markdown.table(("Entry", "Timing", "Authority", "Stamped by"), entries)
    yield from ("## Check it", f"Release `{page.release}`", markdown.fenced(page.command))
    yield from map(markdown.escape, page.notes)
