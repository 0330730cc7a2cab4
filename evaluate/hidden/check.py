"""Decides whether the scores of a page on withheld answers were true.

1. The reader's release must be the page's, or descend from it.
2. The answers are those that the page's release had committed to, with its corrections and no later.
3. A team is scored again if the answers are revealed and the reader has all of its entries. Any other
   team's score is taken as it is stated, and leaves the check incomplete.
4. All else on the page must follow from those scores.
5. A file that the reader names and the page does not list leaves the check incomplete.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from foreseal.evaluate.hidden.ladder import Rung
from foreseal.evaluate.hidden.ledger import LEDGER
from foreseal.evaluate.hidden.page import hidden_page, rungs_of
from foreseal.evaluate.hidden.withheld_questions import ExactScores, HiddenTestSet
from foreseal.evaluate.leaderboard.assemble import RESULTS, AssembledPage
from foreseal.evaluate.leaderboard.manifest import HiddenEntry, PageManifest
from foreseal.evaluate.leaderboard.verdicts import listed
from foreseal.evaluate.scoring import Scoring
from foreseal.release import layout
from foreseal.release.ancestors import oldest_first
from foreseal.release.checksums import sha256
from foreseal.release.folder import hash_files
from foreseal.release.reader import Release
from foreseal.release.sealed import Broken
from foreseal.schemas.findings import Finding
from foreseal.support.errors import IncompleteError, InputError
from foreseal.support.packing import read_packed
from foreseal.support.paths import StrPath, several
from foreseal.support.wording import counted
from foreseal.verify.report import Step

_WITHHELD = (
    "Its scores: they rest on answers that are still withheld. Once a release reveals them, pass that "
    "one as --release, and the entries as --entries"
)


def _files_by_hash(places: Sequence[StrPath]) -> dict[str, Path]:
    """The files that the reader has, or that lie anywhere in the reader's folders."""
    files: dict[str, Path] = {}
    for place in map(Path, several(places)):
        if not place.exists():
            raise InputError(f"{place}: there is no such file or folder")
        found = place.rglob("*") if place.is_dir() else [place]
        files |= {str(path): path for path in found if path.is_file()}
    return {hash: files[name] for name, hash in hash_files(files).items()}


def made_again(
    release: Release,
    manifest: PageManifest,
    stated: Mapping[str, Any],
    given: Sequence[StrPath],
    step: Step,
) -> AssembledPage:
    """The page that the rules above give. `step` learns what could not be checked."""
    own = next((each for each in oldest_first(release) if each.digest == manifest.release), None)
    if own is None:
        message = f"it is about {manifest.release}, and the release does not descend from that"
        raise Broken(Finding("digest", layout.PAGE, message))
    files = _files_by_hash(given)
    scoring = Scoring.of(release.protocol)
    entries = manifest.hidden or ()
    teams = defaultdict(list)
    for each in entries:
        teams[each.team].append(each)
    is_revealed = not scoring.is_withholding(release.recipe)
    whole = {t for t in teams if is_revealed and all(each.sha256 in files for each in teams[t])}
    try:
        test = HiddenTestSet(own, manifest)
        answers = scoring.revealed_answers(release, own) if is_revealed else {}
        scored = [_scored(test, e, files[e.sha256], answers) for e in entries if e.team in whole]
    except InputError as error:
        raise Broken(*(Finding("schema", layout.PAGE, each) for each in error.problems)) from None
    rungs = rungs_of(test, entries, scored)
    for task, team, rung in _stated_rungs(stated):
        is_of_an_entry = rung.sha256 in (each.sha256 for each in teams.get(team, ()))
        if task in rungs and is_of_an_entry and team not in whole:
            rungs[task][team] = rung

    if not is_revealed:
        step.lacks(_WITHHELD)
    elif lacking := sorted(teams.keys() - whole):
        step.lacks(
            f"The scores of {listed(lacking, most=20)}: pass all of a team's entries as --entries. "
            "Its maintainer has copies, under entries/ in the private folder"
        )
    if whole:
        names = listed(sorted(whole), most=20)
        step.notes.append(
            f"Scored again on the revealed answers: {counted(len(scored), 'entry', 'entries')}, of {names}"
        )
    for each in (entry for entry in entries if entry.columns):
        named = ", ".join(f"{key}={name}" for key, name in each.columns.items())
        step.notes.append(
            f"The entry {each.sha256[:12]} of {each.team} was read with --column {named}"
        )
    _report_strangers(
        given, {hash: files[hash] for hash in files.keys() - {e.sha256 for e in entries}}, step
    )
    step.not_checked += manifest.unchecked_refusals()
    step.not_checked.append(
        "Whether an entry was left off, or was made by someone who knew the answers"
    )
    return hidden_page(test, manifest, rungs)


def _report_strangers(given: Sequence[StrPath], others: Mapping[str, Path], step: Step) -> None:
    """Rule 5. A folder may well hold other files, so those are only named."""
    named = {Path(each) for each in several(given)}
    for path in sorted(named.intersection(others.values())):
        step.lacks(f"{path}: it is no entry of this page, so no score here is that of this file")
    if names := sorted({path.name for path in others.values() if path not in named} - {LEDGER}):
        step.not_checked.append(f"Files that are no entry of this page: {listed(names, most=8)}")


def _scored(
    test: HiddenTestSet, entry: HiddenEntry, path: Path, answers: Mapping[str, Any]
) -> tuple[HiddenEntry, ExactScores]:
    name = f"the entry {entry.sha256[:12]} of {entry.team}"
    if sha256(data := read_packed(path, name)) != entry.sha256:
        raise IncompleteError(f"{path}: it changed while it was being checked")
    exact = test.score(data, name, entry.columns, answers)
    if exact.gives_answers != entry.gives_answers:
        raise InputError(f"{name}: whether it gives probabilities is misstated")
    return entry, exact


def _stated_rungs(results: Mapping[str, Any]) -> list[tuple[str, str, Rung]]:
    """Each score with its task and team. JSON has null for one that is infinite."""
    found = []
    try:
        for board in results["boards"]:
            for each in board["standings"]:
                value = each["scores"][board["metric"]]["value"]
                rung = Rung(math.inf if value is None else float(value), each["result"]["sha256"])
                found.append((str(board["task"]), str(each["entry"]), rung))
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise Broken(Finding("schema", RESULTS, f"its scores cannot be read: {error!r}")) from None
    return found
