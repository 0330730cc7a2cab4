"""What a leaderboard says of idea forecasts."""

from collections.abc import Sequence
from datetime import timedelta

from foreseal.evaluate.leaderboard.wording import Asked, Term, Wording
from foreseal.protocols.papers.ideas.records import Episode, Idea, Targets
from foreseal.protocols.papers.rules.periods import month_of
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.protocols.papers.wording import kind_of_papers

_METRICS = {
    "hit": Term("Hit rate", "How often at least one of the five ideas matched a later paper."),
    "precision": Term("Precision", "The share of the five ideas that matched a later paper."),
    "mrr": Term("Reciprocal rank", "1 if the first idea matched, 1/2 if the second, and so on."),
    "novelty": Term("Novelty", "How far the ideas are from the nearest earlier paper, from 0 up."),
    "soft": Term("Closeness", "How highly the judge rated the matches, from 0 to 1."),
    "coverage": Term("Coverage", "The share of the later papers' main themes that an idea hit."),
    "multiplicity": Term("Matches an idea", "How many papers match one idea. Vague ones get more."),
    "strict_hit": Term("Strict hit rate", "The hit rate when a match must be more specific."),
    "past_hit": Term(
        "Past hit rate",
        "The hit rate against papers from before the cutoff. It needs no foresight.",
    ),
    "hit_less_past": Term(
        "Hit less past", "How much better the ideas fit the later papers than the earlier ones."
    ),
    "generality": Term("Generality", "How broad the judge found the ideas, from 0 to 12."),
}


class IdeasWording(Wording):
    group_noun, period_noun = "topic", "cutoff"
    release: PaperRelease

    def about(self) -> str:
        papers = kind_of_papers(self.release)
        return (
            f"This benchmark asks which ideas researchers will try next. From a topic's {papers} "
            "before a cutoff date, each entry proposes up to five ideas."
        )

    def task(self, task: str) -> Term:
        return Term(
            "Next ideas",
            "Does a paper of the following months carry out the idea? A language model judges that.",
        )

    def metric(self, name: str) -> Term:
        return _METRICS[name]

    def group(self, group: str) -> str:
        return self.release.codebook(group).name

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
