"""What each converter makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from foreseal.protocols.questions.recipe import Settings


@dataclass(frozen=True)
class Converted:
    """Rows as a maintainer would write them, and further keys of the recipe. None is left out.

    `rules` are keys of `[questions]`, and `about` of `[dataset]`. With `settings`, a submission has
    pairs of a question and a forecast in the place of rows, and those are the rules that it is under.
    """

    name: str
    license: str
    description: str
    rules: Mapping[str, Any]
    questions: Sequence[object]
    answers: Sequence[object]
    submissions: Mapping[str, Sequence[Any]]
    warnings: Sequence[str]
    about: Mapping[str, str | None] = field(default_factory=dict)
    settings: Settings | None = None
