"""What `verify` asks of a release of research attention."""

from foreseal.protocols.papers.attention.questions import derive_field
from foreseal.protocols.papers.attention.recipe import AttentionRecipe
from foreseal.protocols.papers.attention.rules import AttentionRules
from foreseal.protocols.papers.checking import PaperChecking
from foreseal.protocols.papers.rules.census import Census, DerivedField
from foreseal.protocols.papers.rules.recipe import Codebook
from foreseal.support.templates import template_text
from foreseal.verify.files import Inventory
from foreseal.verify.report import Step


class AttentionChecking(AttentionRules, PaperChecking):
    def derive_field(
        self, recipe: AttentionRecipe, codebook: Codebook, census: Census
    ) -> DerivedField:
        return derive_field(recipe, codebook, census)

    def evaluator_hashes(self) -> list[str]:
        return template_text("score.sha256", __package__).split()

    def check_lookalike(self, inventory: Inventory, step: Step) -> None:
        from foreseal.protocols.papers.checks.foreign import check_foreign

        check_foreign(inventory, step)


PART = AttentionChecking()
