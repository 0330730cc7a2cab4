"""`diff`: what changed between two releases, and whether scores on them can be compared."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Literal

from msgspec.structs import replace

from foreseal.protocols.attention.records import Answer
from foreseal.protocols.ideas.records import Targets
from foreseal.release import layout
from foreseal.release.checksums import sha256
from foreseal.release.folder import Folder, hash_files
from foreseal.release.reader import Release, is_ours, open_folder
from foreseal.release.sealed import Broken, Sealed
from foreseal.schemas.base import Record
from foreseal.schemas.findings import Finding
from foreseal.support import canonical
from foreseal.support.compare import differences
from foreseal.support.errors import public
from foreseal.support.paths import StrPath


class Changes(Record, frozen=True):
    added: tuple[str, ...]
    removed: tuple[str, ...]
    changed: tuple[str, ...]

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.changed)


class DiffReport(Record, frozen=True):
    """Folders get `files` alone. `papers` is null where a corpus that differs is absent.

    `late` are the added or removed papers that one release declares to have arrived too late, and
    `omitted` the other added papers that fall within the old release's dates.
    """

    kind: Literal["release", "folder"]
    summary: str
    files: Changes
    old: str | None = None
    new: str | None = None
    synthetic: bool = False
    comparable: bool | None = None
    comparable_scopes: tuple[str, ...] = ()
    papers: Changes | None = None
    late: tuple[str, ...] = ()
    omitted: tuple[str, ...] = ()
    questions: Changes | None = None
    answers: Changes | None = None
    flipped: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()


@public
def diff(old: StrPath, new: StrPath) -> DiffReport:
    """Compare two releases by their content, or any two folders by their files."""
    folders = open_folder(old), open_folder(new)
    hashes = [_hashes(folder) for folder in folders]
    releases = [_release(*each) for each in zip(folders, hashes, strict=True)]
    files = _changes(*hashes)
    if releases[0] and releases[1]:
        pairs = zip(releases, hashes, strict=True)
        whole = all(
            set(filter(layout.is_corpus, r.sealed.hashes)) <= found.keys()
            for r, found in pairs
            if r
        )
        return replace(_compare(releases[0], releases[1], whole), files=files)
    summary = "The folders' files differ." if files else "The folders hold the same files."
    return DiffReport("folder", summary, files)


def _hashes(folder: Folder) -> dict[str, str]:
    """The files' real hashes, and not those of a manifest. For large ones, the Hub's word is taken."""
    names = {name for name in folder.names - {layout.SUMS} if not layout.is_attestation(name)}
    claims = {name: claim for name in names if (claim := folder.claimed_hash(name))}
    paths = folder.locate_all(names - claims.keys())
    return claims | hash_files({name: path for name, path in paths.items() if path.is_file()})


def _release(folder: Folder, hashes: Mapping[str, str]) -> Release | None:
    if not folder.has(layout.SUMS) or not is_ours(sealed := Sealed(folder.locate)):
        return None
    for name, listed in sealed.hashes.items():
        if hashes.get(name, listed) != listed:
            place = folder.origin or folder.locate(layout.SUMS).parent
            raise Broken(
                Finding("mismatch", f"{place}/{name}", "it is damaged; run `foreseal verify`")
            )
    return Release(sealed)


def _changes(old: Mapping[str, object], new: Mapping[str, object]) -> Changes:
    changed = sorted(key for key in old.keys() & new.keys() if old[key] != new[key])
    return Changes(tuple(sorted(new.keys() - old)), tuple(sorted(old.keys() - new)), tuple(changed))


def _compare(old: Release, new: Release, whole: bool) -> DiffReport:
    files = _changes(old.sealed.hashes, new.sealed.hashes)
    questions, answers = _changes(old.questions, new.questions), _changes(old.answers, new.answers)
    flipped = tuple(
        id for id in answers.changed if _outcome(old.answers[id]) != _outcome(new.answers[id])
    )
    moved = {*questions.changed, *flipped}
    same_meaning = _meaning(old) == _meaning(new)
    scopes = tuple(
        name
        for name, ids in old.scopes.items()
        if same_meaning and new.scopes.get(name) == ids and moved.isdisjoint(ids)
    )
    comparable = len(scopes) == len(old.scopes)
    report = DiffReport(
        kind="release",
        summary="",
        files=files,
        old=old.digest,
        new=new.digest,
        synthetic=old.recipe.dataset.synthetic or new.recipe.dataset.synthetic,
        comparable=comparable,
        comparable_scopes=scopes,
        questions=questions,
        answers=answers,
        flipped=flipped,
        rules=tuple(
            differences(new.recipe, replace(old.recipe, dataset=new.recipe.dataset), "the old")
        ),
    )
    if not any(
        name.startswith("corpora/") for name in (*files.added, *files.removed, *files.changed)
    ):
        report = replace(report, papers=Changes((), (), ()))
    elif whole:
        report = _with_papers(report, old, new)
    return replace(
        report, summary=_summary(report, same_meaning) + _decisive_note(old, new, report)
    )


def _with_papers(report: DiffReport, old: Release, new: Release) -> DiffReport:
    before, after = (
        {
            paper.id: (paper.date, sha256(canonical.row(paper))[:32])
            for field in release.recipe.fields
            for paper in release.papers(field)
        }
        for release in (old, new)
    )
    papers = _changes(before, after)
    late = {*old.late_papers()} & {*papers.added} | {*new.late_papers()} & {*papers.removed}
    covered = old.recipe.corpus.window
    omitted = tuple(id for id in papers.added if id not in late and covered.holds(after[id][0]))
    return replace(report, papers=papers, late=tuple(sorted(late)), omitted=omitted)


def _outcome(answer: Answer | Targets) -> object:
    """As much of an answer as a ranked score depends on."""
    if isinstance(answer, Targets):
        return answer.targets, answer.unscored
    if answer.accepted or answer.unscored:
        return answer.accepted
    shares = {each.direction: Fraction(each.later or 0) for each in answer.shares}
    return {id: sum(other < share for other in shares.values()) for id, share in shares.items()}


def _meaning(release: Release) -> object:
    """The rules that say what a question is about."""
    recipe = release.recipe
    books = [replace(book, core=False, selected=None) for book in recipe.codebooks]
    return recipe.protocol, books, recipe.labels, recipe.labeller, recipe.corpus.categories


def _decisive_note(old: Release, new: Release, report: DiffReport) -> str:
    answers = old.answers, new.answers
    before, after = (
        {id for id, each in rows.items() if getattr(each, "decisive", False)} for rows in answers
    )
    moved = before != after & old.answers.keys()
    return (
        " Decisive accuracy is not: other questions are decisive."
        if moved and report.comparable
        else ""
    )


def _summary(report: DiffReport, same_meaning: bool) -> str:
    papers = report.papers
    if report.comparable:
        evidence = (
            papers is None or papers.removed or papers.changed or report.omitted or report.late
        )
        caveat = ", though forecasters may have seen different papers" if evidence else ""
        return f"Scores are comparable: every old scope has the same questions and answers{caveat}."
    if not same_meaning:
        return (
            "Scores are not comparable: the fields, directions or labels are defined differently."
        )
    cause = (
        f"{len(report.flipped):,} answer(s) flipped" if report.flipped else "the questions differ"
    )
    but = f", except on {', '.join(report.comparable_scopes)}" if report.comparable_scopes else ""
    return f"Scores are not comparable{but}: {cause}."
