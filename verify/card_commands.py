"""Decides whether the card sends its reader to other code than the evaluator (step 3).

The card's prose is the maintainer's, but people paste its commands once `verify` has said OK.

1. A command that runs other code in the evaluator's place is a fault.
2. From format 3 on, any other command that runs code is a gap, since nothing here vouches for it.
"""

import html
import re
from collections.abc import Iterator

from foreseal.release import layout
from foreseal.schemas.findings import Finding
from foreseal.schemas.manifests import Dataset
from foreseal.support.errors import excerpt
from foreseal.verify.contents import Contents

_OWN_FORECASTER = "forecast.py"  # which the card's reader is told to write
_WORDS = r"(?: [\w./=:-]+)*"
_EVALUATOR = re.compile(rf"python3?(?: -I)? (?:RELEASE/|\./)?score\.py{_WORDS}")
_FORECASTER = re.compile(r"python forecast\.py RELEASE [\w-]+ > forecast\.jsonl")

_INTERPRETER = r"(?:python|pypy)[\d.]*|py|(?:ba|z)?sh|source|node|Rscript|ruby|perl|julia|uv run"
_RUNS_CODE = re.compile(
    "|".join(
        (
            rf"(?<![\w./-])(?:{_INTERPRETER})(?: -\w+){{0,9}} (?:-[cme]\b|\S*[./]\w)",
            r"\| ?(?:sudo )?(?:(?:ba|z)?sh|python[\d.]*)(?: -\S*)?$",
            r"\b(?:pip3?|pipx|uv) .{0,30}install .{0,100}(?:://|RELEASE)",
            r"^(?:\$ )?(?:\./|RELEASE/)\S+ ",
            r"\bforeseal .{0,200}RELEASE/\S{1,200}\.py\b",
            r"\b(?:exec|run_path)\(|\bsubprocess\.|\bos\.system\(|\bsys\.path\.|trust_remote_code ?= ?True",
        )
    )
)
_AS_THE_EVALUATOR = re.compile(r"[./]\w+ (?:--check|forecast\.jsonl)\b")
_LONGEST = 1_000


def check_commands(contents: Contents, dataset: Dataset) -> Iterator[Finding]:
    sealed = contents.release.sealed
    if layout.CARD not in contents.sound:
        return
    card = sealed.read(layout.CARD, None).decode(errors="replace")
    for number, command in _commands(card):
        is_ours = dataset.evaluator and _EVALUATOR.fullmatch(command)
        is_the_readers = _FORECASTER.fullmatch(command) and _OWN_FORECASTER not in sealed.hashes
        if is_ours or is_the_readers:
            continue
        if dataset.evaluator and _AS_THE_EVALUATOR.search(command):
            message = f"{excerpt(command)} runs other code in the place of {layout.EVALUATOR}"
            yield Finding("mismatch", layout.CARD, f"line {number}: {message}; do not run it")
        elif dataset.format >= 3:
            contents.structure.excuse(
                f"The code that line {number} of {layout.CARD} says to run: {excerpt(command)} is "
                "not Foreseal's, so read it first. A maintainer can keep such steps in another file"
            )


def _commands(card: str) -> Iterator[tuple[int, str]]:
    """Each line, or each part of one that is set as code, that would run a program."""
    for number, line in enumerate(card.splitlines(), 1):
        if line.startswith('{"id":'):  # the example of a question, which may be about code
            continue
        shown = html.unescape(re.sub(r"</?(?:code|pre)>", "`", line))
        for part in shown.split("`"):
            words = (word[:_LONGEST] for word in part.split())
            if _RUNS_CODE.search(command := " ".join(words)):
                yield number, command
