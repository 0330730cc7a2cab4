"""`audit`: find a release's answers again from one's own sources, and state what differs."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

from msgspec import to_builtins

from foreseal.builders.building import Building
from foreseal.builders.options import AuditOptions
from foreseal.release.corrections import voided_questions
from foreseal.release.reader import Release, open_release
from foreseal.release.trust.anchors import load_trust
from foreseal.release.trust.request_stamps import date_signature
from foreseal.release.trust.signatures import AUDIT_NAMESPACE
from foreseal.release.trust.signing_times import beside
from foreseal.release.trust.ssh_keygen import fingerprint_of, make_signature
from foreseal.release.write_seal import require_unsealed, seal_folder
from foreseal.schemas.audits import (
    FORMAT,
    SIGNATURE,
    STATEMENT,
    AnswerDifference,
    Recount,
    Statement,
)
from foreseal.schemas.base import Record
from foreseal.support import VERSION, canonical
from foreseal.support.atomic import new_folder, write_files
from foreseal.support.errors import CheckError, InputError, public, warn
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
    tsa: Sequence[str] = (),
    trust: Sequence[StrPath] = (),
    **options: Unpack[AuditOptions],
) -> AuditReport:
    """Compare a release with your own sources, and write a sealed statement of your answers.

    Honest harvests differ a little, so differences raise nothing. The report's `exit_code` is 1 if
    any changes an outcome.

    Args:
        release: A folder, or a Hub address.
        output: A new or empty folder.
        key: A private SSH key, which signs the statement.
        tsa: Addresses of RFC 3161 timestamp authorities for that signature, in place of DigiCert
            and Sigstore.
        trust: PEM files with roots to trust beside the built-in ones.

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
    is_synthetic = opened.recipe.dataset.synthetic
    require_unsealed(Path(output))
    with new_folder(Path(output)) as root:
        with TemporaryDirectory(dir=root) as scratch:
            statement = _statement(opened, find(opened, Path(scratch)))
        files = {STATEMENT: canonical.document(statement)}
        if key is not None:
            files[SIGNATURE], fingerprint = make_signature(files[STATEMENT], key, AUDIT_NAMESPACE)
            stamped, warnings = date_signature(
                files[SIGNATURE], tsa, load_trust(trust), is_synthetic
            )
            files |= beside(SIGNATURE, stamped.files if stamped else {})
            for each in warnings:
                warn(each)
        write_files(root, files)
        digest = seal_folder(root).digest
    return AuditReport(digest, is_synthetic, fingerprint, statement)


def _statement(release: Release, recount: Recount) -> Statement:
    ours = {id: each for id, each in sorted(recount.answers.items()) if _may_be_told(release, id)}
    outcome = release.protocol.outcome
    ids = (release.answers.keys() & ours.keys()) - voided_questions(release)
    shared = {id: release.answers[id] for id in sorted(ids)}
    if not ours:
        raise InputError(
            "your sources answer none of the release's questions, but for withheld or open ones"
        )
    differences = tuple(
        AnswerDifference(
            id, outcome(theirs) != outcome(ours[id]), to_builtins(theirs), to_builtins(ours[id])
        )
        for id, theirs in shared.items()
        if theirs != ours[id]
    )
    unchecked = len(release.answers) - len(shared)
    counting = (id for id, each in ours.items() if release.protocol.is_scored(each))
    return Statement(
        format=FORMAT,
        release=release.digest,
        tool_version=VERSION,
        papers=recount.papers,
        checked=len(shared),
        unchecked=unchecked,
        answers=differences,
        unanswered=tuple(id for id in counting if id not in shared),
        audited=tuple(map(to_builtins, ours.values())),
    )


def _may_be_told(release: Release, id: str) -> bool:
    """A statement is published, so it gives away no withheld answer, and none that teams still seek."""
    protocol = release.protocol
    recipe = release.recipe
    if id in release.answers:
        return True
    if (question := release.questions.get(id)) is None or protocol.is_committed(recipe, question):
        return False
    round = recipe.rounds.get(protocol.period_of(question))
    return round is None or recipe.dataset.synthetic or round.closes < datetime.now(UTC)
