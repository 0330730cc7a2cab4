"""The steps that close a round's roster and open its locks."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from foreseal.release import layout
from foreseal.release.hand_ins import HandIn, from_path
from foreseal.release.inbox import RECEIPTS
from foreseal.release.trust.receipts import Register, too_late
from foreseal.release.trust.request_beacon import obtain_beacon
from foreseal.schemas import rounds
from foreseal.schemas.chains import Beacon
from foreseal.schemas.recipe import Round
from foreseal.schemas.times import spell_time
from foreseal.support import canonical
from foreseal.support.errors import CheckError, IncompleteError
from foreseal.verify.plain_entries import choose_plain, is_export_of
from foreseal.verify.sifting import Sifted, sift
from foreseal.workflows.advance.forecast_hub import ForecastHub
from foreseal.workflows.advance.job import AdvanceJob, Head
from foreseal.workflows.advance.whole_files import Watch
from foreseal.workflows.rounds.close import make_roster, secret_for
from foreseal.workflows.rounds.reveal import forfeits, receipt_files

# An entry that is stamped in the deadline's last second has this long to arrive.
GRACE = timedelta(minutes=10)
# After this long, a beacon that has not come no longer holds up the round's answers.
PATIENCE = timedelta(days=7)
_ONE_COPY_SECONDS = 5


def roster_due(job: AdvanceJob, times: Round) -> datetime:
    """A hub gets longer, since it has its last pull requests to merge."""
    quarter = (times.closes - times.deadline) / 4
    return times.deadline + (quarter if job.config.hub else min(GRACE, quarter))


def close_round(job: AdvanceJob, head: Head, period: str) -> None:
    """Sign, stamp and publish the roster. A round that nobody entered gets an empty one."""
    times = head.rounds[period]
    if not head.release.is_open(period):
        return
    last_close = head.release.last_close(period)
    if head.has_roster(period):
        if job.now <= last_close:
            _require_counting(head, period)
        return
    if job.now < roster_due(job, times):
        _look_at_forms(job, head, period)
        return
    if job.now > last_close:
        job.losses.append(
            f"{period} has no roster, and none can count after {too_late(times, last_close)}. Its "
            "stamps still prove each entry's time, but it can no longer be proved that a team made "
            "only one: its entries score as unregistered, and any plain ones not at all"
        )
        return
    # For half the time, what cannot be fetched or read is waited for. It must not sink the round.
    halfway = times.deadline + (times.closes - times.deadline) / 2
    is_urgent = job.now > halfway
    is_fetched = False
    if (job.config.forms or job.config.hub) and times.plain:
        with job.attempt():
            job.fetch()
            is_fetched = True
    of_the_hub = hub_files(job, period)
    if job.config.hub and not (is_fetched and of_the_hub):
        lack = f"the hub's checkout may lack files of {period}"
        if not is_urgent:
            job.warnings.append(f"{lack}, so the roster waits until {spell_time(halfway)}")
            return
        is_up_to_date = is_fetched and job.config.outcome.fetch
        notes = job.warnings if is_up_to_date else job.losses
        notes.append(f"{lack}, and its roster could wait no longer")
    hand_ins, state = head.inbox.read(period, skip_unfetched=is_urgent)
    forms = own_forms(job, head, period)
    sifted = sift_for(job, head, period, [*hand_ins, *forms, *of_the_hub])
    saved = [_saved(job, each) for each in forms if each.name in sifted.plain.exports]
    if job.config.forms and times.plain and not _is_any_final(saved, times):
        lack = f"no export of the form of {period} is known to be from after its deadline"
        if not is_urgent:
            job.warnings.append(f"{lack}, so the roster waits for one until {spell_time(halfway)}")
            job.needs_a_person(*sifted.plain.unusable.values())
            return
        notes = job.warnings if None in saved else job.losses
        notes.append(f"{lack}, so the roster may lack some who filled it in")

    detail = f"entered: {', '.join(sifted.entered) or 'nobody'}; refused: {len(sifted.refused):,}"
    if job.now > times.closes:
        detail += "; it is marked as late"
    if not job.dry_run:
        files, report = make_roster(head.examiner, period, sifted, state, job.key, job.config.tsa)
        if not head.inbox.store.add(layout.roster(period), files):
            return
        job.closed.append(report)
        job.warnings += sifted.plain.warnings
        refused = (each.name for each in of_the_hub if each.name in sifted.refused)
        job.warnings += [f"{name} is refused: {sifted.refused[name].reason}" for name in refused]
        detail += f"; roster {report.roster}"
    job.did("close", period, detail)


def own_forms(job: AdvanceJob, head: Head, period: str) -> list[HandIn]:
    """The exports that the config names, but for other rounds' and any that is being written."""
    paths = job.found(job.config.forms) if head.rounds[period].plain else []
    unsteady = Watch(paths).changed()
    forms = (from_path(path) for path in map(Path, paths) if path not in unsteady)
    return [each for each in forms if is_export_of(each, head.release, period)]


