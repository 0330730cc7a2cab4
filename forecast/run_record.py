"""What an agent's run leaves beside its submission: transcripts, and a manifest that sums them up."""

from dataclasses import dataclass
from datetime import date
from operator import attrgetter
from pathlib import Path
from statistics import fmean, median
from typing import Any, TypeVar

from foreseal.forecast.outputs import submission_bytes
from foreseal.models.journal import work_folder
from foreseal.release.checksums import sha256
from foreseal.schemas.runs import MANIFEST, TRANSCRIPTS, Recency, RunManifest, Transcript, Usage
from foreseal.schemas.times import add_months
from foreseal.support import VERSION, canonical
from foreseal.support.atomic import write_file
from foreseal.support.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class RunRecord:
    """What a run that called a model did."""

    release: str
    model: str
    prompts: dict[str, str]
    settings: dict[str, Any]
    transcripts: list[Transcript]


def recent_start(cutoff: date) -> date:
    return add_months(cutoff, -6)


def save(
    rows: list[dict[str, Any]], record: RunRecord, shard: tuple[int, int] | None, output: Path
) -> RunManifest:
    data = submission_bytes(rows)
    transcripts = sorted(record.transcripts, key=attrgetter("id"))
    manifest = RunManifest(
        format=1,
        release=record.release,
        submission=sha256(data),
        tool_version=VERSION,
        model=record.model,
        prompts=record.prompts,
        settings=record.settings,
        shard=shard,
        questions=len(transcripts),
        missing=tuple(each.id for each in transcripts if each.failure),
        searches=sum(each.searches for each in transcripts),
        recency=_recency(transcripts),
        usage=Usage.total(each.usage for each in transcripts),
    )
    write_file(work_folder(output) / TRANSCRIPTS, canonical.rows(transcripts))
    write_file(work_folder(output) / MANIFEST, canonical.document(manifest))
    write_file(output, data)
    return manifest


def read_manifest(submission: Path) -> RunManifest | None:
    """The manifest beside a submission, if there is one. It may be that of other bytes."""
    path = work_folder(submission) / MANIFEST
    return read_record(path, RunManifest) if path.is_file() else None


def read_record(path: Path, kind: type[T]) -> T:
    try:
        return canonical.parse_document(path.read_bytes(), kind)
    except ValueError as error:
        raise InputError(f"{path}: {canonical.explain(error)}") from None


def read_records(path: Path, kind: type[T]) -> list[T]:
    """The record on each line of a file."""
    records = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            records.append(canonical.parse_row(line, kind))
        except ValueError as error:
            raise InputError(f"{path}:{number}: {canonical.explain(error)}") from None
    return records


def _recency(transcripts: list[Transcript]) -> Recency | None:
    found = [(each, paper.date) for each in transcripts for paper in each.retrieved]
    if not found:
        return None
    return Recency(
        papers=len(found),
        median_age_days=float(median((each.cutoff - day).days for each, day in found)),
        recent_share=fmean(day >= recent_start(each.cutoff) for each, day in found),
        recent_share_by_chance=fmean(each.recent_share or 0 for each, _ in found),
    )
