"""The steps that make a release: the first from the recipe, and each later one from the last."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from msgspec.structs import replace

from foreseal.builders.assembly import AnsweredEarly
from foreseal.builders.build import make_first
from foreseal.builders.building import Building, Plan, Unattended
from foreseal.builders.recipes import with_chain
from foreseal.builders.report import BuildReport
from foreseal.release import layout
from foreseal.release.ancestors import oldest_first
from foreseal.release.reader import Release, is_remote, open_release
from foreseal.release.trust.ssh_keygen import fingerprint_of
from foreseal.schemas.rounds import round_scope
from foreseal.support.atomic import write_files
from foreseal.support.errors import IncompleteError, InputError
from foreseal.workflows.advance.forecast_hub import ForecastHub
from foreseal.workflows.advance.job import AdvanceJob, Head, StepKind
from foreseal.workflows.advance.revising import mending
from foreseal.workflows.advance.schedule import Timetable
from foreseal.workflows.advance.shelves import Releases, generation
from foreseal.workflows.advance.tables import Tables, reading_options
from foreseal.workflows.advance.whole_files import Watch
from foreseal.workflows.amend import make_amendment
from foreseal.workflows.attest import sign
from foreseal.workflows.rounds.close import require_organiser
from foreseal.workflows.rounds.resolve import make_child, next_recipe
from foreseal.workflows.succession import Succession


def first_release(job: AdvanceJob, releases: Releases) -> None:
    if job.config.recipe is None:
        raise InputError(f"{releases.place} holds no release; publish one, or name a `recipe`")
    if job.dry_run:
        job.did("release", None, f"the first, from {job.config.recipe}")
        return
    job.fetch()
    recipe = job.place(job.config.recipe)
    watch = Watch(job.found((*job.config.outcome.questions, *job.config.outcome.answers)))
    hub = ForecastHub.of(job)
    own = {"sources": [hub.first_questions(recipe)]} if hub else {}
    report = make_first(recipe, folder := _new_folder(job), reading_options(job) | own)
    job.require_real_clock(whole := open_release(folder))
    if job.config.schedule:  # built again without the later rounds, whose wording may still change
        waiting = Building.of(whole.protocol).arrivals(whole, (), (), {}, None).rounds
        timetable = Timetable(whole, job.config, waiting, job.now)
        ahead = [each.name for each in timetable.ahead if each.name in waiting]
        if answered := [name for name in ahead if waiting[name].is_answered]:
            raise InputError(f"{answered[0]} is still to come, and has answers; take those out")
        if problems := [*timetable.undated(), *timetable.missed()]:
            raise InputError(*problems)
        options = reading_options(job) | {"unattended": Unattended(job.now, later=ahead[1:])}
        report = make_first(recipe, folder := _new_folder(job), options)
    if changed := watch.changed():
        raise IncompleteError(f"{changed[0]} is still being written")
    _publish(job, releases, folder, report, None)


class NextRelease:
    """What should follow the newest release, given the tables as they are."""

    def __init__(self, job: AdvanceJob, head: Head, releases: Releases, tables: Tables) -> None:
        self._job = job
        self._head = head
        self._releases = releases
        self._tables = tables
        self._parent = head.release
        self.arrivals = tables.arrivals(job, head.release)
        of_a_hub = tables.hub.rounds if tables.hub else ()
        self.timetable = Timetable(
            head.release, job.config, self.arrivals.rounds, job.now, of_a_hub
        )
        self._unready = dict(filter(None, map(self._why_unready, head.rounds)))

    def publish(self) -> bool:
        """Correct, or else resolve what has ended and open what is next. Returns whether it did."""
        job = self._job
        job.losses += self.timetable.missed()
        job.warnings += self._tables.hub.missed(self._parent) if self._tables.hub else ()
        job.needs_a_person(*self.arrivals.problems, *self.timetable.undated())
        job.warnings += [
            f"there are answers to {name} already, which wait until {why}"
            for name, why in self._unready.items()
            if name in self.arrivals.answered
        ]
        with job.attempt():
            if self._amend():
                return True
        return self._resolve()

    def _why_unready(self, name: str) -> tuple[str, str] | None:
        """A round and the reason, if its answers must not be published yet."""
        if not self._parent.is_open(name):
            return None
        if why := self._head.answers_wait_until(name, self._job.now):
            return name, why
        return (name, "its locks are opened") if name in self._job.unrevealed else None

    def _amend(self) -> bool:
        job = self._job
        due = mending(self._parent, self.arrivals.revisions)
        job.needs_a_person(*due.problems)
        if not due.answers:
            return False
        folder = _new_folder(job)
        options = {"corrected": due.answers}
        made = make_amendment(
            self._head.location, folder, self._version, due.reason, (), self._succession, options
        )
        if _has_changed_meanwhile(job, self._tables):
            return False
        facts = [made.amendment.summary, due.reason]
        _publish(job, self._releases, folder, made.release, self._parent, "amend", facts)
        return not job.dry_run

    def _resolve(self) -> bool:
        job = self._job
        due = self.timetable.plan()
        if due is None and not self._page_lacks_roster:
            return False
        due = due or Plan()
        if due.until and job.unrevealed:
            return False
        if job.dry_run and due.until:
            job.did("release", None, due.holds + (f"; opens {due.opens}" if due.opens else ""))
            return False
        folder = _new_folder(job)
        try:
            report = (self._from_sources if due.until else self._from_tables)(due, folder)
        except AnsweredEarly as early:
            job.warnings += [f"the next release waits: {each}" for each in early.problems]
            return False
        if not report or not self._is_news(open_release(folder)):
            return False
        if _has_changed_meanwhile(job, self._tables):
            return False
        _publish(job, self._releases, folder, report, self._parent)
        return not job.dry_run

    def _from_sources(self, due: Plan, folder: Path) -> BuildReport:
        assert due.until
        self._job.fetch()
        parent = self._parent
        try:
            report = self._child(due, folder)
            Building.of(parent.protocol).require_complete(parent.recipe, report, due.until)
        except InputError as error:
            waits = f"a release of {due.holds} is due, and waits for its sources"
            raise IncompleteError(waits, *error.problems) from None
        return report

    def _from_tables(self, due: Plan, folder: Path) -> BuildReport | None:
        """A round that cannot be opened holds back neither the one after it, nor any answers."""
        stuck = []
        while due.opens and not due.until:
            try:
                return self._child(due, folder)
            except AnsweredEarly:
                raise
            except InputError as error:
                problem = f"{due.opens} cannot be opened yet: {error.problems[0]}"
                if due.opens in self.arrivals.rounds:
                    self._job.needs_a_person(problem)
                else:  # its questions have not come
                    self._job.warnings.append(problem)
            stuck.append(due.opens)
            due = self.timetable.plan(stuck) or Plan()
        tables = self._tables
        has_tables = tables.questions or tables.answers or tables.documents
        return self._child(Plan(), folder) if has_tables or self._page_lacks_roster else None

    @property
    def _page_lacks_roster(self) -> bool:
        """A roster cannot wait for its round's answers, as the page would be in doubt till then."""
        head = self._head
        waiting = (name for name in head.inbox_rosters() if not head.examiner.roster(name))
        return bool(self._job.config.page) and any(waiting)

    @property
    def _version(self) -> str:
        return f"{oldest_first(self._parent)[0].dataset.version}.{generation(self._parent)}"

    @property
    def _succession(self) -> Succession:
        # Most drafts are dropped, so only `_publish` has the signature stamped.
        return Succession(self._parent, self._job.key, None, self._job.trust)

    def _child(self, due: Plan, folder: Path) -> BuildReport:
        job = self._job
        rosters = []
        for period, register in self._head.inbox_rosters().items():
            rosters.append(folder.with_name(f"roster-{period}"))
            write_files(rosters[-1], register.files)
        table = with_chain(due.table, job.home)
        has_an_inbox = table.inbox or any(each.inbox for each in self._head.rounds.values())
        if due.opens and not has_an_inbox and is_remote(job.config.inbox or ""):
            table = replace(table, inbox=job.config.inbox)  # so that entrants are told of it
        plan = Plan(due.opens, table, due.until)
        recipe = next_recipe(self._parent, self._version, plan, job.key)
        options = self._options(due)
        return make_child(self._head.location, folder, recipe, self._succession, rosters, options)

    def _options(self, due: Plan) -> dict[str, Any]:
        job = self._job
        arrivals = self.arrivals
        tables = self._tables
        later = set()
        if job.config.schedule or job.config.hub:
            dated = {each.name for each in self.timetable.ahead}
            unanswered = {name for name, each in arrivals.rounds.items() if not each.is_answered}
            later = (dated | unanswered) - {due.opens}
        reads_answers = arrivals.has_readable_answers and tables.are_answers_whole
        options = reading_options(job) | {
            "questions": tables.questions if arrivals.has_readable_questions else (),
            "answers": tables.answers,
            "documents": tables.documents,
            "unattended": Unattended(job.now, later, self._unready.keys(), reads_answers),
        }
        if due.until:
            return options | {"sources": job.found(job.config.outcome.sources)}
        return options | {"memberships": None}

    def _is_news(self, child: Release) -> bool:
        """Whether a release is worth publishing, and gives away no outcome that has to wait."""
        for name, why in self._unready.items():
            if any(map(child.is_scored, child.scopes[round_scope(name)])):
                waits = (
                    f"there are answers to {name} already, so the next release waits until {why}"
                )
                self._job.warnings.append(waits)
                return False
        parent = self._parent
        old = parent.sealed.hashes
        new = child.sealed.hashes
        has_new_rules = replace(child.recipe, dataset=parent.recipe.dataset) != parent.recipe
        has_new_rows = any(old[name] != new[name] for name in (layout.QUESTIONS, layout.ANSWERS))
        return has_new_rules or has_new_rows or self._page_lacks_roster


