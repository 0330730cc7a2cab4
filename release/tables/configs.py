"""Which files are which split of which config: as the card declares, or as `datasets` infers.

`datasets` itself will not do. It reads folders and addresses that nobody has checked, and its
rules may change, while a sealed version is held to these for good.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml
from fsspec.utils import glob_translate

from foreseal.release import layout
from foreseal.support.errors import InputError, excerpt, suggest
from foreseal.support.text import decode
from foreseal.support.written import check_yaml, front_matter

DEFAULT = "default"
SPLIT_WORDS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "dev", "val"),
    "test": ("test", "testing", "eval", "evaluation"),
}

_GAP = "[-._ 0-9]"
_IN_A_FOLDERS_NAME = (
    "**/{}/**",
    f"**/{{}}{_GAP}*/**",
    f"**/*{_GAP}{{}}/**",
    f"**/*{_GAP}{{}}{_GAP}*/**",
)
_IN_A_FILES_NAME = (f"**/{{}}{_GAP}*", f"**/*{_GAP}{{}}{_GAP}*")
_SHARD = re.compile(r"data/([^/.][^/]*)-[0-9]{5}-of-[0-9]{5}[^/]*\.[^/]*")
_NEVER_DATA = (
    layout.CARD,
    "config.json",
    "dataset_info.json",
    "dataset_infos.json",
    "dataset_dict.json",
    "dummy_data.zip",
)
_ELSEWHERE = re.compile(r"^[/~]|[:\\]|(?:^|/)\.\.(?:/|$)")

Patterns = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class DataConfig:
    """One config. `stated` is its entry in the card, and `splits` has the files of each split.

    `patterns` are those that the card gives for each split, if it gives any.
    """

    name: str
    stated: Mapping[str, Any]
    patterns: Patterns | None
    splits: Mapping[str, Sequence[str]]


def card_header(read: Callable[[str], bytes], names: Collection[str]) -> dict[str, Any]:
    """What the card says to loaders, in a folder that has these files."""
    header: dict[str, Any] = {}
    for name in filter(names.__contains__, layout.CARDS):
        text = decode(read(name), name)
        text = front_matter(text) if name == layout.CARD else text
        try:
            check_yaml(text, name)
            header |= dict(yaml.safe_load(text) or {})
        except (yaml.YAMLError, ValueError, TypeError) as error:
            cause = " ".join(str(error).split())
            raise InputError(f"{name}: its YAML cannot be read ({cause})") from None
    return header


def configs_of(header: Mapping[str, Any], names: Collection[str]) -> dict[str, DataConfig]:
    """Each config of a folder that has this header and these files."""
    stated = header.get("configs") or [{"config_name": DEFAULT}]
    in_order = sorted(names)
    try:
        configs = [_config(each, in_order) for each in stated]
    except (ValueError, TypeError, KeyError, re.error) as error:
        raise InputError(f"{layout.CARD}: its configs cannot be read ({error!r})") from None
    return {each.name: each for each in configs}


def chosen_config(configs: Mapping[str, DataConfig], name: str | None) -> DataConfig:
    """The config of that name, or else the default one. Raises LookupError with the choices."""
    usual = (
        each.name
        for each in configs.values()
        if each.stated.get("default") or each.name == DEFAULT or len(configs) == 1
    )
    if (name := name or next(usual, "")) not in configs:
        raise LookupError(suggest(name, configs))
    return configs[name]


def _config(stated: Mapping[str, Any], names: Sequence[str]) -> DataConfig:
    name = str(stated["config_name"])
    home = _inside(stated.get("data_dir") or ".")
    prefix = "" if home == "." else f"{home}/"
    own = [each.removeprefix(prefix) for each in names if each.startswith(prefix)]
    patterns = _declared(stated["data_files"]) if "data_files" in stated else None
    found = _matched(patterns, own) if patterns else _inferred(own)
    splits = {split: [prefix + each for each in files] for split, files in found.items()}
    return DataConfig(name, stated, patterns, splits)


def _declared(entry: Any) -> Patterns:
    if isinstance(entry, list) and any(isinstance(each, dict) for each in entry):
        entry = {each["split"]: each["path"] for each in entry}
    by_split = entry if isinstance(entry, dict) else {"train": entry}
    return {
        str(split): [*map(_inside, [given] if isinstance(given, str) else given)]
        for split, given in by_split.items()
    }


def _inside(pattern: str) -> str:
    if _ELSEWHERE.search(pattern):
        raise InputError(
            f"{layout.CARD}: it names data outside the folder, {excerpt(pattern)}, which no seal "
            "covers; put those files into the folder"
        )
    return posixpath.normpath(pattern)


def _inferred(names: Sequence[str]) -> dict[str, list[str]]:
    """By the first of four conventions that any file follows."""
    shards: dict[str, list[str]] = {}
    for name in names:
        if match := _SHARD.fullmatch(name):
            shards.setdefault(match[1], []).append(name)
    if shards:
        return shards
    for forms in (_IN_A_FOLDERS_NAME, _IN_A_FILES_NAME):
        patterns = {
            split: [form.format(word) for word in words for form in forms]
            for split, words in SPLIT_WORDS.items()
        }
        if found := {split: files for split, files in _matched(patterns, names).items() if files}:
            return found
    return _matched({"train": ["**"]}, names)


def _matched(patterns: Patterns, names: Sequence[str]) -> dict[str, list[str]]:
    """A file that two patterns of a split match is in it twice, since `datasets` loads it twice."""
    return {
        split: [name for pattern in given for name in _matches(pattern, names)]
        for split, given in patterns.items()
    }


def _matches(pattern: str, names: Sequence[str]) -> Iterator[str]:
    fits = re.compile(glob_translate(pattern)).match
    hidden = _hidden_parts(pattern)
    for name in filter(fits, names):
        last = posixpath.basename(name)
        is_passed_over = last in _NEVER_DATA and last != posixpath.basename(pattern)
        if not is_passed_over and _hidden_parts(name) == hidden:
            yield name


def _hidden_parts(path: str) -> tuple[int, int]:
    """A hidden file or folder counts only where the pattern spells its dot or its underscores."""
    parts = path.split("/")
    dotted = sum(part.startswith(".") for part in parts)
    return dotted, sum(part.startswith("__") for part in parts[:-1])
