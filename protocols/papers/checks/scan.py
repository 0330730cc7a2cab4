"""Steps 3 and 4 for the bulk files: every corpus and membership row, in one pass."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from foreseal.protocols.papers.checks.normal_form import is_normal
from foreseal.protocols.papers.checks.rows import Key, lines_between, strict_row
from foreseal.protocols.papers.checks.slicing import CorpusSlice, cut
from foreseal.protocols.papers.checks.sound_slices import sound_slice
from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.census import Census
from foreseal.protocols.papers.rules.paper import Membership, Paper
from foreseal.protocols.papers.rules.recipe import PaperRecipe
from foreseal.protocols.papers.rules.terms import Placement, TermRules
from foreseal.release import layout
from foreseal.schemas.findings import Code, Finding
from foreseal.support import canonical, progress
from foreseal.support.parallel import parallel_map

Row = TypeVar("Row", Paper, Membership)


@dataclass
class _Seen:
    """What one slice held. A problem's line counts from the slice's start in that file."""

    census: Census = field(default_factory=Census)
    lines: Counter[str] = field(default_factory=Counter)
    problems: list[tuple[Code, str, int | None, str]] = field(default_factory=list)
    # Each distinct record's id, and one field that holds it.
    holders: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Scan:
    census: Census = field(default_factory=Census)
    lines: Counter[str] = field(default_factory=Counter)
    findings: list[Finding] = field(default_factory=list)


def scan_corpora(recipe: PaperRecipe, files: Mapping[str, Path], workers: int) -> Scan:
    """Check those of the recipe's corpora and memberships that are among `files`."""
    scan = Scan()
    slices = cut(files, workers)
    holders: dict[str, str] = {}
    results = parallel_map(_SliceCheck(recipe, files), slices, workers)
    with progress.track("Deriving", sum(piece.size for piece in slices)) as advance:
        for piece, seen in zip(slices, results, strict=True):
            for code, path, line, message in seen.problems:
                place = f"line {scan.lines[path] + line}: " if line else ""
                scan.findings.append(Finding(code, path, place + message))
            for id, name in seen.holders:
                if id in holders:
                    message = f"{id} has a different record in {layout.corpus(holders[id])}"
                    scan.findings.append(Finding("derivation", layout.corpus(name), message))
                holders[id] = name
            scan.census.update(seen.census)
            scan.lines.update(seen.lines)
            advance(piece.size)
    return scan


