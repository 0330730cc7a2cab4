"""Which rounds have closed, and when their answers are due, without a clock in the page."""

from datetime import datetime

from foreseal.evaluate.scoring import Scoring
from foreseal.release.corrections import standing_rounds
from foreseal.release.reader import Release
from foreseal.schemas.rounds import round_scope


def outcome_times(release: Release, round: str) -> list[datetime]:
    """The moments from which a round's outcomes may be known, as far as they are stated."""
    asked = (release.questions[id] for id in release.scopes.get(round_scope(round), ()))
    times = (release.protocol.known_from(release.recipe, each) for each in asked)
    return sorted(filter(None, times))


def answers_due(release: Release, round: str) -> datetime:
    last = max(outcome_times(release, round), default=release.recipe.rounds[round].closes)
    return Scoring.of(release.protocol).answers_due(release, round, last)


def last_moment(release: Release, now: datetime) -> datetime | None:
    """The last moment before `now` at which a round's state changed. It is a page's `as_of`."""
    moments = [
        moment
        for name, round in standing_rounds(release).items()
        for moment in (round.deadline, round.closes, answers_due(release, name))
    ]
    return max((each for each in moments if each <= now), default=None)


def closed_rounds(release: Release, as_of: datetime | None) -> list[str]:
    """By the page's clock, or by the release itself: it has their roster, or answers from later."""
    latest = max(filter(None, (as_of, release.not_before())), default=None)
    return [
        name
        for name, round in standing_rounds(release).items()
        if not release.is_open(name)
        or release.has_roster(name)
        or (latest is not None and round.closes <= latest)
    ]
