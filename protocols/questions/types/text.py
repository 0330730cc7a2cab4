"""A question whose answer is a short text. It is right if it matches one of the accepted answers."""

import re
import string
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import ClassVar

from foreseal.protocols.questions import cells
from foreseal.protocols.questions.types.base import AnswerType, Marking, QuestionShape
from foreseal.schemas.metrics import ACCURACY, Definition, Metric
from foreseal.support import limits
from foreseal.support.errors import excerpt

F1 = Metric("f1", lower_is_better=False, lowest=0, highest=1)

_WITHOUT_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(?:a|an|the)\b")
# A sign and a currency in either order, digits that commas may group by three, and a full stop.
_AMOUNT = re.compile(
    r"(?:([+-]?)[$€£]?|[$€£]([+-])) ?"
    r"((?:(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?)\.?"
)


class ShortText(AnswerType):
    key = "answer"
    accepted_keys = ("answer", "output")
    row_keys: ClassVar = {"answer": str, "output": str}
    metrics = (ACCURACY, F1)
    task_words = Definition("Text answers", "A model answers in a few words, or with a number.")
    answer_words = task_words
    metric_words: ClassVar = {
        "f1": Definition(
            "F1",
            "How far the words of an answer overlap with those of the nearest accepted one, from 0 "
            "to 1. It gives part of the credit for part of an answer.",
        )
    }

    def stored_answer(self, question: QuestionShape, value: object) -> str:
        if isinstance(value, list | dict) or not (text := cells.text(value)):
            raise ValueError(f"{excerpt(value)} is empty, or is not text")
        return text

    def accepted_answers(
        self, marking: Marking, question: QuestionShape, cell: object
    ) -> tuple[str, ...]:
        given = cell.get("text") if isinstance(cell, dict) else cell
        texts = given if isinstance(given, list) else [given]
        if not texts or any(map(cells.is_blank, texts)):
            raise ValueError(
                f"{excerpt(cell)} holds no answer, or an empty one; give one, or make it void"
            )
        whole = (self.stored_answer(question, each) for each in texts)
        marked = (cells.after(marking.answer_after, each) for each in whole)
        accepted = tuple(dict.fromkeys(self.stored_answer(question, each) for each in marked))
        for problem in self.answer_problems(marking, accepted):
            raise ValueError(problem)
        return accepted

    def answer_problems(self, marking: Marking, accepted: Sequence[str]) -> Iterator[str]:
        if len(accepted) > limits.OPTIONS:
            yield f"it has more than the limit of {limits.OPTIONS:,} answers"
        for each in accepted if marking.match == "number" else ():
            if _value(each) is None:
                yield f"{excerpt(each)} is not a number; if one follows a mark, set `answer_after`"

    def read_answer(self, marking: Marking, question: QuestionShape, said: str) -> str:
        if marking.match == "number" and _value(said) is None:
            raise ValueError(f"{excerpt(said)} is not a number")
        return said

    def marks(
        self, marking: Marking, accepted: Sequence[str], answer: str | None
    ) -> Mapping[str, float]:
        if marking.match == "words":
            if answer is None:
                return {"accuracy": 0.0, "f1": 0.0}
            said = _words(answer)
            right = list(map(_words, accepted))
            return {"accuracy": float(said in right), "f1": max(_f1(said, each) for each in right)}
        if marking.match == "number" and answer is not None:
            return {"accuracy": float(_value(answer) in map(_value, accepted))}
        return super().marks(marking, accepted, answer)

    def wanted(self, marking: Marking, question: QuestionShape) -> str:
        return "the number" if marking.match == "number" else "the answer, as briefly as you can"


def _words(text: str) -> list[str]:
    """SQuAD's rule: case, ASCII punctuation and English articles do not count."""
    return _ARTICLES.sub(" ", text.lower().translate(_WITHOUT_PUNCTUATION)).split()


def _f1(said: Sequence[str], right: Sequence[str]) -> float:
    shared = (Counter(said) & Counter(right)).total()
    return 2 * shared / (len(said) + len(right)) if shared else 0.0


def _value(text: str) -> Decimal | None:
    found = _AMOUNT.fullmatch(text.replace("\u2212", "-"))
    return Decimal((found[1] or found[2] or "") + found[3].replace(",", "")) if found else None
