"""Decides step 3 for the small files: schemas, unique ids, order, and manifests that agree."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Any

from msgspec.structs import replace

from foreseal.release import layout
from foreseal.release.corrections import own_files
from foreseal.release.sealed import Broken
from foreseal.schemas.findings import Finding
from foreseal.schemas.manifests import Dataset, describe
from foreseal.schemas.recipe import Recipe
from foreseal.support import canonical
from foreseal.support.compare import differences
from foreseal.support.wording import counted
from foreseal.verify.card_commands import check_commands
from foreseal.verify.contents import Contents
from foreseal.verify.evaluator import check_evaluator
from foreseal.verify.loaders import check_loaders

NOT_CANONICAL = "it is not written canonically (key order, spaces, escapes, repeats or line end)"


def check_structure(contents: Contents, recipe: Recipe) -> Iterator[Finding]:
    release = contents.release
    protocol = release.protocol
    hashes = release.sealed.hashes
    for name, rows in ((layout.QUESTIONS, contents.questions), (layout.ANSWERS, contents.answers)):
        if rows is not None:
            problems = _spelling_problems(release.files.read(name, None), rows.values())
            yield from (Finding("schema", name, problem) for problem in problems)
    data_files = {*layout.DATA_FILES, *protocol.data_files(recipe)}
    own = recipe.dataset.files or ()
    for name in (*layout.PROSE, *own, *sorted(data_files - {*layout.DATA_FILES})):
        contents.has(name)  # which records a file that is not listed
    for name in sorted(hashes.keys() - data_files):
        if name.startswith(layout.DATA_FOLDERS):
            yield Finding("unexpected", name, "it is listed, but the recipe does not call for it")
    listed = {name: hashes[name] for name in data_files & hashes.keys()}
    yield from check_loaders(contents, recipe, listed)
    if dataset := contents.dataset:
        expected = describe(
            protocol,
            recipe,
            listed,
            dataset.parent,
            dataset.tool_version,
            dataset.evaluator,
            _row_digests(contents, recipe, dataset),
        )
        yield from check_evaluator(contents, dataset)
        yield from check_commands(contents, dataset)
        oldest = 2 if dataset.evaluator else protocol.first_format
        if oldest <= dataset.format < expected.format:
            expected = replace(expected, format=dataset.format)
        if 1 <= dataset.protocol_version < protocol.version:
            expected = replace(expected, protocol_version=dataset.protocol_version)
        for difference in differences(dataset, expected, "the release"):
            yield Finding("schema", layout.DATASET, difference)
    if extra := sorted(own_files(release).keys() - set(own)):
        contents.structure.not_checked.append(
            f"Listed files that are no part of the format: {', '.join(extra)}"
        )
    if unsound := data_files - contents.sound:
        contents.derivation.lacks(
            f"Whatever follows from {counted(len(unsound), 'absent or damaged data file')}"
        )


def _row_digests(contents: Contents, recipe: Recipe, dataset: Dataset) -> dict[str, str]:
    """As they are stated, where a file is absent or damaged: step 1 has said so."""
    release = contents.release
    if dataset.format < 3:
        return {}
    if not contents.sound.issuperset(release.protocol.data_files(recipe)):
        return dataset.row_digests
    try:
        return release.protocol.row_digests(recipe, release.sealed.locate)
    except Broken as broken:
        contents.structure.findings += broken.findings
        return dataset.row_digests


def _spelling_problems(data: bytes, rows: Iterable[Any]) -> Iterator[str]:
    """Readers disagree on such things as a repeated key, so only one spelling is accepted."""
    previous = ""
    for number, (line, row) in enumerate(zip(BytesIO(data), rows, strict=True), 1):
        if row.id <= previous:
            yield f"line {number}: {row.id} is out of the order by id"
        elif canonical.row(row) != line:
            yield f"line {number}: {NOT_CANONICAL}"
        previous = row.id
