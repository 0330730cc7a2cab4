"""Decides which steps `verify` takes for a folder, and in which order."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Literal

from msgspec.structs import replace

from foreseal.release import layout
from foreseal.release.checksums import parse_digest
from foreseal.release.folder import Folder, printable, worker_count
from foreseal.release.reader import Release, SmallFiles, open_folder, open_release
from foreseal.release.sealed import Broken, Sealed
from foreseal.schemas.findings import Finding
from foreseal.schemas.registry import built_in_names, find_protocol
from foreseal.support.errors import IncompleteError, InputError, public, warn
from foreseal.support.paths import StrPath, several
from foreseal.verify.files import Inventory, check_files
from foreseal.verify.identity import check_identity
from foreseal.verify.kinds import is_packed_receipt, kind_of, wrapped
from foreseal.verify.next_command import next_command
from foreseal.verify.page_copies import is_page_copy, page_folder
from foreseal.verify.report import Kind, Step, VerifyReport, report_of

_NEEDS_RELEASE = {
    "page": (
        "Its numbers and words: only the checksums of this leaderboard were checked, so pass its "
        "release as --release RELEASE"
    ),
    "receipt": "Its forecast and its time: this is a receipt, so pass its release as --release RELEASE",
    "roster": "Its entries and its time: this is a roster, so pass its release as --release RELEASE",
}


@public
def verify(
    release: StrPath,
    *,
    quick: bool = False,
    partial: bool = False,
    digest: str | None = None,
    expect: Literal["release"] | None = None,
    signers: StrPath | None = None,
    parents: Sequence[StrPath] = (),
    trust: Sequence[StrPath] = (),
    workers: int | None = None,
) -> VerifyReport:
    """Check a release, a version of a dataset, or the checksums of any sealed folder.

    A page, a receipt or a roster is `incomplete` here, since it is checked against its release:
    see `verify_page`, `verify_forecast` and `verify_roster`.

    Args:
        release: A folder, or a Hub address. A page may also be its zip, or the address of its Space.
        quick: Stop after the hashes and the identity.
        partial: Let listed files be absent. The verdict is then never `ok`.
        digest: The digest that you expect, as sha256:HEX, from a source that you trust.
        expect: With "release", any other sealed folder fails.
        signers: An allowed-signers file, one of whose keys must have signed.
        parents: Versions that it must descend from. They also hold any text withdrawn since.
        trust: Timestamp roots to trust, beside the built-in ones.
        workers: How many processes to use. By default, one for each core, up to 8.

    Returns:
        The verdict and the findings. A failure is a verdict, and raises nothing.

    Raises:
        InputError: There is no such folder, or an argument is unreadable.
        IncompleteError: The Hub could not be reached.
    """
    if expect not in (None, "release"):
        raise InputError(f"--expect takes the word release, not {expect!r}")
    workers = worker_count(workers)
    expected = parse_digest(digest) if digest is not None else None
    files = Step("files", ran=True)
    identity = Step("identity")
    is_copy = is_page_copy(release)
    if not is_copy and is_packed_receipt(release):
        return _needs_release("receipt", expect)
    kind: Kind = "page"
    with ExitStack() as copies:
        try:
            if is_copy:
                folder: Folder = copies.enter_context(page_folder(release, files, expected))
            else:
                folder = open_folder(release)
                kind = kind_of(folder)
            if kind in ("receipt", "roster") and not folder.has(layout.SUMS):
                return _needs_release(kind, expect)
            if folder.origin:
                files.notes.append(f"Read from {folder.origin}")
            inventory = check_files(folder, files, quick, partial, workers, kind)
        except Broken as broken:
            files.findings += broken.findings
            files.not_checked.append(f"Everything else, which needs a sound {layout.SUMS}")
            return report_of(kind, [files, identity])
        sealed = inventory.sealed
        check_identity(inventory, identity, expected, signers, trust)
        if kind != "release":
            identity.findings += _unexpected(expect)
            if kind == "folder":
                identity.findings += _not_descended(sealed, several(parents))
            steps = [files, identity, *_check_other(kind, folder, inventory, files, quick)]
            report = report_of(kind, steps, sealed.digest, absent=inventory.absent)
            if kind != "page" or report.findings:
                return report
            return replace(report, next_command=next_command(release, sealed, expected))

    small = SmallFiles(sealed)
    files.findings += [
        Finding("missing", name, f"a release needs this file, but {layout.SUMS} does not list it")
        for name in (layout.DATASET, layout.RECIPE)
        if quick and name not in sealed.hashes
    ]
    earlier = list(map(open_release, several(parents)))
    for each in earlier:
        if not layout.descends_from(sealed.hashes, each.digest):
            message = f"it does not descend from the --parent {each.digest}"
            identity.findings.append(Finding("lineage", layout.DATASET, message))
    deeper = Step("structure"), Step("derivation"), Step("lineage")
    if quick:
        deeper[0].not_checked.append("The contents and answers: --quick stops after the hashes")
    else:
        is_signed = signers is not None and identity.status == "ok"
        _check_release(small, inventory, identity, deeper, trust, workers, earlier, is_signed)
    steps = [files, identity, *deeper]
    return report_of(kind, steps, sealed.digest, small.is_synthetic, inventory.absent)


def require_verified(
    release: StrPath,
    *,
    opened: str | None,
    trust: Sequence[StrPath],
    digest: str | None = None,
    quick: bool = False,
    workers: int | None = None,
) -> VerifyReport:
    """For commands that must not build on a release unless it verifies.

    `opened` is the digest of what the command has read. Unlike the user's `digest`, it vouches for
    nothing.
    """
    report = verify(release, quick=quick, digest=digest, trust=trust, workers=workers)
    if report.digest and opened not in (None, report.digest):
        raise Broken(Finding("digest", layout.SUMS, "it changed while it was being read"))
    if report.findings:
        raise Broken(*report.findings)
    if not report and not report.excused:
        raise IncompleteError(f"{release}: it could not be verified in full", *report.not_checked)
    for gap in report.excused:
        warn(f"not checked: {gap}")
    return report


def _check_other(
    kind: Kind, folder: Folder, inventory: Inventory, files: Step, quick: bool
) -> list[Step]:
    """What is left to say of a sealed folder that is no release."""
    if kind != "folder":
        files.not_checked.append(_NEEDS_RELEASE[kind])
        if not quick:  # --quick asks for no more than the hashes
            files.whole = False
        return []
    steps = [] if quick else _check_folder(folder, inventory, files)
    if not steps:
        files.not_checked.append("The contents: checksums only, as this is not a Foreseal release")
    return steps


def _check_folder(folder: Folder, inventory: Inventory, files: Step) -> list[Step]:
    """The checks of a plain folder's contents, if it has a version or looks like a release."""
    for inner in wrapped(folder):
        files.lacks(f"{printable(inner)}: this is a release or a page; verify it by itself")
    listed = inventory.sealed.hashes
    if any(map(layout.is_about_versions, listed)):
        from foreseal.verify.versions import check_version  # its engine takes long to import

        return check_version(folder, inventory)
    structure = Step("structure")
    if layout.resembles_release(listed):
        from foreseal.verify.checking import Checking

        for name in built_in_names():
            Checking.of(find_protocol(name)).check_lookalike(inventory, structure)
    return [structure] if structure.ran else []


