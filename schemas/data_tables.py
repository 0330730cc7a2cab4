"""How a release's tables are described to loaders."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

QUESTIONS = "questions.jsonl"
ANSWERS = "references/answers.jsonl"


class Table(NamedTuple):
    """One file of rows. `keys` names the keys of each field of `record` that is a mapping.

    A field for which it names none is left out. The fields in `images` hold data URIs of images.
    """

    name: str
    path: str
    record: type
    keys: Mapping[str, Sequence[str]] = {}
    images: Sequence[str] = ()


class FileSet(NamedTuple):
    """Tables of one record that Croissant reads as one: those whose paths match `pattern`."""

    name: str
    id: str
    pattern: str
    record: type
