"""`load`: verify, copy what is needed to a private folder, and let `datasets` read only that."""

import atexit
import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from foreseal.forecast.forecasting import Forecasting
from foreseal.release import layout
from foreseal.release.checksums import parse_digest
from foreseal.release.folder import Folder, LocalFolder
from foreseal.release.reader import Release, SmallFiles, is_remote, open_folder
from foreseal.release.sealed import Sealed
from foreseal.release.tables.configs import card_header
from foreseal.support.atomic import write_files
from foreseal.support.errors import InputError, public
from foreseal.support.paths import StrPath
from foreseal.workflows.load.checked import Expectation, copy_checked, fetch_verified
from foreseal.workflows.load.request import LoadRequest


@public
def load(
    source: StrPath,
    config: str | None = None,
    *,
    split: str | Sequence[str] | None = None,
    digest: str | None = None,
    signers: StrPath | None = None,
    trust: Sequence[StrPath] = (),
) -> Any:
    """Verify a sealed dataset or a release, and load it as `datasets.load_dataset` would.

    Args:
        source: A folder, or a Hub address such as hf://datasets/OWNER/NAME@REVISION.
        config: One of the configs that its card lists. By default, the card's default one.
        split: As `datasets` takes it, such as "test" or "train[:10%]". By default, all.
        digest: The digest that you expect, as sha256:HEX, from a source that you trust.
        signers: An allowed-signers file, one of whose keys must have signed.
        trust: Timestamp roots to trust, beside the built-in ones.

    Returns:
        A `Dataset` for a split, or else a `DatasetDict`.

    Raises:
        CheckError: It does not verify, or is not what was expected.
        IncompleteError: It could not be verified in full, or the Hub could not be reached.
        InputError: It is not sealed, has no such config or split, or `datasets` is not installed.
    """
    if not find_spec("datasets"):
        raise InputError('load is an extra: pip install ".[datasets]"')
    expected = Expectation(None if digest is None else parse_digest(digest), signers, trust)
    folder = _sealed_folder(source)
    sealed = Sealed(folder.locate)
    sealed.require_digest(expected.digest)  # first, so that a wrong seal has nothing fetched
    if not folder.origin:
        expected.require_ok(Path(source), sealed)
    request = LoadRequest.of(card_header(sealed.read, sealed.hashes), sealed.hashes, config, split)
    home = Path(mkdtemp(prefix="foreseal-load-"))
    try:
        data = home / "data"
        if folder.origin:
            fetch_verified(folder, sealed, request.files, expected, data)
            _keep_only(request.files, data)
        else:
            copy_checked(folder, sealed, request.files, data)
        write_files(data, {layout.CARD: request.card.encode()})
        loaded = _read(data, home / "cache", request.config, split)
        if request.config == "questions" and (files := SmallFiles(sealed)).is_ours:
            loaded = _with_text(loaded, files.open())
    except BaseException:
        shutil.rmtree(home, ignore_errors=True)
        raise
    # What was loaded is mapped from these files, and so is whatever the user makes of it.
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    return loaded


def _sealed_folder(source: StrPath) -> Folder:
    if not is_remote(source) and not Path(source).exists():
        raise InputError(
            f"{source}: no such folder; write a Hub address as hf://datasets/OWNER/NAME@REVISION"
        )
    if not (folder := open_folder(source)).has(layout.SUMS):
        raise InputError(f"{source}: it has no {layout.SUMS}, so there is nothing to verify it by")
    return folder


def _keep_only(names: frozenset[str], root: Path) -> None:
    for name in (folder := LocalFolder(root)).names - names:
        folder.locate(name).unlink()


def _read(data: Path, cache: Path, config: str, split: Any) -> Any:
    """The cache is new, so it cannot be stale. The card's sizes are of splits that may not be here."""
    import datasets

    try:
        return datasets.load_dataset(
            str(data), config, split=split, cache_dir=str(cache), verification_mode="no_checks"
        )
    except Exception as error:  # a wrong card makes it fail in any way
        if isinstance(error, MemoryError | OSError) and not isinstance(error, FileNotFoundError):
            raise
        cause = error.__cause__ or error
        raise InputError(f"it is verified, but `datasets` cannot load it: {cause}") from error


def _with_text(loaded: Any, release: Release) -> Any:
    """Questions whose rows do not spell them out get the words that a forecaster is given."""
    if isinstance(loaded, dict):
        return type(loaded)({name: _with_text(each, release) for name, each in loaded.items()})
    if isinstance(loaded, list):
        return [_with_text(each, release) for each in loaded]
    if "text" in loaded.column_names:
        return loaded
    shown = Forecasting.of(release.protocol).shown
    texts = [shown(release, release.questions[id])["text"] for id in loaded["id"]]
    return loaded.add_column("text", texts)
