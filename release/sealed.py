"""Reading from a sealed folder. Nothing is handed out unless those very bytes hash as listed."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from foreseal.release.checksums import digest_of, parse_sums, sha256, stray_sums
from foreseal.release.folder import explain_mismatch, hash_files, require_folder
from foreseal.release.layout import SUMS
from foreseal.schemas.findings import Finding
from foreseal.support import canonical, limits
from foreseal.support.errors import CheckError, InputError

T = TypeVar("T")


class Broken(CheckError):
    """A sealed file cannot be used. `verify` records the findings; other commands stop."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*map(str, findings))
        self.findings = findings

    @staticmethod
    @contextmanager
    def inside(folder: str) -> Iterator[None]:
        """Report the findings of a block under the folder that it was looking at."""
        try:
            yield
        except Broken as broken:
            moved = (Finding(f.code, f"{folder}/{f.path}", f.message) for f in broken.findings)
            raise Broken(*moved) from None


def read_bounded(path: Path, name: str, limit: int | None = limits.DOCUMENT_BYTES) -> bytes:
    if not path.is_file():  # also keeps us from opening a pipe or a device
        raise Broken(Finding("missing", name, "there is no such regular file"))
    if limit is not None and path.stat().st_size > limit:
        message = f"it is larger than the limit of {limits.spell(limit)}"
        raise Broken(Finding("bad-manifest" if name == SUMS else "schema", name, message))
    return path.read_bytes()


def parse_document(data: bytes, name: str, kind: type[T]) -> T:
    try:
        return canonical.parse_document(data, kind)
    except ValueError as error:
        line = f"line {error.lineno}: " if hasattr(error, "lineno") else ""
        raise Broken(Finding("schema", name, line + canonical.explain(error))) from None


def require_as_listed(paths: Mapping[str, Path], listed: Mapping[str, str]) -> None:
    """For files too large to read whole. Raises Broken for the first that has another hash."""
    for name, actual in hash_files(paths).items():
        if actual != listed[name]:
            raise Broken(explain_mismatch(name, paths[name], listed[name], actual))


class Sealed:
    """A folder as its SHA256SUMS describes it. `locate` finds a file on disk by its name."""

    def __init__(self, locate: Callable[[str], Path]) -> None:
        self.locate = locate
        self.sums = read_bounded(locate(SUMS), SUMS, limits.MANIFEST_BYTES)
        self.digest = digest_of(self.sums)
        hashes, findings = parse_sums(self.sums)
        self.hashes: Mapping[str, str] = hashes
        if findings:
            raise Broken(*findings)

    @classmethod
    def at(cls, root: Path) -> "Sealed":
        require_folder(root)
        if not (root / SUMS).exists():
            near = (
                path for pattern in ("*", f"*/{SUMS}", f"*/*/{SUMS}") for path in root.glob(pattern)
            )
            mend = stray_sums(path.relative_to(root).as_posix() for path in near)
            problem = f"{root}: there is no {SUMS} here, so this is not a sealed folder"
            raise InputError(f"{problem}; {mend}" if mend else problem)
        return cls(root.joinpath)

    def require_digest(self, expected: str | None) -> None:
        if expected not in (None, self.digest):
            raise Broken(Finding("digest", SUMS, f"the digest is {self.digest}, not {expected}"))

    def read(self, name: str, limit: int | None = limits.DOCUMENT_BYTES) -> bytes:
        if name not in self.hashes:
            raise Broken(Finding("missing", name, f"it is needed, but {SUMS} does not list it"))
        path = self.locate(name)
        data = read_bounded(path, name, limit)
        if (actual := sha256(data)) != self.hashes[name]:
            raise Broken(explain_mismatch(name, path, self.hashes[name], actual))
        return data

    def document(self, name: str, kind: type[T]) -> T:
        return parse_document(self.read(name), name, kind)

    def rows(self, name: str, kind: type[T]) -> list[T]:
        lines = self.read(name, limit=None).split(b"\n")
        if not lines[-1]:
            lines.pop()
        records = []
        for number, line in enumerate(lines, 1):
            try:
                records.append(canonical.parse_row(line, kind))
            except ValueError as error:
                message = f"line {number}: {canonical.explain(error)}"
                raise Broken(Finding("schema", name, message)) from None
        return records
