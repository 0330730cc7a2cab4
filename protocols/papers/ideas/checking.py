"""What `verify` asks of a release of idea forecasting."""

from bisect import bisect_left
from typing import Literal

from foreseal.protocols.papers.checking import PaperChecking
from foreseal.protocols.papers.ideas import fixed_judge
from foreseal.protocols.papers.ideas.records import Episode, IdeasRecipe, Targets
from foreseal.protocols.papers.ideas.rules import IdeasRules
from foreseal.protocols.papers.rules.census import Census, DerivedField
from foreseal.protocols.papers.rules.paper import FieldEntry
from foreseal.protocols.papers.rules.recipe import Codebook
from foreseal.support.templates import template_text
from foreseal.verify.contents import Contents


class IdeasChecking(IdeasRules, PaperChecking):
    def check(self, contents: Contents) -> None:
        super().check(contents)
        if contents.recipe:
            findings = fixed_judge.check_prompts(contents.release, contents.recipe)
            contents.derivation.findings += findings

    def derive_field(self, recipe: IdeasRecipe, codebook: Codebook, census: Census) -> DerivedField:
        """A topic's episodes, one for each cutoff, and the targets of those that have ended."""
        topic = codebook.id
        papers = sorted(census.listings[topic])
        episodes = []
        answers = []
        for period in recipe.periods:
            id = f"{topic}/forecast/ideas/{period}"
            span = recipe.window(period)
            if recipe.has_ended(period) or period in recipe.rounds:
                episodes.append(Episode(id, topic, "ideas", "forecast", period, span.start, span))
            if recipe.has_ended(period):
                history, end = (bisect_left(papers, (day, "")) for day in (span.start, span.end))
                targets = tuple(paper for _, paper in papers[history:end])
                unscored: Literal["short_history", "no_target"] | None = None
                if history < recipe.ideas.min_history:
                    unscored = "short_history"
                elif not targets:
                    unscored = "no_target"
                answers.append(Targets(id, targets, history, unscored))
        entry = FieldEntry(topic, codebook.name, codebook.core, (), ())
        return DerivedField(entry, episodes, answers)

    def evaluator_hashes(self) -> list[str]:
        return template_text("score.sha256", __package__).split()


PART = IdeasChecking()
