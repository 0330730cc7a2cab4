"""Looking into papers: where a term occurs, in which words, and in what company."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice, pairwise

from foreseal.protocols.papers.rules.paper import Paper
from foreseal.protocols.papers.survey.report import Excerpt, Phrase
from foreseal.support.tokens import term_pattern, tokens

_CONTEXT = 70
_PHRASES = 12
_LIFT = 4
_FUNCTION_WORDS = frozenset(
    tokens(
        "a about across all also an and any are as at based be been between both but by can do does "
        "each e for from g has have how i in into is it its more most new no not of on or other our "
        "over s such than that the their them these they this through to toward towards under use "
        "used using via we what when where which while with within without"
    )
)


class Texts:
    """Papers, which the methods name by their places in the list."""

    def __init__(self, papers: Sequence[Paper]) -> None:
        self.papers = papers
        self.spaced = cache(lambda paper: b" " + b" ".join(tokens(papers[paper].text)) + b" ")

    def matching(self, term: str, among: Iterable[int]) -> list[int]:
        pattern = term_pattern(term)
        return [paper for paper in among if pattern in self.spaced(paper)]

    def usage(self, term: str, among: Iterable[int]) -> tuple[Counter[bytes], Counter[bytes]]:
        """In how many papers a term matches as each word, and as each phrase with one more word."""
        pattern = term_pattern(term)
        finder = re.compile(pattern.rstrip() + (rb"(?= )" if pattern.endswith(b" ") else rb"\w*"))
        words: list[bytes] = []
        phrases: list[bytes] = []
        for text in map(self.spaced, among):
            forms = set()
            company = set()
            for match in finder.finditer(text):
                start, end = match.span()
                form = match[0][1:]
                forms.add(form)
                if _is_telling(word := text[text.rfind(b" ", 0, start) + 1 : start]):
                    company.add(word + b" " + form)
                if _is_telling(word := text[end + 1 : text.find(b" ", end + 1)]):
                    company.add(form + b" " + word)
            words += forms
            phrases += company
        return Counter(words), Counter(phrases)

    def excerpt(self, term: str, place: int) -> Excerpt:
        """The first match of a term in a paper that has one."""
        paper = self.papers[place]
        pattern = term_pattern(term).decode()
        ending = "(?![a-z0-9])" if pattern.endswith(" ") else "[a-z0-9]*"
        finder = f"(?<![a-z0-9])({'[^a-z0-9]+'.join(pattern.split())}{ending})"
        text = f"{paper.title} \N{EM DASH} {paper.abstract}"
        before, match, after = re.split(finder, text, maxsplit=1, flags=re.ASCII | re.IGNORECASE)
        if len(before) > _CONTEXT:
            before = "... " + before[-_CONTEXT:].partition(" ")[2]
        if len(after) > _CONTEXT:
            after = after[:_CONTEXT].rpartition(" ")[0] + " ..."
        return Excerpt(paper.id, before, match, after)

    def typical_phrases(self, among: Sequence[int], terms: Iterable[str]) -> tuple[Phrase, ...]:
        """Pairs of words that these papers' titles use more than others do, and that hold no term."""
        patterns = [term_pattern(term) for term in terms]
        titles = Counter(pair for paper in among for pair in self._title_pairs[paper])
        others = len(self.papers) - len(among)

        def is_typical(pair: bytes) -> bool:
            """What all papers say, such as "language models", is no use as a term."""
            elsewhere = self._in_all_titles[pair] - titles[pair]
            return titles[pair] > 1 and titles[pair] * others >= _LIFT * elsewhere * len(among)

        fresh = (
            pair.decode()
            for pair in sorted(filter(is_typical, titles), key=lambda pair: (-titles[pair], pair))
            if not any(each in b" %b " % pair for each in patterns)
        )
        counts = {
            pair.encode(): len(self.matching(pair, among)) for pair in islice(fresh, _PHRASES)
        }
        return commonest(Counter(counts))

    @cached_property
    def _title_pairs(self) -> list[set[bytes]]:
        return [set(_pairs(paper.title)) for paper in self.papers]

    @cached_property
    def _in_all_titles(self) -> Counter[bytes]:
        return Counter(pair for pairs in self._title_pairs for pair in pairs)


def commonest(counts: Counter[bytes], most: int | None = None) -> tuple[Phrase, ...]:
    ranked = sorted(counts, key=lambda text: (-counts[text], text))
    return tuple(Phrase(text.decode(), counts[text]) for text in ranked[:most])


def _is_telling(word: bytes) -> bool:
    return len(word) > 1 and word not in _FUNCTION_WORDS


def _pairs(title: str) -> Iterator[bytes]:
    for first, second in pairwise(tokens(title)):
        if _is_telling(first) and _is_telling(second):
            yield first + b" " + second
