"""The files of each split that make up its table."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from foreseal.release.folder import Folder
from foreseal.release.tables.configs import card_header, configs_of

# The reader for each extension. In a draw, `datasets` prefers the one that comes first here.
_FORMATS = {
    "parquet": "Parquet",
    "arrow": "Arrow",
    "jsonl": "JSON",
    "json": "JSON",
    "csv": "CSV",
    "tsv": "CSV",
    "ndjson": "JSON",
}
# The keys of a config that either change no row, or are followed here.
_FOLLOWED = (
    *("config_name", "data_files", "data_dir", "default", "description", "version"),
    *("sep", "delimiter", "quoting", "encoding", "column_names", "names", "field"),
)


@dataclass(frozen=True)
class TableFiles:
    """One split of one config. `options` are the card's, such as the separator of a CSV file."""

    config: str
    split: str
    format: str
    names: tuple[str, ...]
    options: Mapping[str, Any]

    def __str__(self) -> str:
        return f"{self.config}/{self.split}"

    def doubts(self) -> Iterator[str]:
        """Why its rows may not be those that `datasets` loads."""
        if unfollowed := sorted(str(key) for key in self.options if key not in _FOLLOWED):
            yield (
                f"{self}: its rows were read without the card's {', '.join(unfollowed)}, so "
                "`datasets` may load others"
            )


def tables_in(folder: Folder, names: Collection[str]) -> list[TableFiles]:
    """The tables among some of a folder's files. A split of images or sound alone has none."""
    tables = []
    for config in configs_of(card_header(folder.read, names), names).values():
        for split, files in config.splits.items():
            if format := _commonest_format(files):
                own = [name for name in files if format in map(_FORMATS.get, extensions(name))]
                tables.append(TableFiles(config.name, split, format, tuple(own), config.stated))
    return sorted(tables, key=lambda each: (each.config, each.split))


def extensions(name: str) -> Iterator[str]:
    """Those that name a format. `a.csv.gz` has one, and so has `a.csv`."""
    return filter(_FORMATS.__contains__, posixpath.basename(name).lower().split(".")[1:])


def partition_of(name: str) -> dict[str, str]:
    """The values that a file's folders stand for, as in `label=1/part-0.parquet`."""
    folders = (each.partition("=") for each in name.split("/")[:-1])
    return {unquote(key): unquote(value) for key, equals, value in folders if key and equals}


def _commonest_format(names: Sequence[str]) -> str | None:
    counts = Counter(extension for name in names for extension in extensions(name))
    return _FORMATS[max(_FORMATS, key=counts.__getitem__)] if counts else None
