"""Reading a zip only if every program would unpack the same files from it.

A zip tells of each file twice, before its bytes and in a directory at the end, and programs differ
in which they believe. So the two must agree, and no byte may belong to neither.
"""

import io
import stat
import struct
import zipfile
import zlib
from dataclasses import dataclass

from foreseal.support import limits
from foreseal.support.errors import excerpt

_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_DIRECTORY_ENTRY_BYTES = 46
_HAS_PASSWORD = 0x1
_SIZES_FOLLOW = 0x8
_IS_UTF8 = 0x800
_MOST_WITHOUT_ZIP64 = 0xFFFF
# The extra fields for times and owners. Others can give a file a second name, or make it a link.
_HARMLESS_FIELDS = (0x000A, 0x5455, 0x5855, 0x7855, 0x7875)


class UnsoundZip(ValueError):
    """Why a zip is not read."""


@dataclass(frozen=True)
class ZipMember:
    """A file, or a folder if its name ends in a slash."""

    name: str
    size: int
    crc: int
    is_deflated: bool
    packed: memoryview

    def content(self) -> bytes:
        """Never more than `size` bytes, whatever was packed."""
        try:
            data = self._inflated() if self.is_deflated else bytes(self.packed)
        except zlib.error:
            data = None
        if data is None or (len(data), zlib.crc32(data)) != (self.size, self.crc):
            raise UnsoundZip(f"its file {excerpt(self.name)} is damaged")
        return data

    def _inflated(self) -> bytes | None:
        inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        data = inflater.decompress(self.packed, self.size + 1)
        return data if inflater.eof and not inflater.unused_data else None


def zip_members(data: bytes) -> dict[str, ZipMember]:
    """Each member by its name, with none unpacked yet. Raises UnsoundZip."""
    members: dict[str, ZipMember] = {}
    position = 0
    directory = _directory(data)
    for entry in directory:
        if entry.orig_filename in members:
            raise UnsoundZip(f"it holds {excerpt(entry.orig_filename)} twice")
        if entry.header_offset != position:
            raise UnsoundZip("it has bytes that belong to none of its files")
        _require_plain(entry)
        members[entry.orig_filename], position = _member_at(data, entry)
    size = sum(_DIRECTORY_ENTRY_BYTES + len(_raw_name(e)) + len(e.extra) for e in directory)
    if data[position + size :] != _ending(len(directory), position, size):
        raise UnsoundZip("it has bytes that belong to none of its files")
    return members


def _directory(data: bytes) -> list[zipfile.ZipInfo]:
    try:
        entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except (zipfile.BadZipFile, ValueError, NotImplementedError, OverflowError, struct.error):
        raise UnsoundZip("it is no zip, or was cut short") from None
    if len(entries) > limits.MEMBERS:
        raise UnsoundZip(f"it holds more than the limit of {limits.MEMBERS:,} files")
    return entries


def _require_plain(entry: zipfile.ZipInfo) -> None:
    name = excerpt(entry.orig_filename)
    kind = stat.S_IFDIR if entry.orig_filename.endswith("/") else stat.S_IFREG
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, kind):
        raise UnsoundZip(f"its file {name} is a link, or no regular file")
    is_usual = entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
    if entry.flag_bits & _HAS_PASSWORD or not is_usual:
        raise UnsoundZip(f"its file {name} has a password or a rare method")


def _member_at(data: bytes, entry: zipfile.ZipInfo) -> tuple[ZipMember, int]:
    """The member that a directory's entry points to, and where the next one must begin."""
    ambiguous = UnsoundZip(f"programs may differ on its file {excerpt(entry.orig_filename)}")
    name_at = entry.header_offset + _HEADER.size
    if name_at > len(data):
        raise ambiguous
    mark, flags, method, *sizes, name_bytes, extra_bytes = _HEADER.unpack_from(
        data, entry.header_offset
    )
    extra_at = name_at + name_bytes
    start = extra_at + extra_bytes
    end = start + entry.compress_size
    is_deflated = entry.compress_type == zipfile.ZIP_DEFLATED
    member = ZipMember(
        entry.orig_filename, entry.file_size, entry.CRC, is_deflated, memoryview(data)[start:end]
    )
    stated = [entry.CRC, entry.compress_size, entry.file_size]
    # Sizes may follow only what shows by itself where it ends.
    if flags & _SIZES_FOLLOW and (is_deflated or start == end):
        if sizes[1] not in (0, entry.compress_size) or len(data) < end + 16:
            raise ambiguous
        after, *sizes = struct.unpack_from("<4s3I", data, end)
        if after != b"PK\7\x08":
            raise ambiguous
        end += 16
    elif flags & _SIZES_FOLLOW:
        raise ambiguous
    in_header = (mark, flags, method, sizes, data[name_at:extra_at])
    in_directory = (b"PK\3\4", entry.flag_bits, entry.compress_type, stated, _raw_name(entry))
    extras = (data[extra_at:start], entry.extra)
    if in_header != in_directory or not all(map(_is_harmless, extras)):
        raise ambiguous
    return member, end


def _raw_name(entry: zipfile.ZipInfo) -> bytes:
    return entry.orig_filename.encode("utf-8" if entry.flag_bits & _IS_UTF8 else "cp437")


def _is_harmless(extra: bytes) -> bool:
    position = 0
    while position + 4 <= len(extra):
        field, size = struct.unpack_from("<HH", extra, position)
        if field not in _HARMLESS_FIELDS:
            return False
        position += 4 + size
    return position == len(extra)


def _ending(count: int, start: int, size: int) -> bytes:
    """All that may follow a directory of so many entries and bytes."""
    few = min(count, _MOST_WITHOUT_ZIP64)
    ending = struct.pack("<4s4x2H2I2x", b"PK\5\6", few, few, size, start)
    if count == few:
        return ending
    record = struct.pack("<4sQ2H8x4Q", b"PK\6\6", 44, 45, 45, count, count, size, start)
    return record + struct.pack("<4s4xQI", b"PK\6\7", start + size, 1) + ending
