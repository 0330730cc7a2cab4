"""The files inside a file: through gzip, zstd, xz, bzip2, zip and tar, told apart by content."""

import io
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from foreseal.support import limits
from foreseal.support.atomic import NO_ROOM
from foreseal.support.errors import ForesealError, InputError
from foreseal.support.file_names import lies_beside_data

INSPECT_JOURNAL = "_journal/start.json"
_CHUNK = 4 * limits.MIB
_SIGNATURES = {
    "gzip": re.compile(rb"\x1f\x8b"),
    "zstd": re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"),
    "xz": re.compile(rb"\xfd7zXZ\0"),
    "bzip2": re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P)"),
    "zip": re.compile(rb"PK\x03\x04|PK\x05\x06"),
    "tar": re.compile(rb".{257}ustar(?:\0|  \0)", re.DOTALL),
}


@dataclass(frozen=True)
class Unpacked:
    """One file's bytes, to be read once. `path` is set if they lie on disk just as they are."""

    name: str
    head: bytes
    chunks: Iterator[bytes]
    path: Path | None = None
    is_workbook: bool = False


def unpack(path: Path, name: str, data: bytes | None = None) -> Iterator[Unpacked]:
    """Each file that `path` holds, or itself. Read one before asking for the next.

    `data` stands for the file's bytes, if they are in memory already.
    """
    with path.open("rb") if data is None else io.BytesIO(data) as file:
        size = path.stat().st_size if data is None else len(data)
        on_disk = path if data is None and path.is_file() else None
        yield from _Unpacker(name, limits.unpacked(size)).files(file, name, 0, on_disk)


def unpack_one(path: Path, data: bytes | None = None) -> Generator[Unpacked, None, None]:
    """The one file that `path` holds, or itself. An archive of several is refused."""
    first = None
    for file in unpack(path, str(path), data):
        if first:
            raise InputError(
                f"{path}: it holds several files, {first} and {file.name}; unpack it, and name "
                "the file or folder that is meant"
            )
        first = file.name
        yield file


def archive_files(data: bytes, name: str, limit: int) -> dict[str, bytes] | None:
    """Every file of a zip or a tar, which may be compressed, as it is and by its path inside.

    Args:
        data: The archive.
        name: What messages call it.
        limit: The most bytes that it may unpack to.

    Returns:
        The files, or None if this is no archive. A workbook is none.

    Raises:
        InputError: It is damaged, passes a limit, or has a link, a repeated name or one that
            leads out of it.
    """
    files: dict[str, bytes] = {}
    size = 0
    for file in _Verbatim(name, limit).files(io.BytesIO(data), name, 0):
        if file.name == name:
            return None
        inside = PureWindowsPath(file.name.removeprefix(f"{name}/"))  # it takes either slash
        leads_out = inside.anchor or ".." in inside.parts
        if leads_out or not inside.parts:
            raise InputError(f"{file.name}: this name leads out of the archive")
        if inside.as_posix() in files:
            raise InputError(f"{file.name}: the archive holds this name twice")
        content = read_whole(file.chunks, file.name)
        files[inside.as_posix()] = content
        size += len(content)
        if size > limit:
            raise too_large(name, limit)
    return files


def read_whole(chunks: Iterable[bytes], name: object) -> bytes:
    """Join the pieces of a file, up to the limit on what is held in memory."""
    data = io.BytesIO()
    for chunk in chunks:
        if data.tell() + len(chunk) > limits.DOCUMENT_BYTES:
            limit = limits.spell(limits.DOCUMENT_BYTES)
            raise InputError(f"{name}: larger than the limit of {limit}")
        data.write(chunk)
    return data.getvalue()


def read_packed(path: Path, name: object) -> bytes:
    """A file's own bytes, even if it is compressed, up to the same limit."""
    with path.open("rb") as file:
        return read_whole(_chunks(file), name)


def too_large(name: object, allowed: int) -> InputError:
    return InputError(
        f"{name}: it unpacks to more than the limit of {limits.spell(allowed)} for a file of its size"
    )


@contextmanager
def damage_named(name: object, kind: str) -> Iterator[None]:
    """Report whatever a format's library raises. None of them keeps to one kind of error."""
    try:
        yield
    except (ForesealError, MemoryError):
        raise
    except Exception as error:
        if getattr(error, "errno", None) in NO_ROOM:
            raise
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"{name}: damaged or cut {kind} data ({cause}); fetch it again") from None


