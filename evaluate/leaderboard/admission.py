"""Reading each entry by itself, so that an invalid one is refused and stops no other.

A page publishes only the rows of a submission whose questions are over, and a receipt only if
it is sound and its round has answers or was voided. Anything else may be a secret forecast, or a file
that a glob caught by mistake.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from dataclasses import replace as with_changes
from functools import cache, partial
from pathlib import Path, PurePosixPath

from msgspec import UNSET
from msgspec.structs import replace

from foreseal.evaluate.amended_scores import Scorer, score_entry
from foreseal.evaluate.entries import Entry, read_entry
from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.leaderboard.judges import JudgeFolder
from foreseal.evaluate.leaderboard.manifest import (
    ENTRIES,
    JUDGMENTS,
    PARQUET,
    LeftOut,
    PageManifest,
    place,
)
from foreseal.evaluate.leaderboard.names import Claim, Right, allot
from foreseal.evaluate.leaderboard.results import Entrant
from foreseal.evaluate.leaderboard.rosters import Rosters
from foreseal.evaluate.scoring import Scoring
from foreseal.evaluate.sheets import Scorecard, Sheet
from foreseal.release.bundles import Files, is_receipt, under
from foreseal.release.checksums import sha256
from foreseal.release.corrections import as_ranked
from foreseal.release.folder import printable
from foreseal.release.reader import Release
from foreseal.release.submissions import ReadOptions, canonical_rows, canonical_table
from foreseal.release.trust.anchors import load_signers
from foreseal.schemas.rounds import round_scope
from foreseal.support.atomic import write_files
from foreseal.support.errors import ForesealError, InputError, public
from foreseal.support.frames import EntrySource, SavedRows
from foreseal.support.options import with_options
from foreseal.support.parallel import in_order
from foreseal.support.paths import StrPath
from foreseal.verify.forecasts import Receipt
from foreseal.verify.report import ForecastReport

_LARGE_BYTES = 128 * 1024
_STRAY = "these are not sound judgments of any entry here"
_LATER_TEXT = "may have seen text from after the cutoff"
_STILL_LOCKED = "it is time-locked and has forecasts for open questions, so it waits for the beacon"
_WHOLE_ROUND = "a receipt is ranked on its whole round, and never on a slice; leave it out"
_BY_A_TEAM = "its judgments are signed by a team's key, which never counts as a judge's"


@dataclass(frozen=True)
class Scored:
    """An entry with its sheets, and its row in the results. `scorer` can score it again."""

    entrant: Entrant
    entry: Entry
    sheets: Sequence[Sheet]
    scorer: Scorer


@dataclass
class _Input:
    """A file, a folder or some `rows` that were passed for the page. It is published if it has `files`."""

    label: str
    place: str
    name: str
    path: Path | None = None
    rows: SavedRows | None = None
    examined: Receipt | None = None
    entry: Entry | None = None
    scorer: Scorer | None = None
    sheets: Sequence[Sheet] = ()
    files: Files = field(default_factory=dict)
    refused: str | None = None
    is_copy: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def receipt(self) -> ForecastReport | None:
        return self.examined.report if self.examined and self.files else None


class Admission:
    """The entries of one page.

    Args:
        rosters: Those of the release.
        manifest: What was handed in, and the options.
        paths: Where each input is now, by its place.
        reading: How the submissions are read.
        signers: The allowed-signers file of the judges.
        method: How intervals are made.
        audited: The questions that count under some auditor's answers.
        scratch: An empty folder. Judgments are scored from copies of just what will be published.
        is_made_again: Whether the inputs are a page's own copies.
    """

    def __init__(
        self,
        rosters: Rosters,
        manifest: PageManifest,
        paths: Mapping[str, EntrySource],
        reading: ReadOptions,
        signers: StrPath | None,
        method: IntervalMethod,
        audited: Collection[str],
        scratch: Path,
        is_made_again: bool,
    ) -> None:
        self._is_made_again = is_made_again
        self._rosters = rosters
        self._manifest = manifest
        self._paths = paths
        self._reading = reading
        self._release = rosters.release
        self._scratch = scratch
        self._signers_file = signers
        self._signers = load_signers(signers)
        self._judged: dict[str, tuple[str | None, JudgeFolder]] = {}
        self._method = method
        self._audited = audited
        self._ranked = cache(partial(as_ranked, self._release))
        self._publishable = cache(self._publishable_in)
        judgments = [self._input(JUDGMENTS, label) for label in manifest.judgments]
        for each in judgments:
            self._stage(each)
        self._entries = self._examined([self._input(ENTRIES, each) for each in manifest.entries])
        self._team_keys = {each.key for each in rosters.pledges.values()}
        self._team_keys |= {each.key for each in self.receipts}
        self._score_all()
        self._settle_judgments(judgments)
        self._all = [*self._entries, *judgments]
        self.entrants = self._named([*self._entries, *(j for j in judgments if j.refused)])

    @property
    def receipts(self) -> list[ForecastReport]:
        return [each.receipt for each in self._entries if each.receipt is not None]

    @property
    def scored(self) -> list[Scored]:
        return [
            Scored(entrant, each.entry, each.sheets, each.scorer)
            for each, entrant in zip(self._entries, self.entrants, strict=False)
            if each.entry and each.scorer and not each.refused
        ]

    @property
    def files(self) -> Files:
        return {name: data for each in self._all for name, data in each.files.items()}

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(note for each in self._entries for note in each.notes))

    @property
    def left_out(self) -> dict[str, LeftOut]:
        unpublished = (each for each in self._all if not each.files)
        return {each.place: LeftOut(each.name, str(each.refused)) for each in unpublished}

    @property
    def judged_as(self) -> dict[str, str]:
        """The hash by which judgments name each submission that has any, by its place."""
        judged = {about for about, _ in self._judged.values()} if self._manifest.format > 1 else ()
        plain = (
            (each.place, each.entry) for each in self._entries if each.files and not each.examined
        )
        return {where: entry.hash for where, entry in plain if entry and entry.hash in judged}

    def _input(self, kind: str, label: str) -> _Input:
        where = place(kind, label)
        if left_out := self._manifest.left_out.get(where):
            return _Input(label, where, left_out.name, refused=left_out.reason)
        path = self._paths[where]
        stem = label.removesuffix(PurePosixPath(label).suffix)
        if isinstance(path, SavedRows):
            return _Input(label, where, stem, rows=path)
        return _Input(label, where, label if path.is_dir() else stem, path)

    def _stage(self, folder: _Input) -> None:
        if folder.path and (about := Scoring.of(self._release.protocol).judged_entry(folder.path)):
            with self._refusing(folder):
                judged = public(JudgeFolder.read)(folder.path, self._rosters.trust)
                self._judged[folder.place] = about, judged
                write_files(self._scratch / folder.place, judged.files)

    def _examined(self, entries: list[_Input]) -> list[_Input]:
        """The same entries with their receipts judged, and after them those that only locks held."""
        if self._manifest.slice:
            if receipts := [each.label for each in entries if is_receipt(each.path)]:
                raise InputError(*(f"{label}: {_WHOLE_ROUND}" for label in receipts))
            return entries
        for each in entries:
            if each.path and is_receipt(each.path):
                with self._refusing(each):
                    each.examined = public(self._rosters.examine)(each.path)
        for each in entries:
            if each.examined:
                self._keep(each, self._rosters.settle(each.examined))
        present = [each.receipt for each in entries if each.receipt is not None]
        for label, examined in self._rosters.unlock(present):
            entries.append(_Input(label, place(ENTRIES, label), label))
            self._keep(entries[-1], examined)
        _refuse_copies(entries)
        return entries

    def _keep(self, each: _Input, examined: Receipt) -> None:
        each.examined = examined
        report = examined.report
        is_forfeited = report.revealed == "forfeited"
        if self._is_still_locked(report):
            each.refused = _STILL_LOCKED
        elif report.period in self._rosters.shown and (examined.forecast or is_forfeited):
            each.files = under(each.place, examined.files)
            each.name = each.label
        if is_forfeited:
            each.refused = f"it is forfeited: {report.findings[0]}"

    def _is_still_locked(self, report: ForecastReport) -> bool:
        """A receipt is published whole, so one that was revealed by hand waits for all its answers."""
        is_over = report.period in self._rosters.voided
        if report.revealed != "hand" or is_over or self._manifest.format == 1:
            return False
        asked = self._release.scope(round_scope(str(report.period)))
        return any(each.id not in self._release.answers for each in asked)

    def _score_all(self) -> None:
        """Arrow reads and writes large files while it lets another thread run, so those go two at a time."""
        large = []
        for each in self._entries:
            if _is_large(each.path):
                large.append(each)
            else:
                self._score(each)
        with ThreadPoolExecutor(2) as pool:
            list(in_order(pool, self._score, large, 3))

    def _score(self, each: _Input) -> None:
        if each.refused:
            return
        path = each.path or Path(each.label)
        scope = None if each.examined else self._manifest.scope
        # A voided round has no scores, but its entries show whether that could have moved the lead.
        is_voided = each.receipt is not None and each.receipt.period in self._rosters.voided
        with self._refusing(each):
            entry = public(read_entry)(
                self._release,
                each.rows or path,
                scope,
                self._manifest.allow_missing,
                trust=(),
                part=self._manifest.slice,
                examined=each.examined,
                reading=self._reading
                if each.examined is None
                else ReadOptions(by_cell=self._reading.by_cell),
                needs_outcome=not is_voided,
            )
            files = each.files
            if not each.examined:
                entry = self._as_published(each, entry, path)
                files = self._copy(each, entry, path)
            each.entry = entry
            each.scorer = self._scorer(each, entry)
            sheets: Sequence[Sheet] = ()
            if not is_voided:
                sheets = score_entry(self._release, entry, each.scorer, self._method).sheets
            cautions = (_LATER_TEXT,) if entry.submission.later_text else ()
            each.sheets = [with_changes(s, cautions=cautions + s.cautions) for s in sheets]
            each.files = files

    def _as_published(self, handed: _Input, entry: Entry, path: Path) -> Entry:
        """As much of a submission as the page holds, and so as much as it may score."""
        if self._manifest.format == 1:
            return entry
        ranked = self._ranked(entry.scope)
        given = entry.submission
        counted, shown = self._publishable(entry.scope)
        if counted.isdisjoint(given.forecasts):
            is_withholding = ranked.protocol.is_withholding(ranked.recipe)
            mend = "; --private DIR ranks on withheld ones" if is_withholding else ""
            raise InputError(
                f"{handed.rows or path}: none of its {given.noun}s is for a question with a public "
                f"answer{mend}"
            )
        forecasts = given.forecasts
        if not shown.issuperset(forecasts):
            forecasts = {id: each for id, each in forecasts.items() if id in shown}
        missing = [id for id in given.missing if id in counted]
        submission = with_changes(given, forecasts=forecasts, missing=missing)
        hash = self._manifest.judged_as.get(handed.place, entry.hash)
        return with_changes(entry, submission=submission, hash=hash)

    def _publishable_in(self, scope: str) -> tuple[set[str], set[str]]:
        """The ids of a scope's questions that count, and of all whose forecasts a page may hold."""
        ranked = self._ranked(scope)
        questions = ranked.scope(scope)
        counted = {
            each.id
            for each in questions
            if ranked.is_scored(each.id)
            or self._release.is_scored(each.id)
            or each.id in self._audited
        }
        over = filter(self._rosters.is_over, questions) if self._manifest.format >= 3 else ()
        return counted, counted | {each.id for each in over}

    def _copy(self, handed: _Input, entry: Entry, path: Path) -> Files:
        manifest = self._manifest
        if manifest.format == 1:
            return {handed.place: public(path.read_bytes)()}
        rows = self._ranked(entry.scope), entry.submission, entry.questions
        if manifest.format < 3 or (table := canonical_table(*rows)) is None:
            lines = canonical_rows(*rows, with_outputs=not manifest.is_earlier)
            return {manifest.rows_file(handed.place): lines}
        from foreseal.support import parquet  # Arrow is slow to load

        # An entrant's own bytes are never kept, since they could hold more than their rows.
        if not self._is_made_again or not parquet.holds(data := path.read_bytes(), table):
            data = parquet.as_parquet(table)
        return {manifest.rows_file(handed.place, PARQUET): data}

    def _scorer(self, each: _Input, entry: Entry) -> Scorer:
        """What scores an entry once for each folder of judgments, or once if it has none."""
        own = {(each.name if each.receipt is None else str(each.receipt.team)).casefold()}
        folders = [where for where, (about, _) in self._judged.items() if about == entry.hash]
        scorers = [self._judged_by(folder, own) for folder in folders]

        def score(release: Release, entry: Entry, method: IntervalMethod) -> Scorecard:
            sheets: dict[object, Sheet] = {}
            for scorer, cautions in scorers or [(Scoring.of(release.protocol).score, ())]:
                scoring = scorer(release, entry, method)
                each.notes += scoring.details.get("notes", ())
                for sheet in scoring.sheets:
                    if (footing := (sheet.task, sheet.judge, sheet.may_rank)) in sheets:
                        raise InputError(
                            f"it was judged twice by {sheet.judge}; pass one of those folders"
                        )
                    sheets[footing] = with_changes(sheet, cautions=cautions + sheet.cautions)
            return Scorecard(list(sheets.values()))

        return score

    def _judged_by(self, folder: str, names: set[str]) -> tuple[Scorer, tuple[str, ...]]:
        """A scorer that trusts no team's key, and a caution if that made a difference."""
        protocol = self._release.protocol
        _, judged = self._judged[folder]
        by_a_team = self._signers is not None and judged.is_signed_by_teams_alone(
            self._signers, self._team_keys, self._rosters.teams | names
        )
        scorer = with_options(
            Scoring.of(protocol).score,
            f"the protocol {protocol.name}",
            judgments=[self._scratch / folder],
            signers=None if by_a_team else self._signers_file,
        )
        return scorer, (_BY_A_TEAM,) if by_a_team else ()

    def _settle_judgments(self, folders: Sequence[_Input]) -> None:
        published = {each.entry.hash for each in self._entries if each.entry and each.files}
        for each in folders:
            about, judged = self._judged.get(each.place, (None, None))
            if judged and about in published:
                each.files = under(each.place, judged.files)
            else:
                each.refused = each.refused or _STRAY

    def _named(self, inputs: Sequence[_Input]) -> list[Entrant]:
        names = allot([self._claim(each) for each in inputs], self._rosters.teams)
        entrants = list(map(_entrant, inputs, names))
        if self._manifest.format < 3:
            return entrants
        keys = (None if each.receipt is None else each.receipt.key for each in inputs)
        return [replace(each, key=key or UNSET) for each, key in zip(entrants, keys, strict=True)]

    def _claim(self, each: _Input) -> Claim:
        receipt = each.receipt
        if receipt is None or each.is_copy:
            return Claim(each.name, Right.REFUSED if each.refused else Right.FILE)
        if (team := self._rosters.team_of(receipt)) is None:
            return Claim(str(receipt.team), Right.RECEIPT, receipt.period, receipt.key)
        is_listed = receipt.commitment in self._rosters.pledges
        right = Right.ROSTERED if is_listed else Right.AUTHENTICATED
        return Claim(team, right, receipt.period, receipt.key)

    @contextmanager
    def _refusing(self, each: _Input) -> Iterator[None]:
        try:
            yield
        except ForesealError as error:
            spelled: dict[EntrySource, str] = {
                self._scratch / where: label for where, label in self._manifest.places().items()
            }
            if each.path:
                spelled[each.path] = each.label
            if each.rows:
                spelled[each.rows] = each.name
            each.refused = _reason(error, spelled)


