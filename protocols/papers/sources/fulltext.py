"""Papers that come as a month and Markdown, as IdeaForecastBench's do."""

import re
from calendar import monthrange
from datetime import date

from foreseal.support.errors import excerpt

_OPENING = 20_000
_SHORTEST_UNMARKED = 300
_LONGEST = 5_000

_MONTH = re.compile(r"([12]\d{3})[-/]?(0[1-9]|1[0-2])(?:-01(?:[ T]00:00:00)?)?", re.ASCII)
_WORD = r"[*_]{0,3}a ?b ?s ?t ?r ?a ?c ?t[*_]{0,3}"
_HEADING = re.compile(rf"^[#> ]{{0,8}}{_WORD}[:.]?[*_ ]{{0,5}}$", re.IGNORECASE | re.MULTILINE)
# Run in with its text: then punctuation, the end of emphasis or a new sentence must follow.
_RUN_IN = re.compile(
    rf"^{_WORD}(?: ?[:.\u2014\u2013][*_]{{0,3}}| ?- |(?<=[*_]) |(?-i: (?=[A-Z].{{60}})))",
    re.IGNORECASE | re.MULTILINE,
)
_SECTION = re.compile(
    r"^(?:#|[*_]{0,3}(?:(?:1|I)\.?[*_ ]{1,6}introduction\b|introduction[*_ ]*$"
    r"|key ?words\b|index terms\b|ccs concepts\b))",
    re.IGNORECASE | re.MULTILINE,
)


def month_end(value: object) -> date:
    """The last day is the one choice that never shows a paper before it existed."""
    if not (match := _MONTH.fullmatch(str(value).strip())):
        raise ValueError(f"the month {excerpt(value)} is not written as YYYY-MM")
    year, month = map(int, match.groups())
    return date(year, month, monthrange(year, month)[1])


def abstract_of(markdown: object) -> str:
    """What follows the word Abstract up to the next section, or else the first long paragraph."""
    if not isinstance(markdown, str):
        raise ValueError(f"the text is {excerpt(markdown)}, not Markdown")
    opening = markdown[:_OPENING].replace("\r\n", "\n")
    if mark := _HEADING.search(opening) or _RUN_IN.search(opening):
        section = _SECTION.split(opening[mark.end() :], maxsplit=1)[0].strip()
        # With no heading in sight, the section would run on into the paper.
        abstract = section if len(section) <= _LONGEST else section.partition("\n\n")[0]
    else:
        paragraphs = (each.strip() for each in opening.split("\n\n"))
        prose = (each for each in paragraphs if each.endswith(".") and each[0].isalpha())
        abstract = next((each for each in prose if len(each) >= _SHORTEST_UNMARKED), "")
    if not abstract or len(abstract) > _LONGEST:
        raise ValueError("no abstract can be found in its text")
    return abstract
