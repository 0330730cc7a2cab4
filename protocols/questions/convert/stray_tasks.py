"""Tasks that a hub never asked. As questions they would count against each team that skipped them."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from foreseal.protocols.questions.convert.hub_forecasts import HubForecasts
from foreseal.protocols.questions.hubverse.questions import TaskColumns
from foreseal.protocols.questions.hubverse.task_values import HORIZON, Task
from foreseal.support.errors import InputError


def leave_out_strays(found: HubForecasts) -> Iterator[str]:
    """With a warning for each cause."""
    votes = found.tasks()
    config = found.columns.config
    unlisted = {task for task in votes if config.rounds and not config.allows(task)}
    if unlisted and len(unlisted) == len(votes):
        raise InputError(f"{found.first_row_of(unlisted)}: tasks.json allows none of the forecasts")
    misdated = _misdated(found.columns, votes) - unlisted
    causes = {
        "that tasks.json does not allow": unlisted,
        "whose date is not the one that most give that horizon": misdated,
    }
    for cause, tasks in causes.items():
        if tasks:
            count = sum(votes[each] for each in tasks)
            yield f"forecasts {cause} are left out: {count:,}, as at {found.first_row_of(tasks)}"
            found.leave_out(tasks)


def _misdated(columns: TaskColumns, votes: Counter[Task]) -> set[Task]:
    """A round and a horizon fix the date, so tasks that differ in that alone cannot all be right."""
    alike = defaultdict(list)
    for task in votes:
        about = dict(task)
        if about.keys() >= {columns.round, columns.date, HORIZON}:
            alike[tuple(pair for pair in task if pair[0] != columns.date)].append(task)
    misdated: set[Task] = set()
    for rivals in alike.values():
        most = max(votes[each] for each in rivals)
        misdated.update(each for each in rivals if votes[each] < most)
    return misdated
