"""Decides whether bytecode beside a sealed script is harmless.

`import score` would run it in the script's place. It is harmless if Python would not load it, or if
it is what the script compiles to.
"""

import subprocess
import sys
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from typing import Literal

from foreseal.support import limits

State = Literal["harmless", "other code", "unknown"]

_HEADER_BYTES = 16
_SAME = 0
_DIFFERENT = 10
# Reading crafted bytecode can crash Python, so another process does it. Nothing is executed.
_COMPARE = f"""
import marshal, pathlib, sys
script, cached = (pathlib.Path(each).read_bytes() for each in sys.argv[1:])
found = marshal.loads(cached[{_HEADER_BYTES}:])
honest = [compile(script, "", "exec", dont_inherit=True, optimize=level) for level in range(3)]
sys.exit({_SAME} if found in honest else {_DIFFERENT})
"""


def state_of(cached: Path) -> State:
    """Of a file in `__pycache__`."""
    script = cached.parent.with_name(f"{cached.name.partition('.')[0]}.py")
    if not script.is_file():
        return "harmless"
    if not cached.is_file() or cached.stat().st_size > limits.LINE_BYTES:
        return "unknown"
    header = cached.read_bytes()[:_HEADER_BYTES]
    if not _would_load(header, script):
        return "harmless"
    if not header.startswith(MAGIC_NUMBER):
        return "unknown"
    command = [sys.executable, "-I", "-S", "-c", _COMPARE, str(script), str(cached)]
    try:
        code = subprocess.run(command, capture_output=True, timeout=20, check=False).returncode
    except subprocess.TimeoutExpired:
        return "unknown"
    if code == _SAME:
        return "harmless"
    return "other code" if code == _DIFFERENT else "unknown"


def _would_load(header: bytes, script: Path) -> bool:
    """By any version of Python. The script's time is not compared, since a copy changes it."""
    if len(header) < _HEADER_BYTES or header[2:4] != b"\r\n":
        return False
    is_by_hash = header[4] & 1
    return bool(is_by_hash) or int.from_bytes(header[12:], "little") == script.stat().st_size
