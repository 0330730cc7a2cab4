"""Bounds on input, far above real use, so that a broken file is refused before it fills memory."""

MIB = 1 << 20

LINE_BYTES = 8 * MIB
MANIFEST_BYTES = 64 * MIB
DOCUMENT_BYTES = 256 * MIB  # any other file that is parsed whole
NESTING = 64

# A compressed file may always grow to DOCUMENT_BYTES, and beyond that to this multiple of its size.
EXPANSION = 100


def unpacked(size: int) -> int:
    return max(DOCUMENT_BYTES, EXPANSION * size)


def spell(size: int) -> str:
    return f"{size // MIB:,} MiB"
