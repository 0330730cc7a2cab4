"""Decides every verdict, and with it a report's exit code and truth value. No I/O here.

1. If anything was found wrong, the verdict is `failed`, and the exit code is 1.
2. Otherwise, if anything that counts could not be checked, it is `incomplete`, and the code is 3.
3. Otherwise it is `ok`, and the code is 0. Only then is the report true.

Each check says what is a fault and what is a gap, and leaves the verdict to `decide`.
"""

from typing import Literal

from foreseal.schemas.base import Record

Verdict = Literal["ok", "failed", "incomplete"]

_EXIT_CODES = {"ok": 0, "failed": 1, "incomplete": 3}


def decide(*, has_fault: bool, has_gap: bool) -> Verdict:
    if has_fault:
        return "failed"
    return "incomplete" if has_gap else "ok"


def worst(*verdicts: Verdict) -> Verdict:
    """The verdict on a whole, from those on its parts. Where nothing was checked, it is not `ok`."""
    return decide(has_fault="failed" in verdicts, has_gap=set(verdicts) != {"ok"})


class Verification(Record, frozen=True):
    """The base of every report that has a verdict."""

    verdict: Verdict

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.verdict]

    def __bool__(self) -> bool:
        """So that `if verify(...)` cannot take a failure for success."""
        return self.verdict == "ok"
