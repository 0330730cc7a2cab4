"""Other spellings of a term: with other accents, as TeX writes them, or without a slip of the hand."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from foreseal.protocols.papers.survey.report import Phrase
from foreseal.protocols.papers.survey.slips import SHORTEST, is_slip, likeness, may_be_mistyped
from foreseal.protocols.papers.survey.texts import Texts
from foreseal.support.tokens import term_pattern

# \"o, \"{o}, {\"o}, \c{c} or \'{\i}; and the letters that TeX has commands for, such as {\o}.
_TEX_ACCENT = re.compile(r"""\\["'`^~=.]|\\[cvuHkr](?=\{)|\\(?=(?:[ijlLoO]|ss|ae|oe)\b)|[{}]""")
_WORD = re.compile(r"""(?:[^\W_]|\\["'`^~=.]|[\\{}])+""")
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "æ": "ae", "œ": "oe", "\u0131": "i"})
_COMMONER = 20  # times; papers make slips too, but a word that many of them use is no slip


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
        """The spelling most like a term's that some paper has, and that may be the same words."""
        spellings = _distinct(term, [*self._with_other_accents(term), *self._with_slips(term)])
        counted = (Phrase(each, len(self._texts.matching(each, self._among))) for each in spellings)

        def merit(spelling: Phrase) -> tuple[bool, float, int]:
            """The same letters come first, since `likeness` counts a swap as two slips."""
            typed, found = plain(term), plain(spelling.text)
            return sorted(typed) == sorted(found), likeness(typed, found), spelling.papers

        return max((each for each in counted if each.papers), key=merit, default=None)

    def _with_other_accents(self, term: str) -> Iterator[str]:
        for before, word, after in _around_words(term):
            bare = plain(word)
            forms = {bare, *self._accented.get(bare, ())}
            if after.strip() == "*":
                longer = (words for key, words in self._accented.items() if key.startswith(bare))
                forms.update(*longer)
            yield from (before + form + after for form in forms)

    def _with_slips(self, term: str) -> Iterator[str]:
        in_a_phrase = len(_WORD.findall(term)) > 1
        for before, word, after in _around_words(term):
            bare = plain(word)
            forms = [*_plural_or_singular(bare), *self._split_in_two(bare)]
            if may_be_mistyped(word):
                known = self._beginnings(bare) if after.strip() == "*" else self._words
                forms += [
                    each
                    for each, papers in known.items()
                    if papers >= _COMMONER * known[bare]
                    and is_slip(bare, each, in_a_phrase=in_a_phrase)
                ]
            yield from (before + form + after for form in forms)
            yield before + word + after.lstrip(" -")

    def _split_in_two(self, word: str) -> Iterator[str]:
        for cut in range(2, len(word) - 1):
            if len(word) >= SHORTEST and word[:cut] in self._words and word[cut:] in self._words:
                yield f"{word[:cut]} {word[cut:]}"

    def _beginnings(self, stem: str) -> Counter[str]:
        """The beginnings of words that are as long as a stem, give or take a letter."""
        found: Counter[str] = Counter()
        for word, papers in self._words.items():
            for beginning in {word[: len(stem) + more] for more in (-1, 0, 1)}:
                # A stem with another end, or none, would match whatever else begins so.
                is_cut_short = len(beginning) <= len(stem) and stem.startswith(beginning[:-1])
                if beginning == stem or not is_cut_short:
                    found[beginning] += papers
        return found

    @cached_property
    def _words(self) -> Counter[str]:
        """In how many papers each word occurs."""
        texts = (self._texts.spaced(paper).decode() for paper in self._among)
        return Counter(word for text in texts for word in set(text.split()))


def _plural_or_singular(word: str) -> Iterator[str]:
    if len(word) > 2 and not word.endswith("s"):
        yield f"{word}s"
    elif len(word) >= SHORTEST:
        yield word.removesuffix("s")


def _around_words(term: str) -> Iterator[tuple[str, str, str]]:
    return ((term[: each.start()], each[0], term[each.end() :]) for each in _WORD.finditer(term))


def _distinct(term: str, spellings: Iterable[str]) -> list[str]:
    """One spelling for each set that would match alike, and none that matches as the term does."""
    by_pattern = {term_pattern(each): each for each in sorted(spellings)}
    by_pattern.pop(term_pattern(term), None)
    return [each for pattern, each in by_pattern.items() if pattern.strip()]
