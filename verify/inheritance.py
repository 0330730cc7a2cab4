"""What a release may not change of an ancestor, as far as the small files show it."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, time
from typing import TypeVar

from msgspec.structs import replace

from foreseal.release import layout
from foreseal.release.ancestors import ancestors
from foreseal.release.reader import Release
from foreseal.release.sealed import Broken
from foreseal.release.trust.receipts import Opening
from foreseal.schemas.findings import Finding
from foreseal.schemas.recipe import Recipe
from foreseal.schemas.rounds import round_scope
from foreseal.support.compare import differences

T = TypeVar("T")

_INHERITED = ("codebooks/", f"{layout.LINEAGE}/", f"{layout.ROSTERS}/")


def open_rounds(release: Release) -> dict[tuple[str, str], Opening]:
    """The rounds that were open along a lineage, each as its own release stated it.

    Raises Broken if this release has changed a rule, round, question or answer since.
    """
    line = list(ancestors(release))
    if findings := [finding for ancestor in line for finding in changes(release, ancestor)]:
        raise Broken(*findings)
    return {
        (each.digest, period): Opening(round, _not_before(each.recipe))
        for each in (release, *line)
        for period, round in each.recipe.rounds.items()
        if not each.recipe.has_ended(period)
    }


def _not_before(recipe: Recipe) -> datetime | None:
    """A release of real papers cannot exist before its last day of papers is over."""
    return None if recipe.dataset.synthetic else datetime.combine(recipe.corpus.until, time(), UTC)


def changes(release: Release, ancestor: Release) -> Iterator[Finding]:
    source = f"the ancestor {ancestor.digest[:19]}"
    rounds = set(map(round_scope, ancestor.recipe.rounds))
    scopes = {
        # A round keeps exactly its questions; any other scope may only grow.
        name: ids if name in rounds else tuple(sorted(set(ids) & set(ancestor.scopes[name])))
        for name, ids in _kept(release.scopes, ancestor.scopes).items()
    }
    pairs = {
        layout.RECIPE: (_rewound(release.recipe, ancestor.recipe), ancestor.recipe),
        layout.QUESTIONS: (_kept(release.questions, ancestor.questions), ancestor.questions),
        layout.ANSWERS: (_kept(release.answers, ancestor.answers), ancestor.answers),
        layout.SCOPES: (scopes, ancestor.scopes),
    }
    for path, (now, then) in pairs.items():
        yield from (Finding("lineage", path, line) for line in differences(now, then, source))
    for name, hash in ancestor.sealed.hashes.items():
        if name.startswith(_INHERITED) and release.sealed.hashes.get(name) != hash:
            yield Finding("lineage", name, f"it was changed or removed since {source}")


def _kept(now: Mapping[str, T], then: Mapping[str, T]) -> dict[str, T]:
    return {key: value for key, value in now.items() if key in then}


def _rewound(now: Recipe, then: Recipe) -> Recipe:
    """A recipe with all that `resolve` may change taken back, so that it should equal the old one."""
    if type(now) is not type(then):
        return now
    return replace(
        now.with_periods_of(then),
        dataset=replace(then.dataset, name=now.dataset.name, synthetic=now.dataset.synthetic),
        corpus=replace(now.corpus, until=min(now.corpus.until, then.corpus.until)),
        rounds={p: r for p, r in now.rounds.items() if p in then.rounds or then.has_ended(p)},
    )
