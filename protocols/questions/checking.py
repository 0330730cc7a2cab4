"""What `verify` asks of withheld answers, images and the Hub's files, beyond the rules for each question."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import cast

from foreseal.protocols.questions.cutoffs import answered_until, unchecked_cutoffs
from foreseal.protocols.questions.hub_files import hub_files, layout_of
from foreseal.protocols.questions.recipe import NO_HUB_FILES, QuestionsRecipe, Settings
from foreseal.protocols.questions.rules import QuestionsRules
from foreseal.protocols.questions.validity import empty_scopes
from foreseal.protocols.questions.withheld import committed_ids, revelation_problem
from foreseal.release import layout
from foreseal.release.ancestors import ancestors
from foreseal.release.checksums import sha256
from foreseal.release.reader import Release
from foreseal.schemas.findings import Finding
from foreseal.support.templates import template_text
from foreseal.support.wording import counted
from foreseal.verify.checking import ASSERTED_ANSWERS, Checking
from foreseal.verify.contents import Contents
from foreseal.verify.corpus import check_corpus, corpus_changes
from foreseal.verify.rows import check_rows


def check_withheld(contents: Contents) -> None:
    recipe = cast(QuestionsRecipe, contents.recipe)
    step = contents.derivation
    if contents.scopes is not None:
        problems = empty_scopes(recipe, contents.scopes)
        step.findings += [Finding("derivation", layout.RECIPE, each) for each in problems]
    if (rules := recipe.questions).is_withholding:
        step.not_checked.append(
            f"The withheld answers of {', '.join(rules.withhold)}: the release holds only their "
            f"commitment, {rules.commitment}"
        )
    elif rules.withhold and contents.dataset and not contents.dataset.parent:
        message = "it reveals withheld answers, but has no ancestor that committed to them"
        step.findings.append(Finding("derivation", layout.RECIPE, message))


def check_commitment(contents: Contents, origin: Release) -> Iterator[Finding]:
    """Hold a release to the commitment of its lineage's first. Not even an amendment may move it."""
    release = contents.release
    line = [each for each in (release, *ancestors(release)) if each.protocol is release.protocol]
    if not any(_rules(each).withhold for each in line):
        return
    rules = _rules(release)
    revealed = [each for each in line if _rules(each).salt]
    promises = {(_rules(each).withhold, _rules(each).commitment) for each in line}
    ids = committed_ids(rules, origin.questions.values())
    was_made_at_first = _rules(origin).is_withholding
    was_opened_once = revealed == line[: len(revealed)]
    if len(promises) > 1 or not was_made_at_first or not was_opened_once:
        message = "its lineage does not keep to one commitment, made at first and opened once"
        yield Finding("lineage", layout.RECIPE, message)
    elif not _keeps_its_corrections(line):
        message = (
            "a correction of withheld answers was dropped, rewritten or made at the wrong time"
        )
        yield Finding("lineage", layout.RECIPE, message)
    elif ids != committed_ids(rules, release.questions.values()):
        yield Finding(
            "lineage", layout.SCOPES, "a withheld scope has other questions than at first"
        )
    elif revealed:
        first = revealed[-1]
        if problem := revelation_problem(rules, ids, first.answers):
            yield Finding("lineage", layout.ANSWERS, problem)
            return
        unsure = [id for id in ids if first.answers[id].status == "provisional"]
        if unsure and origin.dataset.format >= 3:
            message = (
                f"the answer of {unsure[0]} was committed to as provisional, which fixes nothing"
            )
            yield Finding("lineage", layout.ANSWERS, message)
        moved = sum(
            (release.questions[id], release.answers.get(id))
            != (origin.questions[id], first.answers[id])
            for id in ids
        )
        in_secret = {each.id for correction in rules.corrections for each in correction.after}
        contents.lineage.notes.append(
            f"The revealed answers of {', '.join(rules.withhold)} are those that {origin.digest} "
            "committed to"
            + (f"; corrected while they were withheld: {len(in_secret):,}" if in_secret else "")
            + (f"; questions or answers revised since: {moved:,}" if moved else "")
        )


def _keeps_its_corrections(line: Sequence[Release]) -> bool:
    """They only grow, and only until the reveal, which opens just those that were committed to."""
    for child, parent in pairwise(map(_rules, line)):
        now, then = ([each.commitment for each in rules.corrections] for rules in (child, parent))
        if now[: len(then)] != then or (now != then and not child.is_withholding):
            return False
        if not parent.is_withholding and child.corrections != parent.corrections:
            return False
    return not _rules(line[-1]).corrections


def check_hub_files(contents: Contents) -> Iterator[Finding]:
    """Loaders and harnesses read these files, so they must say just what the verified ones do."""
    if contents.questions is None or contents.answers is None:
        return
    recipe = cast(QuestionsRecipe, contents.recipe)
    sealed = contents.release.sealed
    questions = contents.questions.values()
    stated = recipe.questions.hub
    due = layout_of(recipe, questions, contents.answers.values())
    if stated == NO_HUB_FILES and not due.columns:  # it has no splits, as older releases have not
        return
    if stated != due:
        yield Finding("derivation", layout.RECIPE, "`hub` is not what the questions give")
        return
    images = {each.image for each in questions if each.image}
    for path in sorted(set(contents.release.protocol.attachments(recipe, sealed.hashes)) - images):
        yield Finding("unexpected", path, "no question has this image")
    for path in filter(contents.has, sorted(images)):
        if sealed.hashes[path] not in path:
            yield Finding("mismatch", path, "it is not the image whose hash its question gives")
    if contents.sound.issuperset(images):
        for path, data in hub_files(recipe, questions, contents.answers, sealed.read):
            if path in contents.sound and sha256(data) != sealed.hashes[path]:
                yield Finding("derivation", path, "it is not what the questions and answers give")
    else:
        contents.derivation.lacks("The files of the splits, since an image is absent or damaged")


def _rules(release: Release) -> Settings:
    return cast(QuestionsRecipe, release.recipe).questions


class QuestionsChecking(QuestionsRules, Checking):
    def check(self, contents: Contents) -> None:
        check_rows(contents)
        step = contents.derivation
        step.not_checked.append(ASSERTED_ANSWERS)
        step.findings += check_hub_files(contents)
        check_withheld(contents)
        recipe = cast(QuestionsRecipe, contents.recipe)
        if recipe.documents:
            check_corpus(contents, recipe.documents)
        if unchecked := unchecked_cutoffs(recipe, (contents.questions or {}).values()):
            step.not_checked.append(
                f"That the cutoffs come before the outcomes: {counted(unchecked, 'question')} "
                "without known_from"
            )

    def check_descent(self, contents: Contents, ancestor: Release) -> Iterator[Finding]:
        if rules := cast(QuestionsRecipe, contents.recipe).documents:
            yield from corpus_changes(contents.release, rules, ancestor, answered_until(ancestor))
        if not ancestor.dataset.parent:
            yield from check_commitment(contents, ancestor)

    def evaluator_hashes(self) -> list[str]:
        return template_text("score.sha256", __package__).split()


PART = QuestionsChecking()
