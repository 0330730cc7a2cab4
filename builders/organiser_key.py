"""The organiser's key, which `init` makes: it signs a benchmark's rosters and later releases."""

from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from foreseal.support.atomic import new_folder, write_files

FOLDER = "keys"
PRIVATE = "organiser"
# What the starter files have in the place of the public key.
PLACEHOLDER = b"ssh-ed25519 AAAA..."


def write_key(folder: Path) -> tuple[list[Path], bytes]:
    """Make a key in a folder of its own, which git overlooks. Returns its files and public line."""
    key = Ed25519PrivateKey.generate()
    public = key.public_key().public_bytes(
        serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
    )
    private = key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.OpenSSH,
        serialization.NoEncryption(),
    )
    files = {PRIVATE: private, f"{PRIVATE}.pub": public + b"\n", ".gitignore": b"*\n"}
    with new_folder(folder / FOLDER) as root:
        root.chmod(0o700)
        write_files(root, files)
        (root / PRIVATE).chmod(0o600)
    return [folder / FOLDER / name for name in files], public
