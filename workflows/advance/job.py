"""One run of `advance`: its config, the newest release, and what it has done so far."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from glob import glob
from pathlib import Path
from typing import Literal

from foreseal.builders.documents import Document
from foreseal.builders.report import BuildReport
from foreseal.release import layout
from foreseal.release.corrections import standing_rounds
from foreseal.release.inbox import Inbox
from foreseal.release.reader import Release, is_remote
from foreseal.release.trust.receipts import Register
from foreseal.schemas import rounds
from foreseal.schemas.advance import Config
from foreseal.schemas.base import Record
from foreseal.schemas.recipe import Round
from foreseal.support.errors import ForesealError, IncompleteError
from foreseal.verify.forecasts import Examiner
from foreseal.verify.rosters import inbox_rosters
from foreseal.workflows.rounds.close import CloseReport

StepKind = Literal["release", "answer", "close", "reveal", "judge", "page"]


class AdvanceStep(Record, frozen=True):
    """Something that was due, and in words what came of it."""

    kind: StepKind
    round: str | None
    detail: str


@dataclass
class AdvanceJob:
    """One run. `now` decides what is due, and nothing else. `scratch` is gone when it ends.

    The next run takes up the `failures`. No run can make good the `losses`.
    """

    config: Config
    home: Path
    now: datetime
    dry_run: bool
    scratch: Path
    steps: list[AdvanceStep] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failures: list[ForesealError] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    closed: list[CloseReport] = field(default_factory=list)
    built: list[BuildReport] = field(default_factory=list)

    def did(self, kind: StepKind, round: str | None, detail: str) -> None:
        self.steps.append(AdvanceStep(kind, round, detail))

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Note a block's failure and go on, since another step may not be able to wait."""
        try:
            yield
        except ForesealError as error:
            self.failures.append(error)
        except OSError as error:
            self.failures.append(IncompleteError(str(error)))

    def place(self, name: str) -> str:
        """An address as it is, or a path as from the config's own folder."""
        is_address = is_remote(name) or name.startswith(("http://", "https://"))
        return name if is_address else str(self.home / Path(name).expanduser())

    def maybe(self, name: str | None) -> str | None:
        return None if name is None else self.place(name)

    def found(self, patterns: tuple[str, ...]) -> list[str]:
        """What some patterns match now, which may be nothing yet."""
        found = [each for each in patterns if is_remote(each)]
        for pattern in (each for each in patterns if not is_remote(each)):
            names = glob(str(Path(pattern).expanduser()), root_dir=self.home)  # noqa: PTH207
            found += sorted(map(self.place, names))
        return found

    @property
    def trust(self) -> list[str]:
        return list(map(self.place, self.config.trust))


@dataclass(frozen=True)
class Head:
    """The newest release that is published, at `location`, and the inbox of its rounds."""

    location: str
    examiner: Examiner
    inbox: Inbox

    @property
    def release(self) -> Release:
        return self.examiner.release

    @cached_property
    def rounds(self) -> dict[str, Round]:
        """Those that were not called off, in the order in which they close."""
        rounds = standing_rounds(self.release).items()
        return dict(sorted(rounds, key=lambda pair: (pair[1].closes, pair[0])))

    def roster(self, period: str) -> Register | None:
        return self.examiner.roster(period) or self.inbox_rosters().get(period)

    def inbox_rosters(self) -> dict[str, Register]:
        return inbox_rosters(self.inbox, self.examiner)

    def has_roster(self, period: str) -> bool:
        folder = layout.roster(period)
        is_published = f"{folder}/{rounds.ROSTER}" in self.release.sealed.hashes
        return is_published or self.inbox.store.has(folder)


def read_config(path: Path) -> Config:
    document = Document.read(path)
    document.read_dates()
    return document.convert("advance-toml", Config)
