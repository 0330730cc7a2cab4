"""The options that each command takes for papers. `builders/options.py` says what they mean."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from foreseal.protocols.papers.corpus.intake import Inputs, named_sources
from foreseal.protocols.papers.corpus.memberships import ImportedLabels
from foreseal.protocols.papers.corpus.recipes import AuthoredRecipe
from foreseal.release.folder import worker_count
from foreseal.support.paths import StrPath


@dataclass(frozen=True)
class PaperOptions:
    sources: Sequence[StrPath] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    memberships: StrPath | None = None
    skip_invalid: bool = False
    workers: int | None = None

    def imported_labels(self) -> ImportedLabels | None:
        return ImportedLabels.at(Path(self.memberships)) if self.memberships else None

    def inputs(self, authored: AuthoredRecipe | None, labels: ImportedLabels | None) -> Inputs:
        """What to read. A recipe file supplies whatever the options leave unsaid."""
        files = named_sources(self.sources)
        columns = self.columns
        encoding = self.encoding
        if authored:
            files = files or authored.located_sources()
            columns = {**authored.columns, **columns}
            encoding = encoding or authored.encoding
        workers = worker_count(self.workers)
        return Inputs(files, columns, labels, self.skip_invalid, workers, encoding)


@dataclass(frozen=True)
class FirstOptions(PaperOptions):
    allow_recent: bool = False


@dataclass(frozen=True)
class NextOptions(FirstOptions):
    allow_gaps: bool = False


@dataclass(frozen=True)
class AmendedOptions(PaperOptions):
    withdraw: Sequence[str] = ()
    void: Collection[str] = ()
    recipe: StrPath | None = None
