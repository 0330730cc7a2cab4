"""`init`: a commented starter recipe and codebook, or a model's draft of a codebook."""

import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from foreseal.schemas.base import NAME_PATTERN, NAME_RULE
from foreseal.schemas.recipe import Codebook
from foreseal.schemas.runs import Model, as_model
from foreseal.support.atomic import write_file
from foreseal.support.errors import InputError, public
from foreseal.support.paths import StrPath, several
from foreseal.support.tokens import tokens

_STARTERS = ("recipe.toml", "codebooks/retrieval.toml")


@public
def init(
    folder: StrPath,
    *,
    draft: str | None = None,
    terms: Sequence[str] = (),
    sources: Sequence[StrPath] = (),
    model: str | Model | None = None,
) -> list[Path]:
    """Write a starter recipe and codebook into a folder, and return their paths.

    With `draft`, a field id, the folder's recipe must exist: `model` then drafts that field's
    codebook from the papers that match `terms`, or else the words of the id.
    """
    if draft is not None:
        return [_draft(Path(folder), draft, tuple(several(terms)), sources, as_model(model))]
    if terms or sources or model:
        raise InputError("--term, --source and --model belong to --draft FIELD")
    paths = [Path(folder) / name for name in _STARTERS]
    _require_new(paths)
    for path in paths:
        write_file(path, (files(__package__) / "starter" / path.name).read_bytes())
    (Path(folder) / "papers").mkdir(exist_ok=True)
    return paths


def _require_new(paths: list[Path]) -> None:
    if taken := [path for path in paths if path.exists()]:
        raise InputError(
            *(f"{path}: this exists already, and is never overwritten" for path in taken)
        )


def _draft(
    folder: Path, id: str, terms: tuple[str, ...], sources: Sequence[StrPath], model: Model
) -> Path:
    from foreseal.builders.corpus.intake import Inputs, named_sources
    from foreseal.builders.recipes import read_recipe
    from foreseal.protocols.attention.labeller.draft_codebook import draft_codebook
    from foreseal.release.folder import worker_count

    words = re.sub("[-_]", " ", id)
    if not re.fullmatch(NAME_PATTERN, id) or not all(map(tokens, terms or [words])):
        raise InputError(f"a field's id must be {NAME_RULE}, and each term needs a letter or digit")
    path = folder / "codebooks" / f"{id}.toml"
    _require_new([path])
    authored = read_recipe(folder / "recipe.toml", "derived")
    located = named_sources(sources) if sources else authored.located_sources()
    inputs = Inputs(located, authored.columns, None, False, worker_count(None))
    field = Codebook(id=id, name=words.capitalize(), terms=terms or (words,), directions=())
    write_file(
        path, draft_codebook(field, authored.recipe, inputs, model, folder / ".drafts").encode()
    )
    return path
