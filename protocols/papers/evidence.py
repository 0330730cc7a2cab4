"""What a forecaster may see of a release: only text that is known to be from before the cutoff."""

from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from functools import cache
from typing import Any

from foreseal.forecast.documents import Evidence
from foreseal.forecast.view import UndatedText, View
from foreseal.protocols.papers.rules.paper import Membership, Paper
from foreseal.protocols.papers.rules.release import PaperRelease


class PaperEvidence(Evidence):
    """The papers before a cutoff, less those whose text or announcement is from later.

    Text without a date may be from any time, so it is refused. `allow_later_text` shows all.
    """

    def __init__(self, release: PaperRelease, allow_later_text: bool) -> None:
        self.release = release
        self.allow_later_text = allow_later_text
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

    def accepts_undated(self, cutoff: date) -> bool:
        """Whether undated text was asked for, or can tell of no real outcome after a cutoff."""
        recipe = self.release.recipe
        now = datetime.now(UTC)
        # Past its deadline, a round's release may as well have been built from today's text.
        is_open_round = any(
            recipe.window(name).start == cutoff and now <= round.deadline
            for name, round in recipe.rounds.items()
        )
        is_ahead = cutoff > now.date()
        return self.allow_later_text or recipe.dataset.synthetic or is_open_round or is_ahead

    def require_dated(
        self, questions: Iterable[Any], first_day: Callable[[date], date] = lambda _: date.min
    ) -> None:
        """Raise UndatedText if a paper from `first_day(cutoff)` up to a cutoff is refused."""
        for field, cutoff in sorted({(each.field, each.cutoff) for each in questions}):
            if first_day(cutoff) < cutoff and not self.accepts_undated(cutoff):
                self.documents(field, cutoff, first_day(cutoff))

    def has_later_text(self, questions: Iterable[Any]) -> bool:
        return any(
            paper.is_revised_since(cutoff)
            for field, cutoff in {(each.field, each.cutoff) for each in questions}
            for paper in self.release.papers(field, before=cutoff)
        )

    def view(self, question: Any) -> View:
        """A question's papers. Undated text is refused only if the forecaster reads them."""
        try:
            papers = self.documents(question.field, question.cutoff)
        except UndatedText as refusal:
            return View(question.field, question.cutoff, (), refusal.problems)
        return View(question.field, question.cutoff, papers)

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
