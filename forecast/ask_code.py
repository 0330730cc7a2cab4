"""Asking a baseline, or a user's own forecaster, in an order that reveals no answer."""

import importlib
import inspect
import sys
import traceback
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from foreseal.forecast.runner import Answered, Runner
from foreseal.forecast.view import Forecaster, Prediction, UndatedText
from foreseal.release.reader import Release
from foreseal.release.slices import grouped
from foreseal.release.submissions import canonical_row
from foreseal.support import progress
from foreseal.support.errors import IncompleteError, InputError, suggest
from foreseal.support.paths import several

T = TypeVar("T")

OwnForecaster = Callable[[], Forecaster] | Callable[[Any, Any], Prediction]
# Makes a fresh function from a rendered question and its evidence to a prediction.
Start = Callable[[], Callable[[Any, Any], object]]
NO_SKILL = "no-skill"


@dataclass
class CodeRunner(Runner):
    """`render` gives a question as the code sees it, and `sees` the evidence of its occasion."""

    release: Release
    name: str
    start: Start
    render: Callable[[Any], object] = lambda question: question
    sees: Callable[[Any], object] = lambda question: None
    privileged: bool = False
    later_text: bool = False
    warnings: tuple[str, ...] = ()

    def run(self, questions: Sequence[Any], output: Path) -> Answered:
        rows = []
        occasion = self.release.protocol.occasion
        with progress.track("Forecasting", len(questions)) as advance:
            for _, at_cutoff in groupby(questions, lambda question: occasion(question)[0]):
                forecast = _guarded(f"{self.name} failed to start", self.start)
                for _, alike in groupby(at_cutoff, occasion):
                    together = list(alike)
                    seen = self.sees(together[0])
                    for question in together:
                        failure = f"{self.name} failed on {question.id}"
                        prediction = _guarded(failure, forecast, self.render(question), seen)
                        rows += self._rows(question, prediction)
                        advance(1)
        return Answered(rows)

    def _rows(self, question: Any, prediction: object) -> list[dict[str, Any]]:
        protocol = self.release.protocol
        recipe = self.release.recipe
        if prediction is None and protocol.may_skip(recipe):
            return []
        try:
            row = {protocol.prediction_key(question): prediction}
            forecast = protocol.read_forecast(recipe, question, row)
        except ValueError as error:
            raise InputError(
                f"{self.name} gave a bad forecast for {question.id}: {error}"
            ) from None
        return [canonical_row(self.release, question, forecast, self.name, self.privileged)]


def plain_runner(
    release: Release,
    forecaster: str | OwnForecaster,
    show: Sequence[str] = (),
    render: Callable[[Any], Any] = lambda question: question,
) -> CodeRunner:
    """A protocol's no-skill forecast, or a user's code. It is given no evidence."""
    protocol = release.protocol
    recipe = release.recipe
    keys = several(show)
    for key in keys:
        grouped(release, list(release.questions.values()), key)  # refuses one that no question has

    def no_skill(question: Any, _: object) -> object:
        forecast = protocol.no_skill(recipe, question)
        if forecast is not None:
            row = protocol.write_forecast(recipe, question, forecast)
            return row[protocol.prediction_key(question)]
        if protocol.may_skip(recipe):
            return None
        raise InputError(
            f"{question.id} has no no-skill forecast; ask others with --scope or --question"
        )

    if forecaster in (NO_SKILL, "uniform"):
        return CodeRunner(release, str(forecaster), lambda: no_skill)
    name, start = own_code(forecaster, protocol.name, [NO_SKILL])
    return CodeRunner(release, name, start, lambda each: render(with_details(keys, each)))


def with_details(keys: Sequence[str], question: Any) -> Any:
    """A question without its other `details`, any of which may give the answer away."""
    details = getattr(question, "details", None)
    if not isinstance(details, dict):
        return question
    return replace(question, details={key: details[key] for key in keys if key in details})


def own_code(
    forecaster: str | OwnForecaster | None, protocol: str, known: Iterable[str]
) -> tuple[str, Start]:
    """The name of a user's function or class, and how to start it. `known` are the built-in names."""
    if forecaster is None:
        raise InputError(f"name a forecaster with --forecaster{suggest('', known)}")
    if not isinstance(forecaster, str):
        name = getattr(forecaster, "__name__", type(forecaster).__name__)
        code = cast(Any, forecaster)
    elif ":" in forecaster:
        name = forecaster
        code = _load(forecaster)
    else:
        raise InputError(
            f"{protocol} has no forecaster {forecaster!r} (name your own as package.module:name)"
            f"{suggest(forecaster, known)}"
        )
    if _takes(code, 2) and not inspect.isclass(code):
        return name, lambda: code
    if _takes(code, 0):
        return name, lambda: code().forecast
    raise InputError(
        f"{name} must be a function of (question, view), or a class that takes no arguments and "
        "has such a method `forecast`; an instance would carry what it saw across cutoffs"
    )


def _load(reference: str) -> Any:
    module, _, name = reference.partition(":")
    # A console script does not search the current folder, where a first forecaster usually is.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        return getattr(importlib.import_module(module), name)
    except Exception as error:
        raise InputError(
            f"{reference} cannot be loaded: {type(error).__name__}: {error}"
        ) from error


def _takes(code: Any, arguments: int) -> bool:
    try:
        inspect.signature(code).bind(*[None] * arguments)
    except (TypeError, ValueError):
        return False
    return True


def _guarded(failure: str, function: Callable[..., T], *arguments: Any) -> T:
    try:
        return function(*arguments)
    except UndatedText:
        raise
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raise IncompleteError(
            f"{failure}, and no submission was written",
            f"{frame.filename}:{frame.lineno}: {type(error).__name__}: {error}",
        ) from error
