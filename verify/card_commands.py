"""Decides whether the card sends its reader to other code than the evaluator (step 3).

The card's prose is the maintainer's, but people paste its commands once `verify` has said OK.

1. From format 3 on, the card keeps the command that runs the evaluator.
2. A command that runs other code in the evaluator's place is a fault. Before format 3, when cards
   could be rewritten freely, only if the release holds other code.
3. From format 3 on, any other command that runs code is a gap, since nothing here vouches for it.
"""

import html
import re
from collections.abc import Iterator

from foreseal.release import layout
from foreseal.schemas.findings import Finding
from foreseal.schemas.manifests import Dataset
from foreseal.support.errors import excerpt
from foreseal.verify.contents import Contents
from foreseal.verify.evaluator import is_code

_CHECK = "python -I RELEASE/score.py --check"
_EVALUATOR = re.compile(r"python3?(?: -I)? (?:RELEASE/|\./)?score\.py(?: [\w./=:-]+)*")
# The card's guide has its reader write this file.
_FORECASTER = re.compile(r"python forecast\.py RELEASE [\w-]+ > forecast\.jsonl")

_INTERPRETER = r"(?:python|pypy)[\d.]*|py|(?:ba|z)?sh|node|Rscript|ruby|perl|julia|uvx|npx"
_WAYS_TO_RUN_CODE = (
    rf"(?:^|[\s/|&;(])(?:{_INTERPRETER})(?:\.exe)?(?: [^=]|$)",
    r"^(?:\$ )?(?:source|\.|cd|uv run) [^=]",
    r"^(?:\$ )?(?:\.|RELEASE)/\S+ ",
    r"\binstall .{0,100}(?:://|RELEASE)",
    r"RELEASE/\S{1,200}\.py:",
    r"\b(?:exec|run_path|os\.system)\(|\b(?:subprocess|sys\.path)\.|trust_remote_code ?= ?True",
)
_RUNS_CODE = re.compile("|".join(_WAYS_TO_RUN_CODE))
_AS_THE_EVALUATOR = re.compile(r" --check\b|score\.py\b|\.py forecast\.jsonl\b")
_FENCE = re.compile(r"[ >]*(`{3,}|~{3,})[^`]*")
_CODE_SPAN = re.compile(r"(?<!\\)`([^`]+)`|(?<!\\)<(?:code|pre|kbd)>([^<]+)")
_CHECKS_IN_PROSE = re.compile(r"[\w./-]{1,200}\.py --check\b")


def check_commands(contents: Contents, dataset: Dataset) -> Iterator[Finding]:
    sealed = contents.release.sealed
    is_strict = dataset.format >= 3
    other_code = set(filter(is_code, sealed.hashes)) - {layout.EVALUATOR}
    if layout.CARD not in contents.sound or not (is_strict or other_code):
        return
    card = sealed.read(layout.CARD, None).decode(errors="replace")
    commands = list(_commands(card))
    if is_strict and dataset.evaluator and _CHECK not in (each for _, each in commands):
        yield Finding("mismatch", layout.CARD, f"it must keep the command `{_CHECK}`")

    for number, command in commands:
        is_ours = dataset.evaluator and _EVALUATOR.fullmatch(command)
        is_the_readers = _FORECASTER.fullmatch(command) and "forecast.py" not in other_code
        if is_ours or is_the_readers:
            continue
        if dataset.evaluator and _AS_THE_EVALUATOR.search(command):
            message = f"{excerpt(command)} runs other code in the place of {layout.EVALUATOR}"
            yield Finding("mismatch", layout.CARD, f"line {number}: {message}; do not run it")
        elif is_strict:
            contents.structure.excuse(
                f"The code that line {number} of {layout.CARD} says to run: {excerpt(command)} is "
                "not Foreseal's, so read it first. A maintainer can keep such steps in another file"
            )


def _commands(card: str) -> Iterator[tuple[int, str]]:
    """What is set as code and would run a program, with its line's number.

    Prose can speak of Python as it likes, unless it has a script take the evaluator's own flag.
    """
    fence = None
    for number, line in enumerate(card.splitlines(), 1):
        if (mark := _FENCE.fullmatch(line)) and mark[1].startswith(fence or ""):
            fence = None if fence else mark[1]
            continue
        if fence or line.startswith(("    ", "\t")):
            # The example of a question may be about code.
            parts = [] if line.startswith('{"id":') else [line]
        else:
            parts = [html.unescape(each[1] or each[2]) for each in _CODE_SPAN.finditer(line)]
            prose = _CODE_SPAN.sub(" ", line)
            parts += [f"python {each}" for each in _CHECKS_IN_PROSE.findall(prose)]
        for command in (" ".join(part.split()) for part in parts):
            if " " in command and not command.startswith("#") and _RUNS_CODE.search(command):
                yield number, command
