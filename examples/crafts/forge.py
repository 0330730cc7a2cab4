"""Copy a release, reverse one answer, and renew every checksum, as a careful forger would.

Usage: python forge.py RELEASE COPY
"""

import shutil
import sys
from hashlib import sha256
from pathlib import Path

import foreseal

copy = Path(shutil.copytree(sys.argv[1], sys.argv[2]))
answers = copy / "references/answers.jsonl"
honest = answers.read_bytes()
forged = honest.replace(b'["gain"]', b'["loss"]', 1)
answers.write_bytes(forged)

old, new = (sha256(data).hexdigest().encode() for data in (honest, forged))
for manifest in (copy / "dataset.json", copy / "croissant.json"):
    manifest.write_bytes(manifest.read_bytes().replace(old, new))
foreseal.seal(copy)
print("Reversed one answer, and renewed every checksum.")
