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
from foreseal.release.trust.signing_times import dates_a_signature, signing_time
from foreseal.release.trust.timestamps import Trust
from foreseal.schemas.audits import FORMAT, SIGNATURE, STATEMENT, Statement
from foreseal.schemas.findings import Finding
from foreseal.schemas.manifests import too_new
from foreseal.support.errors import IncompleteError, excerpt
from foreseal.support.paths import StrPath


@dataclass(frozen=True)
class Audit:
    """A statement about `audited`, which is the release or an ancestor.

    `differences` are the auditor's answers where they differ, by id, and `answers` all of them as
    far as the statement tells. `files` are the sealed folder's.
    """

    digest: str
    statement: Statement
    audited: Release
    auditor: Auditor
    differences: dict[str, Any]
    answers: dict[str, Any]
    files: Files


def read_audit(folder: Path, release: Release, signers: StrPath | None, trust: Trust) -> Audit:
    """Raises Broken if the statement was changed, or is not about this lineage."""
    sealed = Sealed.at(folder)
    allowed = load_signers(signers, AUDIT_NAMESPACE)
    with Broken.inside(str(folder)):
        files = {STATEMENT: sealed.read(STATEMENT)}
        if SIGNATURE in sealed.hashes:
            stamps = (name for name in sealed.hashes if name.startswith(f"{SIGNATURE}."))
            files |= {
                name: sealed.read(name) for name in (SIGNATURE, *filter(dates_a_signature, stamps))
            }
            allowed = allowed and allowed.at(signing_time(files, SIGNATURE, trust))
        if reason := too_new(parse_document(files[STATEMENT], STATEMENT, dict), FORMAT):
            raise IncompleteError(f"{folder}: {reason}")
        statement = parse_document(files[STATEMENT], STATEMENT, Statement)
        line = {each.digest: each for each in (release, *ancestors(release))}
        if not (audited := line.get(statement.release)):
            message = f"it is about {statement.release}, which is not this release or an ancestor"
            raise Broken(Finding("lineage", STATEMENT, message))
        rounds = release.recipe.rounds.values()
        auditor = identify(files[STATEMENT], files.get(SIGNATURE), allowed, rounds)
        differences = _differences(statement, audited)
        answers = _all_answers(statement, audited, differences)
    return Audit(
        sealed.digest,
        statement,
        audited,
        auditor,
        differences,
        answers,
        files | {layout.SUMS: sealed.sums},
    )


def _differences(statement: Statement, release: Release) -> dict[str, Any]:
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


def _all_answers(
    statement: Statement, release: Release, differences: dict[str, Any]
) -> dict[str, Any]:
    if statement.format == 1:  # it does not say which answers agreed, unless that was all of them
        return differences if statement.unchecked else {**release.answers, **differences}
    protocol = release.protocol
    answers = {}
    for row in statement.audited:
        try:
            answer = msgspec.convert(row, protocol.answer_kind)
            if answer.id in answers or answer.id not in release.questions:
                raise ValueError("it is answered twice, or is no question of the release")
            for problem in protocol.problems(release.recipe, release.questions[answer.id], answer):
                raise ValueError(problem)
        except ValueError as error:
            raise Broken(
                Finding("schema", STATEMENT, f"{excerpt(row.get('id'))}: {error}")
            ) from None
        answers[answer.id] = answer
    return answers
