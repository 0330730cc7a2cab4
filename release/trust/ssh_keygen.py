"""Making signatures. ssh-keygen does it, so passphrases and agents work as their owner expects."""

import shutil
import subprocess
from pathlib import Path

from foreseal.release.trust.signatures import NAMESPACE, signing_key
from foreseal.support.errors import IncompleteError, InputError
from foreseal.support.paths import StrPath


def make_signature(message: bytes, key: StrPath) -> tuple[bytes, str]:
    """A signature, and the fingerprint of its key."""
    if not Path(key).is_file():
        raise InputError(f"{key}: no such key file")
    if not (program := shutil.which("ssh-keygen")):
        raise IncompleteError("signing needs ssh-keygen; install OpenSSH 8.2 or later")
    command = [program, "-Y", "sign", "-n", NAMESPACE, "-f", str(Path(key).absolute())]
    result = subprocess.run(command, input=message, capture_output=True, check=False)
    if result.returncode:
        cause = " ".join(result.stderr.decode(errors="replace").replace("@", "").split())
        raise InputError(f"{key}: ssh-keygen could not sign with it: {cause}")
    try:
        return result.stdout, signing_key(result.stdout, message)
    except ValueError as error:
        raise InputError(f"{key}: its signature could not be verified: {error}") from None
