"""One run of `advance`: its config, the newest release, and what it has done so far."""

import subprocess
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
from foreseal.schemas.advance import Config
from foreseal.schemas.base import Record
from foreseal.schemas.recipe import Round
from foreseal.schemas.times import spell_time
from foreseal.support.errors import ForesealError, IncompleteError, InputError
from foreseal.verify.forecasts import Examiner
from foreseal.verify.rosters import inbox_rosters
from foreseal.workflows.advance.recurring import Calendar
from foreseal.workflows.rounds.close import CloseReport

StepKind = Literal["release", "answer", "close", "reveal", "amend", "judge", "page"]


class AdvanceStep(Record, frozen=True):
    """Something that was due, and in words what came of it."""

    kind: StepKind
    round: str | None
    detail: str


@dataclass
class AdvanceJob:
    """One run. `now` decides what is due, and nothing else. `scratch` is gone when it ends.

    The next run takes up the `failures`. No run can make good the `losses`. The `unrevealed` rounds
    wait for their beacons. A `rehearsal` runs by a clock that someone has set.
    """

    config: Config
    config_file: Path
    now: datetime
    dry_run: bool
    scratch: Path
    is_rehearsal: bool = False
    steps: list[AdvanceStep] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failures: list[ForesealError] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)
    closed: list[CloseReport] = field(default_factory=list)
    built: list[BuildReport] = field(default_factory=list)
    unrevealed: set[str] = field(default_factory=set)

    @property
    def home(self) -> Path:
        return self.config_file.parent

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

    def needs_a_person(self, *problems: str) -> None:
        if problems:
            self.failures.append(InputError(*problems))

    def require_real_clock(self, release: Release) -> None:
        if self.is_rehearsal and not self.dry_run and not release.recipe.dataset.synthetic:
            raise InputError("--now is for a --dry-run, or for a release that is `synthetic`")

    def fetch(self) -> None:
        """Have the maintainer's own command, from the config, bring the files up to date."""
        if self._fetch_failure:
            raise IncompleteError(self._fetch_failure)

    @cached_property
    def _fetch_failure(self) -> str | None:
        """The command runs once. Nothing that an entrant sent reaches it."""
        if self.dry_run or not (command := self.config.outcome.fetch):
            return None
        result = subprocess.run(command, cwd=self.home, capture_output=True, check=False)
        last = result.stderr.decode(errors="replace").strip().rpartition("\n")[2][-300:]
        failure = f"the config's `fetch` ended with {result.returncode}: {last}"
        return failure if result.returncode else None

    @property
    def key(self) -> str:
        return self.place(self.config.key)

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
    _inbox_rosters: dict[tuple[str, ...], dict[str, Register]] = field(default_factory=dict)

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

    def answers_wait_until(self, period: str, now: datetime) -> str | None:
        """In words, while a round's entries may yet change, or were fixed late."""
        if now <= (closes := self.rounds[period].closes):
            return f"it closes at {spell_time(closes)}"
        if now <= (last_close := self.release.last_close(period)):
            if (register := self.roster(period)) is None:
                return "it has its roster"
            if register.is_late:
                return f"{spell_time(last_close)}, since its roster is late"
        return None

    def inbox_rosters(self) -> dict[str, Register]:
        """Checked again only when the inbox's rosters have other files."""
        listed = self.release.sealed.hashes
        names = tuple(name for name in self.inbox.store.sizes(layout.ROSTERS) if name not in listed)
        if names not in self._inbox_rosters:
            self._inbox_rosters[names] = inbox_rosters(self.inbox, self.examiner)
        return self._inbox_rosters[names]

    def has_roster(self, period: str) -> bool:
        return self.release.has_roster(period) or self.inbox.store.has(layout.roster(period))


def read_config(path: Path) -> Config:
    document = Document.read(path)
    document.read_dates()
    config = document.convert("advance-toml", Config)
    flaws = list(Calendar(config.schedule).flaws()) if config.schedule else []
    if config.hub and config.schedule:
        flaws = [(("schedule",), "a hub's rounds come from its tasks.json; leave this out")]
    if problems := [document.place(*flaw) for flaw in flaws]:
        raise InputError(*problems)
    return config
