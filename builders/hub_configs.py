"""Which files make up a data set on the Hub, as its card declares them for `datasets`.

`load_dataset` itself will not do. It falls back to another cached revision or to a local folder
of the same name, checks no hash, and reads the ids of a CSV file as numbers.
"""

from fnmatch import fnmatchcase
from typing import Any

import yaml
from huggingface_hub.repocard import metadata_load

from foreseal.release import layout
from foreseal.release.folder import Folder
from foreseal.support.errors import InputError, suggest
from foreseal.support.text import read_text
from foreseal.support.written import check_card


def config_files(folder: Folder, name: str | None) -> set[str] | None:
    """The files of all splits of a config. None means that the card declares none, so all count."""
    if folder.has(layout.CARD):
        check_card(read_text(folder.locate(layout.CARD)), f"{folder.origin}/{layout.CARD}")
    try:
        metadata = metadata_load(folder.locate(layout.CARD)) if folder.has(layout.CARD) else None
        configs = {each["config_name"]: each for each in (metadata or {}).get("configs") or ()}
        if not configs and name in (None, "default"):
            return None
        config = _choose(configs, name, folder)
        prefix = f"{str(config['data_dir']).strip('/')}/" if config.get("data_dir") else ""
        patterns = [
            prefix + each.replace("**/", "*") for each in _patterns(config.get("data_files", "*"))
        ]
    except (yaml.YAMLError, ValueError, TypeError, KeyError) as error:
        raise InputError(
            f"{folder.origin}: its card's configs cannot be read ({error!r})"
        ) from None
    files = {file for file in folder.names if any(fnmatchcase(file, each) for each in patterns)}
    return files - {layout.CARD, layout.SUMS}


def _choose(configs: dict[str, Any], name: str | None, folder: Folder) -> Any:
    usual = [
        key
        for key, each in configs.items()
        if each.get("default") or key == "default" or len(configs) == 1
    ]
    chosen = name or next(iter(usual), "")
    if chosen not in configs:
        raise InputError(
            f"{folder.origin}: name one of its configs after a #{suggest(chosen, configs)}"
        )
    return configs[chosen]


def _patterns(entry: Any) -> list[str]:
    if isinstance(entry, str):
        return [entry.removeprefix("./")]
    if isinstance(entry, dict):
        return _patterns(entry["path"])
    return [pattern for each in entry for pattern in _patterns(each)]
