"""What may be seen of a release before a cutoff."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from foreseal.forecast.view import View
from foreseal.release.reader import PaperRelease
from foreseal.schemas.papers import Membership, Paper

_UNDATED_TEXT = (
    "some papers have no text_date, so --exclude-revised could not judge them, and kept them"
)


@dataclass
class Evidence:
    release: PaperRelease
    exclude_revised: bool
    _met_undated_text: bool = False

    @property
    def warnings(self) -> tuple[str, ...]:
        return (_UNDATED_TEXT,) if self._met_undated_text else ()

    def papers(self, field: str, cutoff: date) -> list[Paper]:
        papers = self.release.papers(field, before=cutoff)
        if not self.exclude_revised:
            return papers
        self._met_undated_text |= any(paper.text_date is None for paper in papers)
        return [paper for paper in papers if not paper.is_revised_since(cutoff)]

    def view(self, question: Any) -> View:
        return View(question.field, question.cutoff, self.papers(question.field, question.cutoff))

    def memberships(self, field: str, cutoff: date) -> list[Membership]:
        rows = self.release.memberships(field, before=cutoff)
        if not self.exclude_revised:
            return rows
        # A label follows from the text, so it leaks whatever the text does.
        visible = {paper.id for paper in self.papers(field, cutoff)}
        return [row for row in rows if row.id in visible]