class _SliceCheck:
    def __init__(self, recipe: PaperRecipe, files: Mapping[str, Path]) -> None:
        self._recipe = recipe
        self._files = files
        self._rules = TermRules(recipe.codebooks)
        self._with_corpus = {name for name in recipe.fields if layout.corpus(name) in files}

    def __call__(self, piece: CorpusSlice) -> _Seen:
        if sound := sound_slice(self._recipe, self._rules, self._files, piece):
            census, lines, holders = sound
            return _Seen(census, Counter(lines), holders=holders)
        return self._row_by_row(piece)

    def _row_by_row(self, piece: CorpusSlice) -> _Seen:
        seen = _Seen(Census.for_recipe(self._recipe))
        expected = self._check_papers(piece, seen)
        for codebook in self._recipe.codebooks:
            if (path := paper_layout.memberships(codebook.id)) in self._files:
                _, rows = self._rows(path, Membership, piece, seen, {})
                known = {direction.id for direction in codebook.directions}
                problems = list(_direction_problems(rows, known))
                seen.problems += [("schema", path, None, problem) for problem in problems]
                seen.census.add_memberships(codebook.id, rows)
                if codebook.id in self._with_corpus:
                    problems = list(self._label_problems(rows, expected[codebook.id]))
                    seen.problems += [("derivation", path, None, problem) for problem in problems]
        return seen

    def _rows(
        self, path: str, kind: type[Row], piece: CorpusSlice, seen: _Seen, parsed: dict[bytes, Row]
    ) -> tuple[list[bytes], list[Row]]:
        """The readable rows and their canonical lines. `parsed` spares a sound line that is repeated."""
        with self._files[path].open("rb") as file:
            found = lines_between(file, *piece.spans[path])
        seen.lines[path] = len(found)
        lines = []
        rows = []
        previous = None
        for number, line in enumerate(found, 1):
            if (row := parsed.get(line)) is None:
                row, problem = strict_row(line, kind)
                if problem:
                    seen.problems.append(("schema", path, number, problem))
                if row is None:
                    continue
                line = canonical.row(row) if problem else line
                parsed[line] = row
            key = (row.date, row.id)
            if not piece.low <= key < piece.high or (previous and key <= previous):
                message = f"{row.id} is repeated, or out of the order by date and id"
                seen.problems.append(("schema", path, number, message))
            previous = key
            lines.append(line)
            rows.append(row)
        return lines, rows

    def _check_papers(
        self, piece: CorpusSlice, seen: _Seen
    ) -> dict[str, dict[Key, tuple[str, ...]]]:
        """Check each distinct record once. Returns each corpus's directions, as terms give them."""
        papers: dict[bytes, Paper] = {}
        held: dict[bytes, list[str]] = defaultdict(list)
        for name in sorted(self._with_corpus):
            lines, rows = self._rows(layout.corpus(name), Paper, piece, seen, papers)
            seen.census.add_records(name, rows)
            for line in lines:
                held[line].append(name)
        distinct = [papers[line] for line in held]
        seen.census.add_papers(distinct)
        placements = self._rules.place([paper.text for paper in distinct])
        expected: dict[str, dict[Key, tuple[str, ...]]] = defaultdict(dict)
        for paper, fields, placement in zip(distinct, held.values(), placements, strict=True):
            for code, name, problem in self._paper_problems(paper, fields, placement):
                seen.problems.append((code, layout.corpus(name), None, f"{paper.id} {problem}"))
            for name in fields:
                expected[name][paper.date, paper.id] = placement.get(name, ())
            seen.holders.append((paper.id, fields[0]))
        return expected

    def _paper_problems(
        self, paper: Paper, fields: list[str], placement: Placement
    ) -> Iterator[tuple[Code, str, str]]:
        corpus = self._recipe.corpus
        if not is_normal(paper):
            yield "schema", fields[0], "has an id or text that is not in normal form"
        if not corpus.start <= paper.date < corpus.until:
            yield "derivation", fields[0], f"is dated {paper.date}, outside the recipe's range"
        if not corpus.admits(paper.categories):
            yield "derivation", fields[0], "is in none of the recipe's categories"
        if list(placement) != fields:
            source = layout.corpus(fields[0])
            for name in sorted(self._with_corpus & placement.keys() - set(fields)):
                problem = f"matches this field, but its record in {source} is not here"
                yield "derivation", name, problem
            for name in sorted(set(fields) - placement.keys()):
                yield "derivation", name, "matches none of this field's terms"

    def _label_problems(
        self, rows: list[Membership], expected: Mapping[Key, tuple[str, ...]]
    ) -> Iterator[str]:
        published = {(row.date, row.id): row.directions for row in rows}
        for day, id in sorted(published.keys() - expected.keys()):
            yield f"{id} ({day}) has directions, but is not in the field's corpus"
        if self._recipe.labels == "derived":
            for key, directions in expected.items():
                if (given := published.get(key, ())) != directions:
                    yield f"{key[1]} has the directions {list(given)}, but terms give {list(directions)}"


def _direction_problems(rows: list[Membership], known: set[str]) -> Iterator[str]:
    distinct = {row.directions for row in rows}
    bad = {each for each in distinct if list(each) != sorted(known & set(each))}
    if not bad:
        return
    for row in rows:
        if row.directions in bad:
            yield f"{row.id} has directions that are unknown, repeated or unsorted"
