"""The recipe and the config of a contest, for a table of questions or a forecast hub's checkout."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from foreseal.builders.starters import require_new
from foreseal.schemas.recipe import HUB_RULE
from foreseal.support.atomic import write_file
from foreseal.support.errors import InputError
from foreseal.support.paths import StrPath
from foreseal.support.rows import NoHeader, read_rows
from foreseal.support.tables import column_key
from foreseal.support.templates import template
from foreseal.support.toml_text import as_toml

_HINTS = {
    "maintainer": '"Your name or group"',
    "homepage": '"https://example.org/benchmark"',
    "repository": '"OWNER/NAME"  # the Hugging Face dataset that will hold the releases',
    "tool": '"git+https://example.org/foreseal.git"  # where readers install Foreseal from',
}
_NEEDED = {"text", "round"}
# For a rehearsal: what `foreseal practice-authority practice.pem` serves and writes.
_PRACTICE = {
    "synthetic": "synthetic = true  # a rehearsal, which proves nothing to others\n",
    "authority": 'tsa = ["http://127.0.0.1:3161"]\ntrust = [{root}]\nbeacon = "http://127.0.0.1:3161"\n',
    "chain": "chain = {chain}\n",
}


def start_contest(folder: Path, sources: Sequence[StrPath], is_rehearsal: bool) -> list[Path]:
    def quoted(path: StrPath) -> str:
        return json.dumps(Path(os.path.relpath(path, folder)).as_posix(), ensure_ascii=False)

    files = {"root": quoted("practice.pem"), "chain": quoted("practice.chain.json")}
    values = {key: text.format(**files) if is_rehearsal else "" for key, text in _PRACTICE.items()}
    paths = [folder / "recipe.toml", folder / "advance.toml"]
    first = Path(sources[0])
    if first.is_dir() and len(sources) == 1:
        pull = f'fetch = ["git", "-C", {quoted(first)}, "pull", "--ff-only"]'
        is_pulled = (first / ".git").exists() and not is_rehearsal
        values |= {"folder": quoted(first), "fetch": pull if is_pulled else f"# {pull}"}
        texts = [
            _hub_recipe(first, is_rehearsal),
            template("hub-advance.toml", __package__, **values),
        ]
    else:
        for source in map(Path, sources):
            _require_columns(source)
        values["name"] = json.dumps(folder.resolve().name or "contest", ensure_ascii=False)
        values["sources"] = ", ".join(map(quoted, sources))
        values["answers"] = quoted(first.with_name("answers*.csv"))
        texts = [template(f"contest-{path.name}", __package__, **values) for path in paths]
    require_new(paths)
    for path, text in zip(paths, texts, strict=True):
        write_file(path, text.encode())
    return paths


def _hub_recipe(hub: Path, is_rehearsal: bool) -> str:
    from foreseal.protocols.questions.hubverse.checkout import Checkout  # Arrow is slow to load

    checkout = Checkout(hub)
    dataset = {
        "name": checkout.config.admin.title,
        "version": "1",
        "license": "unknown",
        "synthetic": is_rehearsal or None,
        "rank_by": HUB_RULE,
        "homepage": checkout.config.admin.address,
        "maintainer": checkout.config.admin.maintainer_name,
        "description": "The rounds of a forecast hub, with proof of when each forecast existed.",
    }
    hints = "".join(f"# {key} = {hint}\n" for key, hint in _HINTS.items() if not dataset.get(key))
    rules = as_toml({"questions": checkout.recipe_keys()})
    return f"{as_toml({'dataset': dataset})}{hints}\n{rules}"


def _require_columns(source: Path) -> None:
    try:
        _, first = next(read_rows(source, _NEEDED.issubset), (1, ""))
    except NoHeader:
        first = ""
    if isinstance(first, str) or not _NEEDED.issubset(map(column_key, first)):
        raise InputError(
            f"{source}: a contest's table needs a row for each question, with the columns `id`, "
            "`text` and `round`; a round is a date such as 2027-01-16"
        )
