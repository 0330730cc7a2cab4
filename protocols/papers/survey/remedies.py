"""What to do about each kind of concern."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from foreseal.protocols.papers.survey.report import Concern, Kind


class Advice(NamedTuple):
    title: str
    remedy: str


# The kinds that do most harm come first.
ADVICE: dict[Kind, Advice] = {
    "empty": Advice(
        "Fields and directions without papers",
        "Add a term that papers of that time use, or delete the field or direction. "
        "Its subject may just be newer than the text that was read.",
    ),
    "misspelt": Advice(
        "Terms that papers spell otherwise",
        "If the spelling shown is what you meant, write it in the term's place. "
        "If not, keep the term: it may just be newer than the text that was read.",
    ),
    "other_sense": Advice(
        "Terms that may have another sense",
        "Read the term's samples. If a phrase shown is off the subject, add it to not_terms "
        "beside the term, or replace the term with a longer phrase.",
    ),
    "unlike_words": Advice(
        "Terms whose * stands for unlike words",
        "Put more letters before the *, or list the words that you mean as terms of their own.",
    ),
    "missed_spellings": Advice(
        "Terms that miss other spellings",
        "Add each spelling shown beside the term, in 'single quotes', which keep a backslash.",
    ),
    "overlap": Advice(
        "Directions that lie half or more within another",
        "Merge the two, or drop the terms that bring the same papers to both. To keep them apart, "
        "add the smaller one's terms to the larger one's not_terms.",
    ),
    "elsewhere": Advice(
        "Terms that match only elsewhere",
        "Those papers are outside the field, or a not-term keeps them out. If they belong, add "
        "the term to the field's own terms too, or narrow the not-term. If not, keep it for "
        "papers newer than the text that was read, or delete it.",
    ),
    "unseen": Advice(
        "Terms that no paper uses",
        "A term may just be newer than the text that was read. Keep it if you expect later papers "
        "to use it. Otherwise check its spelling, shorten it, end it with * or delete it.",
    ),
    "idle_not_term": Advice(
        "Not-terms that keep no paper out",
        "Check its spelling, shorten it or delete it. Keep it if it is meant for papers "
        "newer than the text that was read.",
    ),
}


def by_kind(concerns: Sequence[Concern]) -> Iterator[tuple[Advice, list[Concern]]]:
    for kind, advice in ADVICE.items():
        if alike := [each for each in concerns if each.kind == kind]:
            yield advice, alike
