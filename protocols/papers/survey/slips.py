"""Whether one word is another, mistyped.

The shorter a word, the more unrelated ones lie a letter away: grpo and grow, claude and clause.
"""

from difflib import SequenceMatcher

SHORTEST = 5
_LONG = 8
_ALIKE = 0.87  # one wrong letter in eight
_ALIKE_IN_A_PHRASE = 0.8  # one in five, since the other words bear the guess out


def may_be_mistyped(word: str) -> bool:
    """Not a short word, an acronym or a name with a number, whose neighbours mean other things."""
    return len(word) >= SHORTEST and word.isalpha() and not word.isupper()


def is_slip(typed: str, meant: str, *, in_a_phrase: bool) -> bool:
    """Both words are in lower case."""
    if abs(len(typed) - len(meant)) > 2:
        return False
    if _swaps_two_letters(typed, meant):
        return True
    if typed[0] != meant[0]:
        return False
    if _drops_an_inner_letter(typed, meant) or _doubles_a_letter(typed, meant):
        return True
    if len(typed) >= _LONG:
        return likeness(typed, meant) >= _ALIKE
    return in_a_phrase and likeness(typed, meant) >= _ALIKE_IN_A_PHRASE


def likeness(one: str, other: str) -> float:
    return SequenceMatcher(None, one, other).ratio()


def _swaps_two_letters(typed: str, meant: str) -> bool:
    if sorted(typed) != sorted(meant):  # spares most words the slow test
        return False
    places = range(len(meant) - 1)
    return any(typed == meant[:n] + meant[n + 1] + meant[n] + meant[n + 2 :] for n in places)


def _drops_an_inner_letter(typed: str, meant: str) -> bool:
    return any(typed == meant[:n] + meant[n + 1 :] for n in range(1, len(meant) - 1))


def _doubles_a_letter(typed: str, meant: str) -> bool:
    places = range(1, len(meant))
    return len(meant) >= SHORTEST and any(typed == meant[: n + 1] + meant[n:] for n in places)
