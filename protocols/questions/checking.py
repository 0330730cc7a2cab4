"""What `verify` asks of withheld answers, beyond the rules for each question."""

from collections.abc import Iterator
from typing import cast

from foreseal.protocols.questions.recipe import QuestionsRecipe, Settings
from foreseal.protocols.questions.rules import QuestionsRules
from foreseal.protocols.questions.validity import empty_scopes
from foreseal.protocols.questions.withheld import committed_ids, revelation_problem
from foreseal.release import layout
from foreseal.release.ancestors import ancestors
from foreseal.release.reader import Release
from foreseal.schemas.findings import Finding
from foreseal.support.templates import template_text
from foreseal.verify.checking import Checking
from foreseal.verify.contents import Contents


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
        contents.lineage.notes.append(
            f"The revealed answers of {', '.join(rules.withhold)} are those that {origin.digest} "
            "committed to" + (f"; questions or answers revised since: {moved:,}" if moved else "")
        )


def _rules(release: Release) -> Settings:
    return cast(QuestionsRecipe, release.recipe).questions


class QuestionsChecking(QuestionsRules, Checking):
    def check(self, contents: Contents) -> None:
        super().check(contents)
        check_withheld(contents)

    def check_descent(self, contents: Contents, ancestor: Release) -> Iterator[Finding]:
        return iter(()) if ancestor.dataset.parent else check_commitment(contents, ancestor)

    def evaluator_hashes(self) -> list[str]:
        return template_text("score.sha256", __package__).split()


PART = QuestionsChecking()
