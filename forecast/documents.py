"""Dated documents, which a forecaster may search as far as they precede a question's cutoff."""

import datetime as dt
import typing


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

    @property
    def searched_text(self) -> str: ...

    def is_revised_since(self, day: dt.date) -> bool: ...
