"""A page ranks under an auditor's full answers, against the release that it shows."""

import json
import shutil

import pytest
from helpers.contest import RIVAL, TRUTH, rows
from helpers.locked import new_key, public_line
from helpers.pages import all_yes, page_of, yes_or_no, yes_release
from helpers.questions import make_questions_release
from helpers.releases import faults, reseal, write_rows

import foreseal

YES = ["yes"] * 12


def shown(contest, audit, *signers):
    [result] = contest.page(audits=[audit], signers=contest.signers("lab", *signers)).audits
    return result


def assert_rival_first(result):
    assert (result.ranking, result.other_outcomes, result.checked) == ("differs", 3, 12)
    assert "“rival” would be first" in result.changes[0]


def test_an_honest_release_has_the_same_ranking(one_round):
    one_round.resolve(rows("r1", TRUTH))
    result = shown(one_round, one_round.audit(rows("r1", TRUTH)))
    assert (result.ranking, result.doubt, result.checked, result.unchecked) == ("same", None, 12, 0)
    assert one_round.verify_page(signers=one_round.signers("lab"))
    assert one_round.verify_page(signers=one_round.signers("lab", "organiser"))


@pytest.mark.parametrize("voided", [False, True])
def test_answers_that_the_release_leaves_out_count(one_round, voided):
    one_round.resolve(rows("r1", TRUTH[:9]))
    if voided:
        one_round.amend(void=["r1-9", "r1-10", "r1-11"])
    audit = one_round.audit(rows("r1", TRUTH))
    assert json.loads((audit / "audit.json").read_bytes())["unanswered"] == [
        "r1-10",
        "r1-11",
        "r1-9",
    ]
    assert_rival_first(shown(one_round, audit))


def test_an_old_audit_endorses_no_answer_that_was_flipped_later(one_round):
    one_round.resolve(rows("r1", TRUTH, status="provisional"))
    audit = one_round.audit(rows("r1", TRUTH, status="provisional"))
    one_round.resolve(rows("r1", YES))
    assert_rival_first(shown(one_round, audit))


def test_an_audit_of_the_correction_endorses_no_false_first_answers(one_round):
    one_round.resolve(rows("r1", YES))
    one_round.amend(rows("r1", TRUTH))
    assert_rival_first(shown(one_round, one_round.audit(rows("r1", TRUTH))))


def test_rewording_a_question_does_not_shake_off_the_audit(one_round, tmp_path):
    one_round.resolve(rows("r1", YES))
    reworded = [{"id": f"r1-{n}", "text": f"Other {n}?", "round": "r1"} for n in (9, 10, 11)]
    one_round.amend(rows("r1", TRUTH), sources=[write_rows(tmp_path / "new.jsonl", reworded)])
    result = shown(one_round, one_round.audit(rows("r1", TRUTH)))
    assert_rival_first(result)
    assert "An amendment lies between" in result.changes[-1]


@pytest.mark.parametrize(("voided", "ranking"), [(False, "unknown"), (True, "differs")])
def test_a_round_that_the_release_never_answers(two_rounds, voided, ranking):
    two_rounds.resolve(rows("r1", YES))
    if voided:
        two_rounds.amend(void=["r2"])
    audit = two_rounds.audit(rows("r1", YES) + rows("r2", ["no"] * 12))
    assert shown(two_rounds, audit).ranking == ranking
    assert two_rounds.verify_page(signers=two_rounds.signers("lab"))


@pytest.mark.parametrize(
    ("key", "doubt"),
    [
        ("organiser", "the organiser"),
        ("favourite", "an entrant"),
        ("friend", "a signer of the release"),
    ],
)
def test_nobody_with_a_stake_is_independent(one_round, key, doubt):
    foreseal.sign(one_round.resolve(rows("r1", YES)), key=one_round.key("friend"))
    assert (
        shown(one_round, one_round.audit(rows("r1", YES), key), key).doubt == f"{doubt} signed it"
    )


def test_a_signature_that_the_maker_hid_is_not_overlooked(one_round):
    release = one_round.resolve(rows("r1", YES))
    assert shown(one_round, one_round.audit(rows("r1", YES))).doubt is None
    foreseal.sign(release, key=one_round.key("lab"))
    assert one_round.verify_page(signers=one_round.signers("lab")).verdict == "incomplete"


def test_an_audit_gives_away_no_withheld_answer(tmp_path):
    questions = yes_or_no(2, scopes=["dev"]) + yes_or_no(2, "t", scopes=["test"])
    release = make_questions_release(tmp_path, questions, all_yes(questions), withhold=["test"])
    report = foreseal.audit(
        release, tmp_path / "audit", answers=[tmp_path / "inputs/answers.jsonl"]
    )
    assert [each["id"] for each in report.statement.audited] == ["q0", "q1"]


def test_signers_apply_to_the_release_of_a_page(tmp_path):
    release = yes_release(tmp_path)
    page_of(release, tmp_path, {"red": RIVAL})
    key = new_key(tmp_path, "maintainer")
    (tmp_path / "signers").write_text(f"maintainer {public_line(key)}\n")
    options = {"release": release, "signers": tmp_path / "signers"}
    assert faults(foreseal.verify_page(tmp_path / "page", **options)) == {
        ("signature", "the release/attestations")
    }
    foreseal.sign(release, key=key)
    assert foreseal.verify_page(tmp_path / "page", **options)


def test_the_maintainers_audit_of_something_else_does_not_excuse_a_strangers_release(
    one_round, tmp_path
):
    one_round.resolve(rows("r1", TRUTH))
    elsewhere = one_round.audit(rows("r1", TRUTH), "maintainer")
    release = yes_release(tmp_path / "stranger")
    foreseal.audit(
        release,
        tmp_path / "audit",
        answers=[tmp_path / "stranger/inputs/answers.jsonl"],
        key=one_round.key("stranger"),
    )
    shutil.copy(elsewhere / "audit.json", tmp_path / "audit/audit.json.sig2")
    shutil.copy(elsewhere / "audit.json.sig", tmp_path / "audit/audit.json.sig2.sig")
    reseal(tmp_path / "audit")
    page_of(release, tmp_path, {"red": RIVAL}, audits=[tmp_path / "audit"])
    report = foreseal.verify_page(
        tmp_path / "page", release=release, signers=one_round.signers("maintainer")
    )
    assert faults(report) == {("signature", "the release/attestations")}
