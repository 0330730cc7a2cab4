"""What a page says of any release of papers."""

from collections.abc import Sequence

from foreseal.evaluate.scoring import Scoring
from foreseal.protocols.papers.rules.protocol import PaperRules
from foreseal.protocols.papers.rules.release import PaperRelease


class PaperScoring(PaperRules, Scoring):
    def notes(self, release: PaperRelease) -> Sequence[str]:
        from foreseal.protocols.papers.calibration.figures import summary

        return [summary(each) for each in release.recipe.calibrations]
