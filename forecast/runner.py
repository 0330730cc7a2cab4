"""What `run` asks of any forecaster, however it works."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from foreseal.forecast.run_record import RunRecord
from foreseal.schemas.runs import Estimate


@dataclass(frozen=True)
class Answered:
    """A run's rows. One that called a model also has a `record`, and says what it `paid` for."""

    rows: list[dict[str, Any]]
    record: RunRecord | None = None
    paid_calls: int = 0


class Runner(ABC):
    name: str
    # Whether it sees more than an entrant could, such as exact memberships.
    privileged = False
    # Whether it may see later text though nobody asked for that.
    later_text = False
    warnings: tuple[str, ...] = ()

    def estimate(self, questions: Sequence[Any]) -> Estimate:
        """What the calls of a run may cost."""
        return Estimate()

    @abstractmethod
    def run(self, questions: Sequence[Any], output: Path) -> Answered:
        """Ask questions that are sorted by their occasion. A journal goes beside `output`."""
