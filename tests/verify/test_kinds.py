"""`verify` gives each kind of folder its own check, and exits with 0 only if all is well."""

import shutil

import pytest
from helpers.locked import LockedRound, Setting, zipped
from helpers.pages import page_of, yes_release
from helpers.questions import make_questions_release
from helpers.releases import replace_in, reseal, tree
from helpers.rounds import Round

import foreseal

MANIFESTS = ["dataset.json", "recipe.json"]
DATA = ["questions.jsonl", "scopes.json", "references/answers.jsonl"]


@pytest.mark.parametrize("family", ["papers", "questions"])
@pytest.mark.parametrize(
    ("renamed", "removed"),
    [(MANIFESTS, []), ([], [*MANIFESTS, "croissant.json", "README.md"]), (MANIFESTS + DATA, ["README.md"]), (DATA, MANIFESTS)],
)  # fmt: skip
def test_a_disguised_release_with_other_code_fails(family, renamed, removed, release, tmp_path):
    release = release if family == "papers" else make_questions_release(tmp_path)
    for name in renamed:
        (release / name).rename(release / f"{name}.old")
    for name in removed:
        (release / name).unlink()
    (release / "score.py").write_text("print('anything')")
    reseal(release)
    report = foreseal.verify(release)
    assert (report.verdict, report.kind) == ("failed", "release")


def test_a_release_within_a_sealed_folder_is_named_and_not_passed(tmp_path):
    shutil.copytree(make_questions_release(tmp_path / "made"), tmp_path / "outer/v1")
    foreseal.seal(tmp_path / "outer")
    report = foreseal.verify(tmp_path / "outer")
    assert (report.verdict, report.not_checked[0][:3]) == ("incomplete", "v1:")


def test_the_evaluator_alone_marks_a_release(tmp_path):
    shutil.copy(make_questions_release(tmp_path / "made") / "score.py", tmp_path)
    shutil.rmtree(tmp_path / "made")
    foreseal.seal(tmp_path)
    assert foreseal.verify(tmp_path).verdict == "failed"


@pytest.mark.parametrize(
    "removed", [[], ["page.json"], ["page.json", "results.json", "results.csv", "results.md"]]
)
def test_an_edited_page_is_never_ok(removed, cli, tmp_path):
    page_of(release := yes_release(tmp_path), tmp_path, {"red": [0.6] * 12})
    replace_in((page := tmp_path / "page") / "index.html", "0.160", "0.010")
    for name in removed:
        (page / name).unlink()
    reseal(page)
    alone = cli("verify", page)
    assert (alone.code, alone.out.splitlines()[0]) == (3, "INCOMPLETE: page; maker not identified")
    assert "--release" in alone.out
    assert cli("verify", page, "--release", release).code == 1


@pytest.fixture
def round(open_release, tsa, tmp_path):
    round = Round(open_release, tmp_path, tsa)
    round.close()
    return round


def test_receipts_and_rosters_name_what_they_need_and_then_get_their_check(
    round, tsa, cli, tmp_path
):
    (tmp_path / "red.zip").write_bytes(zipped(tree(round.receipt)))
    kinds = dict.fromkeys(
        [round.receipt, round.receipt / "private", tmp_path / "red.zip"], "receipt"
    )
    against = ["--release", round.resolve(), "--trust", tsa.root, "--json"]
    for path, kind in (kinds | {round.roster: "roster"}).items():
        alone, whole = cli("verify", path, "--json"), cli("verify", path, *against)
        assert (alone.code, alone.json["kind"], whole.code, whole.json["kind"]) == (
            3,
            kind,
            3 if kind == "roster" else 0,  # only its inbox shows that it leaves nobody off
            kind,
        )
        assert any("--release" in each for each in alone.json["not_checked"])
    replace_in(round.receipt / "private/forecast.jsonl", "0.", "0.0")
    reseal(round.receipt / "private")
    (round.roster / "roster.json").write_text("{}")
    for path in round.receipt, round.receipt / "private", round.roster:
        assert (cli("verify", path).code, cli("verify", path, *against).code) == (3, 1)


def test_someone_elses_files_of_the_same_names_make_a_plain_folder(tmp_path):
    for name in (
        "roster.json",
        "page.json",
        "index.html",
        "commitment.json",
        "questions.jsonl",
        "dataset.json",
    ):
        (tmp_path / name).write_text('{"name": "another project"}\n')
    foreseal.seal(tmp_path)
    report = foreseal.verify(tmp_path)
    assert (report.verdict, report.kind) == ("ok", "folder")


def test_the_first_line_says_whether_the_maker_was_identified(release, keys, cli):
    digest = foreseal.sign(release, key=keys / "rsa").digest
    for flags, words in (
        ([], "OK: release; maker not identified"),
        (["--digest", digest], "OK: release; maker identified by the digest"),
        (["--signers", keys / "signers"], "OK: release; maker identified by a signature"),
        (["--digest", "0" * 64], "FAILED: release; maker not identified"),
    ):
        assert cli("verify", release, *flags).out.splitlines()[0] == words


def test_a_receipt_that_its_roster_leaves_off_fails(round, tsa, cli):
    left_off, resolved = round.freeze("blue"), round.resolve()
    for receipt, code in ((round.receipt, 0), (left_off, 1)):
        assert (
            cli("verify-forecast", receipt, "--release", resolved, "--trust", tsa.root).code == code
        )
        assert cli("score", resolved, receipt, "--trust", tsa.root).code == code


def test_a_time_locked_receipt_is_incomplete_without_the_beacon(tsa, tmp_path):
    (tmp_path / "setting").mkdir()
    locked = LockedRound(Setting(tmp_path / "setting", tsa).open_release(), tmp_path)
    receipt = locked.submit("red")
    locked.close()
    assert (
        locked.judge(receipt).exit_code,
        locked.judge(receipt, beacon=locked.beacon).exit_code,
    ) == (3, 0)


def test_an_audit_exits_with_1_only_if_it_contradicts_an_outcome(cli, tmp_path):
    release = yes_release(tmp_path)
    for name, row, code in (("same", "q0,yes,my own source", 0), ("other", "q0,no,", 1)):
        (tmp_path / "own.csv").write_text(f"id,answer,source\n{row}\n")
        assert (
            cli("audit", release, "--answers", tmp_path / "own.csv", "-o", tmp_path / name).code
            == code
        )
        assert (tmp_path / name / "audit.json").exists()
