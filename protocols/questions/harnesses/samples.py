"""A sample of a harness's log, and which of the release's questions it asked."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from foreseal.protocols.questions.records import SPLITS, Question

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
        orders: Lists that may be the options, in the order in which their letters were given.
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
    orders: Sequence[Sequence[str]]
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

    def find(self, sample: LoggedSample) -> Question:
        """Raises ValueError with the cause."""
        fields = list(map(spaced, sample.fields))
        asked = "|".join(fields)
        whole = "|".join((asked, *map(spaced, sample.shown)))

        def fits(question: Question) -> bool:
            text, *others = _parts(question)
            is_asked = text in asked if sample.is_templated else text in fields
            return is_asked and all(each in whole for each in others)

        def closeness(question: Question) -> tuple[bool, int, int, bool, bool]:
            text = spaced(question.text)
            ends = asked.rfind(text) + len(text)  # worked examples come before the question
            is_new = question.id not in self._taken
            size = sum(map(len, _parts(question)))
            return text in fields, ends, size, is_new, question.id in self._preferred

        fitting = list(filter(fits, self._by_id(sample)))
        if not fitting:
            fitting = list(filter(fits, self._by_words(whole)))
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

    def _by_words(self, whole: str) -> list[Question]:
        index = self._by_rarest_word
        found = (each for word in set(whole.split()) for each in index.get(word, ()))
        return sorted(found, key=lambda each: (len(each.id), each.id))

    @cached_property
    def _by_rarest_word(self) -> Mapping[str, list[Question]]:
        """So that a sample is compared with a few questions, and not with all."""
        words = {id: set("".join(_parts(each)).split()) for id, each in self._questions.items()}
        counts = Counter(word for each in words.values() for word in each)
        index = defaultdict(list)
        for id, own in words.items():
            index[min(own, key=counts.__getitem__, default="")].append(self._questions[id])
        return index


def _parts(question: Question) -> list[str]:
    return [spaced(each) for each in (question.text, question.context, *question.options) if each]
