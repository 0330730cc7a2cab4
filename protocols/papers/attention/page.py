"""What a leaderboard says of attention questions, and its charts of what happened."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import count, pairwise

from foreseal.evaluate.leaderboard.wording import Asked, Chart
from foreseal.protocols.papers.attention.records import (
    SHARES_SHOWN,
    AttentionAnswer,
    AttentionQuestion,
    Share,
)
from foreseal.protocols.papers.attention.shares import by_period
from foreseal.protocols.papers.attention.submissions import Forecast
from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.census import tally
from foreseal.protocols.papers.rules.periods import shift, window
from foreseal.protocols.papers.rules.recipe import Codebook
from foreseal.protocols.papers.scoring import PaperWording
from foreseal.protocols.papers.wording import kind_of_papers
from foreseal.schemas.metrics import Definition
from foreseal.schemas.probabilities import percent
from foreseal.support import progress

_TASKS = {
    "trend": Definition("Up or down", "Does one direction's share of papers rise or fall?"),
    "comparison": Definition(
        "Fastest riser", "Which of a field's directions gains the most share?"
    ),
    "shares": Definition(
        "Order of shares", "In what order of size do a field's directions end up?"
    ),
}
_SETTINGS = {
    "forecast": "Entries answer from the papers before that half-year.",
    "state": "This is a control, not a forecast: entries may read that half-year's own papers.",
}
_METRICS = {
    "spearman": Definition(
        "Rank correlation",
        "How well an entry's order of the directions matches the true one (Spearman): "
        "1 is the same order, and 0 is no relation.",
    ),
    "decisive_accuracy": Definition(
        "Decisive accuracy",
        "Accuracy on the changes that are too large to be sampling noise. "
        "It selects on the outcome, so it never ranks.",
    ),
}
_GUESSES = {
    "uniform": Definition("even guess", "The same chance for every option."),
    "best constant": Definition(
        "best fixed guess",
        "One and the same forecast for every question, picked in hindsight to score best.",
    ),
}


class AttentionWording(PaperWording):
    group_noun = "field"
    period_noun = "half-year"

    def about(self) -> str:
        papers = kind_of_papers(self.release)
        return (
            "This benchmark asks where research goes next. Each field of "
            f"{papers} is split into directions, and entries forecast which directions take a "
            "larger share of the field's papers from one half-year to the next."
        )

    def task(self, task: str) -> Definition:
        setting, kind = task.split("/")
        name = _TASKS[kind].name
        if setting == "state":
            name += ", in hindsight"
        return Definition(name, f"{_TASKS[kind].meaning} {_SETTINGS[setting]}")

    def metric(self, name: str) -> Definition:
        return _METRICS.get(name) or super().metric(name)

    def guess(self, name: str) -> Definition:
        words = _GUESSES[name]
        return words if self.is_earlier else Definition(f"{name} guess", words.meaning)

    def question(self, question: AttentionQuestion, answer: AttentionAnswer) -> Asked:
        book = self.release.codebook(question.field)
        known = {each.id: each.name for each in book.directions}
        names = tuple(known[id] for id in question.directions)
        moves = _rough_moves(answer.shares) if self.is_earlier else _moves(answer.shares)
        span = f"from {shift(question.period, -1)} to {question.period}"
        if question.task == "trend":
            text = f"In {book.name}, does the share of {names[0]} rise {span}?"
            word = "Yes" if "gain" in answer.accepted else "No"
            return Asked(text, f"{word}: {moves[question.directions[0]]}", ("Chance of a rise",))
        if question.task == "comparison":
            text = f"In {book.name}, which gains the most share {span}: {' or '.join(names)}?"
            shown = answer.accepted if self.is_earlier else moves
            changes = "; ".join(f"{known[id]}: {moves[id]}" for id in shown)
            winner = "" if self.is_earlier else _winner(answer, known)
            return Asked(text, winner + changes, names)
        by_size = sorted(answer.shares, key=lambda each: -Fraction(each.later or 0))
        return Asked(
            f"In {book.name}, what share does each direction have in {question.period}?",
            ", ".join(f"{known[each.direction]} {_share(each.later)}" for each in by_size),
            names,
        )

    def forecast(self, question: AttentionQuestion, forecast: Forecast) -> Sequence[str]:
        return [percent(each) for each in forecast[: len(question.directions)]]

    def charts(self) -> Iterator[Chart]:
        release = self.release
        with progress.track("Counting shares", len(release.recipe.fields)) as advance:
            for book in release.recipe.codebooks:
                if release.sealed.locate(paper_layout.memberships(book.id)).exists():
                    yield self._shares(book)
                advance(1)

    def _shares(self, book: Codebook) -> Chart:
        recipe = self.release.recipe
        masses = by_period(tally(self.release.memberships(book.id)))
        periods = tuple(
            period
            for period in sorted(masses)
            if window(period).start >= recipe.corpus.start and recipe.has_ended(period)
        )
        shares = {
            each: tuple(round(100 * float(masses[p].share(each.id)), 1) for p in periods)
            for each in book.directions
        }
        largest = sorted(shares, key=lambda each: (-sum(shares[each]), each.id))[:SHARES_SHOWN]
        lines: dict[str, tuple[float | None, ...]] = {}
        for each in largest:
            lines[f"{each.name} ({each.id})" if each.name in lines else each.name] = shares[each]
        return Chart(book.name, "Share of papers, %", periods, lines)


def _winner(answer: AttentionAnswer, names: Mapping[str, str]) -> str:
    """The one that "gains most" may have fallen, if the others fell further."""
    winners = " and ".join(names[id] for id in answer.accepted)
    best = max(map(_change, answer.shares))
    if best < 0:
        return f"All of them fell, and {winners} fell least. "
    return f"{winners} gained most. " if best else f"None gained, and {winners} stayed level. "


def _moves(shares: Sequence[Share]) -> dict[str, str]:
    """Each direction's change, the largest first, with the digits that it takes to tell all apart."""
    changes = sorted({Fraction(0), *map(_change, shares)})
    smallest = min((high - low for low, high in pairwise(changes)), default=1)
    places = next(each for each in count(1) if 100 * smallest * 10**each > 1)

    def spelled(share: Share) -> str:
        ends = (f"{float(Fraction(each or 0)):.{places}%}" for each in (share.earlier, share.later))
        return f"{' to '.join(ends)} ({float(100 * _change(share)):+.{places}f} points)"

    return {each.direction: spelled(each) for each in sorted(shares, key=_change, reverse=True)}


def _rough_moves(shares: Sequence[Share]) -> dict[str, str]:
    return {each.direction: f"{_share(each.earlier)} to {_share(each.later)}" for each in shares}


def _change(share: Share) -> Fraction:
    return Fraction(share.later or 0) - Fraction(share.earlier or 0)


def _share(ratio: str | None) -> str:
    return f"{float(Fraction(ratio or 0)):.1%}"
