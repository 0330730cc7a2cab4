"""From rows to questions and answers, added to those that a parent release has."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from sys import intern
from typing import Any, TypeVar, cast, get_args

import msgspec

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.column_names import REASON, RIGHT_OPTION
from foreseal.protocols.questions.columns import ChoiceColumn
from foreseal.protocols.questions.cutoffs import usual_cutoff
from foreseal.protocols.questions.images import Images
from foreseal.protocols.questions.recipe import QuestionsRecipe, Settings
from foreseal.protocols.questions.records import ALL, SPLITS, Answer, Levels, Question, Status, Type
from foreseal.protocols.questions.tables import Row
from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.number import level_of
from foreseal.protocols.questions.validity import question_problems
from foreseal.schemas.base import NAME_PATTERN, NAME_RULE
from foreseal.schemas.recipe import RoundName
from foreseal.support import limits
from foreseal.support.compare import differences
from foreseal.support.dates import parse_day, parse_time
from foreseal.support.errors import Problems, excerpt, suggest
from foreseal.support.number_columns import NumberColumn
from foreseal.support.tables import Cells, column_key

T = TypeVar("T")

# The column in which a question of a round can get a note on how to read it.
CLARIFICATION = "clarification"
# Their scores have no unit, so a column of that name is about something else.
_UNMEASURED = ("binary", "text")


@dataclass
class QuestionIntake:
    """Gathers questions. `kept` names the other columns to publish as details."""

    recipe: QuestionsRecipe
    kept: Sequence[str]
    usual_type: Type | None = None
    published: Mapping[str, Question] = field(default_factory=dict)
    # Whether a row may replace the published question with its id.
    is_amending: bool = False
    # The published rounds, which take no further question.
    fixed_rounds: Collection[str] = ()
    # With this, a row that would change what is published is passed over, and noted in `set_aside`.
    keeps_published: bool = False
    # The rounds whose new questions are put aside, into `postponed`.
    later: Collection[str] = ()
    # Whether a row's `unit` and `quantiles` are read.
    reads_measures: bool = True
    new: dict[str, Question] = field(default_factory=dict)
    images: Images = field(default_factory=Images)
    # Each other column's name as a detail, or None if it is left out.
    columns: dict[str, str | None] = field(default_factory=dict)
    # The rounds whose questions are left out for now.
    waiting: set[str] = field(default_factory=set)
    postponed: dict[str, Question] = field(default_factory=dict)
    set_aside: list[str] = field(default_factory=list)
    clarifications: dict[str, str] = field(default_factory=dict)

    def take(self, row: Row) -> None:
        """Raises ValueError with the cause."""
        id = row.cells["id"]
        try:
            question = self._question(row)
            self._note_clarification(row)
            if question.round in self.later and id not in self.published:
                self.postponed[id] = question
                return
            if self._waits_for_its_round(question):
                self.waiting.add(str(question.round))
                self.postponed[id] = question
                return
            for problem in question_problems(self.recipe, question):
                raise ValueError(problem)
        except ValueError as error:
            raise ValueError(f"{id[: limits.ID_CHARACTERS]}: {error}") from None
        if id in self.new:
            raise ValueError(f"{id} is in an earlier source too; keep one")
        if id not in self.published and question.round in self.fixed_rounds:
            self.postponed[id] = question
            self._refuse(
                row, f"{id}: the round {question.round} has opened, and takes no more questions"
            )
        elif self.is_amending or id not in self.published:
            self.new[id] = question
        elif change := next(differences(question, self.published[id], "the release"), None):
            problem = f"{id}: a published question cannot change, and its {change}"
            if question.round in self.recipe.rounds:
                problem += f"; undo that, and explain it in the column `{CLARIFICATION}`"
            self._refuse(row, problem)

    def _refuse(self, row: Row, problem: str) -> None:
        if not self.keeps_published:
            raise ValueError(problem)
        self.set_aside.append(f"{row.path}:{row.line}: {problem}")

    @property
    def details(self) -> tuple[str, ...]:
        return tuple(sorted(set(filter(None, self.columns.values()))))

    @property
    def left_out(self) -> list[str]:
        names = (name for name, kept in self.columns.items() if kept is None)
        return sorted(name for name in names if column_key(name) != CLARIFICATION)

    def _note_clarification(self, row: Row) -> None:
        for column, value in row.others.items():
            if column_key(column) == CLARIFICATION and not self.columns[column]:
                text = " ".join(cells.text(value).split())
                if len(text) > limits.REASON_CHARACTERS or not text.isprintable():
                    most = limits.REASON_CHARACTERS
                    raise ValueError(
                        f"its {CLARIFICATION} takes up to {most:,} printable characters"
                    )
                self.clarifications[row.cells["id"]] = text

    def _waits_for_its_round(self, question: Question) -> bool:
        """Its cutoff is to be the deadline, which is not set yet, and it cannot get one later."""
        is_new = question.id not in self.published
        return bool(self.recipe.documents and question.round and is_new and not question.cutoff)

    def _question(self, row: Row) -> Question:
        given = row.cells
        id = _cell(row.cells, "id", _short, "")
        if (type := _cell(given, "type", _type, self.usual_type)) is None:
            raise ValueError("it has no type; add a column `type`, or set `type` in the recipe")
        round = _cell(given, "round", lambda value: _round(cells.name(value)), None)
        for name in self.recipe.rounds:
            if round and round != name and round.lower() == name.lower():
                raise ValueError(f"the round {round!r} differs from {name!r} only in case")
        measures = given if self.reads_measures and type not in _UNMEASURED else {}
        levels = _cell(measures, "quantiles", _levels, tuple[float, ...]())
        return Question(
            id=id,
            type=type,
            text=_cell(given, "text", cells.text, ""),
            options=_cell(given, "options", cells.listed, tuple[str, ...]()),
            ordered=_cell(given, "ordered", _flag, False),
            group=_cell(given, "group", _short, id),
            round=round,
            scopes=_cell(
                given, "scopes", lambda value: _scopes(cells.listed(value)), self._splits(id, row)
            ),
            known_from=_cell(given, "known_from", parse_time, None),
            details=dict(sorted(self._details(row))),
            context=_cell(given, "context", cells.text, ""),
            image=_cell(given, "image", lambda cell: self.images.add(cell, row.path.parent), None),
            cutoff=_cell(given, "cutoff", parse_day, usual_cutoff(self.recipe, round)),
            unit=_cell(measures, "unit", _short, ""),
            quantiles=() if levels == self.recipe.questions.quantiles else levels,
        )

    def _splits(self, id: str, row: Row) -> tuple[str, ...]:
        """Without a column of scopes, a question stays in its split, or is in that of its file."""
        if row.split is not None and id in self.published:
            return tuple(name for name in self.published[id].scopes if name in SPLITS)
        return (row.split,) if row.split else ()

    def _details(self, row: Row) -> Iterator[tuple[str, str]]:
        nested = row.cells.get("details", {})
        nested = nested if isinstance(nested, dict) else {"details": nested}
        for column, value in (nested | row.others).items():
            if column not in self.columns:
                self.columns[column] = self._detail_name(cells.text(column))
            if (name := self.columns[column]) and not cells.is_blank(value):
                yield name, cells.text(value)

    def _detail_name(self, column: str) -> str | None:
        if len(self.columns) == limits.COLUMNS:
            raise ValueError(f"the sources have more than the limit of {limits.COLUMNS:,} columns")
        if not " ".join(column.split()).isprintable():
            raise ValueError(f"the column {excerpt(column)} has a character that does not print")
        return next((name for name in self.kept if column_key(name) == column_key(column)), None)


@dataclass
class AnswerIntake:
    """Gathers answers. Of those that are `published`, only a provisional one may be replaced."""

    rules: Settings
    questions: Mapping[str, Question]
    published: Mapping[str, Answer] = field(default_factory=dict)
    # With this, an answer that differs from a final one is noted in `revised`, with its row.
    keeps_published: bool = False
    # The ids of the questions that were put aside, whose answers are passed over.
    postponed: Collection[str] = ()
    new: dict[str, Answer] = field(default_factory=dict)
    revised: list[tuple[Answer, Row]] = field(default_factory=list)
    _unknown: int = 0

    def decided(self, rows: Iterator[Row], problems: Problems) -> Iterator[Row]:
        """The rows of one file, with its answers read as their whole column is written."""
        numbers = NumberColumn()
        choices = ChoiceColumn()
        waiting = []
        for row in rows:
            if (question := self.questions.get(row.cells["id"])) is None:
                yield row  # `take` refuses it
                continue
            kind = TYPES[question.type]
            if RIGHT_OPTION in row.cells:
                row.cells["answer"] = row.cells[RIGHT_OPTION]
            elif kind.answer_is_option and "answer" in row.cells and not self.rules.answer_is:
                choices.see(row.line, question, row.cells["answer"], row.kind)
            if kind.answer_is_number and numbers.see(row.cells.get("answer")):
                waiting.append(row)
            else:
                yield row
        for row in waiting:
            try:
                row.cells["answer"] = numbers.read(row.cells["answer"], row.kind)
            except ValueError as error:
                problems.add(row.line, f"{row.cells['id']}: {error}")
            else:
                yield row
        if doubt := choices.doubt():
            line, cause = doubt
            mend = f"Set `answer_is`. Or write the options themselves, and name the column {RIGHT_OPTION}"
            problems.add(line, f"{cause}. {mend}")

    def take(self, row: Row) -> None:
        """Raises ValueError with the cause. A row with no answer leaves its question as it is."""
        if (id := row.cells["id"]) in self.postponed:
            return
        if (question := self.questions.get(id)) is None:
            self._unknown += 1
            hint = suggest(id[:300], islice(self.questions, 20_000)) if self._unknown < 4 else ""
            raise ValueError(f"there is no question {excerpt(id)}{hint}")
        try:
            answer = _answer(self.rules, question, row)
        except ValueError as error:
            raise ValueError(f"{id}: {error}") from None
        if answer is None:
            return
        if id in self.new:
            raise ValueError(f"{id} is answered in an earlier source too; keep one")
        old = self.published.get(id)
        if old is None or old.status == "provisional":
            self.new[question.id] = answer
        elif old.accepted != answer.accepted and self.keeps_published:
            self.revised.append((answer, row))
        elif old.accepted != answer.accepted:
            was = "void" if old.answer is None else f"final, as {excerpt(old.answer)}"
            raise ValueError(f"{id}: its answer is {was}; only `amend` can change it")


def _answer(rules: Settings, question: Question, row: Row) -> Answer | None:
    given = row.cells
    status = _cell(given, "status", lambda value: _word(value, (*get_args(Status), "open")), None)
    if status != "void" and "answer" not in given:
        if status in (None, "open"):
            return None
        raise ValueError(f"it is {status}, but has no answer; give one, or make it void")
    if status == "open":
        raise ValueError("it is open, but has an answer; remove one of the two")
    source = _cell(given, "source", cells.text, None)
    if status == "void":
        return Answer(question.id, None, "void", _cell(given, REASON, cells.text, source))
    first, *others = _accepted(rules, question, row)
    return Answer(question.id, first, cast(Status, status or "final"), source, tuple(others))


def _accepted(rules: Settings, question: Question, row: Row) -> tuple[str, ...]:
    kind = TYPES[question.type]
    cell = row.cells["answer"]
    if RIGHT_OPTION in row.cells:
        return (kind.stored_answer(question, cell),)
    may_spell_a_list = question.type == "text" and issubclass(row.kind, Cells)
    return kind.accepted_answers(rules, question, cells.texts(cell) if may_spell_a_list else cell)


def _cell(given: Mapping[str, Any], key: str, read: Callable[[Any], T], default: T) -> T:
    try:
        return read(given[key]) if key in given else default
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None


def _short(value: object) -> str:
    if len(name := cells.name(value)) > limits.ID_CHARACTERS:
        raise ValueError(f"it is longer than the limit of {limits.ID_CHARACTERS} characters")
    return name


def _word(value: object, known: Collection[str]) -> str:
    if (word := cells.text(value).lower()) not in known:
        raise ValueError(f"{excerpt(value)} is unknown{suggest(word[:300], known)}")
    return intern(word)


def _type(value: object) -> Type | None:
    return _word(value, TYPES)


def _levels(value: object) -> Levels:
    try:
        return tuple(msgspec.convert(sorted(map(level_of, cells.listed(value))), Levels))
    except ValueError:
        raise ValueError(f"{excerpt(value)} is not a list of levels, such as 0.1|0.5|0.9") from None


def _flag(value: object) -> bool:
    if (truth := cells.truth(value)) is None:
        raise ValueError(f"{excerpt(value)} is neither true nor false")
    return truth


# These values repeat from row to row, so each is checked once.


@lru_cache(maxsize=1024)
def _round(name: str) -> str:
    try:
        return str(msgspec.convert(name, RoundName))
    except ValueError:
        raise ValueError(f"{excerpt(name)} is not {get_args(RoundName)[1].description}") from None


@lru_cache(maxsize=1024)
def _scopes(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        if not re.fullmatch(NAME_PATTERN, name):
            raise ValueError(f"{excerpt(name)} is not {NAME_RULE}; separate names with '|'")
    return tuple(sorted(set(names) - {ALL}))
