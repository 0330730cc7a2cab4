"""Withheld answers: a private folder holds them with a salt, and the release only its digest.

A correction is another such folder within the first, and the release gains its digest too.
"""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from foreseal.protocols.questions.recipe import HiddenCorrection, QuestionsRecipe, Settings
from foreseal.protocols.questions.records import Answer, Question
from foreseal.release import layout
from foreseal.release.checksums import digest_of
from foreseal.release.sealed import Broken, Sealed
from foreseal.release.write_seal import require_unsealed, with_seal
from foreseal.support import canonical
from foreseal.support.atomic import new_folder, write_files
from foreseal.support.errors import CheckError, InputError

ANSWERS = "answers.jsonl"
SALT = "salt"
CORRECTIONS = "corrections"


@dataclass(frozen=True)
class Secret:
    """The private folder. Without the salt, anyone could test a guess against the digest."""

    answers: dict[str, Answer]
    salt: bytes

    @classmethod
    def read(cls, folder: Path) -> "Secret":
        with Broken.inside(str(folder)):
            sealed = Sealed.at(folder)
            return cls({each.id: each for each in sealed.rows(ANSWERS, Answer)}, sealed.read(SALT))

    def files(self) -> dict[str, bytes]:
        rows = canonical.rows(self.answers[id] for id in sorted(self.answers))
        return with_seal({ANSWERS: rows, SALT: self.salt})

    def digest(self) -> str:
        return digest_of(self.files()[layout.SUMS])

    def write(self, folder: Path) -> None:
        with new_folder(folder) as root:
            root.chmod(0o700)
            write_files(root, self.files())


def committed_ids(rules: Settings, questions: Iterable[Question]) -> list[str]:
    return [each.id for each in questions if rules.commits_to(each)]


def commit(
    rules: Settings,
    questions: Mapping[str, Question],
    answers: Mapping[str, Answer],
    folder: Path,
) -> tuple[Settings, dict[str, Answer]]:
    """Put the withheld answers into `folder`, unless it has them. Returns what may be published."""
    ids = committed_ids(rules, questions.values())
    hidden = {id: answers[id] for id in ids if id in answers}
    earlier = Secret.read(folder) if (folder / layout.SUMS).exists() else None
    has_other_ids = earlier and earlier.answers.keys() != set(ids)
    has_other_answers = earlier and hidden and hidden != earlier.answers
    if has_other_ids or has_other_answers:
        raise InputError(
            f"{folder}: it holds other answers, and is never overwritten; name a new folder"
        )
    secret = earlier or Secret(hidden, secrets.token_bytes(32))
    # An answer that was left out of the commitment could be chosen after the entries are in.
    if absent := [id for id in ids if id not in secret.answers]:
        raise InputError(*(f"{id} is withheld, but has no answer; give it one" for id in absent))
    if unsure := [id for id in ids if secret.answers[id].status == "provisional"]:
        cause = "is withheld, so its answer is fixed now and cannot be provisional; make it final"
        raise InputError(*(f"{id} {cause}" for id in unsure))
    if not earlier:
        require_unsealed(folder)
        secret.write(folder)
    public = {id: each for id, each in answers.items() if id not in hidden}
    return replace(rules, commitment=secret.digest()), public


def correct(rules: Settings, answers: Mapping[str, Answer], folder: Path) -> Settings:
    """Add new withheld answers to the folder. Returns the rules that commit to them as well."""
    if unsure := [id for id, each in answers.items() if each.status == "provisional"]:
        raise InputError(*(f"{id} is withheld, so it cannot be provisional" for id in unsure))
    secret = Secret(dict(answers), secrets.token_bytes(32))
    secret.write(_home(folder, secret.digest()))
    return replace(rules, corrections=(*rules.corrections, HiddenCorrection(secret.digest())))


