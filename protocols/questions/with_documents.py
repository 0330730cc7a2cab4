"""Giving the draft of a question set its documents."""

import dataclasses
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

from msgspec import UNSET
from msgspec.structs import replace

from foreseal.builders.corpus import NewCorpus
from foreseal.builders.document_tables import DocumentTables
from foreseal.builders.documents import Document
from foreseal.builders.draft import Draft
from foreseal.builders.report import BuildReport
from foreseal.protocols.questions.cutoffs import answered_until, unchecked_cutoffs
from foreseal.protocols.questions.drafts import documents_table
from foreseal.protocols.questions.recipe import QuestionsRecipe
from foreseal.protocols.questions.tables import located
from foreseal.release import layout
from foreseal.release.reader import Release
from foreseal.schemas.corpus import PARTS_PATTERN
from foreseal.support.errors import InputError
from foreseal.support.options import flag_of
from foreseal.support.paths import StrPath, several
from foreseal.support.templates import template

_UNDATED = (
    "some documents have no `text_date`, the day on which their text was captured, so a search "
    "for a past cutoff will need --allow-later-text. If a source is never revised, name its column "
    'of dates for that too, as in columns = { date = "published", text_date = "published" }'
)


def with_first_documents(
    draft: Draft,
    root: Path,
    recipe_file: Document,
    given: Sequence[StrPath],
    encoding: str | None,
    skip_invalid: bool,
) -> Draft:
    if (corpus := _corpus(draft, root, documents=given, skip_invalid=skip_invalid)) is None:
        return draft
    table = documents_table(recipe_file)
    if not (sources := located(given) or located(table.sources, recipe_file.path.parent)):
        raise InputError(recipe_file.place(("documents",), "it names no sources; pass --documents"))
    tables = DocumentTables(corpus.rules.columns, encoding or table.encoding, skip_invalid)
    corpus.add(tables, sources)
    if not corpus.entries:
        raise InputError(recipe_file.place(("documents",), "its sources have no document"))
    if table.sources:  # a release's own documents have our names, whatever its recipe remembers
        tables.require_mapped()
    return _with(corpus, draft)


def with_more_documents(
    draft: Draft,
    root: Path,
    parent: Release,
    given: Sequence[StrPath],
    encoding: str | None,
    skip_invalid: bool,
) -> Draft:
    if (corpus := _corpus(draft, root, documents=given, skip_invalid=skip_invalid)) is None:
        return draft
    corpus.carry_on(parent)
    if sources := located(given):
        tables = DocumentTables(corpus.rules.columns, encoding, skip_invalid)
        corpus.add(tables, sources, parent, answered_until(parent))
    return _with(corpus, draft)


def with_fewer_documents(draft: Draft, root: Path, parent: Release, ids: Sequence[str]) -> Draft:
    if (corpus := _corpus(draft, root, withdraw=ids)) is None:
        return draft
    withdrawn = sorted(set(several(ids)))
    corpus.carry_on(parent, withdrawn)
    draft = _with(corpus, draft)
    return dataclasses.replace(
        draft,
        withdrawn=withdrawn,
        withdrawn_kind="document" if withdrawn else UNSET,
        withdrawn_texts=corpus.withdrawn_texts,
    )


def _corpus(draft: Draft, root: Path, **options: object) -> NewCorpus | None:
    """None if the release has no documents, and then none of the `options` may be given."""
    if rules := cast(QuestionsRecipe, draft.recipe).documents:
        return NewCorpus(root, rules)
    if given := [name for name, value in options.items() if value]:
        raise InputError(
            f"{flag_of(given[0])} does not apply to a question set whose recipe has no [documents]"
        )
    return None


def _with(corpus: NewCorpus, draft: Draft) -> Draft:
    recipe = replace(cast(QuestionsRecipe, draft.recipe), documents=corpus.rules)
    warnings = [*draft.warnings, *corpus.warnings]
    if any(each.first_undated for each in corpus.entries) and not recipe.dataset.synthetic:
        warnings.append(_UNDATED)
    if unchecked := unchecked_cutoffs(recipe, draft.questions):
        warnings.append(
            f"questions without `known_from`: {unchecked:,}; nothing shows that their cutoffs come "
            "before their outcomes"
        )
    count = sum(each.records for each in corpus.entries)
    about = template("about-documents.md", __package__, count=f"{count:,}")
    files = {
        PARTS_PATTERN: "The documents, in one file for each version that added some",
        layout.CORPUS_MANIFEST: "The size and hash of each of those files, and what was withdrawn",
    }
    card = draft.card
    return dataclasses.replace(
        draft,
        recipe=recipe,
        warnings=warnings,
        files={**draft.files, layout.CORPUS_MANIFEST: corpus.manifest},
        card=dataclasses.replace(
            card, about=f"{card.about}\n{about}", files={**card.files, **files}
        ),
        report=partial(BuildReport, documents=count),
    )
