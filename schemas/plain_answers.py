"""An entry's answer to a question, where it gives one and no probabilities."""

from dataclasses import dataclass, field

# The keys of a row that hold one: the answer itself, or a model's whole output.
ANSWER = "answer"
OUTPUT = "output"
# The output from which an answer was taken, as a page shows it. No score depends on it.
TEXT_SHOWN = "text_shown"
# Where one of these ranks, a plain answer is scored as a forecast that is certain of it.
OF_PROBABILITIES = ("brier", "log", "rps")


@dataclass(frozen=True, slots=True)
class PlainAnswer:
    """`answer` is None if it was blank or unusable, which is wrong. `problem` then says why.

    `output` is the text from which it was taken, or the end of a long one, if that says more.
    """

    answer: str | None
    problem: str = field(default="", compare=False)
    output: str = field(default="", compare=False)


NO_ANSWER = PlainAnswer(None, "it is blank")
