"""The numbers, terms and commands of earlier pages."""

import math
import shlex
from collections.abc import Iterator
from urllib.parse import unquote

from foreseal.evaluate.leaderboard.manifest import PageManifest
from foreseal.evaluate.leaderboard.results import (
    Entrant,
    Group,
    Leaderboard,
    OpenRound,
    Placing,
    TeamStanding,
)
from foreseal.evaluate.leaderboard.rosters import own_roots
from foreseal.evaluate.leaderboard.titles import Table, skill_name
from foreseal.evaluate.leaderboard.verdicts import listed
from foreseal.evaluate.page.figures import steady
from foreseal.release.reader import Release
from foreseal.schemas.metrics import Definition, Interval
from foreseal.schemas.rounds import Timing, round_scope

_TIMINGS: dict[Timing | None, str] = {
    "prospective": "prospective: proven to predate the outcome",
    "retrospective": "self-reported: it has no receipt",
    "late": "late: stamped after the deadline",
    "unproven": "unproven: no trusted timestamp",
    "unregistered": "unregistered: no roster that counts lists it",
}
_GROUPS: dict[Group, Definition] = {
    "prospective": Definition(
        "Made in advance",
        "A timestamp proves that each of these existed before the outcome, and the round's roster "
        "lists it. Such an entry is called prospective.",
    ),
    "not prospective": Definition(
        "Self-reported", "Nothing proves that these were made before the answers were known."
    ),
    "self-judged": Definition(
        "Self-judged", "Anyone can write favourable judgments of their own entry."
    ),
}
_OWN_ROOT = Definition(
    "Said to be made in advance",
    "Their timestamps lead to a root certificate that is not built into Foreseal, and that the "
    "maker of this page chose to trust. Whoever holds that root can stamp any date, under any name.",
)


def figure(value: float | None) -> str:
    if value is None or math.isnan(value):
        return ""
    if math.isinf(value):
        return "infinite" if value > 0 else "minus infinite"
    value = steady(value) + 0.0
    if 0 < abs(value) < 0.001:
        return f"{value:.2g}"
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:,.1f}" if abs(value) >= 100 else f"{value:.3f}"


def span(interval: Interval | None) -> str:
    return f"{figure(interval[0])} to {figure(interval[1])}" if interval else ""


def timing(entrant: Entrant) -> str:
    if entrant.refused:
        return f"refused: {entrant.refused}"
    words = _TIMINGS[entrant.timing]
    if entrant.timing == "prospective" and own_roots(entrant.root, entrant.roster_root):
        words = "prospective, but only if you trust a root that is not built in"
    return f"{words}; a plain entry, dated by its roster" if entrant.plain else words


def group_of(table: Table) -> Definition:
    return _OWN_ROOT if table.roots else _GROUPS[table.group]


def skill_of(table: Table, standing: Placing) -> float | None:
    is_ratio = skill_name(table) == "relative skill"
    return standing.ranked_skill if is_ratio else standing.mean_difference


def tags(standing: Placing) -> Iterator[str]:
    """What a reader must know of an entry before trusting its score."""
    if standing.privileged:
        yield "saw the answers" if standing.saw_answers else "privileged"
    if isinstance(standing, TeamStanding) and standing.forfeited:
        yield f"forfeited {listed(standing.forfeited)}"
    if standing.unranked not in (None, "self-judged"):
        yield f"not ranked: {standing.unranked}"
    yield from standing.cautions


def download(manifest: PageManifest, release: Release) -> str | None:
    """The command that fetches the release, if it is known where from."""
    repository = release.recipe.dataset.repository or None
    revision = "main"
    if manifest.address:
        repository, _, revision = manifest.address.removeprefix("hf://datasets/").partition("@")
    if repository is None:
        return None
    pin = ["--expect", "release", "--digest", manifest.release]
    words = ["download", repository, "--revision", unquote(revision), *pin, "-o", "RELEASE"]
    return f"foreseal {shlex.join(words)}"


def check(manifest: PageManifest) -> str:
    """The maker's roots and signers appear only as blanks, for the reader to fill in."""
    trust = " --trust ROOT.pem" * len(manifest.roots)
    signers = " --signers SIGNERS" if manifest.signers_hash else ""
    if manifest.hidden is not None:
        return f"foreseal verify PAGE --release REVEALED --expect release --entries ENTRIES{trust}"
    return (
        f"foreseal verify RELEASE --expect release --digest {manifest.release}{trust}\n"
        f"foreseal verify PAGE --release RELEASE --expect release{trust}{signers}"
    )


def trust_cautions(manifest: PageManifest) -> Iterator[str]:
    for root in manifest.roots:
        yield (
            f"The maker of this page trusted a timestamp root that is not built in, with the "
            f"fingerprint {root}. Pass it as ROOT.pem only if you have your own reason to trust it, "
            "from someone other than the maker. Without it, the check ends as incomplete."
        )
    if manifest.signers_hash:
        whose = (
            "the maintainer, judges and auditors"
            if manifest.format >= 3
            else "the judges and auditors"
        )
        yield f"SIGNERS is your own list of the keys of {whose} whom you trust."


def about_the_answers(page: Leaderboard) -> str:
    if page.labels == "asserted":
        checked = "was verified in full" if page.verified else "was not verified in full"
        return f"The answers are the maintainer's word, and the release {checked} for this page."
    if page.verified:
        return f"The answers were derived again for this page, from {page.labels} labels."
    return (
        f"The answers rest on {page.labels} labels, and were not derived again for this page: only "
        "their checksums were checked."
    )


def enter(round: OpenRound) -> str:
    """As pages before format 3 have it."""
    scope = round_scope(round.name)
    hand_in = "submit" if round.inbox else "freeze"
    return (
        f"foreseal run RELEASE --scope {scope} --forecaster mine.py:forecast -o forecast.jsonl\n"
        f"foreseal {hand_in} RELEASE forecast.jsonl --round {round.name} --team NAME "
        "--key SSH_KEY -o receipt"
    )
