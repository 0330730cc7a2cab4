"""Whether published papers are in the normal form that `build` gives them."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from foreseal.protocols.papers.rules.paper import Paper, normal_text, split_id
from foreseal.support.letters import SPACE, TEXTS_AT_ONCE


def is_normal(paper: Paper) -> bool:
    texts = (paper.title, paper.abstract)
    return _is_bare(paper.id) and texts == tuple(map(normal_text, texts))


def are_normal(papers: Sequence[Paper]) -> bool:
    """Whether all are in normal form. For speed, only a block that looks untidy is read closely."""
    blocks = (papers[at : at + TEXTS_AT_ONCE] for at in range(0, len(papers), TEXTS_AT_ONCE))
    return all(_looks_tidy(block) or all(map(is_normal, block)) for block in blocks)


def _looks_tidy(papers: Sequence[Paper]) -> bool:
    texts = [text for paper in papers for text in (paper.title, paper.abstract) if text]
    # Joined so, a space at either end of a text shows as two in a row.
    letters = np.frombuffer(b" ".join([b"", *map(str.encode, texts), b""]), np.uint8)
    is_space = letters == SPACE
    return (
        letters.min() >= SPACE
        and not (is_space[1:] & is_space[:-1]).any()
        and all(text.isascii() or unicodedata.is_normalized("NFC", text) for text in texts)
        and all(_is_bare(paper.id) for paper in papers)
    )


def _is_bare(id: str) -> bool:
    try:
        return split_id(id)[0] == id
    except ValueError:
        return False
