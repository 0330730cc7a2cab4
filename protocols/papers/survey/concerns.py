"""What a maintainer should look at first in a survey of terms."""

import re
from collections.abc import Iterator
from itertools import pairwise

from foreseal.protocols.papers.survey.report import FieldSurvey, Phrase, RuleSurvey, TermSurvey
from foreseal.support.wording import counted

OVERLAP = 0.5
_ENOUGH = 10  # papers, below which a share says little
_SECOND_WORD = 0.1
_ENDINGS = re.compile(r"(?:at|it|il|et|iz|iv|ic|al|on|ng|ist|er|or|ed|ly|[aeiys]){0,6}$")


def concerns(field: FieldSurvey) -> Iterator[str]:
    yield from (f"{field.id}: {concern}" for concern in _of_rule(field))
    for each in field.directions:
        yield from (f"{field.id}/{each.id}: {concern}" for concern in _of_rule(each))
    for both in field.overlaps:
        if both.share >= OVERLAP and both.papers >= _ENOUGH:
            yield f"{field.id}/{both.smaller}: {both.share:.0%} of its papers are in {both.larger} too"


def listed(phrases: tuple[Phrase, ...]) -> str:
    return ", ".join(f"{each.text} ({each.papers:,})" for each in phrases)


def _of_rule(rule: RuleSurvey) -> Iterator[str]:
    if not rule.papers:
        yield "it has no paper"
    for term in rule.terms:
        if not term.papers:
            yield f'"{term.term}" brings no paper{_mend(term)}'
        elif term.missed:
            yield f'"{term.term}" misses the spellings {listed(term.missed)}'
        if _has_unlike_words(term):
            yield f'"{term.term}" stands for unlike words: {listed(term.words[:5])}'
        if term.apart:
            yield (
                f'"{term.term}" may have another sense in {listed(term.apart)}, '
                "whose papers hardly ever match the other terms"
            )
    for term in rule.not_terms:
        if not term.papers:
            yield f'the not-term "{term.term}" keeps no paper out{_mend(term)}'


def _mend(term: TermSurvey) -> str:
    if term.elsewhere:
        return f", though it matches {counted(term.elsewhere, 'paper')} elsewhere"
    if term.missed:
        return f"; papers write {listed(term.missed)}"
    return f"; the nearest spelling is {listed((term.nearest,))}" if term.nearest else ""


def _has_unlike_words(term: TermSurvey) -> bool:
    """Whether two common expansions differ by more than an ending, as contrast and contradiction do."""
    common = [each.text for each in term.words if each.papers >= _SECOND_WORD * term.papers]
    stems = sorted(_ENDINGS.sub("", word) for word in common)
    return not all(longer.startswith(stem) for stem, longer in pairwise(stems))
