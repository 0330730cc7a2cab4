"""Step 3 for code: the evaluator must be one that Foreseal shipped, and any other code is named."""

import re
from collections.abc import Iterator

from foreseal.builders.evaluator import shipped_hashes
from foreseal.release import layout
from foreseal.schemas.findings import Finding
from foreseal.schemas.manifests import Dataset
from foreseal.support import VERSION
from foreseal.verify.contents import Contents

_FIRST_WITH_ONE = [0, 2]
_NEVER_SHIPPED = Finding("mismatch", layout.EVALUATOR, "Foreseal never shipped this; do not run it")
_CODE = re.compile(
    r"\.(py[cowzd]?|pth|ipynb|so|dylib|dll|exe|sh|bat|cmd|ps1|js|r|jl|pl|rb|pkl|pickle)$",
    re.IGNORECASE,
)


def check_evaluator(contents: Contents, dataset: Dataset) -> Iterator[Finding]:
    """People are told to run `score.py`, so one that we do not know is never `ok`."""
    protocol, hashes = contents.release.protocol, contents.release.sealed.hashes
    listed, step = hashes.get(layout.EVALUATOR), contents.structure
    is_ours = listed in shipped_hashes(protocol)
    if dataset.evaluator is None:
        is_old = dataset.format == 1 and _numbers(dataset.tool_version) < _FIRST_WITH_ONE
        if protocol.evaluator_packages and not is_old:
            yield Finding("schema", layout.DATASET, "it must declare its evaluator, and does not")
        elif not is_ours and _poses_as_ours(contents):
            yield _NEVER_SHIPPED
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
            yield _NEVER_SHIPPED
    step.notes += [
        f"Warning: {name} is code, and not Foreseal's; read it before you run it"
        for name in sorted(filter(_CODE.search, hashes))
        if name != layout.EVALUATOR or not (is_ours or dataset.evaluator)
    ]


def _poses_as_ours(contents: Contents) -> bool:
    name = layout.EVALUATOR
    return name in contents.sound and b"Foreseal wrote this" in contents.release.sealed.read(
        name, None
    )


def _numbers(version: str) -> list[int]:
    return [int(each) for each in re.findall("[0-9]{1,9}", version)[:3]]
