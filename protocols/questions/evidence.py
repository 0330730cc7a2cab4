"""What a forecaster may see of a question set's documents."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any, cast

from foreseal.forecast.documents import DatedDocument
from foreseal.forecast.evidence import Evidence
from foreseal.forecast.search.stored import StoredCorpus, StoredShelf
from foreseal.forecast.view import UndatedText
from foreseal.protocols.questions.cutoffs import usual_cutoff
from foreseal.protocols.questions.recipe import QuestionsRecipe
from foreseal.release.corpus import manifest_of
from foreseal.release.reader import Release
from foreseal.schemas.corpus import FIELD, CorpusRules
from foreseal.support.errors import InputError


class DocumentEvidence(Evidence):
    noun = "document"
    opens_in_full = True

    def __init__(self, release: Release, rules: CorpusRules, allow_later_text: bool) -> None:
        super().__init__(release, allow_later_text)
        self._corpus = StoredCorpus(release.sealed, rules, allow_later_text)
        parts = zip(manifest_of(release.sealed).corpora, rules.parts, strict=False)
        undated = (
            max(entry.first_undated, part.unseen_until or date.min)
            for entry, part in parts
            if entry.first_undated
        )
        self._first_undated = min(undated, default=date.max)

    def documents(self, field: str, cutoff: date, since: date = date.min) -> StoredShelf:
        self._require_sound(field, cutoff)
        return StoredShelf(self._corpus, cutoff)

    def each_document(self, field: str, cutoff: date) -> Iterable[DatedDocument]:
        self._require_sound(field, cutoff)
        return self._corpus.known_before(cutoff)

    def fields(self) -> Sequence[str]:
        return (FIELD,)

    def cutoff_of_round(self, name: str) -> date:
        return usual_cutoff(cast(QuestionsRecipe, self.release.recipe), name) or date.min

    def has_later_text(self, questions: Iterable[Any]) -> bool:
        everything = StoredCorpus(self.release.sealed, self._corpus.rules, allow_later_text=True)
        return any(
            document.is_revised_since(cutoff)
            for cutoff in {each.cutoff for each in questions}
            for document in everything.known_before(cutoff)
        )

    def _require_sound(self, field: str, cutoff: date) -> None:
        if field != FIELD:
            raise InputError("this release has one collection of documents, so leave out --field")
        if self._first_undated < cutoff and not self.accepts_undated(cutoff):
            raise UndatedText(
                f"the release does not say when the text of some documents from before {cutoff} "
                "was captured, so it may tell what happened after that",
                "To mend that, build the release with a column text_date. If a source is never "
                "revised, name its column of dates for text_date too. To go on anyway, pass "
                "--allow-later-text; the submission and its scores will say so.",
            )
