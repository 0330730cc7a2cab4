"""Decides step 4, as the part of a protocol that `verify` asks: the answers follow from the files."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from foreseal.release import layout
from foreseal.schemas.findings import Finding
from foreseal.schemas.registry import Part
from foreseal.verify.contents import Contents
from foreseal.verify.files import Inventory
from foreseal.verify.report import Step
from foreseal.verify.rows import check_rows

# A release's questions and its answers.
Derived = tuple[Iterable[Any], Iterable[Any]]

ASSERTED_ANSWERS = "That the answers are true: the maintainer asserts them"


class Checking(Part):
    module = "checking"

    def derive(self, recipe: Any, files: Mapping[str, bytes]) -> Derived | None:
        """The questions and answers that follow from the recipe's `data_files`, given by name.

        It is None where the maintainer asserts the answers. Raises ValueError for bad data.
        """
        return None

    def check(self, contents: Contents) -> None:
        """Record whatever does not follow from the published files."""
        check_rows(contents)
        release = contents.release
        names = self.data_files(release.recipe)
        if not contents.sound.issuperset(names):  # step 3 has said which, and what that leaves open
            return
        step = contents.derivation
        try:
            files = {name: release.sealed.read(name) for name in names}
            if (derived := self.derive(release.recipe, files)) is None:
                step.not_checked.append(ASSERTED_ANSWERS)
                return
            _compare(contents, *derived)
        except (OSError, MemoryError):
            raise
        except Exception as error:  # bad data can make a plugin's code fail in any way
            message = f"no answers can be derived from its files: {error!r}"
            step.findings.append(Finding("derivation", layout.RECIPE, message))
        step.not_checked.append(
            f"That the data is true and complete: the maintainer supplies {', '.join(names) or layout.RECIPE}"
        )

    def check_descent(self, contents: Contents, ancestor: Any) -> Iterator[Finding]:
        """What has moved since an ancestor, beyond the recipe, questions, scopes and answers."""
        yield from ()

    def history_files_of(self, child: Any, parent: Any) -> Collection[str]:
        """The protocol's own files that a release keeps in the folder of its parent."""
        return self.history_files

    def check_lookalike(self, inventory: Inventory, step: Step) -> None:
        """Check another project's folder that has this protocol's file names, and set `step.ran`."""

    def evaluator_hashes(self) -> Collection[str]:
        """The SHA-256 of every `score.py` that this protocol has ever put into a release."""
        return ()


def _compare(contents: Contents, questions: Iterable[Any], answers: Iterable[Any]) -> None:
    for name, published, rows in (
        (layout.QUESTIONS, contents.questions, list(questions)),
        (layout.ANSWERS, contents.answers, list(answers)),
    ):
        derived = {row.id: row for row in rows}
        if len(derived) < len(rows):
            raise ValueError("an id is repeated")
        if published is not None:
            contents.compare(name, published, derived)
