"""What each converter makes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Rows = Sequence[object]


@dataclass(frozen=True)
class Converted:
    """Rows as a maintainer would write them. `rules` are keys of the recipe's `[questions]`."""

    name: str
    license: str
    description: str
    rules: Mapping[str, Any]
    questions: Rows
    answers: Rows
    submissions: Mapping[str, Rows]
    warnings: Sequence[str]
    # The recipe's `dataset.rank_by`, where the project has a rule of its own.
    rank_by: str | None = None
