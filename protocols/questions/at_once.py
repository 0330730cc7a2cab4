"""Which entries are read or written by the column. Arrow is slow to load, so only those load it."""

import re
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from foreseal.protocols.questions.hubverse.task_values import is_hub_header
from foreseal.protocols.questions.recipe import QuestionsRecipe, Settings
from foreseal.protocols.questions.records import Question
from foreseal.schemas.rules import EntryFile, ReadAtOnce
from foreseal.support.errors import InputError
from foreseal.support.rows import columnar_kind, read_rows
from foreseal.support.tables import column_key

# Below these, loading Arrow takes longer than going row by row.
_LARGE_BYTES = 512 * 1024
_MANY_QUANTILES = 20_000
_BEGINS_WITH_ID = re.compile(rb'\{ ?"id"|id,')


def read(
    recipe: QuestionsRecipe, questions: Mapping[str, Question], file: EntryFile
) -> ReadAtOnce | None:
    rules = recipe.questions
    is_large = len(file.data) >= _LARGE_BYTES or columnar_kind(file.data)
    if is_large and rules.quantiles and not file.columns and recipe.dataset.rank_by != "crps":
        from foreseal.protocols.questions.large_entries import read_large

        if found := read_large(rules, questions, file):
            return found
    if rules.details and _has_hub_rows(file):
        from foreseal.protocols.questions.hubverse.entries import read_hub_entry

        return read_hub_entry(rules, questions, file)
    return None


def as_arrow(rules: Settings, forecasts: Sequence[tuple[Question, Any]]) -> Any:
    if len(forecasts) * len(rules.quantiles) < _MANY_QUANTILES:
        return None
    from foreseal.protocols.questions.large_entries import as_table

    return as_table(rules, forecasts)


def _has_hub_rows(file: EntryFile) -> bool:
    if _BEGINS_WITH_ID.match(file.data):
        return False

    header: list[str] = []

    def is_header(keys: list[str]) -> bool:
        header[:] = keys
        return "id" in keys or is_hub_header(keys, file.columns)

    rows = read_rows(Path(str(file.name)), is_header, file.encoding, data=file.data, notes=[])
    with suppress(InputError), closing(rows):  # the reader of rows will say what is wrong
        for _, row in rows:
            if not isinstance(row, str):
                header = list(map(column_key, row))
                break
    return "id" not in header and is_hub_header(header, file.columns)
