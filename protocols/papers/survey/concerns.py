"""What a maintainer should look at first in a survey of terms."""

import re
from collections.abc import Iterator
from itertools import pairwise

from foreseal.protocols.papers.survey.remedies import ADVICE
from foreseal.protocols.papers.survey.report import (
    Concern,
    FieldSurvey,
    Kind,
    Phrase,
    RuleSurvey,
    TermSurvey,
)
from foreseal.support.wording import counted

OVERLAP = 0.5
_ENOUGH = 10  # papers, below which a share says little
_SECOND_WORD = 0.1
_ENDINGS = re.compile(r"(?:at|it|il|et|iz|iv|ic|al|on|ng|ist|er|or|ed|ly|[aeiys]){0,6}$")


def concerns(field: FieldSurvey) -> Iterator[Concern]:
    yield from _of_rule(field, field.id)
    for each in field.directions:
        yield from _of_rule(each, f"{field.id}/{each.id}")
    for both in field.overlaps:
        if both.share >= OVERLAP and both.papers >= _ENOUGH:
            owner = f"{field.id}/{both.smaller}"
            text = f"{both.share:.0%} of its papers are in {both.larger} too"
            yield _concern("overlap", owner, owner, text)


def term_anchor(owner: str, key: str, number: int) -> str:
    """A term's place on the page. It goes by number, since a term may hold any character."""
    return f"{owner}/{key}.{number}"


def listed(phrases: tuple[Phrase, ...]) -> str:
    return ", ".join(f"{each.text} ({each.papers:,})" for each in phrases)


def _concern(kind: Kind, owner: str, anchor: str, text: str) -> Concern:
    return Concern(kind, owner, anchor, text, ADVICE[kind].remedy)


def _of_rule(rule: RuleSurvey, owner: str) -> Iterator[Concern]:
    if not rule.papers:
        yield _concern("empty", owner, owner, "it has no paper")
    for number, term in enumerate(rule.terms, 1):
        anchor = term_anchor(owner, "terms", number)
        for kind, fault in _faults(term):
            yield _concern(kind, owner, anchor, f'"{term.term}" {fault}')
    for number, term in enumerate(rule.not_terms, 1):
        anchor = term_anchor(owner, "not_terms", number)
        for kind, fault in _not_term_faults(term):
            yield _concern(kind, owner, anchor, f'the not-term "{term.term}" {fault}')


def _faults(term: TermSurvey) -> Iterator[tuple[Kind, str]]:
    if not term.papers:
        kind, clue = _why_idle(term)
        yield kind, f"brings no paper{clue}"
    elif term.missed:
        yield "missed_spellings", f"misses the spellings {listed(term.missed)}"
    if _has_unlike_words(term):
        yield "unlike_words", f"stands for unlike words: {listed(term.words[:5])}"
    if term.apart:
        reason = "whose papers hardly ever match the other terms"
        yield "other_sense", f"may have another sense in {listed(term.apart)}, {reason}"


def _not_term_faults(term: TermSurvey) -> Iterator[tuple[Kind, str]]:
    if not term.papers:
        kind, clue = _why_idle(term)
        yield kind if kind == "misspelt" else "idle_not_term", f"keeps no paper out{clue}"
    elif term.missed:
        yield "missed_spellings", f"misses the spellings {listed(term.missed)}"


def _why_idle(term: TermSurvey) -> tuple[Kind, str]:
    if term.elsewhere:
        return "elsewhere", f", though it matches {counted(term.elsewhere, 'paper')} elsewhere"
    if term.missed:
        return "misspelt", f"; papers write {listed(term.missed)}"
    if term.nearest:
        return "misspelt", f"; the nearest spelling is {listed((term.nearest,))}"
    return "unseen", ""


def _has_unlike_words(term: TermSurvey) -> bool:
    """Whether two common expansions differ by more than an ending, as contrast and contradiction do."""
    common = [each.text for each in term.words if each.papers >= _SECOND_WORD * term.papers]
    stems = sorted(_ENDINGS.sub("", word) for word in common)
    return not all(longer.startswith(stem) for stem, longer in pairwise(stems))
