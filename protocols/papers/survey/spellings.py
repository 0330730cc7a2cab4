"""Other spellings of a term: with other accents, as TeX writes them, or without a slip of the hand."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches
from functools import cached_property

from foreseal.protocols.papers.survey.report import Phrase
from foreseal.protocols.papers.survey.texts import Texts
from foreseal.support.tokens import term_pattern

# \"o, \"{o}, {\"o}, \c{c} or \'{\i}; and the letters that TeX has commands for, such as {\o}.
_TEX_ACCENT = re.compile(r"""\\["'`^~=.]|\\[cvuHkr](?=\{)|\\(?=(?:[ijlLoO]|ss|ae|oe)\b)|[{}]""")
_WORD = re.compile(r"""(?:[^\W_]|\\["'`^~=.]|[\\{}])+""")
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "æ": "ae", "œ": "oe", "\u0131": "i"})
_CLOSE = 0.75


def plain(word: str) -> str:
    """A word in lower case and without accents, however they were written."""
    letters = unicodedata.normalize("NFKD", _TEX_ACCENT.sub("", word).casefold())
    return "".join(c for c in letters if not unicodedata.combining(c)).translate(_UNDECOMPOSED)


def accented_words(texts: Texts) -> dict[str, set[str]]:
    """The words that papers write with accents, by their plain form."""
    marked = filter(_is_marked, (paper.text for paper in texts.papers))
    chunks = {chunk for text in marked for chunk in text.split() if _is_marked(chunk)}
    found = defaultdict(set)
    for word in {word for chunk in chunks for word in _WORD.findall(chunk) if _is_marked(word)}:
        if (bare := plain(word)).isascii() and bare.isalnum():
            found[bare].add(word)
    return found


def _is_marked(text: str) -> bool:
    return not text.isascii() or "\\" in text


class Speller:
    """Finds the spellings that occur `among` some papers."""

    def __init__(self, texts: Texts, accented: dict[str, set[str]], among: Sequence[int]) -> None:
        self._texts = texts
        self._accented = accented
        self._among = among

    def missed(self, term: str, matched: Collection[int]) -> tuple[Phrase, ...]:
        """The term with other accents, and how many papers beyond the `matched` each would bring."""
        found = []
        for spelling in _distinct(term, self._with_other_accents(term)):
            others = (paper for paper in self._among if paper not in matched)
            if count := len(self._texts.matching(spelling, others)):
                found.append(Phrase(spelling, count))
        return tuple(sorted(found, key=lambda each: -each.papers))

    def nearest(self, term: str) -> Phrase | None:
        """The spelling most like a term's that some paper has."""

        def likeness(spelling: str) -> float:
            return SequenceMatcher(None, plain(term), plain(spelling)).ratio()

        spellings = _distinct(term, [*self._with_other_accents(term), *self._with_slips(term)])
        for spelling in sorted(spellings, key=likeness, reverse=True):
            if count := len(self._texts.matching(spelling, self._among)):
                return Phrase(spelling, count)
        return None

    def _with_other_accents(self, term: str) -> Iterator[str]:
        for before, word, after in _around_words(term):
            bare = plain(word)
            forms = {bare, *self._accented.get(bare, ())}
            if after.strip() == "*":
                longer = (words for key, words in self._accented.items() if key.startswith(bare))
                forms.update(*longer)
            yield from (before + form + after for form in forms)

    def _with_slips(self, term: str) -> Iterator[str]:
        for before, word, after in _around_words(term):
            bare = plain(word)
            known = {each[: len(bare)] for each in self._words} if after == "*" else self._words
            alike = [each for each in known if _may_be_slip(each, bare)]
            forms = get_close_matches(bare, alike, n=5, cutoff=_CLOSE)
            halves = ((bare[:cut], bare[cut:]) for cut in range(2, len(bare) - 1))
            forms += [" ".join(pair) for pair in halves if self._words.issuperset(pair)]
            yield from (before + form + after for form in forms)
            yield before + word + after.lstrip(" -")

    @cached_property
    def _words(self) -> set[str]:
        return set(b"".join(map(self._texts.spaced, self._among)).decode().split())


def _may_be_slip(one: str, other: str) -> bool:
    """A quick test, which spares most words the slow comparison."""
    return abs(len(one) - len(other)) <= 2 and (one[:1] == other[:1] or one[-2:] == other[-2:])


def _around_words(term: str) -> Iterator[tuple[str, str, str]]:
    return ((term[: each.start()], each[0], term[each.end() :]) for each in _WORD.finditer(term))


def _distinct(term: str, spellings: Iterable[str]) -> list[str]:
    """One spelling for each set that would match alike, and none that matches as the term does."""
    by_pattern = {term_pattern(each): each for each in sorted(spellings)}
    by_pattern.pop(term_pattern(term), None)
    return [each for pattern, each in by_pattern.items() if pattern.strip()]
