"""A result on withheld answers, cut down to what an entrant may be told."""

from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from foreseal.evaluate.hidden.rounding import rounded, step_for
from foreseal.evaluate.sheets import Sheet
from foreseal.evaluate.task_table import TaskTable
from foreseal.protocols.questions.types.number import WIS_PARTS


def rounded_sheet(sheet: Sheet, table: TaskTable, withheld: int) -> Sheet:
    """Only the result is kept. An interval or a count says as much as an exact mean does."""
    step = step_for(withheld)
    metrics = {each.name: each for each in table.metrics}
    result = sheet.result
    changes: dict[str, Any] = {
        name: rounded(mean, metric, step)
        for name, metric in metrics.items()
        if isinstance(mean := getattr(result, name, None), float)
    }
    changes |= {
        "intervals": dict.fromkeys(result.intervals),
        "thin": (),
        "no_skill": {},
        "lead": {},
        "step": step,
        "overall": UNSET,
    }
    if hasattr(result, "infinite"):
        changes["infinite"] = min(result.infinite, 1)
    if hasattr(result, "coverage"):
        changes |= {"coverage": {}} | dict.fromkeys(WIS_PARTS, UNSET)
        # On how many questions an entry gives samples is its own choice, and may be a single one.
        if result.counts.get("crps", 0) < result.scored:
            changes["crps"] = UNSET
    return Sheet(sheet.task, replace(result, **changes), {}, {})
