"""The demo's timestamp authority, kept running so that a round can be rehearsed offline."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

from foreseal.release.trust.anchors import load_trust
from foreseal.support.atomic import write_file
from foreseal.support.errors import IncompleteError, InputError, public
from foreseal.support.paths import StrPath
from foreseal.workflows.demo import authority


@contextmanager
def practice_authority(root: StrPath, *, port: int = 0) -> Iterator[str]:
    """Run a timestamp authority on this machine, to rehearse a round. It proves nothing to others.

    Use it in a `with` block. Its key is new each time, lasts a day, and is deleted at the end.

    Args:
        root: The PEM file to trust. The new root is added to it, so earlier stamps still verify.
        port: The port on 127.0.0.1. With 0, any free one.

    Yields:
        The address to pass as `tsa`.

    Raises:
        InputError: The port is taken, or `root` is a file of something other than roots.
        IncompleteError: openssl is not installed.
    """
    with ExitStack() as running:
        yield _start(running, Path(root), port)


@public
def _start(running: ExitStack, root: Path, port: int) -> str:
    if not shutil.which("openssl"):
        raise IncompleteError("the practice authority needs openssl on the PATH")
    earlier = b""
    if root.exists():
        load_trust([root])  # refuses a file that was named by mistake
        earlier = root.read_bytes().rstrip() + b"\n"
    home = Path(running.enter_context(TemporaryDirectory()))
    authority.create(home)
    turn = Lock()

    def answer(query: bytes) -> bytes:
        with turn:  # openssl keeps the query and its serial number in files
            return authority.reply(home, query)

    try:
        address = running.enter_context(authority.serve(answer, port))
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise InputError(
            f"port {port} is in use; stop the authority that has it, or pass another --port"
        ) from None
    write_file(root, earlier + (home / "root.pem").read_bytes())
    return address
