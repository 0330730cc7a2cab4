"""The part of a protocol that puts its questions to forecasters."""

from collections.abc import Iterator, Sequence
from typing import Any

from foreseal.forecast.ask_code import plain_runner
from foreseal.forecast.evidence import Evidence
from foreseal.forecast.runner import Runner
from foreseal.schemas.registry import Part
from foreseal.support.errors import InputError


class Forecasting(Part):
    module = "forecasting"

    def shown(self, release: Any, question: Any) -> dict[str, Any]:
        """A question as it goes to an outside forecaster, with its `text`.

        Any other key of a question may give its answer away, so none is shown unless listed here.
        """
        return {"id": question.id, "text": getattr(question, "text", question.id)}

    def blank_forecast(self, recipe: Any, question: Any) -> dict[str, Any]:
        """The keys of a forecast's row, with None wherever the forecaster gives a value."""
        return {self.prediction_key(question): None}

    def image(self, release: Any, question: Any) -> str | None:
        """The image that belongs to a question, as a data URI."""
        return None

    def plain_prompt(self, recipe: Any, question: Any, show: Sequence[str]) -> str | None:
        """The prompt, if a model is to answer in its own words. Otherwise it fills in the form."""
        return None

    def read_reply(self, recipe: Any, question: Any, reply: str) -> Any:
        """The answer in a model's reply to the `plain_prompt`."""
        raise NotImplementedError

    def exported_files(
        self, release: Any, questions: Sequence[Any], show: Sequence[str], with_answers: bool
    ) -> Iterator[tuple[str, bytes]]:
        """Its own files of a folder that `export` writes, each with its path."""
        if with_answers:
            raise InputError(f"--with-answers does not apply to the protocol {self.name}")
        yield from ()

    def evidence(self, release: Any, allow_later_text: bool) -> Evidence | None:
        """The dated documents that a forecaster may search, if the release has any."""
        return None

    def runner(
        self, release: Any, forecaster: Any, questions: Sequence[Any], *, show: Sequence[str] = ()
    ) -> Runner:
        """What asks a named forecaster, or a user's own code. Its keywords are options of `run`."""
        return plain_runner(release, forecaster, show)
