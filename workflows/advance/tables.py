"""The maintainer's tables of questions and answers, as far as one run can go by them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from foreseal.builders.building import Arrivals, Building
from foreseal.release.reader import Release
from foreseal.release.stores import Store
from foreseal.workflows.advance.forecast_hub import ForecastHub
from foreseal.workflows.advance.job import AdvanceJob, Head
from foreseal.workflows.advance.whole_files import Watch


@dataclass(frozen=True)
class Tables:
    """The files of each kind. A kind has none while one of its files is being written."""

    questions: list[str]
    answers: list[str]
    documents: list[str]
    are_answers_whole: bool
    watch: Watch
    hub: ForecastHub | None
    # The hub's observations, unless it has none or they are being written.
    observations: list[str]

    @classmethod
    def of(cls, job: AdvanceJob, notes: Store) -> "Tables":
        outcome = job.config.outcome
        kinds = list(map(job.found, (outcome.questions, outcome.answers, outcome.documents)))
        hub = ForecastHub.of(job)
        kinds.append([str(hub.observations)] if hub and hub.observations else [])
        watch = Watch(name for names in kinds for name in names)
        unsteady = dict.fromkeys(watch.changed(), "is still being written")
        if not outcome.fetch:  # a command that has ended well has written all
            for path in watch.unended(notes, remember=not job.dry_run):
                unsteady.setdefault(path, "has no line end, and may be cut short")
        job.warnings += [
            f"{path} {why}, so it waits for the next run" for path, why in unsteady.items()
        ]

        def is_whole(names: list[str]) -> bool:
            return not any(path.is_relative_to(name) for path in unsteady for name in names)

        questions, answers, documents, observed = (each if is_whole(each) else [] for each in kinds)
        return cls(questions, answers, documents, is_whole(kinds[1]), watch, hub, observed)

    def with_the_hubs(self, job: AdvanceJob, head: Head) -> "Tables":
        """These, and the tables that a hub's checkout gives for what follows a release."""
        questions = [*self.questions]
        answers = [*self.answers]
        if self.hub:
            with job.attempt():
                questions += self.hub.questions(head.release)
            with job.attempt():
                answers += self.hub.answers(head) if self.observations else ()
        return replace(self, questions=questions, answers=answers)

    def arrivals(self, job: AdvanceJob, release: Release) -> Arrivals:
        outcome = job.config.outcome
        building = Building.of(release.protocol)
        return building.arrivals(
            release, self.questions, self.answers, outcome.columns, outcome.encoding
        )

    def changed_meanwhile(self) -> Iterator[Path]:
        """Those that were read, and that someone has written to since."""
        read = (*self.questions, *self.answers, *self.documents, *self.observations)
        for path in self.watch.changed():
            if any(map(path.is_relative_to, read)):
                yield path


def reading_options(job: AdvanceJob) -> dict[str, Any]:
    outcome = job.config.outcome
    return {
        "columns": outcome.columns,
        "encoding": outcome.encoding,
        "memberships": job.maybe(outcome.memberships),
        "skip_invalid": outcome.skip_invalid,
    }
