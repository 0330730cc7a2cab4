"""Where a contest stands, for the organiser: who has entered, what is missing, and what comes next."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from foreseal.release.corrections import is_decided
from foreseal.schemas.base import Record
from foreseal.schemas.rounds import round_scope
from foreseal.workflows.advance.closing import hub_files, own_forms, roster_due, sift_for
from foreseal.workflows.advance.job import AdvanceJob, Head
from foreseal.workflows.advance.recurring import Calendar
from foreseal.workflows.advance.schedule import Timetable

Stage = Literal["open", "awaits its roster", "has no roster", "awaits answers"]


class RoundOutlook(Record, frozen=True):
    """A round that is not over. The `absent` teams entered the round before it, and not this one.

    `refused` gives the reason for each entry that would not count. `unanswered` are the ids of the
    questions that lack a final answer, once the deadline has passed.
    """

    name: str
    state: Stage
    deadline: datetime
    entered: tuple[str, ...]
    absent: tuple[str, ...]
    refused: dict[str, str]
    unanswered: tuple[str, ...]


class Upcoming(Record, frozen=True):
    """What a run will do from some moment on, or what a person must have done by then."""

    at: datetime
    what: str


def outlooks(job: AdvanceJob, head: Head) -> Iterator[RoundOutlook]:
    names = list(head.rounds)
    for before, name in zip([None, *names], names, strict=False):
        if not is_decided(head.release, name):
            yield _outlook(job, head, name, before)


def _outlook(job: AdvanceJob, head: Head, name: str, before: str | None) -> RoundOutlook:
    release = head.release
    times = head.rounds[name]
    state: Stage
    refused = {}
    if register := head.roster(name):
        state = "awaits answers"
        pledges = register.labelled
    else:
        state = "open" if job.now <= times.deadline else "awaits its roster"
        if job.now > release.last_close(name):
            state = "has no roster"
        proposed = (each for request in head.inbox.requests() for each in request.hand_ins)
        found = (*head.inbox.kept([name]), *proposed)
        hand_ins = [each for each in found if each.period in (name, None)]
        hand_ins += [*own_forms(job, head, name), *hub_files(job, name)]
        sifted = sift_for(job, head, name, hand_ins)
        pledges = dict(sifted.entered)
        refused = {hand_in: each.reason for hand_in, each in sifted.refused.items()}

    last = head.roster(before) if before else None
    regulars = {each.team for each in last.roster.entries} if last else set()
    answers = release.answers
    asked = () if state == "open" else release.scopes[round_scope(name)]
    is_final = release.protocol.is_settled
    return RoundOutlook(
        name=name,
        state=state,
        deadline=times.deadline,
        entered=tuple(pledges),
        absent=tuple(sorted(regulars - {each.commitment.team for each in pledges.values()})),
        refused=refused,
        unanswered=tuple(id for id in asked if id not in answers or not is_final(answers[id])),
    )


def upcoming(job: AdvanceJob, head: Head, timetable: Timetable) -> list[Upcoming]:
    events = []
    for name, times in head.rounds.items():
        if not head.has_roster(name):
            events.append(Upcoming(roster_due(job, times), f"the roster of {name} is made"))
        if times.reveals:
            events.append(Upcoming(times.reveals, f"the entries of {name} are revealed"))
    events += [Upcoming(each.announced, f"{each.name} opens") for each in timetable.ahead[:3]]
    if job.config.schedule:
        calendar = Calendar(job.config.schedule)
        taken = {each.deadline for each in head.rounds.values()}
        taken |= {each.deadline for each in timetable.ahead}
        free = calendar.after(job.now)
        while free in taken:
            free = calendar.after(free)
        needed = (
            f"the round {calendar.name_for(free)} would have its deadline, but has no questions"
        )
        events.append(Upcoming(free, needed))
    return sorted((each for each in events if each.at > job.now), key=lambda each: each.at)
