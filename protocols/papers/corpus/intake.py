"""Taking in a build's sources, and accounting for every record of them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from foreseal.builders.locations import Source, files_of, locate
from foreseal.protocols.papers.corpus.memberships import ImportedLabels
from foreseal.protocols.papers.corpus.spool import Spool
from foreseal.protocols.papers.reports import Intake
from foreseal.protocols.papers.rules.placing import Sorted
from foreseal.protocols.papers.rules.recipe import PaperRecipe
from foreseal.protocols.papers.sources.columns import PAPER_KEYS, Columns
from foreseal.protocols.papers.sources.formats import Batch, read_file
from foreseal.protocols.papers.sources.harvests import require_covering
from foreseal.schemas.times import Window
from foreseal.support import limits
from foreseal.support.errors import InputError, suggest
from foreseal.support.paths import StrPath, several
from foreseal.support.text import check_encoding
from foreseal.support.wording import counted


@dataclass(frozen=True)
class Inputs:
    """What a release is made from, beside its recipe."""

    sources: Sequence[Source]
    columns: Mapping[str, str]
    labels: ImportedLabels | None
    skip_invalid: bool
    workers: int
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.encoding:
            check_encoding(self.encoding)
        for key in self.columns.keys() - PAPER_KEYS:
            raise InputError(
                f"a paper has no key {key!r} to map a column to{suggest(key, PAPER_KEYS)}"
            )


def named_sources(names: Sequence[StrPath]) -> list[Source]:
    sources = []
    for name in map(str, several(names)):
        if not (found := locate(name, Path())):
            raise InputError(f"{name}: there is no such source")
        sources += found
    return sources


def fill(spool: Spool, recipe: PaperRecipe, window: Window, inputs: Inputs) -> list[str]:
    """Read everything into the spool. Returns warnings."""
    warnings: list[str] = []
    if labels := inputs.labels:
        spool.add_labels(labels.path, labels.read(recipe, inputs.encoding, warnings))
    columns = Columns(inputs.columns)
    batches = _batches(inputs, columns, window, warnings)
    most_bad = limits.SKIPPED if inputs.skip_invalid else limits.PROBLEMS
    spool.add_records(batches, columns, inputs.workers, most_bad)
    if len(spool.invalid) > most_bad:
        mend = "mend them" if inputs.skip_invalid else "mend them, or pass --skip-invalid"
        raise InputError(f"more than {most_bad:,} bad records; {mend}", *spool.invalid[:most_bad])
    for key in sorted(inputs.columns.keys() - columns.used):
        raise InputError(
            f"no source has the column {inputs.columns[key]!r}, which is to give the {key}"
        )
    if spool.invalid and not inputs.skip_invalid:
        summary = f"{counted(len(spool.invalid), 'bad record')}; mend them, or pass --skip-invalid"
        raise InputError(summary, *spool.invalid)
    empty = [place for place, rows in spool.rows.items() if not rows]
    return warnings + [f"{place} it holds no paper" for place in empty]


def _batches(inputs: Inputs, columns: Columns, window: Window, notes: list[str]) -> Iterator[Batch]:
    """The records of each file, once. The sources are said to be complete for `window`."""
    files: dict[Path, tuple[str, Path]] = {}
    for source in inputs.sources:
        files |= {path.resolve(): (name, path) for name, path in files_of(source, notes).items()}
    require_covering([path for _, path in files.values()], window)
    for name, path in files.values():
        yield from read_file(path, name, columns, inputs.encoding, notes)


def require_papers(spool: Spool, window: Window, found: int) -> None:
    if not found:
        raise InputError(
            f"of {spool.count('records'):,} valid source records, none is dated from {window.start} to "
            f"before {window.end} and belongs to a field; check the sources, dates, categories and terms",
            *spool.invalid,
        )


def account(
    spool: Spool, window: Window, outcome: Sorted, inputs: Inputs, warnings: list[str]
) -> Intake:
    """What became of each record. `warnings` gains one for labels that went unused."""
    if inputs.labels:
        if outcome.census.papers and not outcome.labels_used:
            raise InputError(f"{inputs.labels.path}: no row names a paper of its field's corpus")
        unlabelled = outcome.census.records.total() - outcome.labels_used
        if unlabelled and inputs.labels.made_for:
            raise InputError(
                f"{inputs.labels.path}: no label was made for {counted(unlabelled, 'corpus record')}; "
                "run `foreseal label` on the same sources, without --limit"
            )
        if unused := spool.count("labels") - outcome.labels_used:
            warnings.append(
                f"{counted(unused, 'imported label')} named no paper that was added to the field"
            )
    records = spool.count("records")
    papers = spool.count("papers")
    left_out = {
        "invalid": len(spool.invalid),
        "already_released": spool.released,
        "too_early": spool.papers_in(Window(date.min, window.start)),
        "too_late": papers - spool.papers_in(Window(date.min, window.end)),
        **dict(sorted(outcome.left_out.items())),
    }
    return Intake(
        read=records + len(spool.invalid),
        merged=records - papers - spool.released,
        left_out={reason: count for reason, count in left_out.items() if count},
        invalid=tuple(spool.invalid),
    )
