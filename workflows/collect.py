"""`collect`: the submission in a log of the Inspect task. It needs the extra `inspect`."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foreseal.forecast.forecasting import Forecasting
from foreseal.forecast.handout import read_form
from foreseal.forecast.outputs import submission_path, write_submission
from foreseal.models.answers import answer_in
from foreseal.protocols.questions.harnesses.inspect_log import CUTS
from foreseal.release.reader import Release, open_release
from foreseal.release.submissions import canonical_row
from foreseal.schemas.base import Record
from foreseal.support.errors import InputError, excerpt, public
from foreseal.support.paths import StrPath

if TYPE_CHECKING:
    from inspect_ai.log import EvalLog, EvalSample
    from inspect_ai.model import ModelOutput

# In the task's metadata, and in each sample's store.
RELEASE_KEY = "foreseal_release"
LATER_TEXT_KEY = "foreseal_later_text"
SEARCHES_KEY = "foreseal_searches"


class CollectReport(Record, frozen=True):
    """`missing` says, for each question without a valid forecast, why it has none."""

    release: str
    synthetic: bool
    output: str
    forecaster: str
    forecasts: int
    searches: int
    missing: dict[str, str]
    warnings: tuple[str, ...]


@public
def collect(
    release: StrPath, log: StrPath, output: StrPath, *, epoch: int | None = None
) -> CollectReport:
    """Write the forecasts in a log of the Inspect task `foreseal/forecast` as a submission.

    Args:
        release: The release that the task was run on.
        log: Inspect's log, as `.eval` or `.json`.
        output: The submission file.
        epoch: Which epoch to take, from 1. It is needed if the log has several.

    Returns:
        What was written, and which questions got no valid forecast.

    Raises:
        InputError: The log is unreadable, is of another release, or holds no valid forecast.
    """
    if not find_spec("inspect_ai"):
        raise InputError('collect is an extra: pip install ".[inspect]"')
    opened = open_release(release)
    path = Path(log)
    target = submission_path(output, opened.protocol.forecast_keys)
    read = _read_log(opened, path)
    samples = _of_epoch(read, path, epoch)
    name = read.eval.model
    later_text = bool((read.eval.metadata or {}).get(LATER_TEXT_KEY))
    rows = []
    missing = {}
    for id, sample in samples.items():
        if id not in opened.questions:
            raise InputError(f"{path}: the release has no question {excerpt(id)}")
        question = opened.questions[id]
        try:
            if sample.error:
                raise ValueError("Inspect recorded an error")
            forecast = forecast_in(opened, question, sample.output)
            rows.append(canonical_row(opened, question, forecast, name, later_text=later_text))
        except ValueError as error:
            missing[id] = str(error)
    if not rows:
        causes = (f"{id}: {cause}" for id, cause in missing.items())
        raise InputError(f"{path}: it holds no valid forecast", *causes)
    write_submission(target, rows)
    unfinished = f"the run's status is {read.status}; `inspect eval-retry` can finish it"
    return CollectReport(
        release=opened.digest,
        synthetic=opened.recipe.dataset.synthetic,
        output=str(output),
        forecaster=name,
        forecasts=len(rows),
        searches=sum(each.store.get(SEARCHES_KEY, 0) for each in samples.values()),
        missing=missing,
        warnings=() if read.status == "success" else (unfinished,),
    )


def forecast_in(release: Release, question: Any, output: "ModelOutput") -> Any:
    """The forecast in a model's last reply. Raises ValueError with the cause."""
    forecasting = Forecasting.of(release.protocol)
    if forecasting.plain_prompt(release.recipe, question, ()):
        return forecasting.read_reply(release.recipe, question, output.completion)
    is_cut = any(choice.stop_reason in CUTS for choice in output.choices[:1])
    return read_form(release, question, answer_in(output.completion, is_cut))


def _read_log(release: Release, path: Path) -> "EvalLog":
    from inspect_ai.log import read_eval_log

    if not path.is_file():
        raise InputError(f"{path}: there is no such file; name one log of Inspect")
    try:
        log = read_eval_log(path, resolve_attachments=True)
    except Exception as error:  # Inspect's readers raise many kinds
        raise InputError(f"{path}: Inspect cannot read this as a log: {excerpt(error)}") from None
    if (digest := (log.eval.metadata or {}).get(RELEASE_KEY)) is None:
        raise InputError(f"{path}: this is not a log of the task foreseal/forecast")
    if digest != release.digest:
        raise InputError(f"{path}: the task was run on another release, {excerpt(digest)}")
    return log


def _of_epoch(log: "EvalLog", path: Path, epoch: int | None) -> "dict[str, EvalSample]":
    epochs = log.eval.config.epochs or 1
    if epoch is None and epochs == 1:
        epoch = 1
    if epoch is None or not 1 <= epoch <= epochs:
        raise InputError(f"{path}: choose one of its epochs with --epoch, from 1 to {epochs}")
    return {str(each.id): each for each in log.samples or () if each.epoch == epoch}
