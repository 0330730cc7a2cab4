"""Text files as people save them, delivered as UTF-8 with LF line ends."""

import codecs
import gzip
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from foreseal.support import limits
from foreseal.support.errors import InputError

_CHUNK = 4 * limits.MIB
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or a workbook; unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save the sheet as CSV",
    b"\xfd7zXZ": "compressed with xz; unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it, or use gzip",
    b"BZh91AY": "compressed with bzip2; unpack it, or use gzip",
    b"version https://git-lfs": "a Git LFS pointer; run `git lfs pull`",
}


def read_text(path: Path) -> str:
    return decode(read_whole(text_chunks(path), path), path)


def read_whole(chunks: Iterable[bytes], name: object) -> bytes:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > limits.DOCUMENT_BYTES:
            raise InputError(
                f"{name}: larger than the limit of {limits.spell(limits.DOCUMENT_BYTES)}"
            )
    return bytes(data)


def decode(data: bytes, name: object, first_line: int = 1) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(f"{name}:{line}: not valid UTF-8 text; save the file as UTF-8") from None


def encodable(text: str) -> str:
    """JSON and YAML escapes can spell half a surrogate pair, which UTF-8 cannot. It becomes `?`."""
    return text.encode(errors="replace").decode()


def text_chunks(path: Path) -> Iterator[bytes]:
    """A file's text in pieces of any length. Damaged UTF-8 is left for the parser to place."""
    return as_text(byte_chunks(path), path)


def as_text(chunks: Iterable[bytes], name: object) -> Iterator[bytes]:
    held = b""
    for chunk in _as_utf8(iter(chunks), name):
        chunk, held = held + chunk, b""
        if b"\r" in chunk:
            if chunk.endswith(b"\r"):  # its line feed may open the next chunk
                chunk, held = chunk[:-1], b"\r"
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield chunk
    if held:
        yield b"\n"


def line_blocks(chunks: Iterable[bytes], name: object) -> Iterator[tuple[int, bytes]]:
    """Runs of whole lines, each with the number of its first."""
    number, rest = 1, b""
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


def lines(chunks: Iterable[bytes], name: object) -> Iterator[str]:
    for number, block in line_blocks(chunks, name):
        # Not splitlines, which would also split at U+2028.
        yield from decode(block, name, number).split("\n")


def byte_chunks(path: Path) -> Iterator[bytes]:
    """A file's bytes, unpacked if it is gzip."""
    with path.open("rb") as file:
        if not file.peek(2).startswith(b"\x1f\x8b"):
            yield from iter(lambda: file.read(_CHUNK), b"")
            return
        allowed = limits.unpacked(path.stat().st_size)
        try:
            with gzip.open(file) as unpacked:
                while chunk := unpacked.read(_CHUNK):
                    if unpacked.tell() > allowed:
                        raise InputError(
                            f"{path}: it unpacks to more than the limit of {limits.spell(allowed)} "
                            "for a file of its size; if that is right, unpack it first"
                        )
                    yield chunk
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(
                f"{path}: damaged or cut gzip data ({error}); fetch it again"
            ) from None


def _as_utf8(chunks: Iterator[bytes], name: object) -> Iterator[bytes]:
    head = next(chunks, b"")
    for magic, what in _NOT_TEXT.items():
        if head.startswith(magic):
            raise InputError(f"{name}: this is {what}")
    if wide := _wide_encoding(head):
        yield from _transcode(chain([head], chunks), wide, name)
        return
    declared = head.startswith(codecs.BOM_UTF8)
    chunks = chain([head.removeprefix(codecs.BOM_UTF8)], chunks)
    for chunk in chunks:
        if chunk.isascii():
            yield chunk
            continue
        rest = chain([chunk, following := next(chunks, b"")], chunks)
        legacy = not declared and _is_legacy(chunk + following[:3])
        yield from _transcode(rest, "windows-1252", name) if legacy else rest
        return


def _is_legacy(data: bytes) -> bool:
    """Whether bytes beyond ASCII are Windows-1252 text, rather than UTF-8 with some damage."""
    # Windows-1252 all but never forms a valid UTF-8 sequence, so a single one decides.
    return data.decode(errors="ignore").isascii()


def _wide_encoding(head: bytes) -> str | None:
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    zeros = [byte == 0 for byte in head[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False, True, False] else None


def _transcode(chunks: Iterable[bytes], encoding: str, name: object) -> Iterator[bytes]:
    try:
        for text in codecs.iterdecode(chunks, encoding):
            yield text.encode()
    except UnicodeError:
        raise InputError(
            f"{name}: neither UTF-8 nor whole {encoding} text; save it as UTF-8"
        ) from None
