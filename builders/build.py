"""`build`: from a recipe and its sources to a sealed release."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from foreseal.builders.assembly import assemble
from foreseal.builders.documents import Document
from foreseal.builders.own_files import read_own_files
from foreseal.builders.recipes import protocol_of
from foreseal.builders.report import BuildReport
from foreseal.release.write_seal import require_unsealed
from foreseal.support import canonical
from foreseal.support.atomic import new_folder, write_file, write_files
from foreseal.support.errors import InputError, public
from foreseal.support.options import with_options
from foreseal.support.paths import StrPath


@public
def build(
    recipe: StrPath,
    output: StrPath,
    *,
    sources: Sequence[StrPath] = (),
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    memberships: StrPath | None = None,
    answers: Sequence[StrPath] = (),
    private: StrPath | None = None,
    report: StrPath | None = None,
    skip_invalid: bool = False,
    allow_recent: bool = False,
    workers: int | None = None,
) -> BuildReport:
    """Build a sealed release from a recipe.

    Args:
        recipe: A TOML recipe, or a release's `recipe.json`.
        output: A new or empty folder.
        sources: Files, folders or Hub addresses that replace the recipe's own.
        columns: For keys that the sources name otherwise, their names there.
        encoding: That of any table which is not Unicode, such as `cp1251`.
        memberships: Imported labels, in place of the directions' terms.
        answers: Tables of answers that replace those of a recipe of questions.
        private: The folder that gets its withheld answers, or that has them from an earlier build.
        report: A file in which to save the result as JSON.
        skip_invalid: Report bad records of papers, and go on without them.
        allow_recent: Accept papers that arXiv may not have finished announcing.
        workers: How many processes to use.

    Returns:
        The release's digest, what it holds, and any warnings.

    Raises:
        InputError: The recipe or a source is unreadable, or `output` is taken.
        IncompleteError: The disk or the network failed, or the protocol is not installed.
    """
    document = Document.read(Path(recipe))
    protocol = protocol_of(document)
    make = with_options(
        protocol.build,
        f"the protocol {protocol.name}",
        sources=sources,
        columns=columns,
        encoding=encoding,
        memberships=memberships,
        answers=answers,
        private=private,
        skip_invalid=skip_invalid,
        allow_recent=allow_recent,
        workers=workers,
    )
    require_unsealed(Path(output))
    if private and Path(private).resolve().is_relative_to(Path(output).resolve()):
        raise InputError(f"{private}: withheld answers must lie outside the release")
    if report:
        _require_free(Path(report), Path(output))
    with new_folder(Path(output)) as root:
        draft = make(document, root)
        write_files(root, read_own_files(protocol, draft.recipe, document.path))
        built = assemble(root, protocol, draft, parent=None)
        if report:
            write_file(Path(report), canonical.document(built))
    return built


def _require_free(report: Path, output: Path) -> None:
    """A report may replace an earlier one, but nothing else."""
    require_unsealed(report)
    if report.resolve().is_relative_to(output.resolve()):
        raise InputError(f"{report}: the report is not part of the release; write it elsewhere")
    if report.is_file():
        with report.open("rb") as file:
            if (start := file.read(20)) and not start.startswith(b'{\n  "digest"'):
                raise InputError(f"{report}: this exists and is not a report; choose a new path")
