"""A release's labels as pairs: a paper with a field, or with a direction of its field."""

from collections.abc import Iterator, Sequence

from foreseal.models.embedding import LONGEST_TEXT
from foreseal.protocols.papers.calibration.drawing import Block, Pair, Population
from foreseal.protocols.papers.rules.calibration_fit import labels_basis
from foreseal.protocols.papers.rules.calibrations import Subject
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.protocols.papers.rules.recipe import Codebook
from foreseal.protocols.papers.rules.release import PaperRelease


class LabelPairs(Population):
    columns = ("answer",)
    choices = ("yes", "no")

    def __init__(self, release: PaperRelease, subject: Subject) -> None:
        self._release = release
        self.subject = subject
        self.identity = labels_basis(release.recipe, release.sealed.hashes, subject)
        self._ids = {id: [each.id for each in release.papers(id)] for id in release.recipe.fields}

    def blocks(self) -> Iterator[Block]:
        if self.subject == "fields":
            return self._field_blocks()
        return (each for book in self._release.recipe.codebooks for each in self._blocks_of(book))

    def _field_blocks(self) -> Iterator[Block]:
        everyone = list(dict.fromkeys(id for ids in self._ids.values() for id in ids))
        for field, ids in self._ids.items():
            members = set(ids)
            yield Block("accepted", field, "", ids)
            yield Block("rejected", field, "", [id for id in everyone if id not in members])

    def _blocks_of(self, book: Codebook) -> Iterator[Block]:
        labels = {row.id: row.directions for row in self._release.memberships(book.id)}
        uncovered = [id for id in self._ids[book.id] if id not in labels]
        for name in (each.id for each in book.directions):
            yield Block("accepted", book.id, name, [id for id in labels if name in labels[id]])
            yield Block("rejected", book.id, name, [id for id in labels if name not in labels[id]])
            yield Block("uncovered", book.id, name, uncovered)

    def shown(self, pairs: Sequence[Pair]) -> list[dict[str, str]]:
        papers = paper_cells(self._release, list(self._ids), pairs)
        return [{"paper": papers[pair.paper], "question": self._question(pair)} for pair in pairs]

    def _question(self, pair: Pair) -> str:
        book = self._release.codebook(pair.field)
        for each in book.directions:
            if each.id == pair.against:
                return (
                    f"Is this paper about: {each.name}? {each.scope} (A direction of: {book.name})"
                )
        return f"Is this paper about: {book.name}?"

    def is_yes(self, answer: Sequence[str]) -> bool:
        return answer[0] == "yes"


def paper_cells(
    release: PaperRelease, fields: Sequence[str], pairs: Sequence[Pair]
) -> dict[str, str]:
    """The pairs' papers by id, as much of each as a model is shown."""
    wanted = {pair.paper for pair in pairs}
    papers = (paper for field in fields for paper in release.papers(field))
    return {paper.id: _cell(paper) for paper in papers if paper.id in wanted}


def _cell(paper: Paper) -> str:
    room = max(0, LONGEST_TEXT - len(paper.title) - 1)
    return f"Title: {paper.title} | Abstract: {paper.abstract[:room]}"
