"""Text files as people save them, delivered as UTF-8 with LF line ends.

Nothing is guessed from the look of a text. A file is UTF-8, UTF-16 or UTF-32, or else it is read in
one legacy encoding, with a warning.
"""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from foreseal.support import limits
from foreseal.support.errors import InputError, warn
from foreseal.support.packing import read_whole as read_whole
from foreseal.support.packing import unpack_one

LFS_POINTER = b"version https://git-lfs"

_USUAL_LEGACY = "Windows-1252"
_FOREIGN_WORD = re.compile(r"\b[A-Za-z]{0,20}+[^\0-\x7f]{1,20}[A-Za-z]{0,20}|[^\0-\x7f]{1,20}")
# Control characters other than tab and line feed, and those that reorder the text around them.
_STEERING = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NOT_TEXT = {
    b"PK\x03\x04": "a workbook",
    b"\xd0\xcf\x11\xe0": "an old or locked Office file; save the sheet as .xlsx or CSV",
    b"7z\xbc\xaf": "a 7z archive; unpack it",
    b"Rar!\x1a": "a RAR archive; unpack it",
    b"%PDF-": "a PDF",
    b"SQLite format 3\0": "an SQLite database; export the table as CSV",
    b"\x80\x04\x95": "a pickle, which is never opened; save the table as Parquet",
    b"\x80\x05\x95": "a pickle, which is never opened; save the table as Parquet",
    LFS_POINTER: "a Git LFS pointer; run `git lfs pull`",
}


def read_text(path: Path) -> str:
    return decode(read_whole(text_chunks(path), path), path)


def byte_chunks(path: Path) -> Iterator[bytes]:
    """A file's bytes, unpacked if it is compressed or is an archive of one file."""
    for file in unpack_one(path):
        yield from file.chunks


def text_chunks(path: Path) -> Iterator[bytes]:
    """A file's text in pieces of any length."""
    return as_text(byte_chunks(path), path)


def as_text(
    chunks: Iterable[bytes],
    name: object,
    encoding: str | None = None,
    notes: list[str] | None = None,
) -> Iterator[bytes]:
    """Turn a file's bytes into UTF-8 with LF line ends.

    Args:
        chunks: The bytes, in pieces.
        name: What messages call the file.
        encoding: The file's encoding, used only if it is not Unicode. The default is Windows-1252.
        notes: Gains a warning if the file is not read as Unicode. Without a list to take it, the
            warning is an `InputWarning`, so that it is never lost.

    Returns:
        The text in pieces of any length. Damaged UTF-8 is left for the parser to place.

    Raises:
        InputError: The file is not text, or not in that encoding.
    """
    after_return = False
    for chunk in as_utf8(chunks, name, encoding, notes):
        if after_return:  # a CRLF may be cut between two chunks
            chunk = chunk.removeprefix(b"\n")
        after_return = chunk.endswith(b"\r")
        yield chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk


def check_encoding(encoding: str) -> None:
    """Refuse a name that is not that of a text encoding."""
    try:
        sample = "\xe9\u65e5".encode(encoding, "ignore")
    except (LookupError, ValueError):
        raise InputError(
            f"there is no encoding {encoding!r}; give one such as cp1251, shift_jis or gbk"
        ) from None
    if sample and sample.isascii():
        raise InputError(f"{encoding} cannot be told from ASCII; convert such a file to UTF-8")


def decode(data: bytes, name: object, first_line: int = 1) -> str:
    """Read UTF-8, and name the line of any damage."""
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(f"{name}:{line}: not valid UTF-8 text") from None


def encodable(text: str) -> str:
    """Text that UTF-8 can hold. Half a surrogate pair, which an escape can spell, becomes `?`."""
    return text.encode(errors="replace").decode()


def visible(text: str) -> str:
    """Text with its control characters spelled out, so that it cannot drive a terminal."""
    return _STEERING.sub(lambda found: ascii(found[0])[1:-1], text)


def line_blocks(chunks: Iterable[bytes], name: object) -> Iterator[tuple[int, bytes]]:
    """Runs of whole lines, each with the number of its first."""
    number = 1
    rest = b""
    for chunk in chunks:
        first_end = chunk.find(b"\n")
        if len(rest) + (first_end if first_end >= 0 else len(chunk)) > limits.LINE_BYTES:
            limit = limits.spell(limits.LINE_BYTES)
            raise InputError(f"{name}:{number}: this line is longer than the limit of {limit}")
        block, end, rest = (rest + chunk).rpartition(b"\n")
        if end:
            yield number, block
            number += block.count(b"\n") + 1
    if rest:
        yield number, rest


def as_utf8(
    chunks: Iterable[bytes], name: object, legacy: str | None, notes: list[str] | None = None
) -> Iterator[bytes]:
    """As `as_text`, with the line ends as they are."""
    if legacy:
        check_encoding(legacy)
    legacy = legacy or _USUAL_LEGACY
    chunks = iter(chunks)
    chunk = next(chunks, b"")
    for magic, what in _NOT_TEXT.items():
        if chunk.startswith(magic):
            raise InputError(f"{name}: this is {what}")
    # A large file is never in memory whole, so its encoding is settled where it leaves ASCII.
    while chunk.isascii() and b"\0" not in chunk:
        yield chunk
        if not (chunk := next(chunks, b"")):
            return
    following = next(chunks, b"")
    opening = chunk + following
    encoding = legacy if _is_unicode(legacy) else json.detect_encoding(opening)
    if encoding == "utf-8" and not _is_utf8(opening, is_whole=not following):
        encoding = legacy
    converted = _converted(chain([chunk, following], chunks), encoding, name)
    first = next(converted, b"")  # binary data is refused here, and so gets no warning
    if not _is_unicode(encoding):
        (warn if notes is None else notes.append)(_not_unicode(name, opening, encoding))
    yield first.removeprefix(codecs.BOM_UTF8)
    yield from converted


def _converted(chunks: Iterable[bytes], encoding: str, name: object) -> Iterator[bytes]:
    """The chunks as UTF-8. Those that are so already pass as they are, damage included."""
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        yield from chunks
        return
    try:
        yield from (text.encode() for text in codecs.iterdecode(chunks, encoding))
    except UnicodeError:
        raise InputError(
            f"{name}: this is binary data, or is not all {encoding} text; if it is text, name its "
            "encoding with --encoding (utf-8 finds the line of a damaged byte)"
        ) from None


def _is_utf8(data: bytes, is_whole: bool) -> bool:
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data, final=is_whole)
    except UnicodeDecodeError:
        return False
    return True


def _is_unicode(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf")


def _not_unicode(name: object, data: bytes, encoding: str) -> str:
    """The warning, with a few words by which a reader can tell whether the reading is right."""
    found = _FOREIGN_WORD.finditer(data.decode(encoding, "replace"))
    words = dict.fromkeys(word[0] for word in islice(found, 100))
    shown = ", ".join(map(repr, islice(words, 3)))
    return (
        f"{name}: it is not Unicode, and was read as {encoding}, which gives {shown}; if that is "
        "wrong, name a table's encoding with --encoding, or convert the file to UTF-8"
    )
