"""The steps that make a release: the first from the recipe, and each later one by `resolve`."""

import subprocess
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from foreseal.builders.assembly import AnsweredEarly
from foreseal.builders.build import build
from foreseal.builders.building import Building, Plan
from foreseal.builders.recipes import with_chain
from foreseal.builders.report import BuildReport
from foreseal.release import layout
from foreseal.release.ancestors import ancestors
from foreseal.release.reader import Release, open_release
from foreseal.release.trust.ssh_keygen import fingerprint_of
from foreseal.schemas.times import spell_time
from foreseal.support.atomic import write_files
from foreseal.support.errors import IncompleteError, InputError
from foreseal.workflows.advance.job import AdvanceJob, Head
from foreseal.workflows.advance.schedule import missed, plan
from foreseal.workflows.advance.shelves import Releases, generation
from foreseal.workflows.attest import sign
from foreseal.workflows.rounds.close import require_organiser
from foreseal.workflows.rounds.resolve import resolve


def first_release(job: AdvanceJob, releases: Releases) -> None:
    if job.config.recipe is None:
        raise InputError(f"{releases.place} holds no release; publish one, or name a `recipe`")
    if job.dry_run:
        job.did("release", None, f"the first, from {job.config.recipe}")
        return
    _fetch(job)
    folder = job.scratch / "first"
    report = build(job.place(job.config.recipe), folder, **_table_options(job))
    _publish(job, releases, folder, report, None)


def next_release(job: AdvanceJob, head: Head, releases: Releases) -> bool:
    """Resolve what has ended and open what is next. Returns whether a release was published."""
    parent = head.release
    job.losses += [
        f"{name} was never opened, and its deadline has passed; remove it from the config"
        for name in missed(parent.recipe, job.config, job.now)
    ]
    due = plan(parent, job.config, job.now)
    if due is None and not _page_lacks_roster(job, head):
        return False
    due = due or Plan()
    if job.dry_run and due.until:
        opening = f"; opens {due.opens}" if due.opens else ""
        job.did("release", None, due.holds + opening)
        return False
    if not job.dry_run:
        _fetch(job)
    folder = Path(mkdtemp(dir=job.scratch), "release")
    try:
        report = (_from_sources if due.until else _from_tables)(job, head, due, folder)
    except AnsweredEarly as early:
        job.warnings += [f"the next release waits: {each}" for each in early.problems]
        return False
    if not report or not _is_news(job, head, open_release(folder)):
        return False
    _publish(job, releases, folder, report, parent)
    return not job.dry_run


def _from_sources(job: AdvanceJob, head: Head, due: Plan, folder: Path) -> BuildReport | None:
    try:
        report = _resolve(job, head, due, folder)
        assert due.until
        Building.of(head.release.protocol).require_complete(head.release.recipe, report, due.until)
    except InputError as error:
        waits = f"a release of {due.holds} is due, and waits for its sources"
        raise IncompleteError(waits, *error.problems) from None
    return report


def _from_tables(job: AdvanceJob, head: Head, due: Plan, folder: Path) -> BuildReport | None:
    """A round whose questions have not come yet must not hold back the answers to the last."""
    if due.opens:
        try:
            return _resolve(job, head, due, folder)
        except AnsweredEarly:
            raise
        except InputError as error:
            job.warnings.append(f"{due.opens} cannot be opened yet: {error.problems[0]}")
    outcome = job.config.outcome
    has_tables = job.found((*outcome.questions, *outcome.answers, *outcome.documents))
    is_due = has_tables or _page_lacks_roster(job, head)
    return _resolve(job, head, Plan(), folder) if is_due else None


def _page_lacks_roster(job: AdvanceJob, head: Head) -> bool:
    """Whether a roster cannot wait for its round's answers, as the page would be in doubt till then."""
    release = head.release
    has_standings = job.config.entries or not all(map(release.is_open, head.rounds))
    waiting = (name for name in head.inbox_rosters() if not head.examiner.roster(name))
    return bool(job.config.page and has_standings and any(waiting))


def _resolve(job: AdvanceJob, head: Head, due: Plan, folder: Path) -> BuildReport:
    parent = head.release
    outcome = job.config.outcome
    rosters = []
    for period, register in head.inbox_rosters().items():
        rosters.append(folder.with_name(f"roster-{period}"))
        write_files(rosters[-1], register.files)
    options = _table_options(job)
    if not due.until:
        options["memberships"] = None
    first = [parent, *ancestors(parent)][-1]
    return resolve(
        head.location,
        folder,
        version=f"{first.dataset.version}.{generation(parent)}",
        until=due.until,
        rosters=rosters,
        open=due.opens,
        rules=to_builtins(with_chain(due.table, job.home)),
        sources=job.found(outcome.sources) if due.until else (),
        questions=job.found(outcome.questions),
        answers=job.found(outcome.answers),
        documents=job.found(outcome.documents),
        key=job.place(job.config.key),
        tsa=None,  # most drafts are dropped, so `_publish` has the signature stamped
        trust=job.trust,
        **options,
    )


def _table_options(job: AdvanceJob) -> dict[str, Any]:
    outcome = job.config.outcome
    return {
        "columns": outcome.columns,
        "encoding": outcome.encoding,
        "memberships": job.maybe(outcome.memberships),
        "skip_invalid": outcome.skip_invalid,
    }


def _is_news(job: AdvanceJob, head: Head, child: Release) -> bool:
    """Whether a release is worth publishing, and gives away no outcome of a round yet to close."""
    for name, times in child.recipe.rounds.items():
        if job.now <= times.closes and not child.is_open(name):
            job.warnings.append(
                f"there are answers to {name} already, so the next release waits until it closes at "
                f"{spell_time(times.closes)}"
            )
            return False
    parent = head.release
    old = parent.sealed.hashes
    new = child.sealed.hashes
    has_new_rules = replace(child.recipe, dataset=parent.recipe.dataset) != parent.recipe
    has_new_rows = any(old[name] != new[name] for name in (layout.QUESTIONS, layout.ANSWERS))
    return has_new_rules or has_new_rows or _page_lacks_roster(job, head)


def _publish(
    job: AdvanceJob, releases: Releases, folder: Path, report: BuildReport, parent: Release | None
) -> None:
    release = open_release(folder)
    key = job.place(job.config.key)
    opened = [
        name for name in release.recipe.rounds if not parent or name not in parent.recipe.rounds
    ]
    for name in filter(release.is_open, opened):
        require_organiser(name, release.recipe.rounds[name], fingerprint_of(key))
    was_open = filter(parent.is_open, parent.recipe.rounds) if parent else ()
    facts = [f"resolves {name}" for name in was_open if not release.is_open(name)]
    facts += [f"opens {name}" for name in filter(release.is_open, opened)]
    version = f"version {report.version}"
    if not job.dry_run:
        releases.resume_signing(folder, job.trust)
        job.warnings += sign(folder, key=key, tsa=job.config.tsa, trust=job.trust).warnings
        version += f" at {releases.publish(folder, job.trust)}"
        job.built.append(report)
    job.did("release", None, "; ".join([version, *facts]))
    job.warnings += report.warnings


def _fetch(job: AdvanceJob) -> None:
    """Run the maintainer's own command, from the config. Nothing that an entrant sent reaches it."""
    if command := job.config.outcome.fetch:
        result = subprocess.run(command, cwd=job.home, capture_output=True, check=False)
        if result.returncode:
            last = result.stderr.decode(errors="replace").strip().rpartition("\n")[2][-300:]
            raise IncompleteError(f"the config's `fetch` ended with {result.returncode}: {last}")