def hub_files(job: AdvanceJob, period: str) -> list[HandIn]:
    hub = ForecastHub.of(job)
    return hub.hand_ins(period) if hub else []


def _look_at_forms(job: AdvanceJob, head: Head, period: str) -> None:
    """A heading that matches no question should show while it can still be mended."""
    plain = choose_plain(own_forms(job, head, period), head.release, period, secret_for(job.key))
    job.warnings += plain.warnings
    job.needs_a_person(*plain.unusable.values())


def _saved(job: AdvanceJob, export: HandIn) -> datetime | None:
    """None if it is as old as the config: a checkout or a copy gives every file the same time."""
    seconds = Path(export.name).stat().st_mtime
    if abs(seconds - job.config_file.stat().st_mtime) < _ONE_COPY_SECONDS:
        return None
    return datetime.fromtimestamp(seconds, UTC)


def _is_any_final(saved: Sequence[datetime | None], times: Round) -> bool:
    if datetime.now(UTC) < times.deadline:  # a rehearsal, which runs ahead of the files' times
        return bool(saved)
    return any(each and each >= times.deadline for each in saved)


def _require_counting(head: Head, period: str) -> None:
    """Whatever sits in the roster's place must show up while there is still time to remove it."""
    if (register := head.roster(period)) and register.void:
        place = f"{head.inbox.location}/{layout.roster(period)}"
        raise CheckError(f"{place}: {register.void}; remove it before the round closes")


def open_locks(job: AdvanceJob, head: Head, period: str) -> None:
    """Publish the beacon beside the roster, and then each team's whole receipt."""
    times = head.rounds[period]
    store = head.inbox.store
    folder = f"{RECEIPTS}/{period}"
    if not times.reveals or job.now < times.reveals or store.has(folder):
        return
    if register := head.roster(period):
        pledges = register.labelled
    elif head.release.is_open(period) and job.now <= head.release.last_close(period):
        return  # the roster may still come
    else:
        entered = sift_for(job, head, period, head.inbox.kept([period])).entered
        pledges = {label: each for label, each in entered.items() if not each.commitment.plain}
    if not pledges:
        return
    if job.dry_run:
        job.did("reveal", period, f"locked: {', '.join(pledges)}")
        return

    job.unrevealed.add(period)
    if beacon := _beacon(job, period, times, register):
        kept = f"{layout.roster(period)}/{rounds.BEACON}"
        if store.has(layout.roster(period)) and store.get(kept) is None:
            store.write({kept: canonical.document(beacon)})
        entries = head.examiner.open_all(pledges, beacon)
        lost = forfeits(entries)
        if store.add(folder, receipt_files(entries)):
            opened = ", ".join(team for team in entries if team not in lost) or "none"
            job.did("reveal", period, f"opened: {opened}; forfeited: {', '.join(lost) or 'none'}")
    job.unrevealed.remove(period)


def _beacon(job: AdvanceJob, period: str, times: Round, register: Register | None) -> Beacon | None:
    """None once it is no longer waited for."""
    try:
        return (register and register.beacon) or obtain_beacon(times, job.maybe(job.config.beacon))
    except IncompleteError:
        if times.reveals and job.now < times.reveals + PATIENCE:
            raise
    job.warnings.append(
        f"the beacon of {period} is more than {PATIENCE.days} days overdue. Teams may reveal by "
        "hand: list their receipts under `entries`, and the standings are marked provisional"
    )
    return None


def sift_for(job: AdvanceJob, head: Head, period: str, hand_ins: Iterable[HandIn]) -> Sifted:
    earlier = head.examiner.keys_before(period, head.inbox_rosters().values())
    return sift(hand_ins, period, head.examiner, earlier, secret=secret_for(job.key))
