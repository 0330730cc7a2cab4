"""Dated documents, which a forecaster may search as far as they precede a question's cutoff."""

import datetime as dt
import typing
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any


class DatedDocument(typing.Protocol):
    """What search needs of a document."""

    @property
    def id(self) -> str: ...

    @property
    def date(self) -> dt.date: ...

    @property
    def title(self) -> str: ...

    @property
    def abstract(self) -> str: ...

    @property
    def text(self) -> str: ...

    def is_revised_since(self, day: dt.date) -> bool: ...


class Evidence(ABC):
    """What a forecaster may see of a release's documents. A field is one collection of them."""

    # Whether it also shows text that is undated, or is from the cutoff or later.
    allow_later_text: bool

    @abstractmethod
    def documents(self, field: str, cutoff: dt.date) -> Sequence[DatedDocument]:
        """Raises UndatedText if one of them may have been rewritten after the cutoff."""

    @abstractmethod
    def require_dated(self, questions: Iterable[Any]) -> None:
        """Raise UndatedText now, if it would be raised for one of these questions later."""

    @abstractmethod
    def has_later_text(self, questions: Iterable[Any]) -> bool:
        """Whether `allow_later_text` makes a difference to these questions."""
