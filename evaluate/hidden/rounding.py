"""How coarsely a score on withheld answers is told, so that it says little about any one of them."""

import math

from foreseal.schemas.metrics import Metric

_STEPS: list[float] = [factor / 10**power for power in range(5, 0, -1) for factor in (1, 2, 5)]
_FEWEST_QUESTIONS_A_STEP = 4
# With fewer, even the largest step is too fine.
FEWEST_QUESTIONS = 8


def step_for(questions: int) -> float:
    """A round number no finer than an accuracy's standard error, so little that is real is lost."""
    least = max(0.5 / math.sqrt(questions), _FEWEST_QUESTIONS_A_STEP / questions)
    return next((step for step in _STEPS if step >= least), _STEPS[-1])


def grain(value: float, metric: Metric, step: float) -> float:
    """The step itself. For a metric without bounds, that share of the next power of two."""
    if math.isfinite(metric.lowest) and math.isfinite(metric.highest):
        return step
    return math.ldexp(step, max(math.frexp(value)[1], -300))


def rounded(value: float, metric: Metric, step: float) -> float:
    if not math.isfinite(value):
        return value
    unit = grain(value, metric, step)
    # The last bit of a sum must not decide the way that a half goes.
    return float(f"{math.floor(round(value / unit, 9) + 0.5) * unit:.10g}")
