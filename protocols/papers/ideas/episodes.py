"""What an ideas release asks: one episode for each topic and cutoff, with its target frozen."""

from bisect import bisect_left
from typing import Literal

from foreseal.protocols.papers.ideas.records import Episode, IdeasRecipe, Targets
from foreseal.protocols.papers.rules.census import Census, DerivedField
from foreseal.protocols.papers.rules.paper import FieldEntry
from foreseal.protocols.papers.rules.recipe import Codebook


def derive_topic(recipe: IdeasRecipe, topic: Codebook, census: Census) -> DerivedField:
    papers = sorted(census.listings[topic.id])
    episodes = []
    answers = []
    for period in recipe.periods:
        id = f"{topic.id}/forecast/ideas/{period}"
        target = recipe.window(period)
        if recipe.has_ended(period) or period in recipe.rounds:
            episodes.append(
                Episode(id, topic.id, "ideas", "forecast", period, target.start, target)
            )
        if recipe.has_ended(period):
            history, end = (bisect_left(papers, (day, "")) for day in (target.start, target.end))
            unscored: Literal["short_history", "no_target"] | None = (
                "short_history"
                if history < recipe.ideas.min_history
                else "no_target"
                if end == history
                else None
            )
            answers.append(
                Targets(id, tuple(paper for _, paper in papers[history:end]), history, unscored)
            )
    return DerivedField(FieldEntry(topic.id, topic.name, topic.core, (), ()), episodes, answers)
