"""A release of papers: its corpora and their labels."""

from collections.abc import Iterator
from datetime import date, datetime

from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.paper import LatePaper, Membership, Paper
from foreseal.protocols.papers.rules.recipe import Codebook, PaperRecipe
from foreseal.release import layout
from foreseal.release.reader import Release, open_release
from foreseal.support.errors import IncompleteError, InputError, suggest
from foreseal.support.paths import StrPath


class PaperRelease(Release):
    """A release with corpora, which are read afresh each time since they are large."""

    recipe: PaperRecipe

    def codebook(self, field: str) -> Codebook:
        for codebook in self.recipe.codebooks:
            if codebook.id == field:
                return codebook
        raise InputError(f"the release has no field {field!r}{suggest(field, self.recipe.fields)}")

    def papers(self, field: str, before: date = date.max) -> list[Paper]:
        papers = self.sealed.rows(layout.corpus(self.codebook(field).id), Paper)
        return [paper for paper in papers if paper.date < before]

    def memberships(self, field: str, before: date = date.max) -> list[Membership]:
        rows = self.sealed.rows(paper_layout.memberships(self.codebook(field).id), Membership)
        return [row for row in rows if row.date < before]

    def is_open(self, round: str) -> bool:
        return not self.recipe.has_ended(round)

    def not_before(self) -> datetime | None:
        return self.recipe.not_before

    @property
    def lacks_corpora(self) -> bool:
        """Whether it was downloaded without them. A single lost file is damage instead."""
        paths = (self.sealed.locate(layout.corpus(field)) for field in self.recipe.fields)
        return not any(path.exists() for path in paths)

    def require_verifiable(self, location: StrPath) -> None:
        if self.lacks_corpora:
            raise IncompleteError(
                f"{location}: it lacks its corpora, so its answers cannot be derived again; download "
                "it whole, or give `score` the digest that its maintainer announced as --digest"
            )

    def retired_papers(self) -> list[Paper]:
        is_listed = layout.RETIRED in self.sealed.hashes
        return self.sealed.rows(layout.RETIRED, Paper) if is_listed else []

    def late_papers(self) -> Iterator[str]:
        for name in self.sealed.hashes:
            if name.startswith(f"{layout.LINEAGE}/") and name.endswith(f"/{paper_layout.LATE}"):
                yield from (row.id for row in self.sealed.rows(name, LatePaper))


def open_papers(location: StrPath) -> PaperRelease:
    """Open a release for a command that needs its papers."""
    if not isinstance(release := open_release(location), PaperRelease):
        raise InputError(
            f"{location}: a release of the protocol {release.protocol.name} has no papers"
        )
    return release
