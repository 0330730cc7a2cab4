"""The steps that deal with entries: answering them, closing the roster and opening the locks."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import timedelta

from foreseal.release import layout
from foreseal.release.checksums import sha256
from foreseal.release.hand_ins import HandIn
from foreseal.release.inbox import RECEIPTS, REPLIES, Request
from foreseal.release.stores import HubStore
from foreseal.release.trust.receipts import Pledge
from foreseal.release.trust.request_beacon import obtain_beacon
from foreseal.schemas import rounds
from foreseal.schemas.times import spell_time
from foreseal.support import canonical
from foreseal.support.errors import CheckError, IncompleteError
from foreseal.verify.sifting import Sifted, pledge_of, sift
from foreseal.workflows.advance.job import AdvanceJob, Head
from foreseal.workflows.rounds.close import make_roster
from foreseal.workflows.rounds.reveal import forfeits, receipt_files

# An entry that is stamped in the deadline's last second has this long to arrive.
GRACE = timedelta(minutes=10)
# After this long, a beacon that has not come no longer holds up the next release.
PATIENCE = timedelta(days=7)


def answer_entries(job: AdvanceJob, head: Head) -> None:
    """Tell each new entry the result of its checks: on its pull request, or in a file."""
    if isinstance(store := head.inbox.store, HubStore):
        _answer_requests(job, head, store)
        return
    unresolved = list(filter(head.release.is_open, head.rounds))
    answered = store.sizes()
    new = [each for each in head.inbox.kept(unresolved) if _reply_file(each) not in answered]
    replies = _replies(job, head, new, keep=False)
    for each in new:
        if not job.dry_run:
            store.write({_reply_file(each): f"{each.name}: {replies[each.name]}\n".encode()})
        job.did("answer", None, f"{each.name}: {replies[each.name]}")


def _answer_requests(job: AdvanceJob, head: Head, store: HubStore) -> None:
    requests = list(head.inbox.requests())
    new = [each for request in requests for each in request.hand_ins]
    replies = _replies(job, head, new, keep=not job.dry_run)
    for request in requests:
        lines = [f"{each.name}: {replies[each.name]}" for each in request.hand_ins]
        lines = lines or [f"#{request.number}: it holds no new entry; `foreseal submit` makes one"]
        with job.attempt():
            if request.failure:
                raise IncompleteError(f"pull request #{request.number}: {request.failure}")
            if not job.dry_run:
                store.hub.close_request(request.number, _comment(request, lines))
            for line in lines:
                job.did("answer", None, line)


def _replies(job: AdvanceJob, head: Head, new: Sequence[HandIn], keep: bool) -> dict[str, str]:
    """What to tell each hand-in, by its name. With `keep`, the sound ones are filed first."""
    replies = {}
    periods = defaultdict(list)
    for each in new:
        if isinstance(pledge := pledge_of(each, head.examiner), Pledge):
            periods[pledge.commitment.period].append((each, pledge.without_files()))
            if keep:
                head.inbox.keep(each)
        else:
            replies[each.name] = f"refused: {pledge.reason}"
    for period, pairs in periods.items():
        rivals = [*head.inbox.kept([period]), *(each for each, _ in pairs)]
        refused = _sift(head, period, rivals).refused
        register = head.roster(period)
        for each, pledge in pairs:
            if register and register.entry(pledge):
                reply = f"it is on the roster of {period}"
            elif each.name in refused:
                reply = f"refused: {refused[each.name].reason}"
            elif register or job.now > pledge.round.closes:
                reply = f"its stamp is timely, but {period} was closed before it was seen"
            else:
                reply = (
                    f"accepted for {pledge.commitment.team} in {period}, stamped by "
                    f"{spell_time(pledge.stamp.by)}; a later entry of the team would replace it"
                )
            replies[each.name] = reply
    return replies


def _comment(request: Request, lines: Sequence[str]) -> str:
    """The lines quote the entrant, so they are set as code and can hold no link or mention."""
    quoted = "\n".join(f"    {line}" for line in lines)
    return (
        f"Checked at commit {request.commit or 'none'}:\n\n{quoted}\n\n"
        "A sound entry is copied to main as it was checked, so this request is closed and not merged. "
        "Whatever is pushed to it now does not count; open a new one."
    )


def _reply_file(hand_in: HandIn) -> str:
    name = re.sub(r"[^\w.-]", "_", hand_in.name.rpartition("/")[2][:140], flags=re.ASCII)
    version = hand_in.digest or sha256(f"{hand_in.name} {hand_in.problem}".encode())
    return f"{REPLIES}/{name}.{version[:8]}.txt"


def close_round(job: AdvanceJob, head: Head, period: str) -> None:
    """Sign, stamp and publish the roster. A round that nobody entered gets an empty one."""
    times = head.rounds[period]
    span = times.closes - times.deadline
    if head.has_roster(period):
        if job.now <= times.closes:
            _require_counting(head, period)
        return
    if job.now < times.deadline + min(GRACE, span / 4):
        return
    if job.now > times.closes:
        if head.release.is_open(period):
            job.losses.append(
                f"{period} closed at {spell_time(times.closes)} without a roster, and none can count "
                "now. Its stamps still prove each entry's time, but it can no longer be proved that "
                "a team made only one: its entries score as unregistered, and not as prospective"
            )
        return
    # For half the time a request that cannot be fetched is waited for. It must not sink the round.
    is_urgent = job.now > times.deadline + span / 2
    hand_ins, state = head.inbox.read(period, skip_unfetched=is_urgent)
    sifted = _sift(head, period, hand_ins)
    detail = f"entered: {', '.join(sifted.entered) or 'nobody'}; refused: {len(sifted.refused):,}"
    if not job.dry_run:
        key = job.place(job.config.key)
        files, report = make_roster(head.examiner, period, sifted, state, key, job.config.tsa)
        if not head.inbox.store.add(layout.roster(period), files):
            return
        job.closed.append(report)
        detail += f"; roster {report.roster}"
    job.did("close", period, detail)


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
    else:
        pledges = dict(_sift(head, period, head.inbox.kept([period])).entered)
    if not pledges:
        return
    if job.dry_run:
        job.did("reveal", period, f"locked: {', '.join(pledges)}")
        return
    try:
        beacon = (register and register.beacon) or obtain_beacon(
            times, job.maybe(job.config.beacon)
        )
    except IncompleteError:
        if job.now < times.reveals + PATIENCE:
            raise
        job.warnings.append(
            f"the beacon of {period} is more than {PATIENCE.days} days overdue. Teams may reveal by "
            "hand: list their receipts under `entries`, and the standings are marked provisional"
        )
        return
    kept = f"{layout.roster(period)}/{rounds.BEACON}"
    if store.has(layout.roster(period)) and kept not in store.sizes():
        store.write({kept: canonical.document(beacon)})
    entries = head.examiner.open_all(pledges, beacon)
    lost = forfeits(entries)
    if store.add(folder, receipt_files(entries)):
        opened = ", ".join(team for team in entries if team not in lost) or "none"
        job.did("reveal", period, f"opened: {opened}; forfeited: {', '.join(lost) or 'none'}")


def _sift(head: Head, period: str, hand_ins: Iterable[HandIn]) -> Sifted:
    earlier = head.examiner.keys_before(period, head.inbox_rosters().values())
    return sift(hand_ins, period, head.examiner, earlier)
