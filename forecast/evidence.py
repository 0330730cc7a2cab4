"""What a forecaster may see of a release: only text that is known to be from before the cutoff."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime
from typing import Any, ClassVar

from foreseal.forecast.documents import DatedDocument
from foreseal.forecast.view import UndatedText, View
from foreseal.release.reader import Release

# From a cutoff, the date of the earliest documents that a forecaster may see.
FirstDay = Callable[[date], date]


class Evidence(ABC):
    """A release's documents before a cutoff, less those whose text is from later.

    A field is one collection of them. Text without a date may be from any time, so it is refused.
    `allow_later_text` shows all.
    """

    # What an agent is told that they are, and whether it may open one that it has found.
    noun: ClassVar[str]
    opens_in_full: ClassVar[bool] = False

    def __init__(self, release: Release, allow_later_text: bool) -> None:
        self.release = release
        self.allow_later_text = allow_later_text

    @abstractmethod
    def documents(
        self, field: str, cutoff: date, since: date = date.min
    ) -> Sequence[DatedDocument]:
        """Raises UndatedText if one of them may have been rewritten after the cutoff."""

    @abstractmethod
    def fields(self) -> Sequence[str]: ...

    @abstractmethod
    def has_later_text(self, questions: Iterable[Any]) -> bool:
        """Whether `allow_later_text` makes a difference to these questions."""

    @abstractmethod
    def cutoff_of_round(self, name: str) -> date: ...

    def each_document(self, field: str, cutoff: date) -> Iterable[DatedDocument]:
        """As `documents`, for a reader who goes through them once and searches none."""
        return self.documents(field, cutoff)

    def accepts_undated(self, cutoff: date) -> bool:
        """Whether undated text was asked for, or can tell of no real outcome after a cutoff."""
        recipe = self.release.recipe
        now = datetime.now(UTC)
        # Past its deadline, a round's release may as well have been built from today's text.
        is_open_round = any(
            self.cutoff_of_round(name) == cutoff and now <= round.deadline
            for name, round in recipe.rounds.items()
        )
        is_ahead = cutoff > now.date()
        return self.allow_later_text or recipe.dataset.synthetic or is_open_round or is_ahead

    def require_dated(
        self, questions: Iterable[Any], first_day: FirstDay = lambda _: date.min
    ) -> None:
        """Raise UndatedText now, if it would be raised for one of these questions later."""
        for cutoff, field in sorted(set(map(self.release.protocol.occasion, questions))):
            if first_day(cutoff) < cutoff and not self.accepts_undated(cutoff):
                self.documents(field, cutoff, first_day(cutoff))

    def view(self, question: Any) -> View:
        """A question's documents. Undated text is refused only if the forecaster reads them."""
        cutoff, field = self.release.protocol.occasion(question)
        try:
            return View(field, cutoff, self.documents(field, cutoff))
        except UndatedText as refusal:
            return View(field, cutoff, (), refusal.problems)