class _Unpacker:
    """The opener of one file's layers, which share one allowance of bytes and of members."""

    def __init__(self, name: str, allowed: int) -> None:
        self.name = name
        self.allowed = allowed
        self.size = 0
        self.members = 0

    def spend(self, size: int) -> None:
        self.size += size
        if self.size > self.allowed:
            raise too_large(self.name, self.allowed)

    def files(
        self, file: IO[bytes], name: str, depth: int, path: Path | None = None
    ) -> Iterator[Unpacked]:
        head = file.read(512)
        stream = io.BufferedReader(_Resumed(head, file))
        chunks = _chunks(stream)
        kind = next((kind for kind, mark in _SIGNATURES.items() if mark.match(head)), None)
        if kind is None:
            yield Unpacked(name, head, chunks, path)
        elif depth == limits.PACKINGS:
            raise InputError(f"{name}: it is packed more than the limit of {depth} times over")
        elif kind == "zip":
            seekable = file if path else io.BytesIO(read_whole(chunks, name))
            yield from self._zip(seekable, name, depth)
        elif kind == "tar":
            yield from self._some(self._tar(stream, name, depth), name)
        else:
            inner = _Metered(_decompressed(stream, kind), name, kind, self)
            yield from self.files(io.BufferedReader(inner), name, depth + 1)

    def _zip(self, file: IO[bytes], name: str, depth: int) -> Iterator[Unpacked]:
        import zipfile

        with damage_named(name, "zip"):
            archive = zipfile.ZipFile(file)
        members = [each for each in archive.infolist() if self._holds_data(each.filename)]
        if INSPECT_JOURNAL in archive.namelist():  # a log of Inspect is one file
            file.seek(0)
            yield Unpacked(name, b"", _chunks(file))
            return
        for member in archive.infolist():
            # zipfile unpacks the other methods without a bound.
            is_usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            has_password = member.flag_bits & 1
            if has_password or not is_usual:
                raise InputError(
                    f"{name}: this zip has a password or a rare method; unpack it first"
                )
        if "[Content_Types].xml" in archive.namelist():  # a workbook is one file
            size = sum(member.file_size for member in archive.infolist())
            self.spend(size)
            # A sheet is slow to read, so it gets less room than other packed files.
            allowed = max(limits.WORKBOOK_BYTES, limits.EXPANSION * file.seek(0, io.SEEK_END))
            if size > allowed:
                raise too_large(name, allowed)
            file.seek(0)
            yield Unpacked(name, b"", _chunks(file), is_workbook=True)
            return
        if {"mimetype", "content.xml"} <= set(archive.namelist()):
            raise InputError(f"{name}: this is an OpenDocument file; save it as .xlsx or CSV")

        def contents() -> Iterator[Unpacked]:
            for member in members:
                with damage_named(name, "zip"):
                    inner = io.BufferedReader(_Metered(archive.open(member), name, "zip", self))
                yield from self._member(inner, f"{name}/{member.filename}", depth + 1)

        yield from self._some(contents(), name)

    def _tar(self, stream: IO[bytes], name: str, depth: int) -> Iterator[Unpacked]:
        import tarfile

        with damage_named(name, "tar"), tarfile.open(fileobj=stream, mode="r|") as archive:
            for member in archive:
                if not self._holds_data(member.name) or member.isdir():
                    continue
                if not member.isfile() or member.issparse():
                    raise InputError(f"{name}/{member.name}: this is not a regular file")
                inner = io.BufferedReader(_Metered(archive.extractfile(member), name, "tar", None))
                yield from self._member(inner, f"{name}/{member.name}", depth + 1)
            # tarfile takes a cut or damaged header for the end; a true end is followed by zeros.
            are_zeros = [not chunk.strip(b"\0") for chunk in _chunks(archive.fileobj)]
            if not are_zeros or not all(are_zeros):
                raise ValueError("it does not end as an archive does")

    def _holds_data(self, member: str) -> bool:
        self.members += 1
        if self.members > limits.MEMBERS:
            raise InputError(
                f"{self.name}: it holds more than the limit of {limits.MEMBERS:,} files"
            )
        return not member.endswith("/") and self._wants(member)

    def _wants(self, member: str) -> bool:
        return not lies_beside_data(member)

    def _member(self, file: IO[bytes], name: str, depth: int) -> Iterator[Unpacked]:
        return self.files(file, name, depth)

    @staticmethod
    def _some(files: Iterator[Unpacked], name: str) -> Iterator[Unpacked]:
        if (first := next(files, None)) is None:
            raise InputError(f"{name}: this archive holds no file of data")
        yield first
        yield from files


class _Verbatim(_Unpacker):
    """An opener that gives an archive's members as they are, since any bytes may look like a packing."""

    def _wants(self, member: str) -> bool:
        return True

    def _member(self, file: IO[bytes], name: str, depth: int) -> Iterator[Unpacked]:
        yield Unpacked(name, b"", _chunks(file))


def _chunks(file: Any) -> Iterator[bytes]:
    return iter(lambda: file.read(_CHUNK), b"")


def _decompressed(stream: IO[bytes], kind: str) -> Any:
    if kind == "zstd":
        import pyarrow

        return pyarrow.CompressedInputStream(stream, "zstd")
    import bz2
    import gzip
    import lzma

    opener: Any = {"gzip": gzip.open, "xz": lzma.open, "bzip2": bz2.open}[kind]
    return opener(stream)


class _Resumed(io.RawIOBase):
    """A stream with the bytes that were read from it put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or int(self._rest.readinto(buffer))


class _Metered(io.RawIOBase):
    """A library's stream, with its errors named and its bytes charged to an allowance."""

    def __init__(self, stream: Any, name: str, kind: str, payer: _Unpacker | None) -> None:
        self._stream = stream
        self._name = name
        self._kind = kind
        self._payer = payer

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with damage_named(self._name, self._kind):
            size = int(self._stream.readinto(buffer))
        if self._payer:
            self._payer.spend(size)
        return size
