"""What each term of each field brings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from msgspec.structs import asdict

from foreseal.protocols.papers.rules.matching import Matcher
from foreseal.protocols.papers.rules.paper import Paper
from foreseal.protocols.papers.rules.recipe import Codebook, Direction
from foreseal.protocols.papers.rules.terms import TermRules, terms_of
from foreseal.protocols.papers.survey.report import (
    FieldSurvey,
    Overlap,
    Phrase,
    RuleSurvey,
    TermSurvey,
    Title,
)
from foreseal.protocols.papers.survey.spellings import Speller, accented_words
from foreseal.protocols.papers.survey.texts import Texts, commonest
from foreseal.support.tokens import term_pattern

_SAMPLES = 5
_TITLES = 10
_WORDS = 30
_PHRASES = 5
_NEARLY_ALL = 0.9
_OFTEN = 0.75
_BY_CHANCE = 0.002


class Surveyor:
    """Papers are placed by the builder's own rules. Each term's matches only explain the result."""

    def __init__(self, codebooks: Sequence[Codebook], papers: Sequence[Paper]) -> None:
        self._texts = Texts(papers)
        texts = [paper.text for paper in papers]
        self._accented = accented_words(self._texts)
        self._everywhere = Speller(self._texts, self._accented, range(len(papers)))
        patterns = list({term_pattern(term.text) for term in terms_of(codebooks)})
        self._matches: dict[bytes, set[int]] = defaultdict(set)
        holders, numbers = Matcher(patterns).pairs(texts)
        for paper, pattern in zip(holders.tolist(), numbers.tolist(), strict=True):
            self._matches[patterns[pattern]].add(paper)
        self._members: dict[tuple[str, str], set[int]] = defaultdict(set)
        for paper, placement in enumerate(TermRules(codebooks).place(texts)):
            for field, directions in placement.items():
                for direction in ("", *directions):
                    self._members[field, direction].add(paper)

    def field(self, book: Codebook) -> FieldSurvey:
        members = self._members[book.id, ""]
        papers = self._texts.papers
        held = {each.id: self._members[book.id, each.id] for each in book.directions}
        uncovered = sorted(members.difference(*held.values()))
        within = Speller(self._texts, self._accented, sorted(members))
        own = self._rule(book, members, set(range(len(papers))), self._everywhere)
        # A phrase that holds the field's own term, such as "agent memory", can make a direction.
        terms = [term for each in book.directions or [book] for term in each.terms]
        terms += [term for term in book.terms if len(term_pattern(term).split()) > 1]
        return FieldSurvey(
            **asdict(own),
            directions=tuple(self._rule(d, held[d.id], members, within) for d in book.directions),
            overlaps=tuple(sorted(_overlaps(held), key=lambda each: -each.share)),
            uncovered=len(uncovered),
            samples=tuple(Title(papers[n].id, papers[n].title) for n in uncovered[:_TITLES]),
            phrases=self._texts.typical_phrases(uncovered, terms),
        )

    def _rule(
        self, owner: Codebook | Direction, members: set[int], within: set[int], speller: Speller
    ) -> RuleSurvey:
        kept_out = self._matching_any(owner.terms) & within - members
        return RuleSurvey(
            owner.id,
            owner.name,
            len(members),
            tuple(self._terms(owner.terms, members, speller)),
            tuple(self._terms(owner.not_terms or (), kept_out, speller)),
        )

    def _matching_any(self, terms: Sequence[str]) -> set[int]:
        return {paper for term in terms for paper in self._matches[term_pattern(term)]}

    def _terms(
        self, terms: Sequence[str], moved: set[int], speller: Speller
    ) -> Iterator[TermSurvey]:
        """`moved` are the papers that these terms together bring, or keep out."""
        matches = [self._matches[term_pattern(term)] for term in terms]
        causes = Counter(paper for papers in matches for paper in papers & moved)
        matched = self._matching_any(terms)
        for term, anywhere in zip(terms, matches, strict=True):
            papers = anywhere & moved
            alone = {paper for paper in papers if causes[paper] == 1}
            own_words, own_phrases = self._texts.usage(term, alone)
            words, phrases = self._texts.usage(term, papers - alone)
            common = commonest(phrases + own_phrases, _PHRASES)
            # Those that it alone brings come first, since they are where it can do harm.
            shown = [*sorted(alone), *sorted(papers - alone)][:_SAMPLES]
            yield TermSurvey(
                term=term,
                papers=len(papers),
                alone=len(alone),
                words=commonest(words + own_words, _WORDS) if term.rstrip().endswith("*") else (),
                phrases=tuple(each for each in common if each.papers > 1),
                apart=tuple(_apart(common, own_phrases, len(alone) / (len(papers) or 1))),
                samples=tuple(self._texts.excerpt(term, paper) for paper in shown),
                missed=speller.missed(term, matched),
                nearest=None if anywhere else speller.nearest(term),
                elsewhere=0 if papers else len(anywhere),
            )


def _apart(phrases: Sequence[Phrase], alone: Counter[bytes], usual: float) -> Iterator[Phrase]:
    """The phrases whose papers the term brings alone far more often than its `usual` share."""
    for each in phrases:
        own = alone[each.text.encode()]
        if own >= _NEARLY_ALL * each.papers and usual**own < _BY_CHANCE and usual < _OFTEN:
            yield each


def _overlaps(held: Mapping[str, set[int]]) -> Iterator[Overlap]:
    for smaller, larger in combinations(sorted(held, key=lambda id: len(held[id])), 2):
        if shared := len(held[smaller] & held[larger]):
            yield Overlap(smaller, larger, shared, shared / len(held[smaller]))
