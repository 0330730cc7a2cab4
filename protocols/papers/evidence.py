"""What a forecaster may see of a release's papers, and of their labels."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache
from typing import Any

from foreseal.forecast.evidence import Evidence
from foreseal.forecast.view import UndatedText
from foreseal.protocols.papers.rules.paper import Membership, Paper
from foreseal.protocols.papers.rules.release import PaperRelease


class PaperEvidence(Evidence):
    """The papers before a cutoff, less those whose text or announcement is from later."""

    noun = "paper"
    release: PaperRelease

    def __init__(self, release: PaperRelease, allow_later_text: bool) -> None:
        super().__init__(release, allow_later_text)
        self._public_since = cache(self._read_public_since)

    def documents(self, field: str, cutoff: date, since: date = date.min) -> list[Paper]:
        papers = [each for each in self.not_known_later(field, cutoff) if each.date >= since]
        undated = sum(paper.text_date is None for paper in papers)
        if undated and not self.accepts_undated(cutoff):
            raise UndatedText(
                f"the release does not say when the text of {undated:,} of the {len(papers):,} "
                f"papers in {field} was written, so it may tell what happened after {cutoff}",
                "To mend that, build the release from `foreseal harvest`, which fetches each "
                "paper's first version, or from a table with a column text_date. To go on anyway, "
                "pass --allow-later-text; the submission and its scores will say so.",
            )
        return papers

    def not_known_later(self, field: str, cutoff: date) -> list[Paper]:
        """The papers before a cutoff, with undated text. The caller must have accepted that."""
        papers = self.release.papers(field, before=cutoff)
        if self.allow_later_text:
            return papers
        return [paper for paper in papers if not paper.is_revised_since(cutoff)]

    def fields(self) -> Sequence[str]:
        return self.release.recipe.fields

    def cutoff_of_round(self, name: str) -> date:
        return self.release.recipe.window(name).start

    def has_later_text(self, questions: Iterable[Any]) -> bool:
        return any(
            paper.is_revised_since(cutoff)
            for field, cutoff in {(each.field, each.cutoff) for each in questions}
            for paper in self.release.papers(field, before=cutoff)
        )

    def memberships(self, field: str, cutoff: date) -> list[Membership]:
        return self.known_labels(self.release.memberships(field, before=cutoff), field, cutoff)

    def known_labels(self, rows: list[Membership], field: str, cutoff: date) -> list[Membership]:
        """Those of a field's rows that are not made from later text."""
        if self.allow_later_text:
            return rows
        # A label follows from the text, so it leaks whatever the text does.
        public_since = self._public_since(field)
        return [row for row in rows if public_since.get(row.id, date.max) < cutoff]

    def _read_public_since(self, field: str) -> dict[str, date]:
        return {paper.id: paper.public_since for paper in self.release.papers(field)}
