"""Words that the protocols over papers share."""

from foreseal.protocols.papers.rules import paper_layout
from foreseal.release.reader import Release


def kind_of_papers(release: Release) -> str:
    """Papers are said to be arXiv's only if the release carries arXiv's notice."""
    if release.recipe.dataset.synthetic:
        return "made-up papers"
    return "arXiv papers" if paper_layout.NOTICE in release.sealed.hashes else "research papers"
