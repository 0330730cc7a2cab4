"""Decides whether a roster holds the very table that a team handed in to a plain round.

It does if it lists an entry with the team's name, which the file is called after, and with the
table's forecasts. The file's own hash is not enough: the roster could pair it with other forecasts.
"""

from collections.abc import Mapping
from pathlib import Path

from foreseal.release.checksums import sha256
from foreseal.release.hand_ins import require_small
from foreseal.release.reader import Release
from foreseal.release.sealed import Broken
from foreseal.release.team_names import team_of_file
from foreseal.release.trust.receipts import Pledge, Register
from foreseal.schemas.findings import Finding
from foreseal.schemas.rounds import ROSTER
from foreseal.support.errors import IncompleteError, InputError
from foreseal.verify.plain_entries import plain_forecast


def listed_table(
    release: Release, registers: Mapping[str, Register | None], path: Path
) -> tuple[Pledge, bytes]:
    """The entry and its forecast. `registers` are by round. Raises Broken if it is not listed."""
    require_small(str(path), [path.stat().st_size])
    data = path.read_bytes()
    period, forecast = _as_an_entry(release, list(registers), data, path)
    if (register := registers[period]) is None:
        raise IncompleteError(f"the release has no roster of {period} yet; pass it as --roster")
    team = team_of_file(path.name, period)
    listed = [(each, plain) for each in register.pledges if (plain := each.commitment.plain)]
    own = [(each, plain) for each, plain in listed if each.commitment.team == team]
    for pledge, plain in own:
        if plain.forecast == sha256(forecast):
            return pledge, forecast
    if any(plain.file == sha256(data) for _, plain in own):
        message = f"it lists the hash of this file for {team}, but with other forecasts"
    elif own:
        message = f"it lists another table for {team}"
    else:
        reasons = [each.reason for each in register.roster.refused if each.team == team]
        cause = f", and says: {reasons[0]}" if reasons else "; a table is called after its team"
        message = f"it lists no plain entry of {team} for {period}{cause}"
    raise Broken(Finding("mismatch", ROSTER, message))


def _as_an_entry(
    release: Release, periods: list[str], data: bytes, path: Path
) -> tuple[str, bytes]:
    """The last of the rounds for which a table is a valid entry."""
    errors = []
    for period in sorted(periods, key=lambda name: release.recipe.rounds[name].deadline)[::-1]:
        try:
            return period, plain_forecast(release, period, data, str(path))
        except InputError as error:
            errors.append(error)
    raise errors[0]
