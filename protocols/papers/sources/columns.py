"""From a source's row, under whatever names it uses, to a paper in normal form."""

import re
from collections.abc import Collection, Mapping
from datetime import date
from functools import lru_cache
from typing import Any

from foreseal.protocols.papers.rules.paper import Paper, normal_text, split_id
from foreseal.protocols.papers.sources.fulltext import abstract_of, month_end
from foreseal.support.dates import parse_day
from foreseal.support.errors import excerpt
from foreseal.support.tables import column_key

# Known names, the most trusted first.
_NAMES = {
    "id": "arxiv_id id paper_id entry_id abs_url arxiv_url paper_url url paper_link link pdf_url",
    "date": "date published published_date date_published published_at publication_date "
    "submitted submit_date submitted_date submission_date",
    "title": "title paper_title",
    "abstract": "abstract summary",
    "categories": "categories category primary_category",
    "text_date": "text_date updated",
    "version": "version",
    "versions": "versions",
    "month": "month",
    "text": "text",
}
PAPER_KEYS = tuple(_NAMES)

# Each key that a paper needs, with those from which it can be had.
_NEEDS = {
    "id": ["id"],
    "date": ["date", "versions", "month"],
    "title": ["title"],
    "abstract": ["abstract", "text"],
}
_NOT_FIRST_SUBMISSION = ("updatedate", "created", "updated", "datestamp")
_ROW_NUMBER = re.compile(r"\d+(?:\.0)?")
# The words in "Computation and Language (cs.CL)", and the remark in "68T50 (primary)".
_ABOUT_CATEGORY = re.compile(
    r"(?i:\((?:primary|secondary)\))"
    r"|(?<![\w.])[A-Z][A-Za-z ,&-]{0,80}(?=\((?!primary|secondary)[a-z-]+(?:\.[A-Za-z-]+)?\))"
)
_CATEGORY_GAP = re.compile(r"[\s,;|()\[\]{}'\"]+")
# A link to another site's page of an arXiv paper. viXra's ids only look the same.
_PAPER_LINK = re.compile(
    r"(?!.*vixra)(?:(?:https?://)?[\w-]+(?:\.[\w-]+)+/(?:[\w.-]+/)*?"
    r"(?:abs|pdf|html|overview|papers?|arxiv|(?=arxiv:))/?"
    r"|(?:doi: ?|(?:https?://)?(?:\w+\.)?doi\.org/)(?=10\.48550/))"
    r"(?=(?:arxiv:|10\.48550/arxiv\.)?(?:\d\d(?:0[1-9]|1[0-2])\.\d{4,5}|[a-z.-]+/\d{7})"
    r"(?:v\d+)?(?:\.pdf)?/?(?:[?#]|$))",
    re.ASCII | re.IGNORECASE,
)
_VERSION_ENTRY = re.compile(r"""v(\d+)['"],\s*['"]created['"]:\s*['"]([^'"]+)""")

Layout = dict[str, list[str]]
# A paper, and the version that its text comes from if that is known.
Versioned = tuple[Paper, int | None]


