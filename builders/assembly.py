"""From a protocol's draft to a sealed release."""

from collections.abc import Collection, Iterator, Mapping
from datetime import UTC, datetime
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

from foreseal.builders.building import Building
from foreseal.builders.card.readme import front_matter
from foreseal.builders.draft import Draft
from foreseal.builders.report import BuildReport
from foreseal.release import layout
from foreseal.release.checksums import sha256
from foreseal.release.folder import hash_files, walk
from foreseal.release.reader import Release, SmallFiles
from foreseal.release.sealed import Sealed
from foreseal.release.undoing import kept_of
from foreseal.release.write_seal import write_seal
from foreseal.schemas.manifests import Evaluator, describe
from foreseal.schemas.recipe import Recipe, Scopes
from foreseal.schemas.rounds import round_scope
from foreseal.schemas.rules import Rules
from foreseal.schemas.times import spell_time
from foreseal.support import VERSION, canonical
from foreseal.support.atomic import write_files
from foreseal.support.errors import InputError
from foreseal.verify.openings import opening_problems
from foreseal.verify.rows import draft_problems, empty_rounds

_BY_ID = attrgetter("id")


class AnsweredEarly(InputError):
    """A real round has answers, though it has not closed."""


def assemble(root: Path, protocol: Rules, draft: Draft, parent: Release | None) -> BuildReport:
    """Complete and seal a staging folder, which may hold bulk files and a lineage already."""
    recipe = draft.recipe
    questions = sorted(draft.questions, key=_BY_ID)
    answers = sorted(draft.answers, key=_BY_ID)
    if problems := list(islice(draft_problems(protocol, recipe, questions, answers), 100)):
        raise InputError(*problems)
    hashes = dict(draft.hashes)
    hashes |= hash_files({name: root / name for name in walk(root) if name not in hashes})

    def write(files: Mapping[str, bytes]) -> None:
        write_files(root, files)
        hashes.update({name: sha256(data) for name, data in files.items()})

    scopes = protocol.scopes(recipe, questions)
    if problems := list(empty_rounds(recipe, scopes)):
        raise InputError(*problems)
    if problems := list(_answered_early(protocol, recipe, scopes, answers)):
        raise AnsweredEarly(*problems)
    write(draft.files)
    write(
        {
            layout.RECIPE: canonical.document(recipe),
            layout.QUESTIONS: canonical.rows(questions),
            layout.ANSWERS: canonical.rows(answers),
            layout.SCOPES: canonical.document(scopes),
        }
    )
    if absent := [name for name in protocol.data_files(recipe) if name not in hashes]:
        raise InputError(*(f"the protocol {protocol.name} made no {name}" for name in absent))
    data_files = {name: hashes[name] for name in (*layout.DATA_FILES, *protocol.data_files(recipe))}
    declared = None
    if program := Building.of(protocol).evaluator():
        write({layout.EVALUATOR: program})
        declared = Evaluator("score.py", hashes[layout.EVALUATOR])
    rows = protocol.row_digests(recipe, root.joinpath)
    dataset = describe(
        protocol, recipe, data_files, parent.digest if parent else None, VERSION, declared, rows
    )
    write({layout.DATASET: canonical.document(dataset)})
    if parent:
        write(kept_of(parent, lambda name: (root / name).read_bytes(), hashes))
    # The card describes the release as a reader will find it, so that is sealed without it first.
    write_seal(root, hashes)
    release = Release(SmallFiles(Sealed.at(root)), protocol)
    release.recipe = recipe
    release.scopes = scopes
    release.questions = {each.id: each for each in questions}
    release.answers = {each.id: each for each in answers}
    if problems := [problem for each, problem in opening_problems(release) if each is release]:
        raise InputError(*problems)
    write(front_matter(release, draft.card))
    digest = write_seal(root, hashes)
    answered = release.answers.keys()
    unanswered = [
        name for name in recipe.rounds if answered.isdisjoint(scopes.get(round_scope(name), ()))
    ]
    head_starts = [each for name in unanswered for each in protocol.head_start(recipe, name)]
    return draft.report(
        digest=digest,
        name=recipe.dataset.name,
        version=recipe.dataset.version,
        synthetic=recipe.dataset.synthetic,
        questions=len(questions),
        scopes={name: len(ids) for name, ids in scopes.items()},
        warnings=(*draft.warnings, *head_starts),
    )


def _answered_early(
    protocol: Rules, recipe: Recipe, scopes: Scopes, answers: Collection[Any]
) -> Iterator[str]:
    """Teams could still enter with the outcome in hand. A synthetic round may be rehearsed."""
    now = datetime.now(UTC)
    ahead = {name: each for name, each in recipe.rounds.items() if now < each.closes}
    if recipe.dataset.synthetic or not ahead:
        return
    known = {each.id for each in answers if protocol.is_scored(each)}
    for name, round in ahead.items():
        if not known.isdisjoint(scopes[round_scope(name)]):
            yield (
                f"{name} closes at {spell_time(round.closes)}, and cannot have answers before then; "
                "wait, or leave its answers out"
            )
