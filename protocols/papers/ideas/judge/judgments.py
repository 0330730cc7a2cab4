"""A sealed folder of judgments: all that is needed to score ideas again, offline."""

from typing import Annotated, Any, Final, Literal

from msgspec import Meta, field

from foreseal.protocols.papers.rules.calibrations import Calibration
from foreseal.release.checksums import sha256
from foreseal.schemas.base import Count, Digest, Line, Record, Sha256
from foreseal.schemas.runs import TRIES, Usage
from foreseal.support import canonical

MANIFEST = "judgments.json"
EPISODES = "episodes.jsonl"
CALIBRATED: Final = 2  # the format of judgments that carry a calibration

CANDIDATES = 10
CLUSTERS = 5
MATCH = ("problem", "method", "specificity")
GENERALITY = ("problem", "method", "scope", "testability")

Cosine = Annotated[float, Meta(ge=-1, le=1)]


class RawReply(Record, frozen=True):
    content: str
    cut: bool


class Rating(Record, frozen=True):
    """`scores` are what the last reply says, or null if no try could be read."""

    replies: Annotated[tuple[RawReply, ...], Meta(min_length=1, max_length=TRIES)]
    scores: tuple[int, ...] | None


class Candidate(Record, frozen=True):
    id: str
    similarity: Cosine
    rating: Rating


class JudgedIdea(Record, frozen=True):
    """`idea` is its hash. `candidates` are nearest first, and so are those of the `past` control."""

    idea: Sha256
    nearest_history: Cosine | None
    candidates: tuple[Candidate, ...]
    past: tuple[Candidate, ...] | None
    generality: Rating | None


class JudgedEpisode(Record, frozen=True):
    """`clusters` has one number for each target paper."""

    id: str
    clusters: tuple[Count, ...]
    ideas: tuple[JudgedIdea, ...]


class JudgmentsManifest(Record, frozen=True, omit_defaults=True):
    """Who judged which submission, and how.

    `settings` are those that were sent to the judge; early judgments did not record them.
    `overrides` are the server-side settings that whoever judged declared.
    """

    format: Literal[1, 2]
    release: Digest
    submission: Sha256
    tool_version: Line
    judge: str
    overrides: tuple[str, ...]
    embedder: str
    prompts: dict[str, Sha256]
    controls: bool
    usage: Usage
    settings: dict[str, Any] = field(default_factory=dict)
    calibration: Calibration | None = None

    @property
    def setup(self) -> str:
        """A hash of all that was chosen about the judge before its first reply."""
        named = self.judge, self.embedder, self.overrides
        choices = named, sorted(self.prompts.items()), sorted(self.settings.items())
        return sha256(canonical.row(choices))

    @property
    def has_foreign_calibration(self) -> bool:
        if self.calibration is None:
            return False
        return self.calibration.subject != "judge" or self.calibration.basis != self.setup
