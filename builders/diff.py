"""`diff`: what changed between two folders, and for releases whether scores can be compared."""

from collections.abc import Collection, Mapping

from msgspec.structs import replace

from foreseal.builders.building import Building
from foreseal.builders.report import DiffReport
from foreseal.release import layout
from foreseal.release.corrections import amendments
from foreseal.release.folder import Folder, hash_files
from foreseal.release.reader import Release, SmallFiles, open_folder
from foreseal.release.sealed import Broken, Sealed
from foreseal.schemas.amendments import changes
from foreseal.schemas.findings import Finding
from foreseal.support.compare import differences
from foreseal.support.errors import InputError, public
from foreseal.support.paths import StrPath
from foreseal.support.wording import counted
from foreseal.verify.kinds import kind_of


@public
def diff(old: StrPath, new: StrPath, *, key: str | None = None) -> DiffReport:
    """Compare two releases by their content, or two datasets by the rows of their tables.

    Args:
        old: A folder, or a Hub address. To audit a release, this is the release.
        new: Another. To audit a release, this is your own build from its recipe.
        key: The column that tells a dataset's rows apart. By default, an id, or else whatever
            tells the differing rows apart.

    Returns:
        What was added, removed and changed, and on which scopes scores can be compared.

    Raises:
        InputError: There is no such folder, or `key` is no column or has a value twice.
        CheckError: A release's file does not hash as listed.
    """
    folders = open_folder(old), open_folder(new)
    hashes = [_hashes(folder) for folder in folders]
    before, after = map(_release, folders, hashes)
    files = changes(*hashes)
    if before and after:
        if key:
            raise InputError("--key is for datasets; a release's questions are told apart by id")
        absent = before.sealed.hashes.keys() - hashes[0]
        absent |= after.sealed.hashes.keys() - hashes[1]
        return replace(_compare(before, after, absent), files=files)
    if not before and not after and all(kind_of(each) == "folder" for each in folders):
        from foreseal.builders.dataset_diff import FolderState, compare_datasets  # slow to import

        earlier, later = map(FolderState, folders, hashes)
        return compare_datasets(earlier, later, key)
    summary = "The folders' files differ." if files else "The folders hold the same files."
    return DiffReport("folder", summary, files)


def _hashes(folder: Folder) -> dict[str, str]:
    """The files' real hashes, and not those of a manifest. For large ones, the Hub's word is taken."""
    names = {name for name in folder.names - {layout.SUMS} if not layout.is_attestation(name)}
    claims = {name: claim for name in names if (claim := folder.claimed_hash(name))}
    paths = folder.locate_all(names - claims.keys())
    return claims | hash_files({name: path for name, path in paths.items() if path.is_file()})


def _release(folder: Folder, hashes: Mapping[str, str]) -> Release | None:
    if not folder.has(layout.SUMS):
        return None
    files = SmallFiles(Sealed(folder.locate))
    if not files.is_ours:
        return None
    for name, listed in files.sealed.hashes.items():
        if hashes.get(name, listed) != listed:
            place = folder.origin or folder.locate(layout.SUMS).parent
            raise Broken(
                Finding("mismatch", f"{place}/{name}", "it is damaged; run `foreseal verify`")
            )
    return files.open()


def _compare(old: Release, new: Release, absent: Collection[str]) -> DiffReport:
    questions = changes(old.questions, new.questions)
    answers = changes(old.answers, new.answers)
    flipped = tuple(
        id
        for id in answers.changed
        if old.protocol.outcome(old.answers[id]) != new.protocol.outcome(new.answers[id])
    )
    moved = {*questions.changed, *flipped, *answers.added, *answers.removed}
    protocol = new.protocol
    same_meaning = old.protocol is protocol and (
        protocol.meaning(old.recipe) == protocol.meaning(new.recipe)
    )
    scopes = tuple(
        name
        for name, ids in old.scopes.items()
        if same_meaning and new.scopes.get(name) == ids and moved.isdisjoint(ids)
    )
    old_rules = replace(old.recipe, dataset=new.recipe.dataset)
    report = DiffReport(
        kind="release",
        summary="",
        files=changes(old.sealed.hashes, new.sealed.hashes),
        old=old.digest,
        new=new.digest,
        synthetic=old.recipe.dataset.synthetic or new.recipe.dataset.synthetic,
        comparable=len(scopes) == len(old.scopes),
        comparable_scopes=scopes,
        questions=questions,
        answers=answers,
        flipped=flipped,
        rules=tuple(differences(new.recipe, old_rules, "the old")),
        amendments=tuple(each for each in amendments(new) if each not in amendments(old)),
    )
    report = replace(report, summary=_summary(report, same_meaning))
    return Building.of(new.protocol).compare(old, new, report, absent)


def _summary(report: DiffReport, same_meaning: bool) -> str:
    if report.comparable:
        return "Scores are comparable: every old scope has the same questions and answers."
    if not same_meaning:
        return "Scores are not comparable: the rules that say what a question is about differ."
    cause = "the questions, or which of them are answered, differ"
    if report.flipped:
        cause = f"{counted(len(report.flipped), 'answer')} flipped"
    but = f", except on {', '.join(report.comparable_scopes)}" if report.comparable_scopes else ""
    return f"Scores are not comparable{but}: {cause}."
