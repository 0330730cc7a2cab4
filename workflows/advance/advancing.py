"""`advance`: the steps, in order. Each looks at what is published, and does only what is missing."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from foreseal.builders.report import BuildReport
from foreseal.release.inbox import Inbox
from foreseal.release.reader import is_remote
from foreseal.release.trust.anchors import load_signers, load_trust
from foreseal.release.trust.ssh_keygen import fingerprint_of
from foreseal.schemas.base import Record
from foreseal.support.dates import parse_time
from foreseal.support.errors import CheckError, IncompleteError, InputError, public
from foreseal.support.paths import StrPath
from foreseal.verify.forecasts import Examiner
from foreseal.workflows.advance.closing import close_round, open_locks
from foreseal.workflows.advance.job import AdvanceJob, AdvanceStep, Head, read_config
from foreseal.workflows.advance.next_release import NextRelease, first_release
from foreseal.workflows.advance.outlook import RoundOutlook, Upcoming, outlooks, upcoming
from foreseal.workflows.advance.replies import answer_entries
from foreseal.workflows.advance.scores import judge_entries, publish_page
from foreseal.workflows.advance.shelves import Releases
from foreseal.workflows.advance.tables import Tables
from foreseal.workflows.rounds.close import CloseReport, require_organiser


class AdvanceReport(Record, frozen=True):
    """The `steps` that were done, or in a dry run are due, and why others are `unfinished`.

    `release` is where the newest release is now, and `open` has the deadlines that are still ahead.
    `closed` and `built` are the full reports of the rosters and releases that this run published.
    `exit_code` is 1 if something was missed for good, such as a roster. The first `warnings` say what.
    `needs_you` is as much of `unfinished` as no later run can mend. Only a dry run has `rounds`.
    """

    dry_run: bool
    release: str | None
    open: dict[str, datetime]
    steps: tuple[AdvanceStep, ...]
    warnings: tuple[str, ...]
    unfinished: tuple[str, ...]
    exit_code: int
    closed: tuple[CloseReport, ...]
    built: tuple[BuildReport, ...]
    needs_you: tuple[str, ...] = ()
    rounds: tuple[RoundOutlook, ...] = ()
    upcoming: tuple[Upcoming, ...] = ()


@public
def advance(
    config: StrPath, *, dry_run: bool = False, now: datetime | str | None = None
) -> AdvanceReport:
    """Do whatever is due in a benchmark's rounds. It is safe to kill, repeat, or run twice at once.

    It closes rounds, answers new entries, opens the locks, adds answers, opens the next round, and
    publishes the releases and the page. A step that fails is reported, and the others go on.

    Args:
        config: A TOML file, such as the one that `init` writes.
        dry_run: Change nothing. Say what is due, who has entered, what is missing and what is next.
        now: Act as if it were this time, in a dry run or to rehearse a synthetic contest.

    Returns:
        What was done and what is unfinished. Read its `exit_code`.

    Raises:
        InputError: The config or its key cannot be used.
    """
    try:
        moment = datetime.now(UTC) if now is None else parse_time(now)
    except ValueError as error:
        raise InputError(f"--now: {error}") from None
    return advance_at(Path(config), moment, dry_run, is_rehearsal=now is not None)


def advance_at(
    config: Path, now: datetime, dry_run: bool = False, is_rehearsal: bool = False
) -> AdvanceReport:
    """As if it were `now`. Timestamps keep their own clock, so this forges nothing."""
    with TemporaryDirectory(prefix="foreseal-advance-") as scratch:
        job = AdvanceJob(
            read_config(config), config.absolute(), now, dry_run, Path(scratch), is_rehearsal
        )
        fingerprint_of(job.key)
        run = _Run(job)
        with job.attempt():
            run.go()
    head = run.head
    deadlines = {name: each.deadline for name, each in head.rounds.items()} if head else {}
    codes = [error.exit_code for error in job.failures] + [CheckError.exit_code for _ in job.losses]
    lasting = [error for error in job.failures if not isinstance(error, IncompleteError)]
    return AdvanceReport(
        dry_run=dry_run,
        release=head.location if head else None,
        open={name: deadline for name, deadline in deadlines.items() if deadline > now},
        steps=tuple(job.steps),
        warnings=tuple(dict.fromkeys((*job.losses, *job.warnings))),
        unfinished=_lines(job.failures),
        exit_code=min(codes, default=0),
        closed=tuple(job.closed),
        built=tuple(job.built),
        needs_you=_lines(lasting),
        rounds=tuple(run.outlooks),
        upcoming=tuple(run.upcoming),
    )


def _lines(errors: Iterable[Exception]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(line for error in errors for line in str(error).split("\n")))


class _Run:
    """`head` is the newest release so far."""

    def __init__(self, job: AdvanceJob) -> None:
        self.job = job
        self.releases = Releases(job.place(job.config.releases))
        self.head: Head | None = None
        self.outlooks: list[RoundOutlook] = []
        self.upcoming: list[Upcoming] = []

    def go(self) -> None:
        job = self.job
        if not (head := self._newest()):
            first_release(job, self.releases)
            if not (head := self._newest()):
                return
        # Rosters come first: nothing else is lost for good by waiting.
        self._for_each_round(close_round, head)
        with job.attempt():
            answer_entries(job, head)
        self._for_each_round(open_locks, head)
        with job.attempt():
            self._publish_releases(head)
        head = self.head or head
        self._for_each_round(_make_room, head)
        self._for_each_round(judge_entries, head)
        with job.attempt():
            publish_page(job, head)
        if job.dry_run:
            self.outlooks += outlooks(job, head)

    def _newest(self) -> Head | None:
        self.head = _head(self.job, self.releases)
        return self.head

    def _for_each_round(self, step: Callable[[AdvanceJob, Head, str], None], head: Head) -> None:
        for period in head.rounds:
            with self.job.attempt():
                step(self.job, head, period)

    def _publish_releases(self, head: Head) -> None:
        job = self.job
        outcome = job.config.outcome
        if outcome.questions or outcome.answers or outcome.documents or job.config.hub:
            job.fetch()
        tables = Tables.of(job, head.inbox.store)
        done = None  # a Hub that lists a new tag late must not make this go round for ever
        while head.release.digest != done:
            done = head.release.digest
            due = NextRelease(job, head, self.releases, tables.with_the_hubs(job, head))
            self.upcoming = upcoming(job, head, due.timetable)
            if due.publish():
                head = self._newest() or head


def _make_room(job: AdvanceJob, head: Head, period: str) -> None:
    if not job.dry_run and job.now <= head.rounds[period].deadline:
        head.inbox.make_room(period)


def _head(job: AdvanceJob, releases: Releases) -> Head | None:
    if not (newest := releases.newest()):
        return None
    location, release = newest
    job.require_real_clock(release)
    rounds = release.recipe.rounds
    key = fingerprint_of(job.key)
    for name, each in rounds.items():
        if job.now <= each.closes:  # the wrong key should show long before the roster is due
            require_organiser(name, each, key)
    named = [each.inbox for each in sorted(rounds.values(), key=lambda r: r.closes) if each.inbox]
    if not named and job.config.schedule and job.config.schedule.inbox:
        named = [job.config.schedule.inbox]
    if not job.config.inbox and not (named and is_remote(named[-1])):
        raise InputError("no round names an inbox on the Hub, so give the config an `inbox`")
    inbox = Inbox(job.place(job.config.inbox or named[-1]))
    if not job.dry_run:
        inbox.store.create()
    signers = load_signers(job.maybe(job.config.signers))
    return Head(location, Examiner(release, load_trust(job.trust), signers), inbox)
