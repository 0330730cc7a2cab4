"""The records of the Mode-Decomposition Forecaster: its labels, rubrics, memory and manifest."""

import datetime as dt
from collections.abc import Iterable
from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, field

from foreseal.protocols.papers.rules.paper import Paper
from foreseal.schemas.base import Count, Digest, Line, Name, Record, Sha256
from foreseal.schemas.runs import Usage

Operator = Literal[
    "extend", "transfer", "compose", "benchmark", "analyze", "simplify", "scale", "adapt"
]
OPERATORS: tuple[Operator, ...] = get_args(Operator)
Gate = Literal["parse", "neighbour", "operator"]
StageName = Literal["labels", "rubrics", "prior", "realization"]

MANIFEST = "manifest.json"
STAGE = "stage.json"
MEMORY = "memory.jsonl"
LABELS = "labels.jsonl"
RUBRICS = "rubrics.jsonl"
OUTCOMES = "outcomes.jsonl"
ADAPTER = ("adapter_config.json", "adapter_model.safetensors")


class Triple(Record, frozen=True):
    """An innovation: the direction that it starts from, what it does to it, and the gap that it fills."""

    base: Line
    operator: Operator
    gap: Line

    @property
    def text(self) -> str:
        return f"Base: {self.base}\nOperator: {self.operator}\nGap: {self.gap}"


class Hindsight(Record, frozen=True):
    """A paper's model-labelled triple. `cutoff` is the first day of its month."""

    topic: Name
    paper: str
    cutoff: dt.date
    triple: Triple


class Rubric(Record, frozen=True):
    """`later` and `earlier` are the scores of the papers from and before `split` that tested it."""

    topic: Name
    split: dt.date
    criteria: tuple[str, ...]
    later: dict[str, float]
    earlier: dict[str, float]
    auc: float
    valid: bool


class Rollout(Record, frozen=True):
    """One idea that was written in training, with the gate that it failed or else its reward."""

    step: Count
    label: Count
    text: str
    failed: Literal[Gate, "no_rubric"] | None
    reward: float


class Remembered(Record, frozen=True):
    """A triple in memory. `seen` is the month of its latest paper."""

    topic: Name
    triple: Triple
    frequency: Annotated[int, Meta(ge=1)]
    seen: dt.date
    utility: float


class UsedPaper(Record, frozen=True):
    date: dt.date
    id: str
    text_date: dt.date | None


class BaseModel(Record, frozen=True):
    """`revision` is null for a folder. `digest` covers the weights, settings and tokenizer."""

    name: Line
    revision: Line | None
    digest: Digest


class Stage(Record, frozen=True):
    """`inputs` are the digests of the stages that it read, and `papers` all that it could see."""

    format: Literal[1]
    name: StageName
    release: Digest
    tool_version: Line
    settings: dict[str, Any]
    prompts: dict[str, Sha256]
    inputs: dict[StageName, Digest]
    base: BaseModel | None = None
    results: dict[str, Any] = field(default_factory=dict)
    usage: Usage = Usage()
    warnings: tuple[str, ...] = ()
    papers: tuple[UsedPaper, ...] = ()


class CheckpointManifest(Record, frozen=True):
    """`last_paper` is the latest date of any paper used, and `last_text` of any known revision."""

    format: Literal[1]
    release: Digest
    base: BaseModel
    last_paper: dt.date
    last_text: dt.date
    stages: dict[StageName, Stage]

    @property
    def papers(self) -> list[UsedPaper]:
        return [paper for stage in self.stages.values() for paper in stage.papers]

    @property
    def warnings(self) -> tuple[str, ...]:
        stages = self.stages.items()
        return tuple(f"{name}: {warning}" for name, stage in stages for warning in stage.warnings)


def used(papers: Iterable[Paper]) -> tuple[UsedPaper, ...]:
    found = {(paper.date, paper.id): paper.text_date for paper in papers}
    return tuple(UsedPaper(*key, found[key]) for key in sorted(found))
