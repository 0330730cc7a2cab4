"""`init --example`: a ready-made benchmark, which lacks only its papers."""

from importlib.resources import files
from pathlib import Path

from foreseal.builders.starters import require_new
from foreseal.support.atomic import write_files
from foreseal.support.errors import InputError, suggest


def write_example(name: str, protocol: str, folder: Path) -> list[Path]:
    """Copy an example's codebooks, and its recipe for a protocol. Returns the paths, the recipe first."""
    examples = {each.name: each for each in (files(__package__) / "examples").iterdir()}
    if name not in examples:
        raise InputError(f"there is no example {name!r}{suggest(name, examples)}")
    books = sorted((examples[name] / "codebooks").iterdir(), key=lambda each: each.name)
    originals = {"recipe.toml": examples[name] / f"{protocol}.toml"}
    originals |= {f"codebooks/{each.name}": each for each in books}
    paths = [folder / each for each in originals]
    require_new(paths)
    write_files(folder, {path: original.read_bytes() for path, original in originals.items()})
    (folder / "papers").mkdir(exist_ok=True)
    return paths
