"""`advance`: the steps, in order. Each looks at what is published, and does only what is missing."""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from foreseal.builders.report import BuildReport
from foreseal.release.inbox import Inbox
from foreseal.release.reader import is_remote
from foreseal.release.trust.anchors import load_signers, load_trust
from foreseal.release.trust.ssh_keygen import fingerprint_of
from foreseal.schemas.base import Record
from foreseal.support.errors import CheckError, InputError, public
from foreseal.support.paths import StrPath
from foreseal.verify.forecasts import Examiner
from foreseal.workflows.advance.entries import answer_entries, close_round, open_locks
from foreseal.workflows.advance.job import AdvanceJob, AdvanceStep, Head, read_config
from foreseal.workflows.advance.next_release import first_release, next_release
from foreseal.workflows.advance.scores import judge_entries, publish_page
from foreseal.workflows.advance.shelves import Releases
from foreseal.workflows.rounds.close import CloseReport, require_organiser


class AdvanceReport(Record, frozen=True):
    """The `steps` that were done, or in a dry run are due, and why others are `unfinished`.

    `release` is where the newest release is now, and `open` has the deadlines that are still ahead.
    `closed` and `built` are the full reports of the rosters and releases that this run published.
    `exit_code` is 1 if something was missed for good, such as a roster. The first `warnings` say what.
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


@public
def advance(config: StrPath, *, dry_run: bool = False) -> AdvanceReport:
    """Do whatever is due in a benchmark's rounds. It is safe to kill, repeat, or run twice at once.

    It answers new entries, closes rounds, opens their locks, resolves them, opens the next, and
    publishes the releases and the page. A step that fails is reported, and the next run takes it up.

    Args:
        config: A TOML file, such as the one that `init` writes.
        dry_run: Only say what is due.

    Returns:
        What was done and what is unfinished. Read its `exit_code`.

    Raises:
        InputError: The config or its key cannot be used.
    """
    return advance_at(Path(config), datetime.now(UTC), dry_run)


def advance_at(config: Path, now: datetime, dry_run: bool = False) -> AdvanceReport:
    """As if it were `now`, for the demo. Timestamps keep their own clock, so this forges nothing."""
    with TemporaryDirectory(prefix="foreseal-advance-") as scratch:
        job = AdvanceJob(read_config(config), config.absolute().parent, now, dry_run, Path(scratch))
        fingerprint_of(job.place(job.config.key))
        releases = Releases(job.place(job.config.releases))
        head = None
        with job.attempt():
            if not (head := _head(job, releases)):
                first_release(job, releases)
                head = _head(job, releases)
        if head and _see_to_entries(job, head):
            with job.attempt():
                done = None  # a Hub that lists a new tag late must not make this go round for ever
                while head.release.digest != done and next_release(job, head, releases):
                    done = head.release.digest
                    head = _head(job, releases) or head
            for period in head.rounds:
                with job.attempt():
                    judge_entries(job, head, period)
            with job.attempt():
                publish_page(job, head)
    deadlines = {name: each.deadline for name, each in head.rounds.items()} if head else {}
    codes = [error.exit_code for error in job.failures] + [CheckError.exit_code for _ in job.losses]
    return AdvanceReport(
        dry_run=dry_run,
        release=head.location if head else None,
        open={name: deadline for name, deadline in deadlines.items() if deadline > now},
        steps=tuple(job.steps),
        warnings=tuple(dict.fromkeys((*job.losses, *job.warnings))),
        unfinished=tuple(line for error in job.failures for line in str(error).split("\n")),
        exit_code=min(codes, default=0),
        closed=tuple(job.closed),
        built=tuple(job.built),
    )


def _see_to_entries(job: AdvanceJob, head: Head) -> bool:
    """Returns whether the rosters and beacons are all there, for the next release to carry."""
    with job.attempt():
        answer_entries(job, head)
    failed = len(job.failures)
    for step in (close_round, open_locks):
        for period in head.rounds:
            with job.attempt():
                step(job, head, period)
    return len(job.failures) == failed


def _head(job: AdvanceJob, releases: Releases) -> Head | None:
    if not (newest := releases.newest()):
        return None
    location, release = newest
    rounds = release.recipe.rounds
    key = fingerprint_of(job.place(job.config.key))
    for name, each in rounds.items():
        if job.now <= each.closes:  # the wrong key should show long before the roster is due
            require_organiser(name, each, key)
    named = [each.inbox for each in sorted(rounds.values(), key=lambda r: r.closes) if each.inbox]
    if not job.config.inbox and not (named and is_remote(named[-1])):
        raise InputError("no round names an inbox on the Hub, so give the config an `inbox`")
    inbox = Inbox(job.place(job.config.inbox or named[-1]))
    if not job.dry_run:
        inbox.store.create()
    signers = load_signers(job.maybe(job.config.signers))
    return Head(location, Examiner(release, load_trust(job.trust), signers), inbox)
