"""A forecast hub's checkout as the source of a contest's rounds, questions, entries and answers.

Nothing in the checkout is written to. Its teams go on handing in their files as they always have.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from pathlib import Path

from foreseal.builders.documents import Document
from foreseal.protocols.questions.drafts import read_recipe
from foreseal.protocols.questions.hubverse import task_values
from foreseal.protocols.questions.hubverse.checkout import Checkout
from foreseal.protocols.questions.hubverse.observations import Observations, find_observations
from foreseal.protocols.questions.hubverse.task_values import PLACE
from foreseal.protocols.questions.recipe import QuestionsRecipe, Settings
from foreseal.protocols.questions.records import Question
from foreseal.release.hand_ins import HandIn, from_path
from foreseal.release.reader import Release
from foreseal.schemas.advance import HubSource
from foreseal.schemas.recipe import RoundTable
from foreseal.support import canonical
from foreseal.support.errors import InputError
from foreseal.workflows.advance.job import AdvanceJob, Head
from foreseal.workflows.advance.recurring import span_of, with_own_keys
from foreseal.workflows.advance.schedule import ComingRound

_SEEN_EARLY = "The hub had its observation before the round closed, so a team could have copied it."


@dataclass(frozen=True)
class ForecastHub:
    job: AdvanceJob
    source: HubSource

    @classmethod
    def of(cls, job: AdvanceJob) -> "ForecastHub | None":
        """It reads the checkout's settings once, so `fetch` comes first."""
        return cls(job, job.config.hub) if job.config.hub else None

    @cached_property
    def _checkout(self) -> Checkout:
        return Checkout(Path(self.job.place(self.source.folder)))

    @property
    def observations(self) -> Path | None:
        return find_observations([self._checkout.folder])

    @cached_property
    def rounds(self) -> list[ComingRound]:
        """Those of `tasks.json`. Each is announced when the hub begins to take its forecasts."""
        rounds = []
        for name, window in self._checkout.windows.items():
            if not self.job.config.more_rounds and name not in self.job.config.rounds:
                continue
            own = self.job.config.rounds.get(name, RoundTable())
            deadline = own.deadline or window.deadline
            closes = own.closes or deadline + span_of(self.source.closes_after)
            # A hub does not say when its data appear. Without that, no roster may follow the close.
            known_after = self.source.known_after
            known = own.known_from or (deadline + span_of(known_after) if known_after else closes)
            table = RoundTable(
                deadline=deadline,
                closes=min(closes, known),
                known_from=known,
                reveals=False,  # its teams' files are public from the start
                plain=True,
                timezone=self._checkout.config.admin.timezone,
            )
            rounds.append(ComingRound(name, with_own_keys(table, own), deadline, window.opens))
        return rounds

    def first_questions(self, recipe: str) -> str:
        """A table with those of the next round."""
        ahead = [each for each in self.rounds if each.deadline > self.job.now]
        if not ahead:
            raise InputError(f"{self._checkout.folder}: no round of tasks.json is still to come")
        rules = read_recipe(Document.read(Path(recipe)))[1]
        settings = Settings(rules.quantiles, rules.optional, rules.details or ())
        return self._saved("questions", self._questions_of(ahead[0].name, settings))

    def questions(self, release: Release) -> list[str]:
        """A table with those of the rounds that have begun, unless the release has them all."""
        published = {each.round for each in release.questions.values()}
        begun = (each for each in self.rounds if each.announced <= self.job.now < each.deadline)
        names = [each.name for each in begun if each.name not in published]
        asked = [each for name in names for each in self._questions_of(name, _rules(release))]
        return [self._saved("questions", asked)] if asked else []

    def answers(self, head: Head) -> list[str]:
        """A table with what is observed for the release's rounds, if anything is."""
        release = head.release
        columns = self._checkout.columns
        today = self.job.now.date().isoformat()
        due = [
            each
            for each in release.questions.values()
            if each.round in release.recipe.rounds
            and each.details.get(columns.date or "", today) <= today
            and not _is_settled(release, each)
        ]
        if not due or self.observations is None:
            return []
        observed = Observations.read(self.observations, columns, self.source.columns)
        for place in sorted({each.details.get(PLACE, "") for each in due} - observed.places.keys()):
            if task_values.look_alike(place, observed.places):
                cause = task_values.unmatched_place(place, observed.places, "of its rows")
                raise InputError(f"{self.observations}: {cause}")
        unfixed = {name for name in head.rounds if head.answers_wait_until(name, self.job.now)}
        rows = []
        for id, answer in observed.answers(due).items():
            question = release.questions[id]
            if question.round in unfixed:
                rows.append({"id": id, "status": "void", "reason": _SEEN_EARLY})
            else:
                rows.append({"id": id, "answer": answer, "status": self._status(release, question)})
        return [self._saved("answers", rows)] if rows else []

    def hand_ins(self, round: str) -> list[HandIn]:
        """The teams' files. Each is from its own folder, as if that were an account."""
        found = []
        for model, path in self._checkout.files_of(round):
            name = path.relative_to(self._checkout.folder).as_posix()
            found.append(replace(from_path(path), name=name, account=f"model-output/{model}"))
        return found

    def missed(self, release: Release) -> Iterator[str]:
        """A sentence for each round since the first whose deadline passed before it was opened."""
        opened = release.recipe.rounds
        first = min((each.deadline for each in opened.values()), default=self.job.now)
        for each in self.rounds:
            if first < each.deadline <= self.job.now and each.name not in opened:
                yield f"the hub's round {each.name} was never opened here, so nothing proves its time"

    def _questions_of(self, round: str, rules: Settings) -> list[Question]:
        asked = self._checkout.questions(round, rules.quantiles)
        if new := sorted({name for each in asked for name in each.details} - set(rules.details)):
            raise InputError(
                f"the round {round} has the task column {new[0]}, which is not among the recipe's "
                "`details`; add it there, and begin a new line of releases"
            )
        return asked

    def _status(self, release: Release, question: Question) -> str:
        """Hubs revise their data, so an answer stays provisional unless the config sets a time."""
        if self.source.final_after is None:
            return "provisional"
        deadline: datetime = release.recipe.rounds[str(question.round)].deadline
        day = question.details.get(self._checkout.columns.date or "")
        since = date.fromisoformat(day) if day else deadline.date()
        is_final = self.job.now.date() >= since + span_of(self.source.final_after)
        return "final" if is_final else "provisional"

    def _saved(self, kind: str, rows: Sequence[object]) -> str:
        path = self.job.scratch / f"hub-{kind}.jsonl"
        path.write_bytes(canonical.rows(rows))
        return str(path)


def _rules(release: Release) -> Settings:
    if not isinstance(release.recipe, QuestionsRecipe):
        raise InputError("the config's [hub] is for a release of questions")
    return release.recipe.questions


def _is_settled(release: Release, question: Question) -> bool:
    answer = release.answers.get(question.id)
    return answer is not None and release.protocol.is_settled(answer)
