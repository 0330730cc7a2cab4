"""The corrections along a lineage: their records, what they took away, and what a round ranks under."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from foreseal.release import layout
from foreseal.release.ancestors import oldest_first
from foreseal.release.reader import Release
from foreseal.schemas.amendments import Amendment, RuleChange
from foreseal.schemas.manifests import too_new
from foreseal.schemas.recipe import Recipe, Round
from foreseal.schemas.rounds import round_scope
from foreseal.support import canonical
from foreseal.support.errors import IncompleteError, InputError, suggest


def amendment_of(release: Release) -> Amendment | None:
    """The record by which a release corrects its parent, if it does."""
    parent = release.dataset.parent
    if not parent or (name := layout.amendment(parent)) not in release.sealed.hashes:
        return None
    if reason := too_new(release.files.document(name, dict)):
        raise IncompleteError(f"{name}: {reason}")
    record: Amendment = release.files.document(name, Amendment)
    return record


@lru_cache(maxsize=4)
def amendments(release: Release) -> tuple[Amendment, ...]:
    """Every amendment up to this release, the oldest first."""
    if not any(map(layout.is_amendment, release.sealed.hashes)):
        return ()
    return tuple(filter(None, map(amendment_of, oldest_first(release))))


def withdrawn(release: Release) -> set[str]:
    """The ids of the papers that no release of this lineage may hold again."""
    return {id for each in amendments(release) for id in each.withdrawn}


def voided_questions(release: Release) -> set[str]:
    return {id for each in amendments(release) for id in each.voided_questions}


def voided_rounds(release: Release) -> dict[str, Amendment]:
    """The rounds that were called off, each with the amendment that did it."""
    return {name: each for each in amendments(release) for name in each.voided_rounds}


def standing_rounds(release: Release) -> dict[str, Round]:
    """The rounds that were not called off."""
    voided = voided_rounds(release)
    return {name: each for name, each in release.recipe.rounds.items() if name not in voided}


def is_decided(release: Release, round: str) -> bool:
    """Whether every question of a round has an answer that only an amendment can change."""
    ids = release.scopes.get(round_scope(round), ())
    answers = release.answers
    is_settled = release.protocol.is_settled
    return bool(ids) and all(id in answers and is_settled(answers[id]) for id in ids)


@lru_cache(maxsize=32)
def as_ranked(release: Release, scope: str) -> Release:
    """A release with the rules that a round opened with, and with its first final answers.

    In any other scope, the answers that were committed to stand as they were first revealed. It is
    the release itself where nothing differs. Only the scope's own rows may be read from it.
    """
    round = next((name for name in release.recipe.rounds if round_scope(name) == scope), None)
    if round is None:
        return _as_committed(release, scope)
    if not amendments(release):
        return release
    line = oldest_first(release)
    if voiding := voided_rounds(release).get(round):
        first = next(each for each in line if each.digest == voiding.parent)
    else:
        decided = (each for each in line if round in each.recipe.rounds and is_decided(each, round))
        first = next(decided, release)
    answers: dict[str, Any] = {}
    for each in line[: line.index(first) + 1]:
        for id in filter(each.answers.__contains__, first.scopes.get(scope, ())):
            if id not in answers or not release.protocol.is_settled(answers[id]):
                answers[id] = each.answers[id]
    view = release.view()
    view.recipe = first.recipe
    view.scopes = first.scopes
    view.questions = first.questions
    view.answers = answers
    since = filter(None, map(amendment_of, line[line.index(first) + 1 :]))
    is_amended = any(each.rules for each in since) or _rows(view, scope) != _rows(release, scope)
    return view if is_amended else release


def _as_committed(release: Release, scope: str) -> Release:
    protocol = release.protocol
    recipe = release.recipe
    is_revealed = protocol.has_commitment(recipe) and not protocol.is_withholding(recipe)
    if release.dataset.format < 3 or not is_revealed:
        return release
    first = next(each for each in oldest_first(release) if not protocol.is_withholding(each.recipe))
    fixed = {
        id: each for id, each in first.questions.items() if protocol.is_committed(recipe, each)
    }
    ids = set(release.scopes.get(scope, ())) - fixed.keys()
    ids |= fixed.keys() & first.scopes.get(scope, ())
    view = release.view()
    view.scopes = {**release.scopes, scope: tuple(sorted(ids))}
    view.questions = {**release.questions, **fixed}
    view.answers = {
        **release.answers,
        **{id: first.answers[id] for id in fixed if id in first.answers},
    }
    return view if _rows(view, scope) != _rows(release, scope) else release


def rule_changes(old: Recipe, new: Recipe) -> tuple[RuleChange, ...]:
    """Each value that differs between two recipes, but for the version and what is derived."""
    before, after = (
        dict(_values(canonical.parse_row(canonical.row(each), dict), ())) for each in (old, new)
    )
    unlisted = (("dataset", "version"), *new.derived_keys)
    return tuple(
        RuleChange(key, before.get(key), after.get(key))
        for key in sorted(before.keys() | after.keys())
        if before.get(key) != after.get(key) and key[:2] not in unlisted
    )


def own_files(release: Release) -> dict[str, str]:
    """The hashes of the listed files that the maintainer added, and the format does not define."""
    protocol = release.protocol
    ours = {*layout.WRITTEN, *protocol.notices, *protocol.data_files(release.recipe)}
    ours.update(protocol.attachments(release.recipe, release.sealed.hashes))
    listed = release.sealed.hashes.items()
    return {name: hash for name, hash in listed if name not in ours and not layout.is_history(name)}


def _rows(release: Release, scope: str) -> list[object]:
    ids = release.scopes.get(scope, ())
    return [(release.questions.get(id), release.answers.get(id)) for id in ids]


def _values(value: Any, key: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Records are held to these keys for good, so this must never change."""
    if isinstance(value, list) and value and all(isinstance(v, dict) and "id" in v for v in value):
        yield key, [each["id"] for each in value]
        value = {each["id"]: each for each in value}
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _values(inner, (*key, name))
    else:
        yield key, value


def open_round(release: Release, period: str | None) -> str:
    """The round that is meant: the one named, or else the only one that is open."""
    voided = voided_rounds(release)
    if period in voided:
        raise InputError(f"{period} was voided in version {voided[period].version}")
    unresolved = list(filter(release.is_open, standing_rounds(release)))
    if not unresolved:
        raise InputError("the release has no open round")
    if period is None and len(unresolved) > 1:
        raise InputError(
            f"several rounds are open; name one of {', '.join(unresolved)} with --round"
        )
    if period is not None and period not in unresolved:
        raise InputError(f"{period} is not an open round{suggest(period, unresolved)}")
    return period or unresolved[0]
