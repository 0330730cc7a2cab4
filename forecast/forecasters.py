"""From a forecaster's name to its code, and to the evidence that it is allowed."""

import importlib
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from foreseal.forecast.evidence import Evidence
from foreseal.forecast.view import Forecaster, Prediction, View
from foreseal.protocols.attention import baselines
from foreseal.support.errors import InputError, suggest

AGENT, MDF = "agent", "mdf"
# The forecasters that call a model, for each protocol.
WITH_MODEL = {
    "attention": (AGENT,),
    "ideas": ("direct", "retrieval", "summary", "topic-trend", "memory", MDF),
}

OwnForecaster = Callable[[], Forecaster] | Callable[[Any, View], Prediction]


@dataclass(frozen=True)
class CodeForecaster:
    """`start` makes a fresh forecaster; `sees` is what it gets of one field before a cutoff."""

    name: str
    start: Callable[[], Callable[[Any, Any], object]]
    sees: Callable[[Evidence, str, date], object]
    privileged: bool = False


def _nothing(evidence: Evidence, field: str, cutoff: date) -> None:
    return None


def _view(evidence: Evidence, field: str, cutoff: date) -> View:
    return View(field, cutoff, evidence.papers(field, cutoff))


def _privileged(name: str, rule: baselines.Rule) -> CodeForecaster:
    return CodeForecaster(
        name, lambda: baselines.with_exact_counts(rule), Evidence.history, privileged=True
    )


BUILT_IN = {
    each.name: each
    for each in (
        CodeForecaster(
            "uniform", lambda: lambda question, _: baselines.uniform(question), _nothing
        ),
        _privileged("base-rate", baselines.base_rate),
        _privileged("momentum", baselines.momentum),
        _privileged("ewma", baselines.ewma),
        CodeForecaster("search-count", lambda: baselines.search_count, _view),
    )
}


def find_entrant(forecaster: str | OwnForecaster, protocol: str) -> CodeForecaster:
    known = BUILT_IN if protocol == "attention" else {}
    if not isinstance(forecaster, str):
        return _own(getattr(forecaster, "__name__", type(forecaster).__name__), forecaster)
    if forecaster in known:
        return known[forecaster]
    if ":" not in forecaster:
        raise InputError(
            f"{protocol} has no forecaster {forecaster!r} (name your own as package.module:name)"
            f"{suggest(forecaster, [*known, *WITH_MODEL[protocol]])}"
        )
    return _own(forecaster, _load(forecaster))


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


def _own(name: str, code: Any) -> CodeForecaster:
    if _takes(code, 2) and not inspect.isclass(code):
        return CodeForecaster(name, lambda: code, _view)
    if _takes(code, 0):
        return CodeForecaster(name, lambda: code().forecast, _view)
    raise InputError(
        f"{name} must be a function of (question, view), or a class that takes no arguments and "
        "has such a method `forecast`; an instance would carry what it saw across cutoffs"
    )


def _takes(code: Any, arguments: int) -> bool:
    try:
        inspect.signature(code).bind(*[None] * arguments)
    except (TypeError, ValueError):
        return False
    return True
