"""Whether a calibration is one of the labels that carry it."""

from collections.abc import Iterable, Iterator, Mapping

from foreseal.protocols.papers.rules import paper_layout
from foreseal.protocols.papers.rules.calibrations import Subject
from foreseal.protocols.papers.rules.recipe import PaperRecipe
from foreseal.release import layout
from foreseal.release.checksums import sha256
from foreseal.release.reader import Release
from foreseal.support import canonical


def codebooks_hash(recipe: PaperRecipe) -> str:
    """A hash of what a labeller reads. The terms may change without a new labelling."""
    read = [
        (book.id, book.name, [(each.id, each.name, each.scope) for each in book.directions])
        for book in recipe.codebooks
    ]
    return sha256(canonical.row(read))


def labels_basis(recipe: PaperRecipe, hashes: Mapping[str, str], subject: Subject) -> str:
    """A hash of the labels, and of the words by which they were checked. `hashes` are a release's."""
    basis: list[object] = [
        (b.id, b.name, hashes.get(layout.corpus(b.id))) for b in recipe.codebooks
    ]
    if subject == "directions":
        basis.append(codebooks_hash(recipe))
        basis += [hashes.get(paper_layout.memberships(id)) for id in recipe.fields]
    return sha256(canonical.row(basis))


def misfits(
    recipe: PaperRecipe, hashes: Mapping[str, str], earlier: Iterable[Release] = ()
) -> Iterator[str]:
    """Why calibrations are not of a release's labels, or of an `earlier` one's under the same rules."""
    if not recipe.calibrations:
        return
    candidates = [hashes] + [
        each.sealed.hashes
        for each in earlier
        if isinstance(each.recipe, type(recipe))
        and each.protocol.meaning(each.recipe) == each.protocol.meaning(recipe)
    ]
    for each in recipe.calibrations:
        bases = {labels_basis(recipe, files, each.subject) for files in candidates}
        if each.subject == "judge":
            yield "a judge's calibration is carried by its judgments, and not by a release"
        elif each.basis not in bases:
            yield (
                f"the calibration of the {each.subject} by {each.by} is of other labels: the papers or "
                "the codebooks have changed since; take it out, or sample these labels"
            )
