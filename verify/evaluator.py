"""Decides whether `score.py` is one that Foreseal shipped, and names any other code (step 3)."""

import re
from collections.abc import Iterator

from foreseal.release import layout
from foreseal.schemas.findings import Finding
from foreseal.schemas.manifests import Dataset
from foreseal.schemas.registry import built_in_names
from foreseal.support import VERSION
from foreseal.verify.checking import Checking
from foreseal.verify.contents import Contents

_FIRST_WITH_ONE = [0, 2]
_CODE = re.compile(
    r"\.(py[cowzd]?|pth|ipynb|so|dylib|dll|exe|sh|bat|cmd|ps1|js|r|jl|pl|rb|pkl|pickle)$",
    re.IGNORECASE,
)


def check_evaluator(contents: Contents, dataset: Dataset) -> Iterator[Finding]:
    """People are told to run `score.py`, so one that we do not know is never `ok`."""
    protocol = contents.release.protocol
    hashes = contents.release.sealed.hashes
    listed = hashes.get(layout.EVALUATOR)
    step = contents.structure
    shipped = Checking.of(protocol).evaluator_hashes()
    is_ours = listed in shipped
    is_plugin = protocol.name not in built_in_names()
    maker = protocol.package if is_plugin else "Foreseal"
    never_shipped = Finding(
        "mismatch", layout.EVALUATOR, f"{maker} never shipped this; do not run it"
    )
    if dataset.evaluator is None:
        is_old = dataset.format == 1 and _numbers(dataset.tool_version) < _FIRST_WITH_ONE
        # A plugin may have gained its evaluator in a later version.
        is_current = dataset.protocol_version == protocol.version
        # Anyone can claim an old version, so that excuses a plugin's missing script and no other.
        is_for_the_plugin = is_plugin and bool(shipped) and listed is not None
        if shipped and is_current and not is_old:
            yield Finding("schema", layout.DATASET, "it must declare its evaluator, and does not")
        elif not is_ours and (is_for_the_plugin or _poses_as_ours(contents)):
            yield never_shipped
    elif contents.has(layout.EVALUATOR):
        if listed != dataset.evaluator.sha256:
            message = f"it is not the one that {layout.DATASET} declares; do not run it"
            yield Finding("mismatch", layout.EVALUATOR, message)
        elif not is_ours and _numbers(dataset.tool_version) > _numbers(VERSION):
            step.lacks(
                f"Whether {layout.EVALUATOR} is Foreseal's: it claims to be of version "
                f"{dataset.tool_version}, so upgrade foreseal, and do not run it until then"
            )
        elif not is_ours:
            yield never_shipped
    step.notes += [
        f"Warning: {name} is code, and not Foreseal's; read it before you run it"
        for name in sorted(filter(is_code, hashes))
        if name != layout.EVALUATOR or not (is_ours or dataset.evaluator)
    ]


def is_code(name: str) -> bool:
    return _CODE.search(name) is not None


def _poses_as_ours(contents: Contents) -> bool:
    if layout.EVALUATOR not in contents.sound:
        return False
    return b"Foreseal wrote this" in contents.release.sealed.read(layout.EVALUATOR, None)


def _numbers(version: str) -> list[int]:
    return [int(each) for each in re.findall("[0-9]{1,9}", version)[:3]]
