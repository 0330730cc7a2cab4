"""What a page says of its tables and entries, for a reader who has never seen the tool."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from markupsafe import Markup

from foreseal.evaluate.leaderboard import round_status
from foreseal.evaluate.leaderboard.results import (
    Board,
    Entrant,
    Group,
    Leaderboard,
    Placing,
    TeamStanding,
)
from foreseal.evaluate.leaderboard.rosters import own_roots
from foreseal.evaluate.leaderboard.titles import Table, group_name
from foreseal.evaluate.leaderboard.verdicts import listed
from foreseal.schemas.metrics import Definition
from foreseal.schemas.rounds import Timing, round_scope
from foreseal.schemas.times import spell_time
from foreseal.support.text import visible

_GROUPS: dict[Group, str] = {
    "prospective": (
        "A timestamp proves that each of these existed before the outcome, and each is on its "
        "round's roster, which is the stamped list of all who entered."
    ),
    "not prospective": "Nothing proves that these were made before the answers were known.",
    "self-judged": "Anyone can write favourable judgments of their own entry.",
}
_OWN_ROOT = (
    "Their timestamps lead to a root certificate that is not built into Foreseal, and that the "
    "maker of this page chose to trust. Whoever holds that root can stamp any date, under any name."
)
_TIMINGS: dict[Timing | None, str] = {
    "prospective": "made in advance: proven to predate the outcome",
    "retrospective": "self-reported: nothing proves when it was made",
    "late": "late: stamped after the deadline",
    "unproven": "unproven: no trusted timestamp",
    "unregistered": "unregistered: no roster that counts lists it",
}
# The scopes that an entry is scored on unless it names another.
_WHOLE_SCOPES = ("all", "extended")
_EVERYTHING = "All questions"


def group_of(table: Table) -> Definition:
    return Definition(group_name(table), _OWN_ROOT if table.roots else _GROUPS[table.group])


def scope_name(scope: str) -> str:
    if scope in _WHOLE_SCOPES:
        return _EVERYTHING
    round = scope.removeprefix(round_scope(""))
    return f"Round {round}" if round != scope else f"The set “{scope}”"


def extent_of(table: Table) -> str:
    """Which questions a table ranks on."""
    whole = scope_name(table.scope) if isinstance(table, Board) else "Overall"
    return f"{whole}, only the slice with {table.slice}" if table.slice else whole


def size_of(table: Table) -> str:
    extent, size = extent_of(table), round_status.size_of(table)
    return size if extent == _EVERYTHING else f"{extent}: {size}"


def title_of(table: Table, task: str) -> str:
    """A name that tells a table from the others, given that of its task."""
    judge = [f"judged by {table.judge}"] if table.judge else []
    return " · ".join((task, group_name(table).lower(), extent_of(table), *judge))


def timing(entrant: Entrant) -> str:
    if entrant.refused:
        return f"refused: {entrant.refused}"
    words = _TIMINGS[entrant.timing]
    if entrant.timing == "prospective" and own_roots(entrant.root, entrant.roster_root):
        words = "made in advance, but only if you trust a root that is not built in"
    return f"{words}; a plain entry, dated by its roster" if entrant.plain else words


def stamp(entrant: Entrant) -> str:
    if entrant.stamped_by is None:
        return ""
    return f"{spell_time(entrant.stamped_by)} by {entrant.authority} ({entrant.root})"


def plain_names(page: Leaderboard, table: Table) -> list[str]:
    """Those in a table who have a plain entry in one of its rounds."""
    plain = {each.name for each in page.entries if each.plain and each.scope in table.scopes}
    return [each.name for each in table.standings if each.name in plain]


def shared_cautions(table: Table) -> list[str]:
    """Those that every entry has, and that therefore stand once above the table."""
    first, *others = (each.cautions for each in table.standings)
    return [each for each in first if others and all(each in own for own in others)]


def tags(standing: Placing, is_baseline: bool, shared: Collection[str]) -> Iterator[str]:
    """What a reader must know of an entry before trusting its score."""
    if is_baseline:
        yield "baseline"
    if standing.privileged:
        yield "saw the answers" if standing.saw_answers else "privileged"
    if isinstance(standing, TeamStanding) and standing.forfeited:
        yield f"forfeited {listed(standing.forfeited)}"
    if standing.unranked not in (None, "self-judged"):
        yield "not ranked"
    yield from (each for each in standing.cautions if each not in shared)


def tags_in(table: Table) -> dict[str, list[str]]:
    """By each entry's name."""
    shared = shared_cautions(table)
    return {
        each.name: list(tags(each, each.name == table.baseline, shared)) for each in table.standings
    }


def why_unranked(table: Table) -> str:
    reasons = dict.fromkeys(each.unranked for each in table.standings)
    said = [each for each in reasons if each and each != "self-judged"]
    return f"An entry has no rank if {', or if '.join(said)}." if said else ""


def about_the_answers(page: Leaderboard) -> str:
    if page.labels == "asserted":
        return "The answers are the maintainer's word, and the release was verified in full for this page."
    return (
        "The answers follow from the data in the release, and were worked out again for this page."
    )


def with_names_marked(names: Sequence[str]) -> Callable[[str], Markup]:
    """Turns a sentence into HTML in which these entries' names, which it quotes, stand out."""
    longest_first = sorted(set(names), key=lambda name: (-len(name), name))
    quoted = re.compile(f"(“(?:{'|'.join(map(re.escape, longest_first))})”)")

    def marked(sentence: str) -> Markup:
        parts = map(visible, quoted.split(sentence))
        forms = (Markup("{}"), Markup("<b>{}</b>"))
        return Markup().join(forms[place % 2].format(part) for place, part in enumerate(parts))

    return marked
