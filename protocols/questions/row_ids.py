"""Ids for a table that has none: its row numbers, from 0, as harnesses count.

The files of one split are numbered through. Beside another split, the ids are `test-0` and so on.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import count

from foreseal.protocols.questions.records import SPLITS, Question

# test.jsonl, anatomy_test.csv, test-00000-of-00002.parquet and test/0000.parquet
_SPLIT = re.compile(
    rf"(?:.*[/_-])?({'|'.join(SPLITS)})(?:-\d+-of-\d+[-\w]*|/(?:\d+|data-\d+-of-\d+))?(?:\.\w+){{1,2}}"
)
_MEND = "add a column `id`"


@lru_cache
def split_of(file: str) -> str:
    """The split that a file is named after, if any."""
    found = _SPLIT.fullmatch(file.replace("\\", "/").lower())
    return found[1] if found else ""


class RowIds:
    """Numbers the rows of some files. A row must not take the id of another of the `known` questions."""

    def __init__(self, files: Collection[str], known: Mapping[str, Question]) -> None:
        self.known = known
        self._is_one_split = len(set(map(split_of, files))) == 1
        self._counts = Counter[str]()
        self._reworded = Counter[str]()
        # The prefixes under which only a whole table can be trusted to be in order.
        self._by_place_alone: dict[str, str] = {}

    def of_question(self, file: str, text: str) -> str:
        """Raises ValueError if the row has moved."""
        id = self._next(file)
        if id in self.known:
            self._by_place_alone[self._prefix(file)] = file
            if self.known[id].text != text and (others := self._ids_by_text.get(text)):
                raise ValueError(f"this is the question {others[0]} in the place of {id}; {_MEND}")
            self._reworded[self._prefix(file)] += self.known[id].text != text
        return id

    def of_answer(self, file: str, text: str | None) -> str:
        """A row that repeats its question's text is known by that. Raises ValueError if it is not."""
        id = self._next(file)
        if text is None:
            self._by_place_alone[self._prefix(file)] = file
            return id
        ids = self._ids_by_text.get(text, [])
        if id not in ids and len(ids) != 1:
            raise ValueError(f"it has no id, and no one question has its text; {_MEND}")
        if len(ids) > 1:
            self._by_place_alone[self._prefix(file)] = file
        return id if id in ids else ids[0]

    def problems(self) -> Iterator[str]:
        """Ask once every row has its id."""
        for prefix, file in self._by_place_alone.items():
            due = next(n for n in count() if f"{prefix}{n}" not in self.known)
            if self._counts[prefix] < due:
                yield (
                    f"{file}: it has no ids, so it needs one row for each of the {due:,} questions, "
                    f"and it has {self._counts[prefix]:,}; {_MEND}"
                )
            elif self._reworded[prefix] > max(1, due // 2):
                yield f"{file}: it has no ids, and most of its rows are other questions; {_MEND}"

    def _next(self, file: str) -> str:
        prefix = self._prefix(file)
        self._counts[prefix] += 1
        return f"{prefix}{self._counts[prefix] - 1}"

    def _prefix(self, file: str) -> str:
        """Empty for the split whose ids are bare numbers: the only one, or the first there was."""
        if not (split := split_of(file)):
            return ""
        if first := self.known.get("0"):
            is_of_another_split = split not in first.scopes and set(SPLITS) & set(first.scopes)
            return f"{split}-" if is_of_another_split else ""
        return "" if self._is_one_split and not self.known else f"{split}-"

    @cached_property
    def _ids_by_text(self) -> Mapping[str, list[str]]:
        ids = defaultdict(list)
        for each in self.known.values():
            ids[each.text].append(each.id)
        return ids
