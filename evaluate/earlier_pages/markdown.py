"""The `results.md` of earlier pages."""

from collections.abc import Iterator, Sequence

from foreseal.evaluate.earlier_pages import words
from foreseal.evaluate.earlier_pages.words import figure, span, timing
from foreseal.evaluate.leaderboard import titles
from foreseal.evaluate.leaderboard.exports import silent_teams
from foreseal.evaluate.leaderboard.manifest import PageManifest
from foreseal.evaluate.leaderboard.results import Leaderboard
from foreseal.evaluate.leaderboard.titles import Table
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.page.markdown import opening
from foreseal.evaluate.page.words import stamp
from foreseal.evaluate.sheets import Score
from foreseal.support import markdown


def paragraphs(page: Leaderboard, manifest: PageManifest, wording: Wording) -> Iterator[str]:
    escape = markdown.escape
    yield from opening(page, wording)
    for table in titles.shown(page.boards, page.overall):
        yield f"## {escape(titles.title_of(table, wording))}"
        roots = (f"Root: {each}" for each in table.roots)
        yield escape(" ".join((words.group_of(table).meaning, *roots)))
        yield escape(" ".join(table.verdict))
        yield from (escape(f"Note: {each}.") for each in table.warnings)
        yield _standings(table)
        if titles.needs_ranked_score(table):
            yield escape(f"Ranked score: {titles.about_stand_ins(table)}")
        elif manifest.format >= 3 and table.ranked_by != "score":
            yield escape(f"The ranks follow {table.ranked_by}. {titles.OF_THE_HUB_RULE}")
        yield from (escape(titles.about_a_ranking(each, wording)) for each in table.earlier or ())
    yield "## Entries"
    entries = [(each.name, each.scope or "", timing(each), stamp(each)) for each in page.entries]
    entries += [(team, "", why, "") for team, why in silent_teams(page)]
    yield markdown.table(("Entry", "Scope", "Timing", "Stamp"), entries)
    yield from ("## Check it", f"Release `{page.release}`, scored by Foreseal {page.tool_version}")
    yield markdown.fenced(words.check(manifest))
    cautions = (*words.trust_cautions(manifest), words.about_the_answers(page))
    yield from map(escape, (*cautions, *page.notes))


def _standings(table: Table) -> str:
    header, rows = _cells(table)
    return markdown.table(list(map(markdown.escape, header)), rows)


def _cells(table: Table) -> tuple[list[str], list[Sequence[object]]]:
    """The header and the rows of a table, as plain text."""

    def cell(score: Score | None) -> str:
        if score is None or score.interval is None:
            return figure(score.value if score else None)
        caution = ", thin" if score.thin else ""
        return f"{figure(score.value)} ({span(score.interval)}{caution})"

    metrics = titles.metrics_of(table)
    columns = {
        "Rank": [each.rank or "" for each in table.standings],
        "Entry": [e.name + "".join(f" ({tag})" for tag in words.tags(e)) for e in table.standings],
        **{name: [cell(each.scores.get(name)) for each in table.standings] for name in metrics},
        "Answered": [f"{each.participation:.0%}" for each in table.standings],
    }
    if titles.needs_ranked_score(table):
        columns["Ranked score"] = [cell(each.ranked_score or None) for each in table.standings]
    if titles.needs_skill(table):
        columns[titles.skill_name(table)] = [
            figure(words.skill_of(table, e)) for e in table.standings
        ]
    if any(amended := [each.amended for each in table.standings]):
        columns["Amended rank"] = [(each and each.rank) or "" for each in amended]
        columns["Amended score"] = [cell(each.score if each else None) for each in amended]
    rows: list[Sequence[object]] = list(zip(*columns.values(), strict=True))
    for name, values in table.baselines.items():
        cells = {"Entry": name} | {metric: figure(value) for metric, value in values.items()}
        rows.append([cells.get(column, "") for column in columns])
    return list(columns), rows
