"""Which round a command means."""

from collections.abc import Callable
from datetime import UTC, datetime

from foreseal.release.corrections import open_round, standing_rounds
from foreseal.release.reader import Release
from foreseal.schemas.recipe import Round


def round_in_time(release: Release, named: str | None, limit: Callable[[Round], datetime]) -> str:
    """The one named, or else the only open one whose `limit` has not passed."""
    now = datetime.now(UTC)
    rounds = standing_rounds(release)
    ahead = [name for name in rounds if release.is_open(name) and now <= limit(rounds[name])]
    return open_round(release, named or (ahead[0] if len(ahead) == 1 else None))
