"""A question as a form or a spreadsheet asks it."""

from typing import Literal

from foreseal.schemas.base import Record

BlankKey = Literal["p", "probabilities", "quantiles", "answer"]


class Blank(Record, frozen=True):
    """What a person fills in for one question.

    `key` is that of a submission's row. `parts` are the options or levels that need a value each.
    `about` is more to read beside the text, and `image` a file of the release.
    """

    id: str
    text: str
    key: BlankKey
    parts: tuple[str, ...] = ()
    about: tuple[str, ...] = ()
    image: str | None = None
