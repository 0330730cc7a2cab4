"""What `verify` asks of a release of idea forecasting."""

from foreseal.protocols.papers.checking import PaperChecking
from foreseal.protocols.papers.ideas import fixed_judge
from foreseal.protocols.papers.ideas.episodes import derive_topic
from foreseal.protocols.papers.ideas.records import IdeasRecipe
from foreseal.protocols.papers.ideas.rules import IdeasRules
from foreseal.protocols.papers.rules.census import Census, DerivedField
from foreseal.protocols.papers.rules.recipe import Codebook
from foreseal.support.templates import template_text
from foreseal.verify.contents import Contents


class IdeasChecking(IdeasRules, PaperChecking):
    def check(self, contents: Contents) -> None:
        super().check(contents)
        if contents.recipe:
            contents.derivation.findings += fixed_judge.check_prompts(
                contents.release, contents.recipe
            )

    def derive_field(self, recipe: IdeasRecipe, codebook: Codebook, census: Census) -> DerivedField:
        return derive_topic(recipe, codebook, census)

    def evaluator_hashes(self) -> list[str]:
        return template_text("score.sha256", __package__).split()


PART = IdeasChecking()
