"""Where the files are that a release of papers adds."""

from collections.abc import Iterable

from foreseal.release import layout

NOTICE = "ARXIV_METADATA_NOTICE.md"
OWN_NOTICE = "NOTICE.md"
# In the folder of an ancestor: the papers that came too late for it, and those that its child withdrew.
LATE = "late.jsonl"
WITHDRAWN = "withdrawn.jsonl"


def codebook(field: str) -> str:
    return f"codebooks/{field}.json"


def memberships(field: str) -> str:
    return f"memberships/{field}.jsonl"


def data_files(fields: Iterable[str]) -> list[str]:
    per_field = [path(field) for field in fields for path in (codebook, layout.corpus, memberships)]
    return [layout.CORPUS_MANIFEST, *per_field]
