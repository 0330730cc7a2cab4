"""Only a lineage's organiser can continue it, and a key is judged at the time of its signature."""

import json

import pytest
from helpers.contest import DEADLINES, RIVAL, TRUTH, Contest, rows
from helpers.locked import public_line
from helpers.pages import yes_or_no, yes_release
from helpers.releases import edit_json, faults, reseal, write_rows

import foreseal


@pytest.fixture
def contest(tmp_path, tsa, keys):
    return Contest(tmp_path, tsa)


def verify(contest, release=None, **options):
    return foreseal.verify(release or contest.release, **contest.trust, **options)


def without_scruples(monkeypatch):
    monkeypatch.setattr(
        "foreseal.workflows.succession.Succession.require_organiser", lambda self: None
    )


@pytest.mark.parametrize("key", [None, "entrant"])
def test_an_entrant_cannot_supply_the_answers(contest, monkeypatch, key):
    key = key and contest.key(key)
    with pytest.raises(foreseal.InputError, match="only if the organiser of its rounds signs it"):
        contest.resolve(rows("r1", TRUTH), key=key)
    without_scruples(monkeypatch)
    forged = contest.resolve(rows("r1", TRUTH), key=key)
    assert faults(verify(contest)) == {("signature", "attestations")}
    digest = verify(contest).digest
    assert verify(contest, digest=digest).verdict == "failed"
    with pytest.raises(foreseal.CheckError, match="organiser"):
        contest.page([])

    edit_json(forged / "dataset.json", lambda each: each.update(format=2))
    reseal(forged)
    assert verify(contest).verdict == "failed"


def test_an_amendment_needs_the_organiser_too(contest):
    contest.resolve(rows("r1", TRUTH))
    with pytest.raises(foreseal.InputError, match="pass its private half as --key"):
        contest.amend(void=["r1-0"], key=None)
    contest.amend(void=["r1-0"])
    assert any(each.startswith("Signed by its organiser") for each in verify(contest).notes)


def test_a_lineage_passes_to_a_new_key_on_record(contest, tmp_path):
    successor = contest.key("successor")
    contest.resolve(rows("r1", TRUTH), hand_over=successor.with_suffix(".pub"))
    assert verify(contest)
    with pytest.raises(foreseal.InputError, match="the key given is"):
        contest.resolve()
    new = write_rows(tmp_path / "new.jsonl", yes_or_no(2, round="r2"))
    contest.resolve(key=successor, questions=[new], open="r2", deadline=DEADLINES["r2"])
    report = verify(contest)
    assert (report.verdict, any("handed over to" in each for each in report.notes)) == ("ok", True)
    opened = json.loads((contest.release / "recipe.json").read_bytes())["rounds"]["r2"]
    assert public_line(successor).startswith(opened["organiser"])


def test_nobody_can_hand_a_lineage_over_to_themselves(contest, monkeypatch):
    entrant = contest.key("entrant")
    without_scruples(monkeypatch)
    contest.resolve(key=entrant, hand_over=entrant)
    monkeypatch.setattr("foreseal.workflows.rounds.resolve.require_verified", lambda *_, **__: None)
    contest.resolve(rows("r1", TRUTH), key=entrant)
    assert ["did not sign this handover" in each.message for each in verify(contest).findings] == [
        True
    ]


def test_a_new_round_cannot_bring_in_another_organiser(contest, tmp_path):
    new = write_rows(tmp_path / "new.jsonl", yes_or_no(2, round="r2"))
    rules = {"organiser": public_line(contest.key("other"))}
    with pytest.raises(foreseal.InputError, match="names another `organiser`"):
        contest.resolve(questions=[new], open="r2", deadline=DEADLINES["r2"], rules=rules)


def test_init_makes_the_key_that_its_recipe_names(tmp_path, tsa, keys):
    foreseal.init(tmp_path, protocol="questions")
    key, recipe = tmp_path / "keys/organiser", tmp_path / "recipe.toml"
    assert (key.stat().st_mode & 0o077, (key.parent / ".gitignore").read_text()) == (0, "*\n")
    start, mark, round = recipe.read_text().partition("# [rounds.spring]")
    recipe.write_text(
        start.replace("synthetic = true", "") + (mark + round).replace("\n# ", "\n")[2:]
    )
    foreseal.build(recipe, tmp_path / "open")
    foreseal.resolve(tmp_path / "open", tmp_path / "next", version="2", key=key, **tsa.use)
    assert foreseal.verify(tmp_path / "next")


class TestAKeyThatExpires:
    SIGNED = "2025-01-01 12:00:00"

    def signers(self, contest, name):
        path = contest.path("signers")
        path.write_text(f'{name} valid-before="20250601Z" {public_line(contest.key(name))}\n')
        return path

    def test_what_it_signed_in_time_stays_good(self, contest, tsa):
        with tsa.at(self.SIGNED):
            foreseal.sign(contest.release, key=contest.key("lab"), **tsa.use)
            receipt = contest.enter("red", RIVAL)
        assert verify(contest, signers=self.signers(contest, "lab"))
        teams = self.signers(contest, "red")
        assert contest.close(signers=teams).teams == ("red",)
        options = {"release": contest.release, "roster": contest.rosters["r1"], "signers": teams}
        assert foreseal.verify_forecast(receipt, **options, **contest.trust)

    def test_so_does_an_audit(self, contest, tsa, tmp_path):
        contest.resolve(rows("r1", TRUTH))
        answers = [write_rows(tmp_path / "own.jsonl", rows("r1", TRUTH))]
        with tsa.at(self.SIGNED):
            foreseal.audit(
                contest.release,
                tmp_path / "audit",
                answers=answers,
                key=contest.key("lab"),
                **tsa.use,
            )
        [audit] = contest.page(
            [], audits=[tmp_path / "audit"], signers=self.signers(contest, "lab")
        ).audits
        assert (audit.auditor, audit.doubt) == ("lab", None)

    def test_an_early_stamp_of_the_release_does_not_date_a_late_signature(self, contest, tsa):
        signers = self.signers(contest, "lab")
        with tsa.at(self.SIGNED):
            foreseal.stamp(contest.release, **tsa.use)
        foreseal.sign(contest.release, key=contest.key("lab"))
        assert verify(contest, signers=signers).verdict == "incomplete"
        foreseal.sign(contest.release, key=contest.key("lab"), **tsa.use)
        assert verify(contest, signers=signers).verdict == "failed"

    def test_signing_again_keeps_the_first_stamp(self, contest, tsa, keys, tmp_path):
        with tsa.at(self.SIGNED):
            foreseal.sign(contest.release, key=keys / "ecdsa", **tsa.use)
        foreseal.sign(contest.release, key=keys / "ecdsa", **tsa.use)
        (tmp_path / "list").write_text(
            f'lab valid-before="20250601Z" {public_line(keys / "ecdsa")}\n'
        )
        assert verify(contest, signers=tmp_path / "list")

    def test_signing_goes_on_when_no_authority_answers(self, tmp_path, keys):
        release = yes_release(tmp_path, dataset={"synthetic": False})
        report = foreseal.sign(release, key=keys / "ed25519")
        assert (report.stamped_by, "no authority stamped" in report.warnings[0]) == (None, True)
