"""Step 5: nothing that an ancestor published has moved, and the rosters are sound."""

from collections.abc import Iterator

from foreseal.release import layout
from foreseal.release.ancestors import ancestors
from foreseal.release.folder import hash_file
from foreseal.release.reader import Release
from foreseal.release.sealed import Broken
from foreseal.release.trust.timestamps import Trust
from foreseal.schemas.findings import Finding
from foreseal.schemas.periods import spell_time
from foreseal.schemas.rounds import LatePaper
from foreseal.verify.files import Inventory
from foreseal.verify.forecasts import published_roster
from foreseal.verify.inheritance import open_rounds
from foreseal.verify.report import Step
from foreseal.verify.rows import offset_of


def check_lineage(release: Release, inventory: Inventory, step: Step, trust: Trust) -> None:
    step.ran = True
    try:
        line = list(ancestors(release))
        for ancestor in line:
            step.findings += _check_papers(release, ancestor, inventory, step)
            step.notes.append(
                f"Descends from {ancestor.digest} (version {ancestor.dataset.version})"
            )
        step.findings += _check_listing(release, line)
        _check_rosters(release, step, trust)
    except Broken as broken:
        step.findings += [Finding("lineage", each.path, each.message) for each in broken.findings]


def _check_papers(
    release: Release, ancestor: Release, inventory: Inventory, step: Step
) -> Iterator[Finding]:
    """Step 3 has shown the files to be sorted, so the ancestor's rows are a prefix of each."""
    until = ancestor.recipe.corpus.until
    for field in ancestor.recipe.fields:
        for name in (layout.corpus(field), layout.memberships(field)):
            if name not in inventory.sound:
                step.whole = False
                continue
            path = release.sealed.locate(name)
            with path.open("rb") as file:
                size = offset_of(file, path.stat().st_size, (until, ""))
            if hash_file(path, size) != ancestor.sealed.hashes.get(name):
                message = (
                    f"its rows before {until} are not those of the ancestor {ancestor.digest[:19]}"
                )
                yield Finding("lineage", name, message)
    late = f"{layout.ancestor(ancestor.digest)}/{layout.LATE}"
    if any(row.date >= until for row in release.sealed.rows(late, LatePaper)):
        yield Finding("lineage", late, f"it lists a paper as late that is not dated before {until}")


def _check_listing(release: Release, line: list[Release]) -> Iterator[Finding]:
    expected = {
        f"{layout.ancestor(ancestor.digest)}/{name}"
        for ancestor in line
        for name in (*layout.COPIED, layout.LATE)
    }
    rosters = tuple(f"{layout.roster(period)}/" for period in release.recipe.rounds)
    for name in sorted(expected - release.sealed.hashes.keys()):
        yield Finding(
            "lineage", name, f"a copy of an ancestor needs it, but {layout.SUMS} lacks it"
        )
    for name in sorted(release.sealed.hashes.keys() - expected):
        if layout.is_history(name) and not name.startswith(rosters):
            yield Finding("lineage", name, "it belongs to no ancestor and no round")


def _check_rosters(release: Release, step: Step, trust: Trust) -> None:
    rounds = open_rounds(release)
    for period in release.recipe.rounds:
        if register := published_roster(release, period, rounds, trust):
            teams = f"The roster of {period}, with {len(register.roster.entries):,} team(s)"
            if register.stamp.status != "valid":
                step.not_checked.append(f"{teams}: {register.void}")
            else:
                state = register.void or f"stamped by {spell_time(register.stamp.by)}, in time"
                step.notes.append(f"{teams}: {state}")
