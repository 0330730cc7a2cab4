"""A calibration: what someone said of a random sample of a machine's verdicts.

Only counts are stored. Every figure and interval is worked out from them, so none can be made up apart.
"""

from typing import Annotated, Literal

from msgspec import Meta

from foreseal.schemas.base import Count, Digest, Line, Record, Sha256

Subject = Literal["fields", "directions", "judge"]
Kind = Literal["people", "model", "other"]
# A stratum is a kind of pair that is sampled apart. The machine said yes to `accepted` ones alone.
# `uncovered` pairs have a paper without any direction. A judge never saw the `similar` and the
# `remote` pairs, which lie beyond an idea's nearest ten papers.
Stratum = Literal["accepted", "rejected", "uncovered", "similar", "remote"]

# Each subject's strata, and their parts of a sheet.
STRATA: dict[Subject, dict[Stratum, int]] = {
    "fields": {"accepted": 1, "rejected": 1},
    "directions": {"accepted": 4, "rejected": 3, "uncovered": 3},
    "judge": {"accepted": 6, "rejected": 6, "similar": 5, "remote": 3},
}


class Answers(Record, frozen=True, omit_defaults=True):
    """Of a stratum's `pairs`, some were `drawn`, some of those `answered`, and some of those a `yes`.

    `same` counts, for each scale of a judge's rubric, the answers that equal the judge's rating.
    """

    pairs: Annotated[int, Meta(ge=1, le=10**15)]
    drawn: Count
    answered: Annotated[int, Meta(ge=1)]
    yes: Count
    same: dict[Literal["problem", "method", "specificity"], Count] = {}  # noqa: RUF012

    def __post_init__(self) -> None:
        if not max([self.yes, *self.same.values()]) <= self.answered <= self.drawn <= self.pairs:
            raise ValueError("its counts need yes <= answered <= drawn <= pairs")


class Calibration(Record, frozen=True, omit_defaults=True):
    """`by` is who filled in the sheet, whose hash is `sheet`. It was drawn from `release` with `seed`.

    `basis` is a hash of what was measured: the labels, or the judge's setup. For a judge, the pairs
    are those of so many `ideas`, in the folder with the digest `judgments`.
    """

    format: Literal[1]
    subject: Subject
    by: Annotated[Line, Meta(max_length=200)]
    kind: Kind
    basis: Sha256
    release: Digest
    seed: Count
    sheet: Sha256
    strata: Annotated[dict[Stratum, Answers], Meta(min_length=1)]
    judgments: Digest | None = None
    ideas: Annotated[int, Meta(ge=0, le=10**15)] = 0

    def __post_init__(self) -> None:
        if not self.strata.keys() <= STRATA[self.subject].keys():
            raise ValueError(f"its strata must be among {', '.join(STRATA[self.subject])}")
        if (self.subject == "judge") != (self.ideas > 0):
            raise ValueError("a judge's calibration counts its ideas, and no other does")
