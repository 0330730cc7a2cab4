"""`score`, for a plain submission or a receipt."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any

from foreseal.evaluate.entries import read_entry
from foreseal.evaluate.intervals import method_named
from foreseal.release.reader import open_release
from foreseal.schemas.base import Record
from foreseal.schemas.paper_recipe import Labels
from foreseal.schemas.rounds import Timing
from foreseal.support.errors import InputError, public
from foreseal.support.options import with_options
from foreseal.support.paths import StrPath
from foreseal.verify.report import ForecastReport


class ScoreReport(Record, frozen=True, kw_only=True):
    """An entry's scores. `results` holds the protocol's record for each task.

    With several judges, that is the first one's, and `judges` has them all. `ignored` counts rows
    outside the scope.
    """

    release: str
    synthetic: bool
    scope: str
    timing: Timing
    labels: Labels = "asserted"
    privileged: bool
    missing: int
    ignored: int
    interval: str
    results: dict[str, Any]
    receipt: ForecastReport | None
    judges: tuple[Any, ...] = ()
    agreement: tuple[Any, ...] = ()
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
    """Score a submission on a scope, or a receipt on its round, from the published files alone.

    Args:
        release: A folder, or a Hub address.
        submission: A file of forecasts, or a receipt's folder.
        scope: A named set of questions. By default, the protocol's main one.
        allow_missing: Score a missing forecast as the one that needs no skill.
        interval: `t` or `bootstrap`.
        trust: Timestamp roots to trust, beside the built-in ones.
        judgments: Folders that `judge` wrote for this submission.
        signers: An allowed-signers file of the judges' keys.
        knowledge_date: A day at which to divide the judged episodes.

    Returns:
        The scores. A receipt that is late or unproven is scored too, and `timing` says so.

    Raises:
        CheckError: A file of the release or of the receipt was changed.
        InputError: The submission is invalid, or its questions have no answers yet.
    """
    method = method_named(interval)
    opened, path = open_release(release), Path(submission)
    if allow_missing and path.is_dir():
        raise InputError(
            "a receipt is scored on its whole round, so --allow-missing does not apply"
        )
    scorer = with_options(
        opened.protocol.score,
        f"the protocol {opened.protocol.name}",
        judgments=judgments,
        signers=signers,
        knowledge_date=knowledge_date,
    )
    entry = read_entry(opened, path, scope, allow_missing, trust)
    scoring, results = scorer(opened, entry, method), dict[str, Any]()
    for sheet in scoring.sheets:
        results.setdefault(sheet.task, sheet.result)
    return ScoreReport(
        release=opened.digest,
        synthetic=opened.recipe.dataset.synthetic,
        scope=entry.scope,
        timing="retrospective" if entry.receipt is None else entry.receipt.timing or "unproven",
        privileged=entry.submission.privileged,
        missing=len(entry.submission.missing),
        ignored=entry.submission.ignored,
        interval=interval,
        results=results,
        receipt=entry.receipt,
        **scoring.details,
    )
