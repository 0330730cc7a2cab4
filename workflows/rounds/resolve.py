"""`resolve`: the next release of a lineage, with the answers of the periods that have ended."""

from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from foreseal.builders.build import too_recent
from foreseal.builders.corpus.extension import extend
from foreseal.builders.corpus.intake import Inputs, named_sources
from foreseal.builders.corpus.memberships import ImportedLabels
from foreseal.builders.report import BuildReport
from foreseal.release import layout
from foreseal.release.ancestors import ancestors
from foreseal.release.bundles import Files, read_bundle, under
from foreseal.release.folder import worker_count
from foreseal.release.reader import Release, open_release
from foreseal.release.sealed import Broken
from foreseal.release.trust.anchors import load_trust
from foreseal.release.trust.receipts import check_roster
from foreseal.release.trust.timestamps import Trust
from foreseal.release.write_seal import require_unsealed
from foreseal.schemas import rounds
from foreseal.schemas.periods import spell_time
from foreseal.schemas.recipe import About, Recipe, RoundTable
from foreseal.support.atomic import new_folder, require_vacant, write_files
from foreseal.support.dates import parse_day, parse_time
from foreseal.support.errors import CheckError, IncompleteError, InputError, public
from foreseal.support.paths import StrPath, several
from foreseal.verify.forecasts import published_roster
from foreseal.verify.inheritance import open_rounds
from foreseal.verify.steps import require_verified


@public
def resolve(
    release: StrPath,
    output: StrPath,
    *,
    sources: Sequence[StrPath],
    until: date | str,
    version: str,
    columns: Mapping[str, str] | None = None,
    rosters: Sequence[StrPath] = (),
    memberships: StrPath | None = None,
    open: str | None = None,
    deadline: datetime | str | None = None,
    closes: datetime | str | None = None,
    judge: str | None = None,
    embedder: str | None = None,
    trust: Sequence[StrPath] = (),
    skip_invalid: bool = False,
    allow_recent: bool = False,
    workers: int | None = None,
) -> BuildReport:
    """Verify a release, then build the next from its own rules and the papers up to `until`.

    `open` adds a round for that period, with `deadline` and `closes`, and for ideas its `judge`.
    """
    parent = open_release(release)
    try:
        recipe = _advance(parent.recipe, parse_day(until), version)
        times = {key: parse_time(v) for key, v in (("deadline", deadline), ("closes", closes)) if v}
        asked = msgspec.convert({**times, "judge": judge, "embedder": embedder}, RoundTable)
        recipe = _with_round(recipe, open, asked)
    except ValueError as error:
        raise InputError(str(error)) from None
    problems = [message for _, message in recipe.flaws()] + [too_recent(recipe, allow_recent)]
    if any(problems):
        raise InputError(*filter(None, problems))
    labels = _labels(parent.recipe, memberships)
    inputs = Inputs(
        named_sources(sources), columns or {}, labels, skip_invalid, worker_count(workers)
    )
    require_unsealed(Path(output))
    require_vacant(Path(output))
    require_verified(release, digest=parent.digest, trust=trust, workers=workers)
    files = _rosters(parent, rosters, load_trust(trust))
    with new_folder(Path(output)) as root:
        write_files(root, files)
        return extend(root, parent, recipe, inputs, _warnings(parent, recipe, files, open))


def _advance(recipe: Recipe, until: date, version: str) -> Recipe:
    if until <= recipe.corpus.until:
        raise InputError(f"--until must be later than the release's own, {recipe.corpus.until}")
    about = msgspec.convert(msgspec.to_builtins(recipe.dataset) | {"version": version}, About)
    return replace(recipe, dataset=about, corpus=replace(recipe.corpus, until=until))


def _with_round(recipe: Recipe, period: str | None, asked: RoundTable) -> Recipe:
    if period is None:
        if asked != RoundTable():
            raise InputError("--deadline, --closes, --judge and --embedder belong to --open")
        return recipe
    round = recipe.new_round(period, asked)
    if period in recipe.rounds:
        raise InputError(f"{period} is a round already, and its times cannot change")
    if recipe.has_ended(period) or period < recipe.periods[0]:
        raise InputError(f"{period} cannot be opened: it has ended, or precedes the first period")
    return replace(
        recipe.with_period(period), rounds=dict(sorted((recipe.rounds | {period: round}).items()))
    )


def _labels(recipe: Recipe, memberships: StrPath | None) -> ImportedLabels | None:
    labels = ImportedLabels.at(Path(memberships)) if memberships else None
    if (labels is None) != (recipe.labels == "derived"):
        need = "takes no --memberships" if labels else "needs --memberships for the new papers"
        raise InputError(f"the release's labels are {recipe.labels}, so it {need}")
    if labels and labels.labeller != recipe.labeller:
        raise InputError(f"{memberships}: its labeller is not the one that the release names")
    return labels


def _rosters(parent: Release, paths: Sequence[StrPath], trust: Trust) -> Files:
    files: dict[str, bytes] = {}
    chosen: dict[str, rounds.Roster] = {}
    open = open_rounds(parent)
    for path in several(paths):
        bundle = read_bundle(Path(path))
        with Broken.inside(str(path)):
            register = check_roster(bundle, open, trust)
        if register.void:
            error = CheckError if register.stamp.status == "valid" else IncompleteError
            raise error(f"{path}: {register.void}")
        period = register.roster.period
        published = published_roster(parent, period, open, trust)
        if chosen.setdefault(period, (published or register).roster) != register.roster:
            raise InputError(f"{path}: {period} has another roster already, and only one can count")
        if not published:
            files |= under(layout.roster(period), register.files)
    return files


def _warnings(parent: Release, recipe: Recipe, rosters: Files, opened: str | None) -> list[str]:
    warnings = [
        f"{period} is resolved without a roster, so its receipts score as unregistered"
        for period in parent.recipe.rounds
        if recipe.has_ended(period) > parent.recipe.has_ended(period)
        and f"{layout.roster(period)}/{rounds.ROSTER}" not in {*rosters, *parent.sealed.hashes}
    ]
    if recipe.dataset.version in (each.dataset.version for each in (parent, *ancestors(parent))):
        warnings.append(f"an ancestor has the version {recipe.dataset.version!r} too")
    if opened and (deadline := recipe.rounds[opened].deadline) < datetime.now(UTC):
        warnings.append(f"the deadline of {opened}, {spell_time(deadline)}, has passed already")
    return warnings
