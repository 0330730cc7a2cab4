"""`score`, for a plain submission or a receipt. This is where the folder picks a protocol."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from foreseal.evaluate.entries import read_entry
from foreseal.evaluate.intervals import method_named
from foreseal.protocols.attention.scoring import score_attention
from foreseal.protocols.ideas.records import IdeasRecipe
from foreseal.protocols.ideas.scoring import ON_TRUST, JudgeAgreement, JudgeResult, score_ideas
from foreseal.release.reader import open_release
from foreseal.schemas.base import Record
from foreseal.schemas.recipe import Labels
from foreseal.schemas.rounds import Timing
from foreseal.support.dates import day_given
from foreseal.support.errors import InputError, public
from foreseal.support.paths import StrPath, several
from foreseal.verify.report import ForecastReport


class ScoreReport(Record, frozen=True):
    """`results` is keyed by `<setting>/<task>`, and holds each `TaskResult` or one `IdeasResult`.

    For ideas, that is the first judge's; `judges` has every one. `ignored` counts rows outside the scope.
    """

    release: str
    synthetic: bool
    scope: str
    timing: Timing
    labels: Labels
    privileged: bool
    missing: int
    ignored: int
    interval: str
    results: dict[str, Any]
    receipt: ForecastReport | None
    judges: tuple[JudgeResult, ...] = ()
    agreement: tuple[JudgeAgreement, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def exit_code(self) -> int:
        return 0 if self.receipt is None else self.receipt.exit_code


@public
def score(
    release: StrPath,
    submission: StrPath,
    *,
    scope: str | None = None,
    allow_missing: bool = False,
    interval: str = "t",
    trust: Sequence[StrPath] = (),
    judgments: Sequence[StrPath] = (),
    signers: StrPath | None = None,
    knowledge_date: date | str | None = None,
) -> ScoreReport:
    """Score a submission on a scope (by default `extended`), or a receipt on its round.

    `interval` is `t` or `bootstrap`. A receipt that was changed raises CheckError; one that is
    late or unproven is scored, and its `timing` says so. The last three arguments are for ideas.
    """
    method = method_named(interval)
    opened, path = open_release(release), Path(submission)
    if allow_missing and path.is_dir():
        raise InputError(
            "a receipt is scored on its whole round, so --allow-missing does not apply"
        )
    entry = read_entry(opened, path, scope, allow_missing, trust)
    report = ScoreReport(
        release=opened.digest,
        synthetic=opened.recipe.dataset.synthetic,
        scope=entry.scope,
        timing="retrospective" if entry.receipt is None else entry.receipt.timing or "unproven",
        labels=opened.recipe.labels,
        privileged=entry.submission.privileged,
        missing=len(entry.submission.missing),
        ignored=entry.submission.ignored,
        interval=interval,
        results={},
        receipt=entry.receipt,
    )
    if not isinstance(opened.recipe, IdeasRecipe):
        if judgments or signers or knowledge_date:
            raise InputError(
                "--judgments, --signers and --knowledge-date are for a release of ideas"
            )
        return replace(report, results=score_attention(opened, entry, method))
    knowledge = day_given("--knowledge-date", knowledge_date) if knowledge_date else None
    judges, agreement = score_ideas(opened, entry, several(judgments), signers, method, knowledge)
    results = {"forecast/ideas": judges[0].result}
    return replace(report, results=results, judges=judges, agreement=agreement, notes=ON_TRUST)
