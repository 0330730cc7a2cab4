"""What may be seen of a release before a cutoff."""

from dataclasses import dataclass
from datetime import date

from foreseal.protocols.attention.shares import Masses, by_period, tally
from foreseal.release.reader import Release
from foreseal.schemas.papers import Paper
from foreseal.schemas.periods import window

_UNDATED_TEXT = (
    "some papers have no text_date, so --exclude-revised could not judge them, and kept them"
)


@dataclass
class Evidence:
    release: Release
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

    def history(self, field: str, cutoff: date) -> dict[str, Masses]:
        """The half-years that start within the corpus and have a covered paper, oldest first."""
        rows = self.release.memberships(field, before=cutoff)
        if (
            self.exclude_revised
        ):  # a label follows from the text, so it leaks whatever the text does
            visible = {paper.id for paper in self.papers(field, cutoff)}
            rows = [row for row in rows if row.id in visible]
        periods, start = by_period(tally(rows)), self.release.recipe.corpus.start
        return {each: periods[each] for each in sorted(periods) if window(each).start >= start}
