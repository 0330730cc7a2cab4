"""What differs between two states of one table.

First, the rows that both have are cancelled out, by their whole content. Then a key pairs what is
left: a row that went and a row that came with the same key are one row that changed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from os.path import commonprefix

from msgspec.structs import replace

from foreseal.builders.common_rows import both_sides, without_common_rows
from foreseal.builders.comparable import comparable, is_an_id
from foreseal.builders.report import RowChange, TableDiff
from foreseal.release.tables.engine import OpenTable
from foreseal.support.errors import InputError, excerpt

_EXAMPLES = 5
_LONGEST_SHOWN = 200  # characters of a value
_BEFORE_A_DIFFERENCE = 25
# Each guess at a key costs a pass over the rows that differ.
_CELLS_FOR_GUESSING = 2_000_000
_WIDEST_FOR_GUESSING = 50

# Some columns, by their places among those that are compared.
_Key = Sequence[int]
_Values = dict[str, str | None]


class UnfitKey(InputError):
    """The column that the user named cannot tell the rows apart."""


def compare_tables(old: OpenTable, new: OpenTable, key: str | None) -> TableDiff:
    """Rows are compared in the columns that both have. A `key` that either lacks is not used."""
    names = [name for name in new.columns if name in old.columns]
    report = TableDiff(
        config=new.files.config,
        split=new.files.split,
        old_rows=old.size,
        new_rows=new.size,
        columns_added=tuple(name for name in new.columns if name not in old.columns),
        columns_removed=tuple(name for name in old.columns if name not in new.columns),
        columns_retyped=tuple(n for n in names if _is_retyped(old, new, n)),
    )
    if not names:
        return replace(report, added=new.size, removed=old.size)
    rest = _Rest.of(old, new, names)
    went, came = rest.sizes()
    if not went and not came:
        return report
    places = rest.named_key(key) if key and key in names else rest.guessed_key(went, came)
    changed, counts = rest.changes(places) if places else (0, {})
    return replace(
        report,
        added=came - changed,
        removed=went - changed,
        changed=changed,
        key=tuple(names[place] for place in places),
        columns={name: count for name, count in counts.items() if count},
        examples=tuple(rest.examples(places)),
    )


def _is_retyped(old: OpenTable, new: OpenTable, name: str) -> bool:
    """Only typed files can say so. A time is the same whether or not its format has a type for it."""
    if old.is_untyped or new.is_untyped:
        return False
    if name in old.classes and name in new.classes and old.classes[name] != new.classes[name]:
        return True  # its numbers stand for other classes
    before = old.columns[name]
    after = new.columns[name]
    if before.declared == after.declared or before.kind == after.kind:
        return False
    filled = (
        f"SELECT 1 FROM {c.table.view} WHERE {c.text} IS NOT NULL LIMIT 1" for c in (before, after)
    )
    return all(map(old.database.rows, filled))


@dataclass(frozen=True)
class _Rest:
    """The rows that one state has more often than the other, which are kept as the table `kept`.

    Its column `gain` is how many more the new state has. `sides` are the queries for both states.
    """

    new: OpenTable
    names: Sequence[str]
    sides: tuple[str, str]
    kept: str

    @classmethod
    def of(cls, old: OpenTable, new: OpenTable, names: Sequence[str]) -> "_Rest":
        sides = comparable(old, new, names)
        both = both_sides(without_common_rows(new.database, sides))
        kept = new.database.keep(
            f"SELECT * EXCLUDE side, sum(side)::BIGINT AS gain FROM ({both}) "
            "GROUP BY ALL HAVING gain <> 0"
        )
        return cls(new, names, sides, kept)

    def sizes(self) -> tuple[int, int]:
        """How many rows went, and how many came."""
        went = self.new.database.number(f"SELECT -sum(gain) FROM {self.kept} WHERE gain < 0")
        return went, self.new.database.number(f"SELECT sum(gain) FROM {self.kept} WHERE gain > 0")

    def named_key(self, name: str) -> _Key:
        key = [self.names.index(name)]
        if repeated := self._repeated(key):
            raise UnfitKey(
                f"{self.new.files}: --key {name} does not tell its rows apart, since "
                f"{excerpt(repeated[0])} is in several; name another column, or leave --key out"
            )
        return key

    def guessed_key(self, went: int, came: int) -> _Key:
        """An id, or else what pairs the most rows: one column, or all but one."""
        if not went or not came:
            return ()
        places = range(len(self.names))
        ids = [[place] for place in places if is_an_id(self.names[place])]
        if key := next((each for each in ids if not self._repeated(each)), None):
            return key
        guesses = [[place] for place in places[:_WIDEST_FOR_GUESSING]]
        is_small = (went + came) * len(places) <= _CELLS_FOR_GUESSING
        if is_small and 2 < len(places) <= _WIDEST_FOR_GUESSING:
            guesses += [[each for each in places if each != left_out] for left_out in places]
        paired = [(self._shared_values(each), each) for each in guesses]
        best_first = (each for count, each in sorted(paired, key=lambda p: -p[0]) if count)
        return next((each for each in best_first if not self._repeated(each)), ())

    def changes(self, key: _Key) -> tuple[int, dict[str, int]]:
        """How many rows the key pairs, and how many of those differ in each column."""
        counts = ", ".join(f"count(*) FILTER ({_differs(n)})" for n in range(len(self.names)))
        query = f"SELECT count(*), {counts} FROM {self._paired(key)}"
        [(pairs, *by_column)] = self.new.database.rows(query)
        return pairs, dict(zip(self.names, by_column, strict=True))

    def examples(self, key: _Key) -> Iterator[RowChange]:
        if key:
            yield from self._changed(key)
        for values in self._unpaired("came", "went", key):
            yield RowChange("added", self._key_of(values, key), old=None, new=values)
        for values in self._unpaired("went", "came", key):
            yield RowChange("removed", self._key_of(values, key), old=values, new=None)

    def _changed(self, key: _Key) -> Iterator[RowChange]:
        places = range(len(self.names))
        flags = ", ".join(map(_differs, places))
        cells = f"{_whole('went', places)}, {_whole('came', places)}, [{flags}]"
        query = f"SELECT {cells} FROM {self._paired(key)} {_first_few('went', key)}"
        for before, after, differs in self.new.database.rows(query):
            old = dict(zip(self.names, before, strict=True))
            new = dict(zip(self.names, after, strict=True))
            pairs = {name: _telling_parts(old[name], new[name]) for name in compress(old, differs)}
            yield RowChange(
                "changed",
                self._key_of(
                    {name: text and text[:_LONGEST_SHOWN] for name, text in old.items()}, key
                ),
                old={name: pair[0] for name, pair in pairs.items()},
                new={name: pair[1] for name, pair in pairs.items()},
            )

    def _unpaired(self, own: str, other: str, key: _Key) -> Iterator[_Values]:
        places = range(len(self.names))
        rows = self._side(own) + (f" ANTI JOIN {self._side(other)} ON {_same(key)}" if key else "")
        query = f"SELECT {_shown(own, places)} FROM {rows} {_first_few(own, key or places)}"
        for [texts] in self.new.database.rows(query):
            yield dict(zip(self.names, texts, strict=True))

    def _key_of(self, values: _Values, key: _Key) -> _Values:
        return {self.names[place]: values[self.names[place]] for place in key}

    def _side(self, name: str) -> str:
        return f"(FROM {self.kept} WHERE gain {'<' if name == 'went' else '>'} 0) {name}"

    def _paired(self, key: _Key) -> str:
        return f"{self._side('went')} JOIN {self._side('came')} ON {_same(key)}"

    def _shared_values(self, key: _Key) -> int:
        """How many of a key's values are in a row that went and in one that came."""
        columns = ", ".join(f"v{place}" for place in key)
        both = (
            f"SELECT 1 FROM {self.kept} GROUP BY {columns} HAVING min(gain) < 0 AND max(gain) > 0"
        )
        return self.new.database.number(f"SELECT count(*) FROM ({both})")

    def _repeated(self, key: _Key) -> list[str | None] | None:
        """A value of the key that a differing row shares with another row of the same state."""
        columns = ", ".join(f"went.v{place}" for place in key)
        shown = _shown("went", key)
        for side in self.sides:
            concerned = f"({side}) went SEMI JOIN {self.kept} came ON {_same(key)}"
            query = f"SELECT {shown} FROM {concerned} GROUP BY {columns} HAVING count(*) > 1"
            if found := self.new.database.rows(f"{query} ORDER BY ALL LIMIT 1"):
                return list(found[0][0])
        return None


def _same(key: _Key) -> str:
    return " AND ".join(f"went.v{place} IS NOT DISTINCT FROM came.v{place}" for place in key)


def _differs(place: int) -> str:
    return f"went.v{place} IS DISTINCT FROM came.v{place}"


def _whole(table: str, places: _Key) -> str:
    """A list of some of a row's values, each as text."""
    return f"[{', '.join(f'{table}.v{place}::VARCHAR' for place in places)}]"


def _shown(table: str, places: _Key) -> str:
    return f"list_transform({_whole(table, places)}, lambda text: left(text, {_LONGEST_SHOWN}))"


def _telling_parts(old: str | None, new: str | None) -> list[str | None]:
    """Two texts from just before where they first differ."""
    shared = len(commonprefix([old or "", new or ""]))  # noqa: RUF071  these are not paths
    start = shared - _BEFORE_A_DIFFERENCE if shared > 2 * _BEFORE_A_DIFFERENCE else 0
    cut = "..." if start else ""
    return [text and cut + text[start : start + _LONGEST_SHOWN] for text in (old, new)]


def _first_few(table: str, order: _Key) -> str:
    return f"ORDER BY {', '.join(f'{table}.v{place}' for place in order)} LIMIT {_EXAMPLES}"
