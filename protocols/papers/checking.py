"""What `verify` asks of any release of papers."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from typing import Any, cast

from foreseal.protocols.papers.checks.derivation import check_earlier_papers, check_papers
from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.census import Census, DerivedField
from foreseal.protocols.papers.rules.protocol import PaperRules
from foreseal.protocols.papers.rules.recipe import Codebook, PaperRecipe
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.release.corrections import amendment_of
from foreseal.schemas.findings import Finding
from foreseal.verify.checking import Checking
from foreseal.verify.contents import Contents


class PaperChecking(PaperRules, Checking):
    @abstractmethod
    def derive_field(self, recipe: Any, codebook: Codebook, census: Census) -> DerivedField:
        """One field's questions and answers."""

    def check(self, contents: Contents) -> None:
        check_papers(contents, cast(PaperRecipe, contents.recipe), self.derive_field)

    def history_files_of(self, child: PaperRelease, parent: PaperRelease) -> Collection[str]:
        record = amendment_of(child)
        if record and record.withdrawn and child.dataset.format >= 3:
            return (*self.history_files, paper_layout.WITHDRAWN)
        return self.history_files

    def check_descent(self, contents: Contents, ancestor: PaperRelease) -> Iterator[Finding]:
        return check_earlier_papers(contents, ancestor, self.derive_field)
