"""`audit`: find a release's answers again from one's own sources, and state what differs."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

from msgspec import to_builtins

from foreseal.builders.building import Building
from foreseal.builders.options import AuditOptions
from foreseal.release.corrections import voided_questions
from foreseal.release.reader import Release, open_release
from foreseal.release.trust.signatures import AUDIT_NAMESPACE
from foreseal.release.trust.ssh_keygen import fingerprint_of, make_signature
from foreseal.release.write_seal import require_unsealed, seal
from foreseal.schemas.audits import SIGNATURE, STATEMENT, AnswerDifference, Recount, Statement
from foreseal.schemas.base import Record
from foreseal.support import VERSION, canonical
from foreseal.support.atomic import new_folder, write_files
from foreseal.support.errors import CheckError, InputError, public
from foreseal.support.options import taking, with_options
from foreseal.support.paths import StrPath


class AuditReport(Record, frozen=True):
    """The statement that was written. `digest` is its folder's, and `key` signed it."""

    digest: str
    synthetic: bool
    key: str | None
    statement: Statement

    @property
    def exit_code(self) -> int:
        contradicts = any(each.changes_outcome for each in self.statement.answers)
        return CheckError.exit_code if contradicts else 0


@public
@taking(AuditOptions)
def audit(
    release: StrPath,
    output: StrPath,
    *,
    key: StrPath | None = None,
    **options: Unpack[AuditOptions],
) -> AuditReport:
    """Compare a release with your own sources, and write a sealed statement of every difference.

    Honest harvests differ a little, so differences raise nothing. The report's `exit_code` is 1 if
    any changes an outcome.

    Args:
        release: A folder, or a Hub address.
        output: A new or empty folder.
        key: A private SSH key, which signs the statement.

    Returns:
        The statement, and the digest of its folder.

    Raises:
        CheckError: A file of the release was changed.
        InputError: A source is unreadable, or gives none of the release's answers.
    """
    opened = open_release(release)
    protocol = opened.protocol
    find = with_options(Building.of(protocol).audit, f"the protocol {protocol.name}", **options)
    fingerprint = None if key is None else fingerprint_of(key)  # fails before the long part
    require_unsealed(Path(output))
    with new_folder(Path(output)) as root:
        with TemporaryDirectory(dir=root) as scratch:
            statement = _statement(opened, find(opened, Path(scratch)))
        files = {STATEMENT: canonical.document(statement)}
        if key is not None:
            files[SIGNATURE], fingerprint = make_signature(files[STATEMENT], key, AUDIT_NAMESPACE)
        write_files(root, files)
        digest = seal(root).digest
    return AuditReport(digest, opened.recipe.dataset.synthetic, fingerprint, statement)


def _statement(release: Release, recount: Recount) -> Statement:
    ours = recount.answers
    outcome = release.protocol.outcome
    ids = (release.answers.keys() & ours.keys()) - voided_questions(release)
    shared = {id: release.answers[id] for id in sorted(ids)}
    if not shared:
        raise InputError("your sources answer none of the questions that the release answers")
    differences = tuple(
        AnswerDifference(
            id, outcome(theirs) != outcome(ours[id]), to_builtins(theirs), to_builtins(ours[id])
        )
        for id, theirs in shared.items()
        if theirs != ours[id]
    )
    unchecked = len(release.answers) - len(shared)
    return Statement(
        1, release.digest, VERSION, recount.papers, len(shared), unchecked, differences
    )
