"""What a leaderboard says of idea forecasts."""

from collections.abc import Sequence
from datetime import timedelta
from types import MappingProxyType

from foreseal.evaluate.leaderboard.wording import Asked
from foreseal.protocols.papers.ideas.records import Episode, Idea, Targets
from foreseal.protocols.papers.ideas.results import Credit
from foreseal.protocols.papers.rules.periods import month_of
from foreseal.protocols.papers.scoring import PaperWording
from foreseal.protocols.papers.wording import kind_of_papers
from foreseal.schemas.metrics import Definition

_METRICS = {
    "hit": Definition(
        "Hit rate", "How often at least one of the five ideas matched a later paper."
    ),
    "precision": Definition("Precision", "The share of the five ideas that matched a later paper."),
    "mrr": Definition(
        "Reciprocal rank", "1 if the first idea matched, 1/2 if the second, and so on."
    ),
    "novelty": Definition(
        "Novelty", "How far the ideas are from the nearest earlier paper, from 0 up."
    ),
    "soft": Definition("Closeness", "How highly the judge rated the matches, from 0 to 1."),
    "coverage": Definition(
        "Coverage", "The share of the later papers' main themes that an idea hit."
    ),
    "multiplicity": Definition(
        "Matches an idea", "How many papers match one idea. Vague ones get more."
    ),
    "strict_hit": Definition("Strict hit rate", "The hit rate when a match must be more specific."),
    "past_hit": Definition(
        "Past hit rate",
        "The hit rate against papers from before the cutoff. It needs no foresight.",
    ),
    "hit_less_past": Definition(
        "Hit less past", "How much better the ideas fit the later papers than the earlier ones."
    ),
    "generality": Definition("Generality", "How broad the judge found the ideas, from 0 to 12."),
}


class IdeasWording(PaperWording):
    group_noun = "topic"
    period_noun = "cutoff"
    best = MappingProxyType({"multiplicity": "none", "past_hit": "none", "generality": "none"})

    def about(self) -> str:
        papers = kind_of_papers(self.release)
        return (
            f"This benchmark asks which ideas researchers will try next. From a topic's {papers} "
            "before a cutoff date, each entry proposes up to five ideas."
        )

    def task(self, task: str) -> Definition:
        return Definition(
            "Next ideas",
            "Does a paper of the following months carry out the idea? A language model judges that.",
        )

    def metric(self, name: str) -> Definition:
        return _METRICS[name]

    def question(self, question: Episode, answer: Targets) -> Asked:
        months = f"{question.period} to {month_of(question.target.end - timedelta(days=1))}"
        count = len(answer.targets)
        return Asked(
            f"Which ideas will papers on {self.group(question.field)} carry out from {months}?",
            f"{count:,} {'paper' if count == 1 else 'papers'} appeared",
            ("Ideas",),
        )

    def forecast(self, question: Episode, forecast: Sequence[Idea]) -> Sequence[str]:
        return ["; ".join(idea.title for idea in forecast)]

    def credit_rows(self, credits: Sequence[Credit]) -> Sequence[Sequence[str | None]]:
        return [(each.episode, each.idea, each.paper, each.title) for each in credits if each.paper]
