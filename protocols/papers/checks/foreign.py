"""A folder with a release's file names that we did not build, such as RAP's own download."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from foreseal.protocols.papers.sources.columns import Columns
from foreseal.release import layout
from foreseal.schemas.findings import Finding
from foreseal.support import limits, progress
from foreseal.support.errors import InputError
from foreseal.support.rows import Row, block_rows
from foreseal.support.tables import EmptyRows
from foreseal.support.text import line_blocks, text_chunks
from foreseal.support.wording import counted
from foreseal.verify.files import Inventory
from foreseal.verify.report import Step


def check_foreign(inventory: Inventory, step: Step) -> None:
    step.ran = True
    corpora = sorted(filter(layout.is_corpus, inventory.sealed.hashes))
    records = 0
    with progress.track("Reading corpora", len(corpora)) as advance:
        for name in corpora:
            ids: set[str] = set()
            if name in inventory.sound and _has_other_keys(inventory.sealed.locate(name)):
                step.not_checked.append(
                    f"The records of {name}, whose keys are not those of RAP's corpora"
                )
            elif name in inventory.sound:
                problems = islice(_problems(inventory.sealed.locate(name), ids), limits.PROBLEMS)
                step.findings += [Finding("schema", name, problem) for problem in problems]
            else:
                step.whole = False
            records += len(ids)
            advance(1)
    step.notes.append(
        f"Read {counted(records, 'corpus record')}, each with "
        "an id of its own, a date, a title and an abstract"
    )
    step.not_checked.append(
        "The questions, answers, scopes, labels and manifests: checksums only. Foreseal did not "
        f"build this, so their keys are unknown, and without a {layout.RECIPE} nothing can be derived"
    )


def _rows(path: Path) -> Iterator[Row]:
    for first, block in line_blocks(text_chunks(path), "line"):
        yield from block_rows(block, first, EmptyRows(""))


def _has_other_keys(path: Path) -> bool:
    with suppress(InputError):
        for _, row in _rows(path):
            return isinstance(row, dict) and bool(Columns({}).lacks(row))
    return False


def _problems(path: Path, ids: set[str]) -> Iterator[str]:
    columns = Columns({})
    try:
        for number, row in _rows(path):
            try:
                paper, _ = columns.read(row)
            except ValueError as error:
                yield f"line {number}: {error}"
                continue
            if paper.id in ids:
                yield f"line {number}: {paper.id} is repeated"
            ids.add(paper.id)
    except InputError as error:
        yield str(error)
