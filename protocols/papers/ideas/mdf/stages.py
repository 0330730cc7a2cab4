"""A training folder. Each finished stage is a sealed folder in it, with a record of what it saw."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from foreseal.models.journal import work_folder
from foreseal.protocols.papers.evidence import PaperEvidence
from foreseal.protocols.papers.ideas.mdf.artifacts import (
    LABELS,
    STAGE,
    BaseModel,
    Hindsight,
    Stage,
    StageName,
)
from foreseal.protocols.papers.ideas.records import IdeasRecipe
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.protocols.papers.rules.release import open_papers
from foreseal.release.checksums import sha256
from foreseal.release.sealed import Broken, Sealed
from foreseal.release.write_seal import require_unsealed, seal_folder
from foreseal.schemas.base import Record
from foreseal.support import VERSION, canonical
from foreseal.support.atomic import new_folder, write_files
from foreseal.support.compare import differences
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath

T = TypeVar("T")

# A stage with its results, and the files that it made.
Made = tuple[Stage, dict[str, bytes]]


class StageReport(Record, frozen=True):
    """`reused` is true if the stage was finished already. `results` are in docs/papers/mdf.md."""

    stage: StageName
    digest: str
    synthetic: bool
    reused: bool
    papers: int
    last_paper: date | None
    results: dict[str, Any]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Finished:
    record: Stage
    sealed: Sealed

    @classmethod
    def at(cls, folder: Path) -> "Finished":
        with Broken.inside(str(folder)):
            sealed = Sealed.at(folder)
            return cls(sealed.document(STAGE, Stage), sealed)

    def rows(self, name: str, kind: type[T]) -> list[T]:
        with Broken.inside(self.record.name):
            return self.sealed.rows(name, kind)


class Workspace:
    """A training folder, with the release that its stages learn from."""

    def __init__(self, release: StrPath, folder: StrPath) -> None:
        self.release = open_papers(release)
        if not isinstance(self.release.recipe, IdeasRecipe):
            raise InputError("the Mode-Decomposition Forecaster learns from a release of ideas")
        self.recipe = self.release.recipe
        self.folder = Path(folder)
        require_unsealed(self.folder / STAGE)

    def has(self, name: StageName) -> bool:
        return (self.folder / name).exists()

    def finished(self, name: StageName) -> Finished:
        if not self.has(name):
            raise InputError(f"{self.folder}: it has no {name} yet; run `foreseal mdf {name}`")
        stage = Finished.at(self.folder / name)
        if stage.record.release != self.release.digest:
            raise InputError(f"{self.folder / name}: this was made from another release")
        for earlier, digest in stage.record.inputs.items():
            if self.finished(earlier).sealed.digest != digest:
                raise InputError(
                    f"{self.folder / name}: this was made from other {earlier}; remove it and run "
                    f"`foreseal mdf {name}` again"
                )
        return stage

    @cached_property
    def labels(self) -> list[Hindsight]:
        return self.finished("labels").rows(LABELS, Hindsight)

    @cached_property
    def limits(self) -> "Limits":
        settings = self.finished("labels").record.settings
        until = date.fromisoformat(settings["until"])
        return Limits(PaperEvidence(self.release, not settings["exclude_revised"]), until)

    def plan(
        self,
        name: StageName,
        settings: Mapping[str, Any],
        prompts: Mapping[str, str],
        *inputs: StageName,
        base: BaseModel | None = None,
    ) -> Stage:
        digests = {each: self.finished(each).sealed.digest for each in inputs}
        release = self.release.digest
        return Stage(1, name, release, VERSION, dict(settings), dict(prompts), digests, base)

    def scratch(self, plan: Stage) -> Path:
        """Where a stage keeps what it resumes from. Other settings never pick it up."""
        return self.journal(plan.name) / sha256(canonical.row(plan))[:16]

    def journal(self, name: StageName) -> Path:
        return work_folder(self.folder / name)

    def complete(self, plan: Stage, make: Callable[[], Made | None]) -> StageReport:
        """Run a stage unless it is finished. In every process but the first, `make` gives None."""
        target = self.folder / plan.name
        reused = self.has(plan.name)
        synthetic = self.recipe.dataset.synthetic
        if not reused:
            made = make()
            if made is None:
                return StageReport(plan.name, "", synthetic, False, 0, None, {}, ())
            record, files = made
            with new_folder(target) as root:
                write_files(root, files | {STAGE: canonical.document(record)})
                seal_folder(root)
            shutil.rmtree(self.scratch(plan), ignore_errors=True)
        stage = self.finished(plan.name)
        record = stage.record
        asked = replace(record, settings=plan.settings, base=plan.base, prompts=plan.prompts)
        if changes := list(differences(record, asked, "this command")):
            raise InputError(
                f"{target}: this was made otherwise; remove it to start again", *changes
            )
        return StageReport(
            stage=plan.name,
            digest=stage.sealed.digest,
            synthetic=synthetic,
            reused=reused,
            papers=len(record.papers),
            last_paper=max((paper.date for paper in record.papers), default=None),
            results=record.results,
            warnings=record.warnings,
        )


@dataclass(frozen=True)
class Limits:
    """The only way in which a stage gets papers."""

    evidence: PaperEvidence
    until: date

    def papers(self, topic: str) -> list[Paper]:
        return self.evidence.not_known_later(topic, self.until)


def shuffled(papers: list[Paper], seed: int) -> list[Paper]:
    """An order that depends on no other paper, and on no version of Python."""
    return sorted(papers, key=lambda paper: sha256(f"{seed}/{paper.id}".encode()))


def require_valid(seed: int, **positive: float | None) -> None:
    """Refuse a stage's seed, or any of its `positive` settings, if it is out of range."""
    for name, value in positive.items():
        if value is not None and not 0 < value < float("inf"):
            raise InputError(f"--{name.replace('_', '-')} must be above zero, not {value}")
    if not 0 <= seed < 2**32:
        raise InputError(f"--seed must be from 0 to {2**32 - 1}, not {seed}")
