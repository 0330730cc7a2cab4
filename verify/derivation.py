"""Step 4 for the small files: selected directions, questions, scopes and answers, made again."""

from collections.abc import Collection, Iterator, Mapping

from foreseal.builders.corpus.census import Census
from foreseal.builders.protocols import protocol_of
from foreseal.protocols.attention.questions import derive_scopes
from foreseal.release import layout
from foreseal.schemas.findings import Finding
from foreseal.schemas.recipe import Recipe
from foreseal.support.compare import differences
from foreseal.verify.structure import Published


def check_derivation(
    published: Published, recipe: Recipe, census: Census, readable: Collection[str]
) -> Iterator[Finding]:
    """`readable` are the fields whose answers' basis could be read; the others are passed over."""
    fields = [
        protocol_of(recipe).derive(recipe, codebook, census)
        for codebook in recipe.codebooks
        if codebook.id in readable
    ]
    questions = {each.id: each for field in fields for each in field.questions}
    answers = {each.id: each for field in fields for each in field.answers}
    passed_over = set(recipe.fields) - set(readable)

    def checkable(rows: Mapping[str, object]) -> dict[str, object]:
        return {id: row for id, row in rows.items() if id.partition("/")[0] not in passed_over}

    for field in fields:
        if entry := published.codebooks.get(field.entry.id):
            yield from _compare(layout.codebook(field.entry.id), entry, field.entry)
    if published.questions is not None:
        yield from _compare(layout.QUESTIONS, checkable(published.questions), questions)
    if published.answers is not None:
        yield from _compare(layout.ANSWERS, checkable(published.answers), answers)
    if published.scopes is not None and not passed_over:
        yield from _compare(
            layout.SCOPES, published.scopes, derive_scopes(recipe, questions.values())
        )


def _compare(path: str, published: object, derived: object) -> Iterator[Finding]:
    for difference in differences(published, derived, "the derivation"):
        yield Finding("derivation", path, difference)
