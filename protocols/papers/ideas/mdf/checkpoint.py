"""A sealed checkpoint: the finished stages, the memory, and a manifest that follows from them."""

from collections.abc import Iterator, Mapping
from datetime import date
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import get_args

from foreseal.protocols.papers.ideas.mdf.artifacts import (
    ADAPTER,
    LABELS,
    MANIFEST,
    MEMORY,
    OUTCOMES,
    CheckpointManifest,
    Hindsight,
    Remembered,
    Rollout,
    StageName,
)
from foreseal.protocols.papers.ideas.mdf.memory import remember
from foreseal.protocols.papers.ideas.mdf.stages import Finished, Workspace
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.release import layout
from foreseal.release.sealed import Broken, Sealed
from foreseal.release.write_seal import require_unsealed, seal_folder
from foreseal.schemas.base import Record
from foreseal.schemas.findings import Finding
from foreseal.support import canonical
from foreseal.support.atomic import new_folder, write_files
from foreseal.support.compare import differences
from foreseal.support.errors import InputError, public
from foreseal.support.paths import StrPath


class CheckpointReport(Record, frozen=True):
    """What `mdf_seal` sealed. No stage saw a paper dated after `last_paper`."""

    digest: str
    synthetic: bool
    stages: tuple[StageName, ...]
    papers: int
    last_paper: date
    memories: int
    warnings: tuple[str, ...]


@public
def mdf_seal(release: StrPath, folder: StrPath, output: StrPath) -> CheckpointReport:
    """Seal a training folder's stages as a checkpoint.

    Args:
        release: A release of ideas: a folder, or a Hub address.
        folder: The training folder, which all stages share.
        output: A new or empty folder.

    Returns:
        The checkpoint's digest, its stages, and the latest paper that they saw.

    Raises:
        InputError: The labels or the prior are not finished, or `output` is taken.
        CheckError: A stage's file was changed.
    """
    work = Workspace(release, folder)
    names = [name for name in get_args(StageName) if name in ("labels", "prior") or work.has(name)]
    stages = {name: work.finished(name) for name in names}
    manifest = _manifest(stages)
    memory = _memory(stages)
    require_unsealed(Path(output))
    with new_folder(Path(output)) as root:
        for name, stage in stages.items():
            with Broken.inside(name):
                files = {each: stage.sealed.read(each, None) for each in stage.sealed.hashes}
            write_files(root / name, files | {layout.SUMS: stage.sealed.sums})
        write_files(root, {MANIFEST: canonical.document(manifest), MEMORY: canonical.rows(memory)})
        digest = seal_folder(root).digest
    return CheckpointReport(
        digest=digest,
        synthetic=work.recipe.dataset.synthetic,
        stages=tuple(stages),
        papers=len({paper.id for paper in manifest.papers}),
        last_paper=manifest.last_paper,
        memories=len(memory),
        warnings=manifest.warnings,
    )


class Checkpoint:
    """A sealed checkpoint. Opening it checks its hashes, and derives its manifest and memory again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with Broken.inside(str(folder)):
            sealed = Sealed.at(folder)
            if not {MANIFEST, MEMORY} & sealed.hashes.keys():
                raise InputError(
                    f"{folder}: this is no checkpoint; make one with `foreseal mdf seal`"
                )
            self.digest = sealed.digest
            self.manifest = sealed.document(MANIFEST, CheckpointManifest)
            self.memory = sealed.rows(MEMORY, Remembered)
            for name in ("labels", "prior", *self.manifest.stages):
                sealed.read(f"{name}/{layout.SUMS}")  # which vouches for the stage's own files
        self._stages = {name: Finished.at(folder / name) for name in self.manifest.stages}
        self._require(self._flaws())

    def adapter(self, stage: StageName) -> dict[str, bytes]:
        with Broken.inside(str(self._folder / stage)):
            return {name: self._stages[stage].sealed.read(name, None) for name in ADAPTER}

    def require_dates_of(self, release: PaperRelease) -> None:
        """A paper that the release has too must be dated as the record says, or earlier."""
        stated = {paper.id: paper.date for paper in self.manifest.papers}
        topics = {entry.topic for entry in self.memory} & set(release.recipe.fields)
        self._require(
            Finding("derivation", MANIFEST, f"{paper.id} is dated {paper.date} in the release")
            for topic in sorted(topics)
            for paper in release.papers(topic)
            if paper.date > stated.get(paper.id, date.max)
        )

    def _flaws(self) -> Iterator[Finding]:
        if not {"labels", "prior"} <= self._stages.keys():
            yield Finding("schema", MANIFEST, "it lacks the labels or the prior")
            return
        for name, stage in self._stages.items():
            for earlier, digest in stage.record.inputs.items():
                if earlier not in self._stages or self._stages[earlier].sealed.digest != digest:
                    yield Finding("derivation", name, f"it was made from other {earlier}")
                    return
        recorded = {paper.id for paper in self._stages["labels"].record.papers}
        for label in self._stages["labels"].rows(LABELS, Hindsight):
            if label.paper not in recorded:
                yield Finding("derivation", f"labels/{LABELS}", f"{label.paper} is not on record")
        for path, stated, derived in (
            (MANIFEST, self.manifest, _manifest(self._stages)),
            (MEMORY, self.memory, _memory(self._stages)),
        ):
            for difference in differences(stated, derived, "what its stages hold"):
                yield Finding("derivation", path, difference)

    def _require(self, findings: Iterator[Finding]) -> None:
        with Broken.inside(str(self._folder)):
            if found := list(findings):
                raise Broken(*found)


def _manifest(stages: Mapping[StageName, Finished]) -> CheckpointManifest:
    records = {name: stage.record for name, stage in stages.items()}
    papers = [p for each in records.values() for p in each.papers]
    base = records["prior"].base
    is_shared = all(each.base in (None, base) for each in records.values())
    if not papers or not base or not is_shared:
        raise InputError("the stages do not share one base model; remove and redo the realization")
    last_paper = max(paper.date for paper in papers)
    last_text = max(last_paper, *(paper.text_date or paper.date for paper in papers))
    return CheckpointManifest(1, records["labels"].release, base, last_paper, last_text, records)


def _memory(stages: Mapping[StageName, Finished]) -> list[Remembered]:
    """A triple's utility follows the mean reward of each group that was written for it."""
    labels = stages["labels"].rows(LABELS, Hindsight)
    outcomes = stages["realization"].rows(OUTCOMES, Rollout) if "realization" in stages else []
    groups = groupby(outcomes, lambda each: (each.step, each.label))
    rewards = [
        (labels[n], fmean(o.reward for o in group)) for (_, n), group in groups if n < len(labels)
    ]
    return remember(labels, rewards)