def _not_descended(sealed: Sealed, parents: Sequence[StrPath]) -> Iterator[Finding]:
    """Asked of a folder without a version too, or deleting its record would spare it this."""
    for digest in (Sealed(open_folder(each).locate).digest for each in parents):
        if f"{layout.earlier_version(digest)}/{layout.SUMS}" not in sealed.hashes:
            message = f"it does not descend from the --parent {digest}"
            yield Finding("lineage", layout.VERSION, message)


def _needs_release(kind: Kind, expect: str | None) -> VerifyReport:
    step = Step(kind, findings=_unexpected(expect), ran=True)
    step.lacks(_NEEDS_RELEASE[kind])
    return report_of(kind, [step])


def _unexpected(expect: str | None) -> list[Finding]:
    message = f"a release was expected, but neither this nor {layout.RECIPE} is Foreseal's"
    return [Finding("schema", layout.DATASET, message)] if expect else []


def _check_release(
    files: SmallFiles,
    inventory: Inventory,
    identity: Step,
    steps: tuple[Step, Step, Step],
    trust: Sequence[StrPath],
    workers: int,
    parents: Sequence[Release],
    is_signed: bool,
) -> None:
    # Each import waits until its step is due: --quick needs none, and a first release no lineage.
    from foreseal.verify.checking import Checking
    from foreseal.verify.contents import Contents
    from foreseal.verify.dating import check_dating
    from foreseal.verify.structure import check_structure

    structure, derivation, lineage = steps
    try:
        release = files.open()
    except IncompleteError as unknown:
        structure.lacks(str(unknown))
        return
    except Broken as broken:
        if layout.RECIPE in inventory.sealed.hashes.keys() - inventory.sound:  # step 1 has said why
            structure.lacks(f"The contents, which need a sound {layout.RECIPE}")
        else:
            structure.findings += broken.findings
        return
    structure.ran = True
    contents = Contents(release, inventory.sound, steps, workers)
    contents.parents = parents
    contents.is_signed = is_signed
    if contents.recipe is None:
        structure.whole = False
        derivation.lacks(f"The questions and answers, which need a sound {layout.RECIPE}")
    else:
        derivation.ran = True
        # One by one, since the check adds to this list too, and looks at what it has.
        for finding in check_structure(contents, contents.recipe):
            structure.findings.append(finding)
        protocol = release.protocol
        Checking.of(protocol).check(contents)
        derivation.notes.append(f"Checked by {protocol.package}, as the protocol {protocol.name}")
    if contents.is_whole:
        check_dating(release, identity)
    history = set(filter(layout.is_history, inventory.sealed.hashes))
    is_first = not history and contents.dataset and not contents.dataset.parent
    if is_first and not (contents.is_whole and release.recipe.rounds):
        lineage.ran = True
    elif not contents.is_whole or not history <= inventory.sound:
        lineage.lacks("The lineage, which needs the small files and the ancestors' copies")
    else:
        from foreseal.release.trust.anchors import load_trust
        from foreseal.verify.lineage import check_lineage

        check_lineage(contents, load_trust(trust), inventory.readable_attestations(), identity)
