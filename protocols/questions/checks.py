"""What `verify` asks of withheld answers, beyond the rules for each question."""

from collections.abc import Iterator
from typing import cast

from foreseal.protocols.questions.recipe import QuestionsRecipe, Rules
from foreseal.protocols.questions.rules import empty_scopes
from foreseal.protocols.questions.withheld import committed_ids, revelation_problems
from foreseal.release import layout
from foreseal.release.ancestors import ancestors
from foreseal.release.reader import Release
from foreseal.schemas.findings import Finding
from foreseal.verify.contents import Contents


def check_withheld(contents: Contents) -> None:
    recipe, step = cast(QuestionsRecipe, contents.recipe), contents.derivation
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


def check_commitment(contents: Contents, ancestor: Release) -> Iterator[Finding]:
    """Hold a release to the commitment of the lineage's first release, when that is `ancestor`."""
    release, rules = contents.release, _rules(contents.release)
    if ancestor.dataset.parent or not rules.withhold:
        return
    if not _rules(ancestor).is_withholding:
        yield Finding("lineage", layout.RECIPE, "its first ancestor did not withhold these answers")
        return
    line = [each for each in (release, *ancestors(release)) if each.protocol is release.protocol]
    asked = [committed_ids(rules, each.questions.values()) for each in (release, ancestor)]
    if asked[0] != asked[1]:
        yield Finding(
            "lineage", layout.SCOPES, "a withheld scope has other questions than at first"
        )
    elif not rules.is_withholding:
        # Later ones answer to this release, as to any ancestor.
        first = [each for each in line if not _rules(each).is_withholding][-1]
        problems = list(revelation_problems(rules, ancestor.questions, first.answers))
        yield from (Finding("lineage", layout.ANSWERS, each) for each in problems)
        if not problems:
            contents.lineage.notes.append(
                f"The revealed answers of {', '.join(rules.withhold)} are those that "
                f"{ancestor.digest} committed to"
            )


def _rules(release: Release) -> Rules:
    return cast(QuestionsRecipe, release.recipe).questions