def _is_large(path: Path | None) -> bool:
    with suppress(OSError):  # which reading it turns into the entry's reason
        return path is not None and path.is_file() and path.stat().st_size >= _LARGE_BYTES
    return False


def _refuse_copies(entries: Sequence[_Input]) -> None:
    """Of the receipts of one commitment, the one that proves most stands."""
    first: dict[str | None, _Input] = {}
    sound = [(each.receipt, each) for each in entries if each.receipt is not None]
    for receipt, each in sorted(sound, key=lambda pair: _weakness(pair[0])):
        if (original := first.setdefault(receipt.commitment, each)) is not each:
            each.refused = f"it is a copy of {original.label}"
            each.is_copy = True


def _weakness(receipt: ForecastReport) -> tuple[int, bool]:
    doubt = {"prospective": 0, "unregistered": 0, "unproven": 2}.get(str(receipt.timing), 1)
    return doubt, receipt.key is None


def _entrant(each: _Input, name: str) -> Entrant:
    if not each.files:
        return Entrant(name, each.refused)
    receipt = each.receipt
    entry = each.entry
    known = {
        "file": each.place,
        "sha256": entry.hash if entry else None,
        "later_text": True if entry and entry.submission.later_text else UNSET,
        "privileged": entry is not None and entry.submission.privileged,
        "missing": len(entry.submission.missing) if entry else 0,
    }
    entrant = replace(Entrant(name, each.refused), **known)
    if receipt is None:
        [(file, data)] = each.files.items()
        scope = entry and entry.scope
        return replace(entrant, file=file, sha256=sha256(data), scope=scope, timing="retrospective")
    return replace(
        entrant,
        scope=round_scope(str(receipt.period)),
        timing=receipt.timing,
        authority=receipt.authority,
        stamped_by=receipt.stamped_by,
        authenticated=receipt.authenticated,
        root=receipt.root,
        roster_root=receipt.roster_root,
        plain=receipt.plain or UNSET,
    )


def _reason(error: ForesealError, labels: Mapping[EntrySource, str]) -> str:
    """The first cause, without the folders of this machine."""
    reason, *others = error.problems
    # A cause that names the file and no line sums up the others.
    sums_up = any(reason.startswith(f"{path}: ") for path in labels)
    for path, label in labels.items():
        reason = reason.replace(str(path), label)
    return printable(reason) + (f" (and {len(others):,} more)" if others and not sums_up else "")
