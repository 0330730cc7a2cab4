"""The rules of a question set, as a maintainer writes them and as a release holds them."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Self

from msgspec import Meta, field
from msgspec.structs import replace

from foreseal.protocols.questions.records import ALL, Question, Type
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.number import PLACES
from foreseal.schemas.base import Digest, Line, Name, Record, Sha256
from foreseal.schemas.recipe import About, Flaw, Recipe, RoundName, RoundTable
from foreseal.support import limits

Level = Annotated[float, Meta(ge=0.000001, le=0.999999)]
Levels = Annotated[tuple[Level, ...], Meta(max_length=limits.QUANTILES)]


class Settings(Record, frozen=True, omit_defaults=True):
    """`details` names the columns that were kept.

    `commitment` is the digest of the answers of the scopes in `withhold`. Once those answers are
    published, so is the `salt` that was hashed with them. The entry `baseline` stands in for a
    number that another entry skips.
    """

    quantiles: Levels
    optional: bool
    details: tuple[Line, ...]
    withhold: tuple[Name, ...] = ()
    commitment: Digest | None = None
    salt: Sha256 | None = None
    baseline: Line | None = None

    @property
    def is_withholding(self) -> bool:
        return bool(self.withhold) and self.salt is None

    def commits_to(self, question: Question) -> bool:
        """Whether the question's answer is among those that are or were withheld."""
        return any(name == ALL or name in question.scopes for name in self.withhold)


class QuestionsRecipe(Recipe, frozen=True):
    """Every rule of a release of questions."""

    questions: Settings

    ranking_metrics: ClassVar = tuple(
        dict.fromkeys(metric.name for each in TYPES.values() for metric in each.metrics)
    )

    def flaws(self) -> Iterator[Flaw]:
        yield from super().flaws()
        rules = self.questions
        if list(rules.quantiles) != sorted({round(each, PLACES) for each in rules.quantiles}):
            message = f"the levels must all differ, rise, and have at most {PLACES} decimal places"
            yield ("questions", "quantiles"), message
        has_stray_salt = rules.salt and not rules.withhold
        if bool(rules.withhold) != bool(rules.commitment) or has_stray_salt:
            yield ("questions", "withhold"), "withheld answers and a commitment go together"

    def rewound(self, ancestor: Self) -> Self:
        rules = self.questions
        if ancestor.questions.is_withholding:
            rules = replace(rules, salt=None)
        return replace(super().rewound(ancestor), questions=rules)


class QuestionsTable(Record, frozen=True):
    """`[questions]`. `type` is for the questions that state none."""

    sources: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    type: Type | None = None
    quantiles: Levels = ()
    optional: bool = False
    baseline: Line | None = None
    details: tuple[Line, ...] | None = None
    withhold: tuple[Name, ...] = ()
    encoding: Line | None = None
    columns: dict[str, str] = field(default_factory=dict)


class RecipeFile(Record, frozen=True):
    """A recipe of questions in TOML."""

    dataset: About
    questions: QuestionsTable
    rounds: dict[RoundName, RoundTable] = field(default_factory=dict)
