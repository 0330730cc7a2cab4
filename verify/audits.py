"""Decides whether an auditor's sealed statement is about this release, and quotes it truly."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from foreseal.release import layout
from foreseal.release.ancestors import ancestors
from foreseal.release.bundles import Files
from foreseal.release.reader import Release
from foreseal.release.sealed import Broken, Sealed, parse_document
from foreseal.release.trust.anchors import load_signers
from foreseal.release.trust.audits import Auditor, identify
from foreseal.release.trust.signatures import AUDIT_NAMESPACE
from foreseal.schemas.audits import SIGNATURE, STATEMENT, Statement
from foreseal.schemas.findings import Finding
from foreseal.schemas.manifests import too_new
from foreseal.support.errors import IncompleteError
from foreseal.support.paths import StrPath


@dataclass(frozen=True)
class Audit:
    """A statement about `audited`, which is the release or an ancestor.

    `answers` are the auditor's, by id, where they differ. `files` are the sealed folder's.
    """

    digest: str
    statement: Statement
    audited: Release
    auditor: Auditor
    answers: dict[str, Any]
    files: Files


def read_audit(folder: Path, release: Release, signers: StrPath | None) -> Audit:
    """Raises Broken if the statement was changed, or is not about this lineage."""
    sealed = Sealed.at(folder)
    allowed = load_signers(signers, AUDIT_NAMESPACE)
    with Broken.inside(str(folder)):
        files = {STATEMENT: sealed.read(STATEMENT)}
        if SIGNATURE in sealed.hashes:
            files[SIGNATURE] = sealed.read(SIGNATURE)
        if reason := too_new(parse_document(files[STATEMENT], STATEMENT, dict), 1):
            raise IncompleteError(f"{folder}: {reason}")
        statement = parse_document(files[STATEMENT], STATEMENT, Statement)
        line = {each.digest: each for each in (release, *ancestors(release))}
        if not (audited := line.get(statement.release)):
            message = f"it is about {statement.release}, which is not this release or an ancestor"
            raise Broken(Finding("lineage", STATEMENT, message))
        rounds = release.recipe.rounds.values()
        auditor = identify(files[STATEMENT], files.get(SIGNATURE), allowed, rounds)
        answers = _answers(statement, audited)
    return Audit(
        sealed.digest, statement, audited, auditor, answers, files | {layout.SUMS: sealed.sums}
    )


def _answers(statement: Statement, release: Release) -> dict[str, Any]:
    protocol = release.protocol
    answers = {}
    for each in statement.answers:
        try:
            released, audited = (
                msgspec.convert(row, protocol.answer_kind) for row in (each.released, each.audited)
            )
            if released != release.answers.get(each.id) or audited.id != each.id:
                raise ValueError("it misquotes the release's answer")
            if each.changes_outcome != (protocol.outcome(released) != protocol.outcome(audited)):
                raise ValueError("it misstates whether the outcome changes")
            for problem in protocol.problems(release.recipe, release.questions[each.id], audited):
                raise ValueError(problem)
        except ValueError as error:
            raise Broken(Finding("schema", STATEMENT, f"{each.id}: {error}")) from None
        answers[each.id] = audited
    return answers
