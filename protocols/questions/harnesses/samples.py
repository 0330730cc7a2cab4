"""A sample of a harness's log, and which of the release's questions it asked."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import Any

from foreseal.protocols.questions.hub_files import in_row_order
from foreseal.protocols.questions.records import SPLITS, Question
from foreseal.protocols.questions.types.choice import LETTERS

_FEW = 50  # questions with one text, which are then compared with a sample one by one
_STOPS = '.:?!"'
_TOKEN = re.compile(r"\w+|[^\w\s]")


@dataclass(frozen=True)
class LoggedSample:
    """What a model was asked, and what it gave. The harness's own verdict is never read.

    Attributes:
        label: What messages call it.
        id: The id that its data gave it, if any.
        row: Its place in its data, from 0, if the log tells.
        fields: The texts of which one is the question, or with `is_templated` holds it.
        is_templated: Whether other words may surround the question.
        shown: All else that it has, in which the passage and the options must be.
        prompt: What the model got, which tells the option that each letter stood for.
        lists: Its lists of texts, of which one may be the options.
        output: What the model wrote, or else the likeliest of the `candidates`.
        candidates: The continuations whose likelihoods were compared.
        is_cut: Whether a limit or a filter ended the output.
    """

    label: str
    id: str | None
    row: int | None
    fields: Sequence[str]
    is_templated: bool
    shown: Sequence[str]
    prompt: str
    lists: Sequence[Sequence[str]]
    output: str
    candidates: Sequence[str] = ()
    is_cut: bool = False


@dataclass(frozen=True)
class Log:
    """`is_of_forms` if the model was asked to fill in a JSON form, as our own Inspect task does."""

    samples: Sequence[LoggedSample]
    notes: Sequence[str] = ()
    is_of_forms: bool = False


def spaced(text: str) -> str:
    """A text's words and marks with one space around each, so that layout does not matter."""
    return f" {' '.join(_TOKEN.findall(unicodedata.normalize('NFC', text)))} "


def texts_in(value: Any) -> Iterator[str]:
    """Each text and number within a value of JSON."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
    elif value is not None:
        yield str(value)


class QuestionFinder:
    """Tells a sample's question by its words. Ids only choose among those that fit.

    Of questions that are alike in every way, each is taken once, the `preferred` ones first.
    """

    def __init__(self, questions: Mapping[str, Question], preferred: Collection[str]) -> None:
        self._questions = questions
        self._preferred = set(preferred)
        self._taken = set[str]()
        self._parts = cache(self._parts_of)

    def find(self, sample: LoggedSample) -> Question:
        """Raises ValueError with the cause."""
        fields = list(map(spaced, sample.fields))
        asked = "|".join(fields)
        whole = "|".join((asked, *map(spaced, sample.shown)))

        def fits(question: Question) -> bool:
            text, *others = self._parts(question.id)
            if text not in asked or not all(each in whole for each in others):
                return False
            return text in fields or (sample.is_templated and _stands_whole(question, sample))

        def closeness(question: Question) -> tuple[bool, int, int, bool, bool]:
            parts = self._parts(question.id)
            end = asked.rfind(parts[0]) + len(parts[0])  # worked examples come before the question
            is_new = question.id not in self._taken
            is_preferred = question.id in self._preferred
            return parts[0] in fields, end, sum(map(len, parts)), is_new, is_preferred

        fitting = list(filter(fits, self._by_id(sample)))
        if not fitting:
            fitting = in_row_order(list(filter(fits, self._by_words(fields, whole))))
            if len({each.image for each in fitting}) > 1:
                raise ValueError("only an image tells which question it is, so it needs its id")
        if not fitting:
            raise ValueError("the release has no question with its text, passage and options")
        question = max(fitting, key=closeness)
        if question.id in self._taken:
            raise ValueError(f"it asks {question.id} a second time")
        self._taken.add(question.id)
        return question

    def _by_id(self, sample: LoggedSample) -> list[Question]:
        if sample.id is not None and sample.id in self._questions:
            return [self._questions[sample.id]]
        # In a template, a wrong row's question could be a worked example.
        if sample.row is None or sample.is_templated:
            return []
        ids = {str(sample.row), *(f"{split}-{sample.row}" for split in SPLITS)} - self._taken
        return [self._questions[id] for id in sorted(ids) if id in self._questions]

    def _by_words(self, fields: Sequence[str], whole: str) -> Iterable[Question]:
        exact = [self._by_text[each] for each in set(fields) if each in self._by_text]
        if 0 < sum(map(len, exact)) <= _FEW:
            return chain.from_iterable(exact)
        index = self._by_rarest_word
        return (each for word in set(whole.split()) for each in index.get(word, ()))

    @cached_property
    def _by_text(self) -> Mapping[str, list[Question]]:
        index = defaultdict(list)
        for question in self._questions.values():
            index[spaced(question.text)].append(question)
        return index

    def _parts_of(self, id: str) -> list[str]:
        question = self._questions[id]
        return [
            spaced(each) for each in (question.text, question.context, *question.options) if each
        ]

    @cached_property
    def _by_rarest_word(self) -> Mapping[str, list[Question]]:
        """So that a sample is compared with a few questions, and not with all."""

        def words(id: str) -> set[str]:
            return set("".join(self._parts(id)).split())

        counts = Counter(word for id in self._questions for word in words(id))
        index = defaultdict(list)
        for id, question in self._questions.items():
            index[min(words(id), key=counts.__getitem__, default="")].append(question)
        return index


def _stands_whole(question: Question, sample: LoggedSample) -> bool:
    """Whether a template has it as a sentence or a line, so that 1 + 1 is not found in 1 + 1 * 3."""
    lines = [spaced(line) for field in sample.fields for line in field.split("\n")]
    first = spaced(question.text.partition("\n")[0])
    last = spaced(question.text.rpartition("\n")[2])
    begins = question.text[0].isupper() or any(
        line.startswith(first) or any(f" {mark}{first}" in line for mark in _STOPS)
        for line in lines
    )
    ends = question.text[-1] in _STOPS or any(
        line.endswith(last) or any(f"{last}{mark} " in line for mark in _STOPS) for line in lines
    )
    return begins and ends


def lettered_options(question: Question, sample: LoggedSample) -> tuple[str, ...] | None:
    """The options in the order of the letters that the model was given for them, if that is sure."""
    text = spaced(sample.prompt)
    by_spelling = {spaced(each): each for each in question.options}
    if not all(each in text for each in by_spelling):  # the log did not keep the whole prompt
        orders = {tuple(by_spelling.get(spaced(o), "") for o in each) for each in sample.lists}
        whole = [each for each in orders if sorted(each) == sorted(question.options)]
        return whole[0] if len(whole) == 1 else None
    by_length = sorted(by_spelling, key=len, reverse=True)
    shown = []
    for letter in LETTERS[: len(question.options)]:
        # Worked examples come first, so the last listing is the question's own.
        places = [mark.end() for mark in re.finditer(f" {letter} [.):\\]](?= )", text)]
        found = (each for at in reversed(places) for each in by_length if text.startswith(each, at))
        shown.append(by_spelling.get(next(found, ""), ""))
    return tuple(shown) if sorted(shown) == sorted(question.options) else None
