"""What a release may not change of an ancestor, as far as the small files show it."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

from foreseal.release import layout
from foreseal.release.ancestors import ancestors
from foreseal.release.reader import Release
from foreseal.release.sealed import Broken
from foreseal.release.trust.receipts import Opening
from foreseal.schemas.findings import Finding
from foreseal.schemas.rounds import round_scope
from foreseal.support.compare import differences

T = TypeVar("T")


def open_rounds(release: Release) -> dict[tuple[str, str], Opening]:
    """The rounds that were open along a lineage, each as its own release stated it.

    Raises Broken if this release has changed a rule, round, question or answer since.
    """
    line = list(ancestors(release))
    if findings := [finding for ancestor in line for finding in changes_since(release, ancestor)]:
        raise Broken(*findings)
    return {
        (each.digest, period): Opening(round, each.recipe.not_before)
        for each in (release, *line)
        for period, round in each.recipe.rounds.items()
        if each.is_open(period)
    }


def changes_since(release: Release, ancestor: Release) -> Iterator[Finding]:
    source = f"the ancestor {ancestor.digest[:19]}"
    protocol = release.protocol
    if protocol is not ancestor.protocol:
        yield Finding("lineage", layout.RECIPE, f"its protocol is not that of {source}")
        return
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
    for name, hash in ancestor.sealed.hashes.items():
        if (
            layout.is_history(name) or name.startswith(protocol.fixed_folders)
        ) and release.sealed.hashes.get(name) != hash:
            yield Finding("lineage", name, f"it was changed or removed since {source}")


def _kept(now: Mapping[str, T], then: Mapping[str, T]) -> dict[str, T]:
    return {key: value for key, value in now.items() if key in then}
