"""`freeze`: commit to a forecast, and have the commitment timestamped."""

import re
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from foreseal.forecast.records import read_manifest
from foreseal.release import layout
from foreseal.release.ancestors import open_round
from foreseal.release.bundles import under
from foreseal.release.checksums import format_sums, sha256
from foreseal.release.folder import hash_files, printable, walk
from foreseal.release.reader import open_release
from foreseal.release.submissions import canonical_row, read_forecasts
from foreseal.release.trust.anchors import load_trust
from foreseal.release.trust.request_stamps import obtain_stamps
from foreseal.release.trust.root import Root
from foreseal.release.trust.ssh_keygen import make_signature
from foreseal.release.trust.timestamps import roots_of
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas import rounds
from foreseal.schemas.base import NAME_PATTERN, NAME_RULE, Record
from foreseal.schemas.periods import spell_time
from foreseal.schemas.rounds import Commitment, Provenance, round_scope
from foreseal.support import VERSION, canonical
from foreseal.support.atomic import new_folder, write_files
from foreseal.support.errors import CheckError, InputError, public
from foreseal.support.paths import StrPath, several
from foreseal.support.text import byte_chunks, read_whole


class FreezeReport(Record, frozen=True):
    release: str
    synthetic: bool
    team: str
    period: str
    commitment: str
    questions: int
    deadline: datetime
    stamped_by: datetime
    authorities: tuple[str, ...]
    key: str | None
    warnings: tuple[str, ...]
    root: Root | None = None
    roots: tuple[Root, ...] = ()


@public
def freeze(
    release: StrPath,
    submission: StrPath,
    output: StrPath,
    *,
    team: str,
    round: str | None = None,
    tsa: Sequence[str] = (),
    trust: Sequence[StrPath] = (),
    include: Sequence[StrPath] = (),
    key: StrPath | None = None,
) -> FreezeReport:
    """Write a receipt for an open round. Without a verified, timely stamp there is no receipt."""
    if not re.fullmatch(NAME_PATTERN, team):
        raise InputError(f"the team name {team!r} is not {NAME_RULE}")
    opened, roots = open_release(release), load_trust(trust)
    period = open_round(opened, round)
    deadline = opened.recipe.rounds[period].deadline
    if (now := datetime.now(UTC)) > deadline:
        raise CheckError(
            f"the deadline of {period} was {spell_time(deadline)}; it is too late to freeze"
        )
    questions = opened.scope(round_scope(period))
    parsed = read_forecasts(
        opened,
        read_whole(byte_chunks(Path(submission)), submission),
        submission,
        round_scope(period),
    )
    settings: dict[str, object] = {
        "forecasters": sorted(parsed.forecasters),
        "privileged": parsed.privileged,
    }
    manifest, stale = read_manifest(Path(submission)), []
    if manifest and manifest.submission == sha256(Path(submission).read_bytes()):
        settings["run"] = manifest
    elif manifest:
        stale = [
            "the submission is not the one that its run's manifest describes, so that was left out"
        ]
    provenance = Provenance(1, opened.digest, period, team, VERSION, settings, _hashes(include))
    private = {
        rounds.FORECAST: canonical.rows(
            canonical_row(opened, each, parsed.forecasts[each.id], privileged=parsed.privileged)
            for each in questions
            if each.id in parsed.forecasts
        ),
        rounds.PROVENANCE: canonical.document(provenance),
        # Without it, anyone could test a guess at the forecast against the public hash.
        rounds.SALT: secrets.token_bytes(32),
    }
    sums = format_sums({name: sha256(data) for name, data in private.items()})
    commitment = canonical.document(Commitment(1, opened.digest, period, team, sha256(sums), now))

    require_unsealed(Path(output))
    with new_folder(Path(output)) as root:
        public, fingerprint = {rounds.COMMITMENT: commitment}, None
        if key is not None:
            public[rounds.SIGNATURE], fingerprint = make_signature(commitment, key)
        stamped = obtain_stamps(commitment, tsa, roots)
        if (by := stamped.earliest.by) > deadline:
            raise CheckError(
                f"the earliest stamp proves only {spell_time(by)}, after the deadline of "
                f"{spell_time(deadline)}; no receipt was written"
            )
        (root / "private").mkdir(mode=0o700)
        write_files(root / "private", private | {layout.SUMS: sums})
        write_files(root / "public", public | under(rounds.STAMPS, stamped.files))
    return FreezeReport(
        release=opened.digest,
        synthetic=opened.recipe.dataset.synthetic,
        team=team,
        period=period,
        commitment=sha256(commitment),
        questions=len(parsed.forecasts),
        deadline=deadline,
        stamped_by=by,
        authorities=stamped.authorities,
        key=fingerprint,
        root=stamped.earliest.root,
        roots=roots_of(stamped.files, commitment, roots),
        warnings=(*stamped.warnings, *stale, *parsed.notes),
    )


def _hashes(include: Sequence[StrPath]) -> dict[str, str]:
    """The included files by their names alone, since a receipt should tell no local path."""
    files: dict[str, Path] = {}
    for path in map(Path, several(include)):
        name = path.resolve().name if path.name in ("", "..") else path.name
        found = {name: path}
        if path.is_dir():
            found = {f"{name}/{inner}": path / inner for inner in walk(path)}
        if not found:
            raise InputError(f"{path}: there is no file in it to include")
        for name, file in found.items():
            if not file.is_file():
                raise InputError(f"{file}: there is no such regular file to include")
            if name != printable(name):
                raise InputError(f"{file}: its name is not UTF-8; rename it")
            if files.setdefault(name, file).resolve() != file.resolve():
                raise InputError(
                    f"{file}: another included file has this name; include their folders"
                )
    return hash_files(files)
