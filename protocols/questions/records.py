"""The records of the questions protocol."""

from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, field
from msgspec.structs import force_setattr

from foreseal.protocols.questions.types import TYPES
from foreseal.schemas.base import Name, Record
from foreseal.schemas.recipe import RoundName, Time
from foreseal.support import limits

if TYPE_CHECKING:
    Type = str
else:
    Type = Literal[tuple(TYPES)]
Status = Literal["final", "provisional", "void"]
Id = Annotated[str, Meta(min_length=1, max_length=limits.ID_CHARACTERS)]

ALL = "all"


@lru_cache(maxsize=1024)
def _shared(names: tuple[str, ...]) -> tuple[str, ...]:
    return names


class Question(Record, frozen=True, omit_defaults=True, gc=False):
    """One question, as it is published and as a forecaster is given it.

    Questions that are not independent share a `group`. `known_from` is the time from which the
    outcome may be known, and `details` holds the other columns that the recipe names. A forecaster
    gets only those of them that `--show` names.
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

    def __post_init__(self) -> None:
        # A parser gives each question its own copy of values that most of them share.
        force_setattr(self, "group", self.id if self.group == self.id else self.group)
        force_setattr(self, "options", _shared(self.options))
        force_setattr(self, "scopes", _shared(self.scopes))


class Answer(Record, frozen=True, gc=False):
    """`answer` is an option or decimal text, in which 1 is yes and 0 is no. It is null if void."""

    id: Id
    answer: str | None
    status: Status
    source: str | None
