"""The standings on each place, horizon, round or subject alone. They make no claim about luck."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foreseal.evaluate.leaderboard.contest import Field
from foreseal.evaluate.leaderboard.matrix import Floats
from foreseal.evaluate.leaderboard.skill import Skills
from foreseal.evaluate.leaderboard.titles import Table
from foreseal.evaluate.page import columns
from foreseal.evaluate.page.columns import Cell, Glossary, ShownColumn, figures
from foreseal.evaluate.page.question_list import Sorting
from foreseal.schemas.metrics import Definition


def standings_within(
    table: Table,
    field: Field,
    in_field: NDArray[np.intp],
    values: Mapping[str, Floats],
    sorting: Sorting,
    glossary: Glossary,
) -> list[dict[str, Any]]:
    """One table for each of the sorting's values, with the entries in the order of the whole one.

    `values` has a row for each entry, by metric, and `in_field` finds each question in the field.
    """
    order = np.argsort(sorting.codes, kind="stable")
    starts = np.searchsorted(sorting.codes[order], range(len(sorting.values)))
    found = []
    for places in np.split(order, starts)[1:]:
        ranks, skills = field.within(in_field[places])
        own = values[table.metric][:, places]
        ranked = field.values[:, in_field[places]]
        shown = list(_deciding(table, skills, own, ranked))
        for name, rows in values.items():
            cells = figures(_means(rows[:, places]))
            best = columns.best_of(name, glossary)
            shown.append(ShownColumn(name, glossary.metric(name), best, cells))
        counts = np.count_nonzero(~np.isnan(own), axis=1).tolist()
        if min(counts) < len(places):
            cells = [Cell(f"{each:,}") for each in counts]
            shown.append(
                ShownColumn("answered", Definition("Questions answered"), "highest", cells)
            )
        is_there = np.count_nonzero(~np.isnan(ranked), axis=1).tolist()
        found.append(
            {
                "size": len(places),
                "ranks": [rank if has else None for rank, has in zip(ranks, is_there, strict=True)],
                "columns": list(map(_for_the_script, shown)),
            }
        )
    return found


def _deciding(
    table: Table, skills: Skills | None, own: Floats, ranked: Floats
) -> Iterator[ShownColumn]:
    """The figure that the ranks follow, unless that is the mean itself."""
    best = columns.ranks_best(table)
    if skills is None:
        if not np.array_equal(own, ranked, equal_nan=True):
            yield ShownColumn(
                "ranked_score", Definition("Ranked score"), best, figures(_means(ranked))
            )
    elif skills.ranked_by == "relative skill":
        yield ShownColumn("ranked_skill", columns.ranked_skill(table), best, figures(skills.ranked))
    else:
        words = columns.mean_difference(table)
        yield ShownColumn("mean_difference", words, best, figures(skills.differences))


def _means(rows: Floats) -> list[float]:
    with np.errstate(invalid="ignore"):  # NaN for a row without a value
        means: list[float] = (np.nansum(rows, axis=1) / (~np.isnan(rows)).sum(axis=1)).tolist()
    return means


def _for_the_script(column: ShownColumn) -> dict[str, Any]:
    return {
        "key": column.key,
        "name": column.words.name,
        "best": column.best,
        "hint": column.hint,
        "texts": [each.text for each in column.cells],
    }
