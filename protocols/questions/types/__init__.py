"""The types of question. Each is one file here, and one line of TYPES."""

from foreseal.protocols.questions.types.base import QuestionType
from foreseal.protocols.questions.types.binary import Binary
from foreseal.protocols.questions.types.cdf import Cdf
from foreseal.protocols.questions.types.choice import Choice
from foreseal.protocols.questions.types.number import Number
from foreseal.protocols.questions.types.points import Mean, Median
from foreseal.protocols.questions.types.samples import Samples
from foreseal.protocols.questions.types.text import ShortText

TYPES: dict[str, QuestionType] = {
    "binary": Binary(),
    "choice": Choice(),
    "number": Number(),
    "text": ShortText(),
    "samples": Samples(),
    "mean": Mean(),
    "median": Median(),
    "cdf": Cdf(),
}
