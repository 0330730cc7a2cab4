"""Where things are in a release."""

from collections.abc import Collection, Container

from foreseal.schemas.data_tables import ANSWERS as ANSWERS
from foreseal.schemas.data_tables import QUESTIONS as QUESTIONS
from foreseal.support.file_names import is_litter

SUMS = "SHA256SUMS"
DATASET = "dataset.json"
RECIPE = "recipe.json"
SCOPES = "scopes.json"
CORPUS_MANIFEST = "corpus_manifest.json"
CROISSANT = "croissant.json"
CARD = "README.md"
LICENSE = "LICENSE"
EVALUATOR = "score.py"
# The papers that a change of rules took out of every corpus. Ancestors' hashes need their text.
RETIRED = "retired.jsonl"
PROSE = (CARD, LICENSE)
# The data files that every protocol has.
DATA_FILES = (RECIPE, QUESTIONS, SCOPES, ANSWERS)
# The names that the format keeps for itself, beside those of a protocol and of the history.
WRITTEN = (SUMS, DATASET, CROISSANT, EVALUATOR, RETIRED, *PROSE, *DATA_FILES)
PAGE = "page.json"  # what marks the folder of a leaderboard
PAGE_FILES = (PAGE, "index.html", "results.json", "results.csv", "results.md", "overall.csv")
PAGE_ARCHIVE = "page.zip"  # all the other files of a page, as one download
ATTESTATIONS = "attestations"
LINEAGE = "lineage"
ROSTERS = "rosters"
# Where any other dataset keeps its version. `datasets` passes over a hidden folder.
ABOUT_VERSIONS = ".foreseal"
VERSION = f"{ABOUT_VERSIONS}/version.json"
_EARLIER_VERSIONS = f"{ABOUT_VERSIONS}/{LINEAGE}"
# What tells `datasets` of a folder's configs. The second goes before the first.
CARDS = (CARD, ".huggingface.yaml")

# The files of each ancestor that a release can give back: from `UNDO`, or else from whole copies.
SMALL_FILES = (DATASET, RECIPE, QUESTIONS, SCOPES, ANSWERS)
COPIED = (SUMS, *SMALL_FILES)
UNDO = "undo.json"
AMENDMENT = "amendment.json"
HANDOVER = "handover.json"

# Loaders take every file in these, so none may be there that the recipe does not call for.
DATA_FOLDERS = ("codebooks/", "corpora/", "memberships/", "references/")


def corpus(field: str) -> str:
    return f"corpora/{field}.jsonl"


def is_corpus(path: str) -> bool:
    return path.startswith("corpora/") and path.endswith((".jsonl", ".jsonl.gz"))


def ancestor(digest: str) -> str:
    return f"{LINEAGE}/{digest.removeprefix('sha256:')}"


def undo(digest: str) -> str:
    return f"{ancestor(digest)}/{UNDO}"


def descends_from(paths: Container[str], digest: str) -> bool:
    """Whether a release, or a version of a dataset, with these files keeps that ancestor."""
    homes = ancestor(digest), earlier_version(digest)
    return undo(digest) in paths or any(f"{home}/{SUMS}" in paths for home in homes)


def earlier_version(digest: str) -> str:
    return f"{ABOUT_VERSIONS}/{ancestor(digest)}"


def is_earlier_version(path: str) -> bool:
    return path.startswith(f"{_EARLIER_VERSIONS}/")


def is_about_versions(path: str) -> bool:
    return path == VERSION or is_earlier_version(path)


def handover(parent: str) -> str:
    """Where a release records that its lineage passes to another key."""
    return f"{ancestor(parent)}/{HANDOVER}"


def amendment(parent: str) -> str:
    """Where a release records how it corrects its parent."""
    return f"{ancestor(parent)}/{AMENDMENT}"


def is_amendment(path: str) -> bool:
    return path.startswith(f"{LINEAGE}/") and path.endswith(f"/{AMENDMENT}")


def roster(period: str) -> str:
    return f"{ROSTERS}/{period}"


def is_history(path: str) -> bool:
    return path.startswith((f"{LINEAGE}/", f"{ROSTERS}/"))


def has_our_layout(paths: Collection[str]) -> bool:
    """Whether a folder has the files of a release. RAP's download has no recipe and no Croissant."""
    shared = all(path in paths for path in (QUESTIONS, SCOPES, ANSWERS))
    return shared and (RECIPE in paths or (DATASET in paths and CROISSANT in paths))


def resembles_release(paths: Collection[str]) -> bool:
    return (QUESTIONS in paths or CORPUS_MANIFEST in paths) and any(map(is_corpus, paths))


def is_of_a_page(path: str) -> bool:
    """Whether a leaderboard's folder may have a file of this path."""
    is_in_a_folder = path.startswith(("entries/", "judgments/", "audits/", "enter/", "data/"))
    return is_in_a_folder or path in (*PAGE_FILES, PAGE_ARCHIVE, CARD, SUMS)


def is_site_setting(path: str) -> bool:
    """Whether this only tells a web host where and how to serve a page."""
    return path in ("CNAME", ".nojekyll")


def is_attestation(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return folder == ATTESTATIONS and name.endswith((".sig", ".tsr", ".pem"))


def steers_loaders(path: str) -> bool:
    """Whether `datasets` takes configs, types or another format from this file, over the card."""
    return path.lower() in (
        ".huggingface.yaml",
        "dataset_infos.json",
        "dataset_info.json",
        "dataset_dict.json",
        "state.json",
    )


def is_reserved(path: str) -> bool:
    """A path within git's or the Hub client's own folder, which no transfer may touch."""
    return ".git" in path.lower().split("/") or "/.cache/huggingface/" in f"/{path}"


def is_leftover(path: str) -> bool:
    """Whether a notebook or Python left this, and no loader of data takes it. It is never sealed."""
    *folders, name = path.split("/")
    is_matched = path.startswith(("corpora/", "memberships/")) and name.endswith(".jsonl")
    return is_bytecode(path) or (".ipynb_checkpoints" in folders and not is_matched)


def is_bytecode(path: str) -> bool:
    return path.endswith(".pyc") and path.split("/")[-2:-1] == ["__pycache__"]


def is_clutter(path: str) -> bool:
    """Whether git, the Hub client, an archiver or a file manager added this. It is never sealed."""
    return (
        path in (".git", ".gitattributes", ".cache/huggingface")
        or path.startswith((".git/", ".cache/huggingface/"))
        or is_litter(path)
    )
