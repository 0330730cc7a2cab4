"""The answer to an attention question, from the papers of its two windows."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Literal

from foreseal.protocols.papers.attention.records import (
    AttentionAnswer,
    AttentionQuestion,
    Covered,
    Share,
    Task,
)
from foreseal.protocols.papers.attention.shares import Masses, is_decisive


def answer(question: AttentionQuestion, earlier: Masses, later: Masses) -> AttentionAnswer:
    task = question.task
    directions = question.directions
    before, after = (shown_shares(task, directions, masses) for masses in (earlier, later))
    accepted: tuple[str, ...] = ()
    unscored: Literal["no_change", "empty_window"] | None = None
    decisive = False
    if not earlier.covered or not later.covered:
        unscored = "empty_window"
    elif task == "shares":
        unscored = "no_change" if len(set(after.values())) == 1 else None
    else:
        changes = {id: after[id] - before[id] for id in directions}
        accepted = _right_options(task, changes)
        unscored = None if accepted else "no_change"
        leaders = sorted(directions, key=lambda id: (-changes[id], id))
        decisive = is_decisive(earlier, later, *leaders[:2])
    shares = tuple(
        Share(id, _spell(before[id], earlier), _spell(after[id], later)) for id in directions
    )
    covered = Covered(earlier.covered, later.covered)
    return AttentionAnswer(question.id, accepted, unscored, decisive, covered, shares)


def _spell(share: Fraction, window: Masses) -> str | None:
    return f"{share.numerator}/{share.denominator}" if window.covered else None


def winners(
    task: Task, directions: Sequence[str], earlier: Masses, later: Masses
) -> tuple[str, ...]:
    """The options of a Trend or Comparison that the change between two windows makes right."""
    return _right_options(task, {id: later.share(id) - earlier.share(id) for id in directions})


def _right_options(task: Task, changes: Mapping[str, Fraction]) -> tuple[str, ...]:
    largest = max(changes.values())
    if task == "trend":
        if largest > 0:
            return ("gain",)
        return ("loss",) if largest < 0 else ()
    return tuple(sorted(id for id, change in changes.items() if change == largest))


def shown_shares(task: Task, directions: Sequence[str], masses: Masses) -> dict[str, Fraction]:
    shares = {id: masses.share(id) for id in directions}
    if task == "shares" and (total := sum(shares.values())):
        return {id: share / total for id, share in shares.items()}
    return shares