def _new_folder(job: AdvanceJob) -> Path:
    return Path(mkdtemp(dir=job.scratch), "release")


def _has_changed_meanwhile(job: AdvanceJob, tables: Tables) -> bool:
    changed = list(tables.changed_meanwhile())
    job.warnings += [
        f"{path} changed while it was read, so it waits for the next run" for path in changed
    ]
    return bool(changed)


def _publish(
    job: AdvanceJob,
    releases: Releases,
    folder: Path,
    report: BuildReport,
    parent: Release | None,
    kind: StepKind = "release",
    facts: Sequence[str] = (),
) -> None:
    release = open_release(folder)
    rounds = release.recipe.rounds
    before = parent.recipe.rounds if parent else {}
    opened = [name for name in rounds if name not in before and release.is_open(name)]
    for name in opened:
        require_organiser(name, rounds[name], fingerprint_of(job.key))
    was_open = filter(parent.is_open, before) if parent else ()
    earlier_notes = (parent.recipe.clarifications or ()) if parent else ()
    notes = (release.recipe.clarifications or ())[len(earlier_notes) :]
    facts = [
        *facts,
        *(f"resolves {name}" for name in was_open if not release.is_open(name)),
        *(f"opens {name}" for name in opened),
        *(f"clarifies {each.question}" for each in notes),
    ]
    version = f"version {report.version}"
    if not job.dry_run:
        releases.resume_signing(folder, job.trust)
        job.warnings += sign(folder, key=job.key, tsa=job.config.tsa, trust=job.trust).warnings
        version += f" at {releases.publish(folder, job.trust)}"
        job.built.append(report)
    job.did(kind, None, "; ".join([version, *facts]))
    job.warnings += report.warnings