def require_not_carried(
    recipe: QuestionsRecipe, file: Path, holding_answers: Iterable[Path | str]
) -> None:
    """Refuse a release that would carry, among the maintainer's own files, what it withholds."""
    secret = [each.resolve() for each in holding_answers if isinstance(each, Path)]
    for path in (file.parent / name for name in recipe.dataset.files or ()):
        if any(map(path.resolve().is_relative_to, secret)) or _is_in_a_private_folder(path):
            raise InputError(
                f"{path}: it holds withheld answers, or is a source beside them; take it out of dataset.files"
            )


def _is_in_a_private_folder(path: Path) -> bool:
    """Told by what the folder holds, since the command may not have been given it."""
    homes = path.resolve().parents
    return any((home / SALT).is_file() and (home / ANSWERS).is_file() for home in homes)


def read_private(rules: Settings, folder: Path) -> dict[str, Answer]:
    """The withheld answers, as this release has corrected them."""
    return reveal(rules, folder)[1]


def reveal(rules: Settings, folder: Path) -> tuple[Settings, dict[str, Answer]]:
    """The rules of a release that publishes the withheld answers, and those answers."""
    if not rules.is_withholding:
        raise InputError("--private does not apply, since this release withholds no answer")
    first = _committed(folder, rules.commitment)
    answers = dict(first.answers)
    opened = []
    for each in rules.corrections:
        if not (home := _home(folder, each.commitment)).is_dir():
            raise InputError(
                f"{folder}: it lacks a correction; use the folder that `amend` was given"
            )
        secret = _committed(home, each.commitment)
        if not secret.answers.keys() <= answers.keys():
            raise CheckError(f"{home}: it corrects an answer that was never withheld")
        before = tuple(answers[id] for id in secret.answers)
        after = tuple(secret.answers.values())
        opened.append(HiddenCorrection(each.commitment, secret.salt.hex(), before, after))
        answers |= secret.answers
    return replace(rules, salt=first.salt.hex(), corrections=tuple(opened)), answers


def uncorrected(
    answers: Mapping[str, Answer], corrections: Sequence[HiddenCorrection]
) -> dict[str, Answer]:
    """Answers as they were before some revealed corrections."""
    earlier = dict(answers)
    for each in reversed(corrections):
        earlier |= {answer.id: answer for answer in each.before}
    return earlier


def _committed(folder: Path, commitment: str | None) -> Secret:
    secret = Secret.read(folder)
    if (digest := secret.digest()) != commitment:
        raise CheckError(
            f"{folder}: its digest is {digest}, but the release committed to {commitment}"
        )
    return secret


def _home(folder: Path, commitment: str) -> Path:
    return folder / CORRECTIONS / commitment.removeprefix("sha256:")


def require_untouched(
    rules: Settings,
    questions: Mapping[str, Question],
    published: Mapping[str, Answer],
    new: Mapping[str, Answer],
) -> None:
    """Refuse new answers to withheld questions, which only the private folder may publish."""
    if ids := [
        id for id in new if rules.commits_to(questions[id]) and new[id] != published.get(id)
    ]:
        cause = "its answer is withheld; only --private DIR publishes it, as it was committed to"
        raise InputError(*(f"{id}: {cause}" for id in ids))


def revelation_problem(
    rules: Settings, ids: Sequence[str], answers: Mapping[str, Answer]
) -> str | None:
    """What is wrong with the answers of the release that first publishes those of `ids`."""
    found = {id: answers[id] for id in ids if id in answers}
    for each in reversed(rules.corrections):
        after = {answer.id: answer for answer in each.after}
        is_of_one_set = [answer.id for answer in each.before] == list(after)
        is_in_force = all(found.get(answer.id) == answer for answer in each.after)
        digest = Secret(after, bytes.fromhex(each.salt or "")).digest()
        if not is_of_one_set or not is_in_force or digest != each.commitment:
            return "the revealed answers are not those that a correction committed to"
        found = uncorrected(found, [each])
    if Secret(found, bytes.fromhex(rules.salt or "")).digest() != rules.commitment:
        return "the revealed answers are not those that were committed to"
    if len(found) < len(ids):
        return "the commitment left out the answers of some withheld questions"
    return None
