"""The base class of a protocol in another package."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from foreseal.builders.building import Building
from foreseal.builders.documents import Document
from foreseal.builders.draft import Draft
from foreseal.builders.own_files import read_data_files
from foreseal.builders.recipes import plain_recipe
from foreseal.evaluate.scoring import Scoring
from foreseal.forecast.forecasting import Forecasting
from foreseal.release.checksums import sha256
from foreseal.support import canonical
from foreseal.support.errors import InputError
from foreseal.verify.checking import Checking


class Protocol(Checking, Building, Scoring, Forecasting):
    """A kind of benchmark, with all its parts in one class. docs/protocols.md says what to add."""

    def draft(self, recipe: Any, folder: Path) -> Draft:
        """Make the questions and answers of a recipe, whose file is in `folder`.

        By default, its `data_files` are published as they are, and `derive` makes both from them.
        """
        files = read_data_files(self, recipe, folder)
        try:
            derived = self.derive(recipe, files)
            if derived is None:
                raise NotImplementedError(f"the protocol {self.name} needs `draft` or `derive`")
            questions, answers = map(list, derived)
        except ValueError as error:
            raise InputError(str(error)) from None
        except LookupError as error:
            raise InputError(f"{', '.join(files)}: the protocol did not find {error}") from None
        return Draft(recipe, questions, answers, files=files)

    def build(self, document: Document, root: Path) -> Draft:
        draft = self.draft(plain_recipe(document, self), document.path.parent)
        questions = _as_read(draft.questions, self.question_kind)
        answers = _as_read(draft.answers, self.answer_kind)
        return replace(draft, questions=questions, answers=answers)

    def evaluator_hashes(self) -> Collection[str]:
        program = self.evaluator()
        return [sha256(program)] if program else []


def _as_read(rows: Iterable[Any], kind: Any) -> list[Any]:
    """Rows as a reader will get them. A record does not check its values, so 1 may stand for 1.0."""
    try:
        return [canonical.parse_row(canonical.row(row), kind) for row in rows]
    except ValueError as error:
        raise InputError(
            f"the protocol made a {kind.__name__} that is not valid: {error}"
        ) from None
