"""`leaderboard --private`: admit new entries to the ledger, and score their teams."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from foreseal.evaluate.hidden import ladder
from foreseal.evaluate.hidden.ledger import Ledger, LedgerRow, open_ledger
from foreseal.evaluate.hidden.page import hidden_page, rungs_of
from foreseal.evaluate.hidden.withheld_questions import ExactScores, HiddenTestSet
from foreseal.evaluate.leaderboard.assemble import AssembledPage
from foreseal.evaluate.leaderboard.given import GivenEntry
from foreseal.evaluate.leaderboard.manifest import (
    ENTRIES,
    HiddenEntry,
    LeftOut,
    PageManifest,
    place,
)
from foreseal.evaluate.scoring import Scoring
from foreseal.release.checksums import sha256
from foreseal.release.folder import printable
from foreseal.release.reader import Release
from foreseal.schemas import rounds
from foreseal.support.errors import InputError, public, warn
from foreseal.support.file_names import lies_beside_data
from foreseal.support.frames import EntrySource, SavedRows
from foreseal.support.packing import read_packed

_NAMELESS = re.compile(
    r"(submission|prediction|pred|answer|output|result|forecast|entry|test)s?|samples_.*|\d+", re.I
)
# The cause itself could quote a prediction.
_INVALID = "it is not a valid submission for the withheld questions; `foreseal check` says why"


def page_on_withheld_answers(
    release: Release, manifest: PageManifest, given: Mapping[str, GivenEntry], private: Path
) -> AssembledPage:
    """The page of the teams that are `given` by their labels, with all that each has ever entered."""
    answers = Scoring.of(release.protocol).withheld_answers(release, private)
    test = HiddenTestSet(release, manifest)
    files = list(_entries_in(given))
    left_out = {}
    with open_ledger(private) as ledger:
        scorer = _Scorer(test, answers, ledger)
        for team, label, path in files:
            if reason := scorer.admit(team, label, path):
                left_out[place(ENTRIES, label)] = LeftOut(label, reason)
        teams = {team for team, _, _ in files}
        scored = list(scorer.scored(teams))
    entries = tuple(entry for entry, _ in scored)
    manifest = replace(manifest, entries=(), columns={}, left_out=left_out, hidden=entries)
    return hidden_page(test, manifest, rungs_of(test, entries, scored))


def _entries_in(given: Mapping[str, GivenEntry]) -> Iterator[tuple[str, str, EntrySource]]:
    """Each entry's team, label and file. A folder is a team, with its entries in order of name."""
    for label, entry in given.items():
        if isinstance(path := entry.source, SavedRows):
            yield str(entry.name), label, path
            continue
        if (path / "public" / rounds.COMMITMENT).exists():
            raise InputError(f"{path}: this is a receipt, and no round asks a withheld question")
        if not path.is_dir():
            yield entry.name or _team_of(path), label, path
            continue
        own = [
            each for each in path.iterdir() if each.is_file() and not lies_beside_data(each.name)
        ]
        if not own:
            raise InputError(f"{path}: this folder holds no entry")
        for each in sorted(own, key=lambda file: (len(file.name), file.name)):
            yield entry.name or printable(path.name), printable(f"{label}/{each.name}"), each


def _team_of(file: Path) -> str:
    """Its name, or its folder's if that tells nothing. It never depends on the other entries."""
    return printable(file.parent.name if _NAMELESS.fullmatch(file.stem) else file.stem)


class _Scorer:
    def __init__(self, test: HiddenTestSet, answers: Mapping[str, Any], ledger: Ledger) -> None:
        self._test = test
        self._answers = answers
        self._ledger = ledger
        # The scores of the entries just admitted, by their places in the ledger.
        self._fresh: dict[int, ExactScores] = {}

    def admit(self, team: str, label: str, source: EntrySource) -> str | None:
        """Add an entry to the ledger, unless it is there. Returns the reason if it is refused."""
        test = self._test
        manifest = test.manifest
        try:
            if isinstance(source, SavedRows):
                data = source.data
                label = source.name
            else:
                data = public(read_packed)(source, label)
            hash = sha256(data)
            if not manifest.columns and self._is_known(team, hash):
                return None
            exact = test.score(data, label, manifest.columns, self._answers)
            entry = HiddenEntry(team, hash, exact.gives_answers, dict(exact.columns))
            if self._is_known(team, hash, entry.columns):
                return None
            if exact.missing and not manifest.allow_missing:
                raise InputError(f"{label}: {exact.missing}")
        except InputError as error:
            warn(error.problems[0])
            return _INVALID
        if reason := self._limit_reached(team):
            return reason
        if manifest.columns and not exact.columns:
            warn(f"{label}: --column was not applied, since it can be read as it is")
        for note in exact.notes:
            warn(note if note.startswith(label) else f"{label}: {note}")
        self._fresh[len(self._ledger.rows)] = exact
        self._ledger.add(LedgerRow(test.scope, entry), data)
        return None

    def scored(self, teams: Container[str]) -> Iterator[tuple[HiddenEntry, ExactScores]]:
        """All that the teams have entered on this scope, in the ledger's order."""
        for number, row in enumerate(self._ledger.rows):
            if row.scope == self._test.scope and row.entry.team in teams:
                exact = self._fresh.get(number) or self._score_again(row.entry)
                yield replace(row.entry, gives_answers=exact.gives_answers), exact

    def _score_again(self, entry: HiddenEntry) -> ExactScores:
        name = f"an earlier entry of {entry.team}"
        return self._test.score(self._ledger.read(entry), name, entry.columns, self._answers)

    def _is_known(self, team: str, hash: str, columns: Mapping[str, str] | None = None) -> bool:
        """With `columns`, only if it was read by the same ones. A slip in them can then be mended."""
        own = (row.entry for row in self._ledger.rows if row.scope == self._test.scope)
        return any((e.team, e.sha256) == (team, hash) and columns in (None, e.columns) for e in own)

    def _limit_reached(self, team: str) -> str | None:
        withheld = min(self._test.sizes.values())
        counts = Counter(row.entry.team for row in self._ledger.rows)
        if counts[team] >= (most := ladder.most_entries_a_team(withheld)):
            return f"its team has had the {most:,} entries that one may have before the reveal"
        if counts.total() >= (most := ladder.most_entries(withheld)):
            return f"the withheld questions have had the {most:,} entries that they can bear"
        return None
