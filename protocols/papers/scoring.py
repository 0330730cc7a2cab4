"""What a page says of any release of papers."""

from collections.abc import Iterator, Mapping, Sequence

from foreseal.evaluate.leaderboard.wording import Wording
from foreseal.evaluate.scoring import Scoring
from foreseal.protocols.papers.rules.periods import SETTLING_TIME
from foreseal.protocols.papers.rules.protocol import PaperRules
from foreseal.protocols.papers.rules.recipe import PaperRecipe
from foreseal.protocols.papers.rules.release import PaperRelease
from foreseal.support.wording import counted

_AUDIT_DIFFERENCES = {
    "omitted": "left out of the release",
    "late": "declared to have come late",
    "added": "unknown to the auditor",
    "redated": "dated otherwise",
    "other_text": "with other text",
}


class PaperWording(Wording):
    release: PaperRelease

    def group(self, group: str) -> str:
        return self.release.codebook(group).name

    def audit_findings(self, differences: Mapping[str, int]) -> Iterator[str]:
        for kind, count in differences.items():
            if count:
                yield f"{counted(count, 'paper')} {_AUDIT_DIFFERENCES[kind]}"


class PaperScoring(PaperRules, Scoring):
    patience = SETTLING_TIME

    def labels_of(self, recipe: PaperRecipe) -> str:
        return recipe.labels

    def notes(self, release: PaperRelease) -> Sequence[str]:
        from foreseal.protocols.papers.calibration.figures import summary  # numpy is slow to import

        return [summary(each) for each in release.recipe.calibrations]
