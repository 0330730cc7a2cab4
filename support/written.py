"""Bounds on TOML and YAML, checked before parsing, since a few lines of either can fill memory."""

import re
from contextlib import suppress

from foreseal.support import canonical, limits
from foreseal.support.errors import InputError

_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{{limits.NESTING}}}")


def check_toml(text: str, name: object) -> None:
    """Refuse TOML that is too long, or has a key of too many dotted parts."""
    _check_size(len(text), name)
    if deep := _DEEP_KEY.search(text):
        line = text.count("\n", 0, deep.start()) + 1
        raise InputError(f"{name}:{line}: {canonical.too_deep()}")


def check_yaml(text: str, name: object) -> None:
    """Refuse YAML that is too deep, or too long once its aliases are written out.

    Raises:
        InputError: It passes a limit.
        yaml.YAMLError: It is not YAML.
    """
    import yaml

    _check_size(len(text), name)
    size = 0
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.BaseLoader):
        place = f"{name}:{event.start_mark.line + 1 if event.start_mark else 1}"
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.CollectionStartEvent):
            sizes[event.anchor] = limits.WRITTEN_BYTES  # until it ends, its alias would never end
            opened.append((event.anchor, size))
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = size - start
        if len(opened) > limits.NESTING:
            raise InputError(f"{place}: {canonical.too_deep()}")
        _check_size(size, place, "with its aliases written out, it is ")


def _check_size(size: int, place: object, subject: str = "") -> None:
    if size > limits.WRITTEN_BYTES:
        limit = limits.spell(limits.WRITTEN_BYTES)
        raise InputError(f"{place}: {subject}larger than the limit of {limit}")


def check_card(text: str, name: object) -> None:
    """Refuse a data set's card whose front matter passes a limit. Other faults are left alone."""
    import yaml

    with suppress(yaml.YAMLError):
        check_yaml(front_matter(text), name)


def front_matter(card: str) -> str:
    """The YAML at the top of a card, on the lines that it has there. It is empty if there is none."""
    front = re.match(r"\s*---[ \t]*[\r\n](.*?)[\r\n]---", card, re.DOTALL)
    return f"\n{front[1]}\n" if front else ""
