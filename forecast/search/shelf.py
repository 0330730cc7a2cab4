"""Documents in the order in which they became known, so that a cutoff sees the first so many."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from foreseal.forecast.documents import DatedDocument

if TYPE_CHECKING:
    from foreseal.forecast.search.arrays import Ints
    from foreseal.forecast.search.index import Index


class Shelf(Sequence[DatedDocument], ABC):
    """`days` are the documents' own dates, as ordinals."""

    @property
    @abstractmethod
    def days(self) -> "Ints": ...

    @property
    @abstractmethod
    def words(self) -> "Index":
        """Of these texts, and perhaps of later ones after them."""

    @abstractmethod
    def count_before(self, cutoff: date) -> int:
        """How many were known before a day."""

    @abstractmethod
    def id_order(self, place: int) -> Any:
        """What sorts as the document's id does."""

    @abstractmethod
    def with_id(self, id: str) -> DatedDocument | None: ...

    @abstractmethod
    def at(self, place: int) -> DatedDocument: ...

    def __len__(self) -> int:
        return len(self.days)

    @overload
    def __getitem__(self, place: int) -> DatedDocument: ...

    @overload
    def __getitem__(self, place: slice) -> list[DatedDocument]: ...

    def __getitem__(self, place: int | slice) -> DatedDocument | list[DatedDocument]:
        chosen = range(len(self))[place]
        return self.at(chosen) if isinstance(chosen, int) else list(map(self.at, chosen))


class HeldShelf(Shelf):
    """Documents in memory, each known from its own date."""

    def __init__(self, documents: Iterable[DatedDocument]) -> None:
        self._documents = sorted(documents, key=lambda each: (each.date, each.id))

    @cached_property
    def days(self) -> "Ints":
        return np.array([each.date.toordinal() for each in self._documents], np.int32)

    @cached_property
    def words(self) -> "Index":
        from foreseal.forecast.search.index import Index  # Arrow takes long to import

        return Index.of(each.searched_text for each in self._documents)

    def count_before(self, cutoff: date) -> int:
        return int(self.days.searchsorted(np.int32(cutoff.toordinal())))

    def id_order(self, place: int) -> str:
        return self._documents[place].id

    def with_id(self, id: str) -> DatedDocument | None:
        return next((each for each in self._documents if each.id == id), None)

    def at(self, place: int) -> DatedDocument:
        return self._documents[place]


def as_shelf(documents: Iterable[DatedDocument]) -> Shelf:
    return documents if isinstance(documents, Shelf) else HeldShelf(documents)
