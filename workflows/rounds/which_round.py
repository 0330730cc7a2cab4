"""Which round a command means."""

from collections.abc import Callable
from datetime import UTC, datetime

from foreseal.release.corrections import open_round, voided_rounds
from foreseal.release.reader import Release
from foreseal.schemas.recipe import Round


def round_in_time(release: Release, named: str | None, limit: Callable[[Round], datetime]) -> str:
    """The one named, or else the only open one whose `limit` has not passed."""
    now, voided = datetime.now(UTC), voided_rounds(release)
    ahead = [
        name
        for name, each in release.recipe.rounds.items()
        if release.is_open(name) and name not in voided and now <= limit(each)
    ]
    return open_round(release, named or (ahead[0] if len(ahead) == 1 else None))
