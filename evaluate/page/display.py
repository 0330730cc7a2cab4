"""A leaderboard as a notebook shows it: the page's standings, without its charts and questions."""

from collections.abc import Iterator

from markupsafe import Markup

from foreseal.evaluate.leaderboard import round_status, titles
from foreseal.evaluate.leaderboard.results import Leaderboard
from foreseal.evaluate.page import words
from foreseal.evaluate.page.columns import Glossary, as_text
from foreseal.support import notebook


def blocks(page: Leaderboard) -> Iterator[Markup]:
    yield notebook.heading(f"Leaderboard of {page.name} {page.version}")
    yield from notebook.cautions(page)
    if page.hidden:
        yield notebook.alert("ROUNDED scores: they rest on withheld answers.")
    yield from notebook.listing("Not final", page.unsettled, is_alert=True)
    refused = [f"{each.name}: {each.refused}" for each in page.entries if each.refused]
    yield from notebook.listing("Refused", refused, is_alert=True)
    silent = [f"{team}, in {round}" for round, teams in page.unrevealed.items() for team in teams]
    yield from notebook.listing("Not revealed", silent, is_alert=True)
    amendments = [f"version {each.version}: {each.reason}" for each in page.amendments]
    yield from notebook.listing("Amendments", amendments, is_alert=True)
    audits = [f"under {each.file}, the ranking is: {each.ranking}" for each in page.audits]
    yield from notebook.listing("Audits", audits, any(e.ranking != "same" for e in page.audits))

    for table in titles.shown(page.boards, page.overall):
        group = words.group_of(table)
        judge = f", judged by {table.judge}" if table.judge else ""
        yield notebook.heading(f"{table.task}: {group.name}. {words.extent_of(table)}{judge}")
        yield (notebook.alert if table.roots else notebook.paragraph)(group.meaning)
        yield from map(notebook.paragraph, table.verdict)
        yield from notebook.listing("Warnings", table.warnings, is_alert=True)
        yield from notebook.listing("Of every entry", words.shared_cautions(table), is_alert=True)
        best = "lower" if table.lower_is_better else "higher"
        caption = f"By {table.metric}, where {best} is better"
        if not page.hidden:
            caption += ", with 95% intervals"
        yield notebook.table(caption, *as_text(table, Glossary()))
        if reasons := words.why_unranked(table):
            yield notebook.paragraph(reasons)
        if titles.needs_ranked_score(table):
            yield notebook.paragraph(f"Ranked score: {titles.about_stand_ins(table)}")

    yield from notebook.listing("Rounds", [round_status.about(each) for each in page.rounds or ()])
    entries = (
        (each.name, each.scope, words.timing(each)) for each in page.entries if not each.refused
    )
    yield notebook.table("Entries", ("Entry", "Scope", "Timing"), entries)
    yield from notebook.listing("Notes", page.notes)
    yield notebook.paragraph(f"Release {page.release}, scored by Foreseal {page.tool_version}")
