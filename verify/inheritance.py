"""Decides whether a release changed what an ancestor fixed, as far as the small files show it."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import TypeVar

from msgspec.structs import replace

from foreseal.release import layout
from foreseal.release.ancestors import ancestors
from foreseal.release.corrections import amendment_of, amendments, voided_rounds
from foreseal.release.reader import Release
from foreseal.release.sealed import Broken
from foreseal.release.trust.receipts import Opening
from foreseal.schemas.findings import Finding
from foreseal.schemas.rounds import round_scope
from foreseal.support.compare import differences
from foreseal.verify.declared_changes import amendment_findings

T = TypeVar("T")


def open_rounds(release: Release) -> dict[tuple[str, str], Opening]:
    """The rounds that were open along a lineage, each as its own release stated it.

    Raises Broken if any release has changed a rule, round, question or answer, and not said so.
    """
    line = [release, *ancestors(release)]
    findings = list(changes_since(release, line[1])) if line[1:] else []
    for child, parent in pairwise(line[1:]):
        home = layout.ancestor(child.digest)
        findings += [
            each if layout.is_history(each.path) else replace(each, path=f"{home}/{each.path}")
            for each in changes_since(child, parent)
        ]
    if findings:
        raise Broken(*findings)
    return {
        (each.digest, period): Opening(round, each.recipe.not_before)
        for each in line
        for period, round in each.recipe.rounds.items()
        if each.is_open(period) and period not in voided_rounds(each)
    }


def changes_since(release: Release, parent: Release) -> Iterator[Finding]:
    """What a release has changed of its parent without the right to, or without declaring it."""
    source = f"the ancestor {parent.digest[:19]}"
    if release.protocol is not parent.protocol:
        yield Finding("lineage", layout.RECIPE, f"its protocol is not that of {source}")
        return
    if release.dataset.format < parent.dataset.format:
        yield Finding("lineage", layout.DATASET, f"its format is older than that of {source}")
    fixed = list(filter(layout.is_history, parent.sealed.hashes))
    if record := amendment_of(release):
        yield from amendment_findings(record, release, parent)
    else:
        yield from _moved(release, parent, source)
        yield from _asked_again(release, parent)
        folders = release.protocol.fixed_folders
        fixed += [name for name in parent.sealed.hashes if name.startswith(folders)]
        fixed += parent.recipe.dataset.files or ()
    for name in fixed:
        if release.sealed.hashes.get(name) != parent.sealed.hashes.get(name):
            yield Finding("lineage", name, f"it was changed or removed since {source}")


def _moved(release: Release, ancestor: Release, source: str) -> Iterator[Finding]:
    protocol = release.protocol
    # An answer that may still change is compared as if it had not, so that it only has to be there.
    answers = {
        id: answer if protocol.is_settled(ancestor.answers[id]) else ancestor.answers[id]
        for id, answer in _kept(release.answers, ancestor.answers).items()
    }
    rounds = set(map(round_scope, ancestor.recipe.rounds))
    scopes = {
        # A round keeps exactly its questions; any other scope may only grow.
        name: ids if name in rounds else tuple(sorted(set(ids) & set(ancestor.scopes[name])))
        for name, ids in _kept(release.scopes, ancestor.scopes).items()
    }
    pairs = {
        layout.RECIPE: (release.recipe.rewound(ancestor.recipe), ancestor.recipe),
        layout.QUESTIONS: (_kept(release.questions, ancestor.questions), ancestor.questions),
        layout.ANSWERS: (answers, ancestor.answers),
        layout.SCOPES: (scopes, ancestor.scopes),
    }
    for path, (now, then) in pairs.items():
        yield from (Finding("lineage", path, line) for line in differences(now, then, source))


def _asked_again(release: Release, parent: Release) -> Iterator[Finding]:
    """An amendment may take an answer out, but it stays public, so no new round may ask for it."""
    opened = sorted(release.recipe.rounds.keys() - parent.recipe.rounds.keys())
    if not opened or not amendments(parent):
        return
    for ancestor in ancestors(parent):
        for name in opened:
            for id in release.scopes.get(round_scope(name), ()):
                if id in ancestor.answers and release.protocol.is_scored(ancestor.answers[id]):
                    message = f"the round {name} asks {id}, which {ancestor.digest[:19]} answered"
                    yield Finding("lineage", layout.SCOPES, message)


def _kept(now: Mapping[str, T], then: Mapping[str, T]) -> dict[str, T]:
    return {key: value for key, value in now.items() if key in then}
