"""Reading each entry by itself, so that an invalid one is refused and stops no other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from foreseal.evaluate.entries import Entry, read_entry
from foreseal.evaluate.intervals import IntervalMethod
from foreseal.evaluate.leaderboard.records import Entrant
from foreseal.evaluate.sheets import Sheet
from foreseal.release.folder import printable
from foreseal.release.reader import Release
from foreseal.support.errors import ForesealError, InputError, public
from foreseal.support.options import with_options
from foreseal.support.paths import StrPath


@dataclass
class Admission:
    release: Release
    scope: str | None
    allow_missing: bool
    method: IntervalMethod
    trust: Sequence[StrPath]
    signers: StrPath | None
    entrants: list[Entrant] = field(default_factory=list)
    sheets: list[tuple[Entrant, Sheet]] = field(default_factory=list)
    revealed: set[tuple[str | None, str | None]] = field(default_factory=set)

    def admit(self, paths: Sequence[Path], judged: Sequence[Path]) -> None:
        of = {folder: self.release.protocol.judged_entry(folder) for folder in judged}
        for path in paths:
            entrant = Entrant(printable(path.name if path.is_dir() else path.stem))
            try:
                scope = None if path.is_dir() else self.scope
                entry = public(read_entry)(
                    self.release, path, scope, self.allow_missing, self.trust
                )
                entrant = _described(entrant, entry)
                sheets = list(
                    self._sheets(entry, [folder for folder in judged if of[folder] == entry.hash])
                )
            except ForesealError as error:
                self._enter(replace(entrant, refused=_reason(error, [path, *judged])))
                continue
            if entry.receipt is not None and entry.receipt.timing == "prospective":
                self.revealed.add((entry.receipt.period, entry.receipt.team))
            entrant = self._enter(entrant)
            self.sheets += [(entrant, sheet) for sheet in sheets]
        hashes = {entrant.sha256 for entrant in self.entrants if entrant.sha256}
        for folder in (each for each in judged if of[each] not in hashes):
            self._enter(
                Entrant(printable(folder.name), "these are not sound judgments of any entry here")
            )

    def _enter(self, entrant: Entrant) -> Entrant:
        taken = {each.name for each in self.entrants}
        plain = "".join(char if char.isprintable() else "?" for char in entrant.name)
        names = (plain, *(f"{plain} ({number})" for number in range(2, len(taken) + 3)))
        self.entrants.append(
            replace(entrant, name=next(name for name in names if name not in taken))
        )
        return self.entrants[-1]

    def _sheets(self, entry: Entry, judgments: Sequence[Path]) -> Iterator[Sheet]:
        protocol = self.release.protocol
        scorer = with_options(
            protocol.score,
            f"the protocol {protocol.name}",
            judgments=judgments,
            signers=self.signers if judgments else None,
        )
        footings = set()
        for sheet in scorer(self.release, entry, self.method).sheets:
            if (footing := (sheet.task, sheet.judge, sheet.may_rank)) in footings:
                raise InputError(f"it was judged twice by {sheet.judge}; pass one of those folders")
            footings.add(footing)
            if sheet.columns:
                yield sheet


def _described(entrant: Entrant, entry: Entry) -> Entrant:
    submission, receipt = entry.submission, entry.receipt
    entrant = replace(
        entrant,
        sha256=entry.hash,
        scope=entry.scope,
        timing="retrospective",
        privileged=submission.privileged,
        missing=len(submission.missing),
    )
    if receipt is None:
        return entrant
    return replace(
        entrant,
        name=receipt.team,
        timing=receipt.timing,
        authority=receipt.authority,
        stamped_by=receipt.stamped_by,
        authenticated=receipt.authenticated,
    )


def _reason(error: ForesealError, paths: Sequence[Path]) -> str:
    """The first cause, without the folders of this machine."""
    reason = error.problems[0]
    for path in paths:
        reason = reason.replace(str(path), path.name)
    more = len(error.problems) - 1
    return printable(reason) + (f" (and {more:,} more)" if more else "")
