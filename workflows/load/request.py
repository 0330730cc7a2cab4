"""What `datasets` needs for one config and split: which files, and a card that names no others."""

import posixpath
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from foreseal.release.tables.configs import DataConfig, chosen_config, configs_of
from foreseal.support.errors import InputError, suggest

_ALL_SPLITS = "all"
# Where older datasets state their columns' types.
_TYPES = "dataset_infos.json"
# A table of this name describes the images or sounds in its folder, and names them by their paths.
_OF_MEDIA = re.compile(r"metadata\.(?:csv|jsonl|parquet)")


@dataclass(frozen=True)
class LoadRequest:
    config: str
    files: frozenset[str]
    card: str

    @classmethod
    def of(
        cls, header: Mapping[str, Any], listed: Collection[str], config: str | None, split: Any
    ) -> "LoadRequest":
        """`header` is that of the verified card, and `listed` are the sealed files."""
        try:
            chosen = chosen_config(configs_of(header, listed), config)
        except LookupError as choices:
            problem = f"there is no config {config!r}" if config else "name one of the configs"
            raise InputError(f"{problem}{choices}") from None
        splits = _named_splits(chosen, split)
        if empty := [name for name in splits if not chosen.splits[name]]:
            raise InputError(f"no sealed file is in the split {empty[0]!r} of {chosen.name!r}")
        files = {name for each in splits for name in chosen.splits[each]}
        files |= _media(files, listed) | {_TYPES}.intersection(listed)
        return cls(chosen.name, frozenset(files), _card(header, chosen, splits))


def _named_splits(config: DataConfig, split: Any) -> list[str]:
    """The splits in a request such as "train[:10%]+test", or in a list of those."""
    parts = split if isinstance(split, list | tuple) else [split]
    names = [re.split(r"[\[(]", term)[0].strip() for each in parts for term in str(each).split("+")]
    if split is None or (_ALL_SPLITS in names and _ALL_SPLITS not in config.splits):
        return list(config.splits)
    for name in names:
        if name not in config.splits:
            raise InputError(f"{config.name!r} has no split {name!r}{suggest(name, config.splits)}")
    return [name for name in config.splits if name in names]


def _media(files: Collection[str], listed: Collection[str]) -> set[str]:
    tables = (name for name in files if _OF_MEDIA.fullmatch(posixpath.basename(name)))
    homes = tuple(posixpath.join(posixpath.dirname(name), "") for name in tables)
    return {name for name in listed if name.startswith(homes)}


def _card(header: Mapping[str, Any], config: DataConfig, splits: Collection[str]) -> str:
    own: dict[str, Any] = {}
    if header.get("configs"):
        own["configs"] = [entry := dict(config.stated)]
        if config.patterns:
            entry["data_files"] = [{"split": s, "path": [*config.patterns[s]]} for s in splits]
    if "dataset_info" in header:
        own["dataset_info"] = header["dataset_info"]
    return f"---\n{yaml.safe_dump(own, sort_keys=False)}---\n"
