"""What a protocol hands to the builder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import UNSET, UnsetType

from foreseal.builders.report import BuildReport
from foreseal.schemas.amendments import PaperChange
from foreseal.schemas.recipe import Recipe


@dataclass(frozen=True)
class Card:
    """A protocol's part of the card, as Markdown. `files` describes its own files by their paths.

    `guide` follows the example of a question, and tells how to write a submission.
    """

    about: str = ""
    files: Mapping[str, str] = field(default_factory=dict)
    sections: str = ""
    guide: str = ""
    # What the card adds to the command that scores a submission, and the file that it names.
    scoring_flags: str = ""
    submission: str = "forecast.jsonl"


@dataclass(frozen=True)
class Draft:
    """What a protocol makes of a recipe. docs/protocols.md shows how to write one."""

    recipe: Recipe
    questions: Sequence[Any]
    answers: Sequence[Any]
    card: Card = field(default_factory=Card)
    warnings: Sequence[str] = ()
    # Further files to write, and the hashes of any that the protocol has written itself.
    files: Mapping[str, bytes] = field(default_factory=dict)
    hashes: Mapping[str, str] = field(default_factory=dict)
    # What makes the report from the keys of a BuildReport, for a protocol that reports more.
    report: Callable[..., BuildReport] = BuildReport
    # Of an amendment: the documents that it moves or withdraws, and the texts that must be gone.
    moved: Sequence[PaperChange] = ()
    withdrawn: Sequence[str] = ()
    withdrawn_kind: Literal["document"] | UnsetType = UNSET
    withdrawn_texts: Mapping[str, str] = field(default_factory=dict)
