"""The floor of `verify`: hash every listed file on two threads, and do nothing else."""

import hashlib
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def matches(line: str) -> bool:
    listed, name = line.split("  ", 1)
    with (root / name).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == listed


root = Path(sys.argv[1])
with ThreadPoolExecutor(2) as pool:
    sys.exit(not all(pool.map(matches, (root / "SHA256SUMS").read_text().splitlines())))
