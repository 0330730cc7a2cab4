"""`page.json`: what a page was made from, so that anyone can make it again from its own folder."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Final, Literal

from msgspec import field

from foreseal.evaluate.leaderboard.results import Pairs
from foreseal.release.checksums import sha256
from foreseal.release.folder import printable
from foreseal.release.slices import Slice
from foreseal.release.submissions import ReadOptions
from foreseal.schemas.base import Digest, Line, Record, Sha256
from foreseal.schemas.plain_answers import OF_PROBABILITIES
from foreseal.schemas.recipe import Time
from foreseal.support.wording import counted

# Format 2 holds only an entry's scored rows, and its intervals allow for time.
# Format 3 says whether a lead is settled, tells teams by their keys, and lets skipping gain nothing.
# Format 4 knows the release's baseline, holds models' outputs, and keeps its views' data in files.
FORMAT: Final = 4
ENTRIES = "entries"
JUDGMENTS = "judgments"
AUDITS = "audits"
# How a page holds a submission. From format 3 on, a large one is Parquet.
JSON_LINES = ".jsonl"
PARQUET = ".parquet"

_PORTABLE = re.compile(
    r"(?!(?:con|prn|aux|nul|com\d|lpt\d)\b)[a-z0-9](?:[a-z0-9._-]{0,78}[a-z0-9])?"
)


class LeftOut(Record, frozen=True):
    """Something that was handed in and is not published, since it could be anything at all."""

    name: str
    reason: str


class HiddenEntry(Record, frozen=True, omit_defaults=True):
    """A submission that was scored on withheld answers, and the `columns` by which it was read."""

    team: str
    sha256: Sha256
    gives_answers: bool
    columns: dict[str, str] = field(default_factory=dict)


class PageManifest(Record, frozen=True, kw_only=True, omit_defaults=True):
    """The inputs and options of `leaderboard`.

    `entries`, `judgments` and `audits` are labels: as much of each path as tells it from the others.
    `left_out` is by the place that its copy would have had. `absent` are the files that the maker's
    copy of the release lacked, in format 1. `judged_as` gives, by its place, the hash by which
    judgments name a submission, since the page holds other bytes of it.

    `roots` and `signers_hash` identify what the maker trusted, and `trust` and `signers` name those
    files. They explain a difference, and give a reader's check no trust. `release_signers` are the
    keys that had signed the release, if there are audits. `as_of` is the last of the rounds' own
    times that had passed, which stands in for the clock so that the same inputs give the same page.

    A page on withheld answers holds no entry. `hidden` then lists each by its hash, in the order in
    which they were scored. A page with a `slice` ranks on that part of the scope alone.
    """

    format: Literal[1, 2, 3, 4]
    tool_version: Line
    release: Digest
    address: str | None
    absent: tuple[str, ...]
    verified: bool
    entries: tuple[str, ...]
    judgments: tuple[str, ...]
    audits: tuple[str, ...]
    left_out: dict[str, LeftOut]
    scope: str | None
    allow_missing: bool
    interval: str
    rank_by: str | None
    baseline: str | None
    pairs: Pairs
    trust: tuple[str, ...]
    roots: tuple[Sha256, ...]
    signers: str | None
    signers_hash: Sha256 | None
    judged_as: dict[str, Sha256] = field(default_factory=dict)
    release_signers: tuple[str, ...] = ()
    as_of: Time | None = None
    columns: dict[str, str] = field(default_factory=dict)
    hidden: tuple[HiddenEntry, ...] | None = None
    slice: Slice | None = None

    def __post_init__(self) -> None:
        if self.slice is None:
            return
        if self.format < 3 or self.hidden is not None:
            raise ValueError("a page on withheld answers, or before format 3, has no slice")
        if not self.slice.where and not self.slice.from_cutoff:
            raise ValueError("its slice names nothing")

    @property
    def is_earlier(self) -> bool:
        """Whether `evaluate/earlier_pages/` has its words and its look."""
        return self.format < 4

    @property
    def reading(self) -> ReadOptions:
        """How its submissions are read."""
        is_first_format = self.format == 1
        as_forecasts = is_first_format or self.rank_by in OF_PROBABILITIES
        return ReadOptions(columns=self.columns, as_forecasts=as_forecasts, by_cell=is_first_format)

    def unchecked_refusals(self) -> list[str]:
        """What `verify` must take on trust, since those inputs have no copies."""
        inputs = counted(len(self.left_out), "input")
        return [f"The refusal of {inputs}, which the page does not hold"] if self.left_out else []

    def places(self) -> dict[str, str]:
        """The label of each input, by the place of its copy."""
        kinds = {ENTRIES: self.entries, JUDGMENTS: self.judgments, AUDITS: self.audits}
        return {place(kind, label): label for kind, labels in kinds.items() for label in labels}

    def rows_file(self, where: str, suffix: str = JSON_LINES) -> str:
        """The file with the scored rows of the submission whose place is `where`."""
        if self.format == 1 or where.endswith(suffix):
            return where
        is_taken = f"{where}{suffix}".removeprefix(f"{ENTRIES}/") in self.entries
        return where if is_taken else where + suffix


def labelled(paths: Iterable[Path]) -> dict[str, Path]:
    """Each path by its name, with only as many folders as it takes to tell namesakes apart.

    A page is published, so it names no other folder of this machine.
    """
    namesakes = defaultdict(list)
    labels = dict[str, Path]()
    for path in paths:
        namesakes[path.name].append(path)
    for group in namesakes.values():
        depth = 1
        while len({path.parts[-depth:] for path in group}) < len(group):
            depth += 1
        labels |= {printable("/".join(path.parts[-depth:])): path for path in group}
    return dict(sorted(labels.items()))


def place(kind: str, label: str) -> str:
    """Where a page keeps an input, under a name that every file system can hold."""
    if _PORTABLE.fullmatch(label):
        return f"{kind}/{label}"
    plain = re.sub(r"[^a-z0-9.]+", "-", label.lower())[-80:].strip(".-")
    return f"{kind}/{plain.partition('.')[0]}+{sha256(label.encode())[:8]}{Path(plain).suffix}"
