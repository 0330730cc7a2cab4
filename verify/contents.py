"""Decides which of a release's small files can be read. A fault becomes a finding."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from foreseal.release import layout
from foreseal.release.corrections import voided_questions
from foreseal.release.reader import Release
from foreseal.release.sealed import Broken
from foreseal.schemas.findings import Finding
from foreseal.support.compare import differences
from foreseal.support.errors import IncompleteError
from foreseal.verify.report import Step

T = TypeVar("T")


class Contents:
    """A release's small files, and the steps that record what is wrong with them.

    A file that is absent, damaged or unreadable is None here. The `sound` ones passed step 1.
    """

    def __init__(
        self, release: Release, sound: frozenset[str], steps: tuple[Step, Step, Step], workers: int
    ) -> None:
        self.release = release
        self.sound = sound
        self.workers = workers
        self.structure, self.derivation, self.lineage = steps
        # What stands in for the text of a withdrawn paper: ancestors in full, or a known signer.
        self.parents: Sequence[Release] = ()
        self.is_signed = False
        self.dataset = self._load(layout.DATASET, lambda: release.dataset)
        self.recipe = self._load(layout.RECIPE, lambda: release.recipe)
        self.questions = self._load(layout.QUESTIONS, lambda: release.questions)
        self.answers = self._load(layout.ANSWERS, lambda: release.answers)
        self.scopes = self._load(layout.SCOPES, lambda: release.scopes)

    @property
    def is_whole(self) -> bool:
        return None not in (self.dataset, self.recipe, self.questions, self.answers, self.scopes)

    @property
    def voided(self) -> set[str]:
        """The questions that amendments voided. Step 5 says why, if their records cannot be read."""
        try:
            return voided_questions(self.release)
        except (Broken, IncompleteError):
            return set()

    def has(self, name: str) -> bool:
        """Whether a file that the release needs can be read."""
        if name not in self.release.sealed.hashes:
            message = f"a release needs this file, but {layout.SUMS} does not list it"
            if (finding := Finding("missing", name, message)) not in self.structure.findings:
                self.structure.findings.append(finding)
        elif name not in self.sound:
            self.structure.whole = False
        return name in self.sound

    def document(self, name: str, kind: type[T]) -> T | None:
        return self._load(name, lambda: self.release.sealed.document(name, kind))

    def compare(self, name: str, published: object, derived: object) -> None:
        """Record each way in which a file differs from what it was derived to be."""
        for difference in differences(published, derived, "the derivation"):
            self.derivation.findings.append(Finding("derivation", name, difference))

    def _load(self, name: str, read: Callable[[], T]) -> T | None:
        try:
            return read() if self.has(name) else None
        except Broken as broken:
            self.structure.findings += broken.findings
            return None