class Columns:
    """Reads rows. `chosen` is the user's own mapping, which goes before the known names."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        self.chosen = dict(chosen)
        self.used: set[str] = set()
        self._layouts: dict[tuple[str, ...], Layout | str] = {}  # or why there is none

    def find(self, names: Collection[str]) -> Layout:
        """For each key of a paper, those of `names` that can give it."""
        written = {column_key(name): name for name in names}
        layout = {}
        for key, usual in _NAMES.items():
            wanted = map(column_key, usual.split())
            layout[key] = [written[each] for each in wanted if each in written]
        for key, name in self.chosen.items():
            if column_key(name) in written:
                layout[key] = [written[column_key(name)]]
                if key == "date":
                    layout["versions"] = []
                self.used.add(key)
        if "month" not in self.chosen and (layout["abstract"] or not layout["text"]):
            layout["month"] = []  # beside an abstract, a month may mean anything
        return layout

    def lacks(self, names: Collection[str]) -> list[str]:
        layout = self.find(names)
        return [key for key, givers in _NEEDS.items() if not any(layout[each] for each in givers)]

    def first_lack(self, names: Collection[str]) -> str:
        """What to say of names that cannot give a whole paper."""
        key = self.lacks(names)[0]
        traps = [name for name in names if column_key(name) in _NOT_FIRST_SUBMISSION]
        meaning = " of first submission" if key == "date" else ""
        trap = f" ({traps[0]!r} can be a later version's)" if meaning and traps else ""
        return f"there is no {key}{meaning}{trap}; add it, or name it with --column {key}=NAME"

    def is_header(self, keys: list[str]) -> bool:
        return not self.lacks(keys)

    def needed(self, names: list[str]) -> list[str]:
        """Those of a file's columns that are worth loading."""
        layout = self.find(names)
        if layout["abstract"]:
            layout["text"] = []  # whole papers are large
        return [name for name in names if any(name in givers for givers in layout.values())]

    def _flaw(self, names: Collection[str]) -> str | None:
        """Why a row's names cannot give a whole paper, if they cannot."""
        keys = [key for key in map(column_key, names) if key]
        if len(set(keys)) < len(keys):
            return "two keys differ only in case or spacing; keep one"
        return self.first_lack(names) if self.lacks(names) else None

    def read(self, row: Mapping[str, Any] | str) -> Versioned:
        """Raises ValueError with the cause, which a row that could not be parsed is itself."""
        if isinstance(row, str):
            raise ValueError(row)
        names = tuple(row)
        if (layout := self._layouts.get(names)) is None:
            layout = self._flaw(names) or self.find(names)
            if len(self._layouts) < 1000:
                self._layouts[names] = layout
        if isinstance(layout, str):
            raise ValueError(layout)
        id, version = paper_id(_id(row, layout["id"]))
        if not (title := _text("title", row[layout["title"][0]])):
            raise ValueError("the title is empty")
        if layout["abstract"]:
            abstract = _text("abstract", row[layout["abstract"][0]])
        else:
            abstract = normal_text(abstract_of(row[layout["text"][0]]))
        text_date = _optional(row, layout["text_date"])
        if layout["versions"]:
            history = _history(row[layout["versions"][0]])
            version = max(history)
            day = _day("versions", history[1])
            text_date = history[version]
        elif layout["date"]:
            day = _first_submission(row, layout["date"])
        else:
            day = month_end(row[layout["month"][0]])
        paper = Paper(
            id=id,
            date=day,
            title=title,
            abstract=abstract,
            categories=_categories(_optional(row, layout["categories"])),
            text_date=None if text_date is None else _day("text_date", text_date),
        )
        return paper, version or _version(_optional(row, layout["version"]))


def paper_id(value: object) -> tuple[str, int | None]:
    """As `split_id`, but a link to an arXiv paper on another site is that paper too.

    `verify` holds ids to `split_id` alone, since earlier releases kept such links as ids.
    """
    id, version = split_id(value)
    if "/" in id and (link := _PAPER_LINK.match(id)):
        return split_id(id[link.end() :])
    return id, version


def _id(row: Mapping[str, Any], names: list[str]) -> object:
    """A column of row numbers gives way to one that holds a link."""
    for name in names[:-1]:
        if not _ROW_NUMBER.fullmatch(str(row[name]).strip()):
            return row[name]
    return row[names[-1]]


def _optional(row: Mapping[str, Any], names: list[str]) -> Any:
    value = row[names[0]] if names else None
    is_blank = not value.strip() if isinstance(value, str) else value != value  # pandas' NaN
    return None if is_blank else value


def _text(key: str, value: object) -> str:
    if not isinstance(value, str):
        raise ValueError(f"the {key} is {excerpt(value)}, not text")
    return normal_text(value)


def _day(key: str, value: object) -> date:
    try:
        return parse_day(value)
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from None


def _first_submission(row: Mapping[str, Any], names: list[str]) -> date:
    day = _day(names[0], row[names[0]])
    for other in names[1:]:
        if row[other] and _day(other, row[other]) != day:
            raise ValueError(
                f"{names[0]!r} and {other!r} give different dates; "
                "name the one of first submission with --column date=NAME"
            )
    return day


def _history(value: Any) -> dict[int, object]:
    """The date of each version, from Kaggle's list or from that list as a table cell prints it."""
    try:
        if isinstance(value, str):
            entries = _VERSION_ENTRY.findall(value)
        else:
            entries = [(each["version"], each["created"]) for each in value]
    except (TypeError, KeyError):
        entries = []
    history = {_version(version) or 0: created for version, created in entries}
    if 1 not in history:
        raise ValueError(f"the versions {excerpt(value)} do not give the date of v1")
    return history


def _categories(value: object) -> tuple[str, ...]:
    if value is None:
        return ()
    try:
        text = value if isinstance(value, str) else " ".join(value)  # type: ignore[arg-type]
    except TypeError:
        raise ValueError(f"the categories {excerpt(value)} are not a list of names") from None
    return _split_categories(text)


@lru_cache(maxsize=4096)
def _split_categories(text: str) -> tuple[str, ...]:
    names = _CATEGORY_GAP.split(_ABOUT_CATEGORY.sub(" ", normal_text(text)))
    return tuple(dict.fromkeys(filter(None, names)))


def _version(value: object) -> int | None:
    if value is None:
        return None
    if not (match := re.fullmatch(r"[vV]?([1-9][0-9]{0,3})(?:\.0)?", str(value).strip())):
        raise ValueError(f"the version {excerpt(value)} is not a number such as 2 or v2")
    return int(match[1])
