"""The rules of a question set, as a maintainer writes them and as a release holds them."""

from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal, Self

from msgspec import UNSET, Meta, UnsetType, field
from msgspec.structs import replace

from foreseal.protocols.questions.records import ALL, Answer, Levels, Question, Type
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.base import PLACES
from foreseal.schemas.amendments import HIDDEN_CORRECTIONS
from foreseal.schemas.base import Digest, Line, Name, Record, Sha256
from foreseal.schemas.corpus import CorpusRules, DocumentsTable
from foreseal.schemas.recipe import About, Flaw, Recipe, RoundName, RoundTable
from foreseal.support import limits

Match = Literal["exact", "words", "number"]
AnswerIs = Literal["option", "index", "letter"]
Markers = Annotated[tuple[Line, ...], Meta(max_length=limits.MARKERS)]
# A column's name. Options may have one column each.
Columns = dict[str, str | tuple[str, ...]]


class HiddenCorrection(Record, frozen=True, omit_defaults=True):
    """A correction of answers that were withheld. `commitment` is the salted digest of the new ones.

    The other keys come with the reveal: the `salt`, and the answers `before` and `after`.
    """

    commitment: Digest
    salt: Sha256 | None = None
    before: tuple[Answer, ...] = ()
    after: tuple[Answer, ...] = ()


class HubLayout(Record, frozen=True):
    """What loaders are told of, which follows from the questions and the public answers.

    `columns` are the optional keys that some row has. Each of the `splits` has a file, and those
    that are `tasks` are in `eval.yaml`.
    """

    columns: tuple[Name, ...] = ()
    splits: tuple[Name, ...] = ()
    tasks: tuple[Name, ...] = ()


NO_HUB_FILES = HubLayout()


class HubTarget(Record, frozen=True, omit_defaults=True):
    name: str
    description: str = ""
    unit: str = ""


class Hubverse(Record, frozen=True, omit_defaults=True):
    """What a forecast hub says of its questions. No score depends on it.

    `date`, `horizon` and `place` name the details that say for when, how far ahead and for where a
    forecast is. `places` has each place's name by its code, and `targets` are by their ids.
    """

    date: Line | None = None
    horizon: Line | None = None
    place: Line | None = None
    places: dict[str, str] = field(default_factory=dict)
    targets: dict[str, HubTarget] = field(default_factory=dict)


class Settings(Record, frozen=True, omit_defaults=True):
    """`details` names the columns that were kept.

    `commitment` is the digest of the answers of the scopes in `withhold`. Once those answers are
    published, so is the `salt` that was hashed with them. The entry `baseline` stands in for a
    number that another entry skips. `columns` are the maintainer's own names for our keys, which
    later tables and entries may use too. With the `scale` log, numbers are scored as ln(1 + x). A
    result's `overall` is the mean of the means of those scopes.
    """

    quantiles: Levels
    optional: bool
    details: tuple[Line, ...]
    withhold: tuple[Name, ...] = ()
    commitment: Digest | None = None
    salt: Sha256 | None = None
    baseline: Line | None = None
    match: Match | None = None
    answer_is: AnswerIs | None = None
    answer_after: Markers = ()
    output_after: Markers = ()
    columns: Columns = field(default_factory=dict)
    corrections: tuple[HiddenCorrection, ...] = ()
    hub: HubLayout = NO_HUB_FILES
    scale: Literal["log"] | None = None
    overall: tuple[Name, ...] = ()
    hubverse: Hubverse | None = None

    @property
    def asks_for_answers(self) -> bool:
        """Whether it is a test with right answers, as far as the recipe tells, and no contest."""
        return bool(self.match or self.answer_is)

    @property
    def is_withholding(self) -> bool:
        return bool(self.withhold) and self.salt is None

    def commits_to(self, question: Question) -> bool:
        """Whether the question's answer is among those that are or were withheld."""
        return any(name == ALL or name in question.scopes for name in self.withhold)


class QuestionsRecipe(Recipe, frozen=True):
    """Every rule of a release of questions."""

    questions: Settings
    documents: CorpusRules | UnsetType = UNSET

    ranking_metrics: ClassVar = tuple(
        dict.fromkeys(metric.name for each in TYPES.values() for metric in each.metrics)
    )

    # No round asks a withheld question, so correcting one changes nothing that teams committed to.
    descriptive_keys: ClassVar = (*Recipe.descriptive_keys, HIDDEN_CORRECTIONS)
    fixed_keys: ClassVar = (("documents",),)
    derived_keys: ClassVar = (("questions", "hub"),)

    def flaws(self) -> Iterator[Flaw]:
        yield from super().flaws()
        rules = self.questions
        if problem := levels_problem(rules.quantiles):
            yield ("questions", "quantiles"), problem
        has_stray_salt = rules.salt and not rules.withhold
        if bool(rules.withhold) != bool(rules.commitment) or has_stray_salt:
            yield ("questions", "withhold"), "withheld answers and a commitment go together"
        for each in rules.corrections:
            is_opened = [bool(part) for part in (each.salt, each.before, each.after)]
            if not rules.withhold or is_opened != [bool(rules.salt)] * 3:
                message = "each is of withheld answers, and is revealed together with them"
                yield ("questions", "corrections"), message

    def rewound(self, ancestor: Self) -> Self:
        rules = replace(self.questions, hub=ancestor.questions.hub)
        if ancestor.questions.is_withholding:
            closed = tuple(HiddenCorrection(each.commitment) for each in rules.corrections)
            rules = replace(rules, salt=None, corrections=closed)
        corpus = self.documents
        if corpus and ancestor.documents:
            corpus = replace(corpus, parts=corpus.parts[: len(ancestor.documents.parts)])
        return replace(super().rewound(ancestor), questions=rules, documents=corpus)


def levels_problem(levels: Levels) -> str | None:
    if list(levels) == sorted({round(each, PLACES) for each in levels}):
        return None
    return f"the levels must all differ, rise, and have at most {PLACES} decimal places"


class QuestionsTable(Record, frozen=True):
    """`[questions]`. `type` is for the questions that state none, and `options` names their columns."""

    sources: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    type: Type | None = None
    quantiles: Levels = ()
    optional: bool = False
    baseline: Line | None = None
    details: tuple[Line, ...] | None = None
    withhold: tuple[Name, ...] = ()
    encoding: Line | None = None
    columns: Columns = field(default_factory=dict)
    options: tuple[str, ...] = ()
    match: Match | None = None
    answer_is: AnswerIs | None = None
    answer_after: Line | Markers = ()
    output_after: Line | Markers = ()
    scale: Literal["natural", "log"] = "natural"
    overall: tuple[Name, ...] = ()
    hubverse: Hubverse | None = None


class RecipeFile(Record, frozen=True):
    """A recipe of questions in TOML."""

    dataset: About
    questions: QuestionsTable
    rounds: dict[RoundName, RoundTable] = field(default_factory=dict)
    documents: DocumentsTable | None = None
