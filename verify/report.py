"""Decides a report's verdict from its steps: a finding is a fault, and an unfinished step a gap."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from foreseal.release.trust.root import Root
from foreseal.schemas.base import Record
from foreseal.schemas.findings import Finding
from foreseal.schemas.rounds import Timing
from foreseal.verify.verdict import Verdict, Verification, decide, worst

Kind = Literal["release", "page", "receipt", "roster", "folder"]
Identification = Literal["digest", "signature"]
Status = Literal["ok", "failed", "incomplete", "skipped"]


class Check(Record, frozen=True):
    name: str
    status: Status


class VerifyReport(Verification, frozen=True):
    """What `verify` found.

    `skipped` names absent files, `notes` what was established, `not_checked` what was not. If a
    withdrawn paper's text is all that keeps the verdict from `ok`, then `excused` says so.
    `identified_by` is what shows who made it, if anything does. `next_command` checks a page in full,
    where only its checksums were checked.
    """

    kind: Kind
    digest: str | None
    synthetic: bool
    checks: tuple[Check, ...]
    findings: tuple[Finding, ...]
    skipped: tuple[str, ...]
    notes: tuple[str, ...]
    not_checked: tuple[str, ...]
    excused: tuple[str, ...] = ()
    identified_by: Identification | None = None
    next_command: str | None = None


class ForecastReport(Verification, frozen=True):
    """What a receipt proves.

    `timing` is null unless a forecast was revealed and nothing was found wrong, and
    `commitment_timing` is that of the public part alone. `commitment` and `roster` are hashes, and
    `root` and `roster_root` are behind their stamps. `stamped_by` is the stamp's time plus its
    accuracy. `key` signed the commitment; it is the team's only if `authenticated`.

    In a time-locked round, `revealed` says how the forecast came out: by its `lock`; by `hand`, which
    is provisional until the beacon is checked; or not at all, since the entry is `forfeited`.

    A `plain` entry has no stamp or key of its own, so `stamped_by` and `root` are its roster's.
    """

    release: str
    synthetic: bool
    timing: Timing | None = None
    commitment_timing: Timing | None = None
    team: str | None = None
    period: str | None = None
    deadline: datetime | None = None
    stamped_by: datetime | None = None
    authority: str | None = None
    roster: str | None = None
    authenticated: bool = False
    findings: tuple[Finding, ...] = ()
    warnings: tuple[str, ...] = ()
    root: Root | None = None
    roster_root: Root | None = None
    key: str | None = None
    commitment: str | None = None
    revealed: Literal["lock", "hand", "forfeited"] | None = None
    plain: bool = False


@dataclass
class Step:
    """What one step has found so far. `stamped_by` is from the earliest valid stamp that it saw."""

    name: str
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)
    excused: list[str] = field(default_factory=list)
    ran: bool = False
    whole: bool = True
    stamped_by: datetime | None = None
    identified_by: Identification | None = None

    def lacks(self, what: str) -> None:
        """Record something that this step should have checked and could not."""
        self.whole = False
        self.not_checked.append(what)

    def excuse(self, what: str) -> None:
        """Record a gap that an honest release may have for good, and that stops no other command."""
        self.excused.append(what)
        self.not_checked.append(what)

    @property
    def verdict(self) -> Verdict:
        return decide(has_fault=bool(self.findings), has_gap=not self.whole or bool(self.excused))

    @property
    def status(self) -> Status:
        return self.verdict if self.ran or self.findings else "skipped"


def report_of(
    kind: Kind,
    steps: Collection[Step],
    digest: str | None = None,
    synthetic: bool = False,
    absent: tuple[str, ...] = (),
) -> VerifyReport:
    """A step that was skipped counts too, since it may have said what it lacked."""
    is_sound = all(step.whole and not step.findings for step in steps)
    return VerifyReport(
        verdict=worst(*(step.verdict for step in steps)),
        kind=kind,
        digest=digest,
        synthetic=synthetic,
        checks=tuple(Check(step.name, step.status) for step in steps),
        findings=tuple(finding for step in steps for finding in step.findings),
        skipped=absent,
        notes=tuple(note for step in steps for note in step.notes),
        not_checked=tuple(gap for step in steps for gap in step.not_checked),
        excused=tuple(gap for step in steps for gap in step.excused) if is_sound else (),
        identified_by=next(filter(None, (step.identified_by for step in steps)), None),
    )
