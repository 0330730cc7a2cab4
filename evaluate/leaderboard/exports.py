"""A leaderboard as CSV, in which other people's text stays text."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import UNSET

from foreseal.evaluate.leaderboard.manifest import PageManifest
from foreseal.evaluate.leaderboard.results import Leaderboard, Standing, TeamStanding
from foreseal.evaluate.leaderboard.titles import Table
from foreseal.release import layout
from foreseal.support.spreadsheets import inert
from foreseal.support.text import visible

_SPACE = "---\ntitle: Leaderboard\nsdk: static\n---\n\nOpen `index.html`, or read `results.md`.\n"
_RESULTS = (
    *("entry", "timing", "task", "scope", "group", "judge", "rank"),
    *("metric", "value", "low", "high", "privileged", "missing", "release", "synthetic"),
    *("thin", "roots", "amended_rank", "amended_value"),
)
_OF_TEAMS = (
    "name",
    "rank",
    "relative_skill",
    "ranked_skill",
    "mean_difference",
    "scored",
    "participation",
)
_OF_TABLES = ("task", "group", "judge", "metric", "ranked_by", "baseline")
_OVERALL = (*_OF_TEAMS, "value", "forfeited", *_OF_TABLES, "roots", "release", "synthetic")

_SINCE_FORMAT_3 = ("ranked_value", "settled", "could_lead")

Row = dict[str, Any]


def exports(page: Leaderboard, manifest: PageManifest) -> dict[str, bytes]:
    results = _RESULTS if manifest.format == 1 else (*_RESULTS, "later_text")
    newer = _SINCE_FORMAT_3 if manifest.format >= 3 else ()
    sliced = ("slice",) if page.slice else ()
    return {
        "results.csv": _csv(page, (*results, *newer, *sliced), _result_rows(page)),
        "overall.csv": _csv(page, (*_OVERALL, *newer, *sliced), _overall_rows(page)),
        layout.CARD: _SPACE.encode(),
    }


def _csv(page: Leaderboard, header: Sequence[str], rows: Iterable[Row]) -> bytes:
    out = io.StringIO()
    about = {"release": page.release, "synthetic": page.synthetic}
    if page.slice:
        about["slice"] = f"only the questions with {page.slice}"
    writer = csv.DictWriter(out, header, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: inert(cell) for key, cell in (row | about).items()} for row in rows)
    return visible(out.getvalue()).encode("utf-8-sig")


def _result_rows(page: Leaderboard) -> Iterator[Row]:
    entrants = {(each.name, each.scope): each for each in page.entries}
    for board in page.boards:
        place = {key: getattr(board, key) for key in ("task", "scope", "group", "judge")}
        for each in board.standings:
            entry = place | {
                "entry": each.entry,
                "timing": entrants[each.entry, board.scope].timing,
                "later_text": entrants[each.entry, board.scope].later_text is True,
                "rank": each.rank,
                "privileged": each.privileged,
                "missing": each.missing,
                "roots": " ".join(board.roots),
                "amended_rank": each.amended and each.amended.rank,
                **_standing(board, each),
            }
            for metric, score in each.scores.items():
                low, high = score.interval or (None, None)
                amended = each.amended.score if each.amended and metric == board.metric else None
                yield entry | {
                    "metric": metric,
                    "value": score.value,
                    "low": low,
                    "high": high,
                    "thin": score.thin,
                    "amended_value": amended and amended.value,
                }
        for name, values in board.baselines.items():
            for metric, value in values.items():
                yield place | {
                    "entry": name,
                    "timing": "baseline",
                    "metric": metric,
                    "value": value,
                }
    for refused in (each for each in page.entries if each.refused):
        yield {"entry": refused.name, "timing": f"refused: {refused.refused}"}
    yield from ({"entry": team, "timing": words} for team, words in silent_teams(page))


def _overall_rows(page: Leaderboard) -> Iterator[Row]:
    for table in page.overall:
        about = {key: getattr(table, key) for key in _OF_TABLES} | {"roots": " ".join(table.roots)}
        for each in table.standings:
            score = each.scores.get(table.metric)
            own = {"value": score and score.value, "forfeited": " ".join(each.forfeited)}
            yield (
                {key: getattr(each, key) for key in _OF_TEAMS}
                | own
                | about
                | _standing(table, each)
            )


def _standing(table: Table, placing: Standing | TeamStanding) -> Row:
    return {
        "ranked_value": placing.ranked_score.value if placing.ranked_score else None,
        "settled": None if table.settled is UNSET else table.settled,
        "could_lead": placing.name in (table.could_lead or ()),
    }


def silent_teams(page: Leaderboard) -> list[tuple[str, str]]:
    """Each silent team, with the words that stand in for its timing."""
    return [
        (team, f"not revealed in {period}")
        for period, teams in page.unrevealed.items()
        for team in teams
    ]
