"""`merge`: the shards of a run, as if it had been one."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from foreseal.forecast.outputs import submission_path, write_submission
from foreseal.forecast.run_record import RunRecord, read_manifest, read_records, save
from foreseal.models.journal import work_folder
from foreseal.release.checksums import sha256
from foreseal.schemas.base import Record
from foreseal.schemas.registry import built_in_names, find_protocol
from foreseal.schemas.runs import TRANSCRIPTS, RunManifest, Transcript
from foreseal.support.errors import InputError, public
from foreseal.support.paths import StrPath, several


class MergeReport(Record, frozen=True):
    """The joined submission. It has a `manifest` if a model made the shards."""

    output: str
    forecasts: int
    manifest: RunManifest | None


@public
def merge(shards: Sequence[StrPath], output: StrPath) -> MergeReport:
    """Join the submissions of `run --shard`. An agent's transcripts and manifests are joined too.

    Args:
        shards: Submissions of one forecaster, for different questions.
        output: The joined submission.

    Returns:
        What was written.

    Raises:
        InputError: The shards overlap, are of different runs, or one of a model's run is absent.
    """
    given = [Path(each) for each in several(shards)]
    work_folders = set(map(work_folder, given))  # a glob matches these too
    paths = [path for path in given if path not in work_folders]
    rows = [row for path in paths for row in read_records(path, dict)]
    if not all(isinstance(row.get("id"), str) for row in rows):
        raise InputError("a row has no id, so these are not the submissions of `run --shard`")
    if repeated := [id for id, times in Counter(row["id"] for row in rows).items() if times > 1]:
        raise InputError(*(f"{id} is in more than one shard" for id in repeated))
    if len({str(row.get("forecaster")) for row in rows}) > 1:
        raise InputError("the shards are of different forecasters")
    # No release is at hand, so the protocol is unknown.
    usual = (find_protocol(name).forecast_keys for name in built_in_names())
    target = submission_path(output, {*chain(*rows, *usual)})
    manifests = {path: read_manifest(path) for path in paths}
    if not any(manifests.values()):
        write_submission(target, rows)
        return MergeReport(str(output), len(rows), None)
    first = _one_run(manifests)
    transcripts = [
        each for path in paths for each in read_records(work_folder(path) / TRANSCRIPTS, Transcript)
    ]
    record = RunRecord(first.release, first.model, first.prompts, first.settings, transcripts)
    return MergeReport(str(output), len(rows), save(rows, record, None, target))


def _one_run(manifests: dict[Path, RunManifest | None]) -> RunManifest:
    """The first manifest, if all are of one run and each of its shards is there once."""
    sound: list[RunManifest] = []
    for path, manifest in manifests.items():
        if not manifest or not manifest.shard or manifest.submission != sha256(path.read_bytes()):
            raise InputError(f"{path}: it is not a shard as `run --shard` left it")
        sound.append(manifest)
        for key in ("release", "model", "prompts", "settings", "tool_version"):
            if getattr(manifest, key) != getattr(sound[0], key):
                raise InputError(f"{path}: its {key} is not that of the first shard")
    shards = sorted(each.shard for each in sound if each.shard)
    _, count = shards[0]
    if shards != [(number, count) for number in range(1, count + 1)]:
        raise InputError(
            f"each shard is needed once, but these are {', '.join(f'{i}/{n}' for i, n in shards)}"
        )
    return sound[0]
