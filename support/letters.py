"""The tokens of many texts as one array of bytes, for numpy to work on all of them at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from foreseal.support.tokens import FOLD

SPACE, BORDER = 0x20, 0xFF  # no UTF-8 text holds this byte
TEXTS_AT_ONCE = 128  # so that the arrays stay in the processor's cache
_FOLD = FOLD[:BORDER] + bytes([BORDER])

Letters = NDArray[np.uint8]


def letters_of(texts: Sequence[str]) -> Letters:
    """Each token follows one space. After each text comes a border, spaced as if it were a token."""
    joined = b" \xff ".join([b"", *(text.encode(errors="replace") for text in texts), b""])
    letters = np.frombuffer(bytearray(joined).translate(_FOLD), np.uint8, offset=1)
    is_token = letters != SPACE
    return np.asarray(letters[1:][is_token[1:] | is_token[:-1]])
