"""The records of the questions protocol."""

from datetime import date
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, field
from msgspec.structs import force_setattr

from foreseal.protocols.questions.types import TYPES
from foreseal.schemas.base import Name, Record, whole
from foreseal.schemas.recipe import RoundName, Time
from foreseal.support import limits

if TYPE_CHECKING:
    Type = str
else:
    Type = Literal[tuple(TYPES)]
Status = Literal["final", "provisional", "void"]
Id = Annotated[str, Meta(min_length=1, max_length=limits.ID_CHARACTERS)]
Unit = Annotated[str, Meta(max_length=limits.ID_CHARACTERS)]
Level = Annotated[float, Meta(ge=0.000001, le=0.999999)]
Levels = Annotated[tuple[Level, ...], Meta(max_length=limits.QUANTILES)]

IMAGE_PATH = r"images/([0-9a-f]{64})\.(png|jpeg|gif|webp)"
ImagePath = Annotated[str, Meta(pattern=whole(IMAGE_PATH))]

ALL = "all"
# The scopes that load as the Hub's splits of the same names.
SPLITS = ("train", "validation", "dev", "test")


@lru_cache(maxsize=1024)
def _shared(names: tuple[str, ...]) -> tuple[str, ...]:
    return names


class Question(Record, frozen=True, omit_defaults=True, gc=False):
    """One question, as it is published and as a forecaster is given it.

    Questions that are not independent share a `group`. `known_from` is the time from which the
    outcome may be known, and `details` holds the other columns that the recipe names. A forecaster
    gets only those of them that `--show` names, but always the `context`, which is a passage to read,
    and the `image`, which is a file of the release. If the release has documents, a forecaster
    sees only those from before the day `cutoff`. Scores are averaged only over questions with the
    same `unit`. A number question with `quantiles` asks for those, and not for the recipe's.
    """

    id: Id
    type: Type
    text: str
    options: tuple[str, ...]
    ordered: bool
    group: Id
    round: RoundName | None
    scopes: tuple[Name, ...]
    known_from: Time | None
    details: dict[str, str] = field(default_factory=dict)
    context: str = ""
    image: ImagePath | None = None
    cutoff: date | None = None
    unit: Unit = ""
    quantiles: Levels = ()

    def __post_init__(self) -> None:
        # A parser gives each question its own copy of values that most of them share.
        force_setattr(self, "group", self.id if self.group == self.id else self.group)
        force_setattr(self, "options", _shared(self.options))
        force_setattr(self, "scopes", _shared(self.scopes))


class Answer(Record, frozen=True, omit_defaults=True, gc=False):
    """`answer` is an option, a text, or decimal text in which 1 is yes and 0 is no.

    It is null if void. For a text question, `also` has any other answers that are right.
    """

    id: Id
    answer: str | None
    status: Status
    source: str | None
    also: tuple[str, ...] = ()

    @property
    def accepted(self) -> tuple[str, ...]:
        return () if self.answer is None else (self.answer, *self.also)
