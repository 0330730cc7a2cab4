"""`demo`: the whole job on a small synthetic release."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from msgspec.structs import replace

from foreseal.builders.build import build
from foreseal.evaluate.leaderboard.make import leaderboard
from foreseal.evaluate.score import ScoreReport, score
from foreseal.forecast.run import run
from foreseal.protocols.papers.reports import PaperBuildReport
from foreseal.protocols.papers.synthetic import write_inputs
from foreseal.release import layout
from foreseal.release.checksums import sha256
from foreseal.release.reader import open_release
from foreseal.release.write_seal import seal_folder
from foreseal.schemas.base import Record
from foreseal.support import canonical
from foreseal.support.atomic import new_folder
from foreseal.support.errors import CheckError, public
from foreseal.support.paths import StrPath
from foreseal.verify.report import VerifyReport
from foreseal.verify.steps import verify
from foreseal.workflows.demo.question_set import DemoQuestions, play_questions
from foreseal.workflows.demo.round import DemoRound, play_round

# Far enough ahead that the round is open whenever the demo runs.
_ROUND = "2099H1"
_BASELINES = ("uniform", "base-rate", "momentum", "ewma", "search-count")


class DemoReport(Record, frozen=True):
    """The report of each of the demo's steps.

    `forgery` is the verdict on a copy whose answer to `edited` was reversed and sealed again.
    """

    build: PaperBuildReport
    verify: VerifyReport
    score: ScoreReport
    edited: str
    forgery: VerifyReport
    round: DemoRound | None = None
    round_skipped: str | None = None
    page: str | None = None
    questions: DemoQuestions | None = None


@public
def demo(folder: StrPath | None = None) -> DemoReport:
    """Build, verify, forecast and score on synthetic data, and run a round.

    Args:
        folder: A new or empty folder in which to keep the files. Without it, only the page is kept.

    Returns:
        Each step's report, and where the leaderboard's page is.

    Raises:
        InputError: `folder` is taken.
        CheckError: A check did not come out as it must, so the installation is broken.
    """
    with TemporaryDirectory() if folder is None else new_folder(Path(folder)) as place:
        root = Path(place)
        report = replace(_play(root), questions=play_questions(root / "question-set"))
        # The page is kept even where the other files are not.
        page = root / "leaderboard" if folder else Path(mkdtemp(prefix="foreseal-demo-"))
        _rank(root, report, page)
    if folder:  # the files were written beside it, and have now been moved into place
        page = Path(folder) / page.name
    return replace(report, page=str(page / "index.html"))


def _rank(root: Path, report: DemoReport, page: Path) -> None:
    release = root / ("resolved" if report.round else "release")
    entries = [root / "baselines" / f"{name}.jsonl" for name in _BASELINES]
    for entry in entries:
        run(release, entry.stem, entry)
    trust = []
    if report.round:
        entries.append(root / "receipt")
        trust.append(root / "demo-authority.pem")
    leaderboard(release, entries, page, trust=trust)


def _play(root: Path) -> DemoReport:
    release = root / "release"
    submission = root / "momentum.jsonl"
    forged = root / "forged"
    built = build(write_inputs(root / "inputs", _ROUND), release)
    assert isinstance(built, PaperBuildReport)
    verified = verify(release, digest=built.digest)
    run(release, "momentum", submission)
    edited = _forge(release, forged)
    report = DemoReport(built, verified, score(release, submission), edited, verify(forged))
    if not report.verify or report.forgery.verdict != "failed":
        raise CheckError("the demo's checks did not come out as they must; this install is broken")
    if not shutil.which("openssl"):
        return replace(report, round_skipped="its timestamp authority needs openssl on the PATH")
    if not shutil.which("ssh-keygen"):
        return replace(report, round_skipped="its keys need ssh-keygen on the PATH")
    return replace(report, round=play_round(root, _ROUND))


def _forge(release: Path, copy: Path) -> str:
    """Reverse one answer as a careful forger would, with every checksum renewed."""
    shutil.copytree(release, copy)
    opened = open_release(release)
    answers = dict(opened.answers)
    victim = next(answer for answer in answers.values() if answer.accepted == ("gain",))
    answers[victim.id] = replace(victim, accepted=("loss",))
    data = canonical.rows(answers.values())
    (copy / layout.ANSWERS).write_bytes(data)
    old = opened.sealed.hashes[layout.ANSWERS].encode()
    new = sha256(data).encode()
    for manifest in (copy / layout.DATASET, copy / layout.CROISSANT):
        manifest.write_bytes(manifest.read_bytes().replace(old, new))
    seal_folder(copy)
    return str(victim.id)
