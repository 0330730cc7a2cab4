"""`leaderboard`."""

import shlex
from collections.abc import Sequence
from itertools import filterfalse
from pathlib import Path

from foreseal.evaluate.intervals import method_named
from foreseal.evaluate.leaderboard.admission import Admission
from foreseal.evaluate.leaderboard.boards import make_boards
from foreseal.evaluate.leaderboard.records import Leaderboard
from foreseal.evaluate.leaderboard.render import render
from foreseal.release.folder import printable
from foreseal.release.reader import Release, open_release
from foreseal.release.trust.anchors import load_signers, load_trust
from foreseal.release.trust.timestamps import Trust
from foreseal.release.write_seal import require_unsealed
from foreseal.support.atomic import new_folder, write_files
from foreseal.support.errors import public
from foreseal.support.paths import StrPath, several
from foreseal.verify.forecasts import published_roster
from foreseal.verify.inheritance import open_rounds

_NOTES = (
    "Intervals are 95%, clustered by field. They assume independent fields, and are not adjusted "
    "for the number of comparisons.",
    "Only a prospective entry is shown to have existed before its outcome.",
)


@public
def leaderboard(
    release: StrPath,
    entries: Sequence[StrPath],
    output: StrPath,
    *,
    scope: str | None = None,
    allow_missing: bool = False,
    interval: str = "t",
    judgments: Sequence[StrPath] = (),
    signers: StrPath | None = None,
    trust: Sequence[StrPath] = (),
) -> Leaderboard:
    """Score submissions and receipts, and write one page with JSON, CSV and Markdown beside it.

    `scope` and `allow_missing` apply to plain submissions. An invalid entry is shown as refused.
    """
    method = method_named(interval)
    opened, roots = open_release(release), load_trust(trust)
    # Faults of the release or of the options must stop the command, and not be blamed on entries.
    _ = (
        opened.answers,
        opened.questions,
        opened.scopes,
        scope and opened.scope(scope),
        load_signers(signers),
    )
    rosters = _rosters(opened, roots)
    paths, judged = _in_order(entries), _in_order(judgments)
    require_unsealed(Path(output))
    with new_folder(Path(output)) as root:
        admission = Admission(opened, scope, allow_missing, method, trust, signers)
        admission.admit(paths, judged)
        unrevealed = {
            p: tuple(t for t in teams if (p, t) not in admission.revealed)
            for p, teams in rosters.items()
        }
        options = [("--scope", scope), ("--interval", None if interval == "t" else interval)]
        named = [
            *(("--judgments", each) for each in judged),
            *(("--trust", each) for each in several(trust)),
        ]
        options += [
            (flag, _bare(Path(path))) for flag, path in (*named, ("--signers", signers)) if path
        ]
        words = [
            *map(_bare, paths),
            *(word for flag, value in options if value for word in (flag, value)),
        ]
        about = opened.recipe.dataset
        page = Leaderboard(
            release=opened.digest,
            name=about.name,
            version=about.version,
            synthetic=about.synthetic,
            labels=getattr(opened.recipe, "labels", "asserted"),
            interval=interval,
            command=f"foreseal verify RELEASE --expect release --digest {opened.digest}\n"
            + "foreseal leaderboard RELEASE "
            + shlex.join([*words, *["--allow-missing"] * allow_missing, "-o", "page"]),
            entries=tuple(admission.entrants),
            unrevealed={period: teams for period, teams in unrevealed.items() if teams},
            boards=make_boards(opened, admission.sheets, method),
            notes=(*_NOTES, *opened.protocol.notes(opened)),
        )
        write_files(root, render(page, opened))
    return page


def _in_order(paths: Sequence[StrPath]) -> list[Path]:
    """Each once and by name, so that the order of the arguments changes no byte."""
    given = {Path(each).absolute() for each in several(paths)}
    works = {
        path.with_name(f"{path.name}.run") for path in given
    }  # a glob matches a run's folder too
    return sorted(given - works, key=lambda path: (path.name, path))


def _bare(path: Path) -> str:
    """A page is published, so it names no folder of this machine."""
    return "./" * path.name.startswith("-") + printable(path.name)


def _rosters(release: Release, trust: Trust) -> dict[str, list[str]]:
    rounds = open_rounds(release)
    resolved = filterfalse(release.is_open, release.recipe.rounds)
    registers = {period: published_roster(release, period, rounds, trust) for period in resolved}
    return {
        period: [entry.team for entry in each.roster.entries]
        for period, each in registers.items()
        if each
    }
