"""What training needs: its libraries, its GPU, and the base model, pinned by revision and hash."""

import os
from importlib.util import find_spec
from pathlib import Path

from foreseal.protocols.papers.ideas.mdf.artifacts import BaseModel
from foreseal.release.checksums import digest_of, format_sums
from foreseal.release.folder import hash_files
from foreseal.support.errors import CheckError, IncompleteError, InputError

# Settings, tokenizer and weights. Nothing that could hold code is fetched.
_SUFFIXES = (".json", ".safetensors", ".jinja", ".model", ".txt")


def require_extra() -> None:
    if absent := [name for name in ("torch", "transformers", "peft", "trl") if not find_spec(name)]:
        raise InputError(f'{absent[0]} is not installed; this is an extra: pip install ".[mdf]"')


def require_one_gpu_each(visible: int) -> None:
    """Refuse several GPUs in one process, as TRL would once the model is loaded."""
    if visible > 1 and os.environ.get("LOCAL_RANK", "-1") == "-1":  # as Accelerate tells a launcher
        raise InputError(
            f"{visible} GPUs are visible, and one process can train on only one",
            "To use one, set CUDA_VISIBLE_DEVICES=0.",
            "To use all, run `accelerate launch --multi_gpu -m foreseal mdf ...`.",
        )


def fetch_base(name: str, revision: str | None) -> tuple[BaseModel, Path]:
    """Find a model on the Hub or in a folder. Returns its record, and the folder of its files."""
    require_extra()
    if (folder := Path(name)).is_dir():
        revision = None
    else:
        folder = _download(name, revision)
        revision = folder.name
    files = {p.name: p for p in folder.iterdir() if p.suffix in _SUFFIXES and p.is_file()}
    if "config.json" not in files or not any(each.endswith(".safetensors") for each in files):
        raise InputError(f"{name}: a base model needs config.json and weights in safetensors")
    return BaseModel(name, revision, digest_of(format_sums(hash_files(files)))), folder


def fetch_same(base: BaseModel, elsewhere: str | None = None) -> Path:
    if not elsewhere and base.revision is None and not Path(base.name).is_dir():
        raise InputError(f"{base.name}: the base model's folder is not here; name it with --base")
    found, folder = fetch_base(elsewhere or base.name, base.revision)
    if found.digest != base.digest:
        raise CheckError(f"{found.name}: these are not the files that the prior was tuned on")
    return folder


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import errors, snapshot_download

    from foreseal.release.hub.failures import gated

    patterns = [f"*{suffix}" for suffix in _SUFFIXES]
    try:
        return Path(
            snapshot_download(
                name, revision=revision, allow_patterns=patterns, ignore_patterns="*/*"
            )
        )
    except errors.GatedRepoError:
        raise gated(name) from None
    except (errors.HFValidationError, errors.RepositoryNotFoundError, errors.RevisionNotFoundError):
        raise InputError(
            f"{name}: this is no folder, and no model or revision that the Hub shows you; "
            "name the base model with --base"
        ) from None
    except Exception as error:  # the client raises many kinds, and all mean the same here
        raise IncompleteError(f"{name}: it cannot be fetched ({type(error).__name__})") from None
