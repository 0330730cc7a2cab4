"""`results.md`: a page's tables and sentences, for pasting."""

from collections.abc import Iterator, Sequence

from foreseal.evaluate.leaderboard import instructions, round_status, titles
from foreseal.evaluate.leaderboard.exports import silent_teams
from foreseal.evaluate.leaderboard.manifest import PageManifest
from foreseal.evaluate.leaderboard.results import Leaderboard
from foreseal.evaluate.leaderboard.titles import Table
from foreseal.evaluate.leaderboard.verdicts import listed
from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.page import checking, words
from foreseal.evaluate.page.columns import Glossary, as_text, columns_of
from foreseal.support import markdown
from foreseal.support.markdown import escape


def paragraphs(
    page: Leaderboard,
    manifest: PageManifest,
    tables: Sequence[Table],
    wording: Wording,
    glossary: Glossary,
) -> Iterator[str]:
    yield from opening(page, wording)
    for table in tables:
        yield from _standings(table, wording, glossary)
    yield "## Entries"
    entries = [(e.name, e.scope or "", words.timing(e), words.stamp(e)) for e in page.entries]
    entries += [(team, "", why, "") for team, why in silent_teams(page)]
    yield markdown.table(("Entry", "Scope", "Timing", "Stamp"), entries)
    yield "## Check it"
    yield f"Release `{page.release}`, scored by Foreseal {page.tool_version}"
    yield markdown.fenced(checking.command(manifest, wording.release.recipe.dataset))
    cautions = (*checking.trust_cautions(manifest), words.about_the_answers(page))
    yield from map(escape, (*cautions, *page.notes))


def opening(page: Leaderboard, wording: Wording) -> Iterator[str]:
    """All that comes before the first table."""
    yield f"# {escape(f'{page.name} {page.version}')}"
    if page.synthetic:
        yield f"**{instructions.SYNTHETIC}**"
    if page.slice:
        yield f"**{escape(instructions.about_a_slice(page))}**"
    yield from map(escape, _preface(page, wording))


def _preface(page: Leaderboard, wording: Wording) -> Iterator[str]:
    yield wording.about()
    for each in page.amendments:
        yield f"Amended in version {each.version}: {each.reason} ({each.summary})"
    for round in page.rounds or ():
        reasons = round_status.void_reasons(round)
        void = (f"Void, {listed(ids, most=20)}: {why}." for why, ids in reasons.items())
        yield " ".join((round_status.about(round), round_status.fixed(round), *void))
        yield from round_status.clarified(round)
    for audit in page.audits:
        yield " ".join((instructions.about_an_audit(audit, wording), *audit.changes))


def _standings(table: Table, wording: Wording, glossary: Glossary) -> Iterator[str]:
    yield f"## {escape(words.title_of(table, wording.task(table.task).name))}"
    roots = (f"Root: {each}" for each in table.roots)
    yield escape(" ".join((words.group_of(table).meaning, *roots)))
    yield escape(" ".join(table.verdict))
    yield from (escape(f"Note: {each}.") for each in table.warnings)
    yield from (escape(f"Note on every entry: {each}.") for each in words.shared_cautions(table))
    header, rows = as_text(table, glossary)
    yield markdown.table(list(map(escape, header)), rows)
    deciding = columns_of(table, glossary)[0].words
    notes = [words.why_unranked(table)]
    if table.group != "self-judged":
        notes.insert(0, f"{deciding.name}, which decides the rank: {deciding.meaning}")
    if table.ranked_by != "score":
        notes.append(titles.OF_THE_HUB_RULE)
    notes += [titles.about_a_ranking(each, wording) for each in table.earlier or ()]
    yield from map(escape, filter(None, notes))
