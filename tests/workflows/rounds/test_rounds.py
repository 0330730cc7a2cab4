"""Freezing, closing and judging receipts. Each way to cheat has a test named after it."""

import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from helpers.authority import ALWAYS, EMAIL, Authority, faketime, pem, signed_by
from helpers.releases import (
    ROOT,
    edit_json,
    edit_rows,
    faults,
    make_open_release,
    read_rows,
    renew,
    replace_in,
    reseal,
    sha256,
    tree,
    write_rows,
)
from helpers.rounds import Round

import foreseal
from foreseal.workflows.demo.authority import issue


@pytest.fixture
def round(open_release, tsa, tmp_path):
    return Round(open_release, tmp_path, tsa)


def test_an_honest_round_from_the_command_line(round, tsa, cli):
    trust = ["--trust", tsa.root]
    check = ["verify-forecast", round.receipt, "--release", round.release, "--json", *trust]
    result = cli(*check)
    assert (result.code, result.json["timing"]) == (3, "unregistered")
    result = cli("close", round.release, round.receipt / "public", "-o", round.roster, *tsa.flags)
    assert "not authenticated" in result.out
    result = cli(*check, "--roster", round.roster)
    assert (result.code, result.json["timing"]) == (0, "prospective")
    assert cli("score", round.release, round.receipt, *trust).code == 2

    resolved = round.resolve()
    assert cli("verify", resolved, *trust).code == 0
    result = cli("score", resolved, round.receipt, "--json", *trust)
    plain = cli(
        "score",
        resolved,
        round.release.parent / "forecast.jsonl",
        "--scope",
        "round-2099H1",
        "--json",
    )
    assert (result.code, result.json["timing"], plain.json["timing"]) == (
        0,
        "prospective",
        "retrospective",
    )
    assert result.json["results"] == plain.json["results"]
    assert result.json["privileged"]
    assert cli("score", resolved, round.receipt, "--scope", "extended", *trust).code == 2
    assert cli("score", resolved, round.receipt, "--allow-missing", *trust).code == 2
    result = cli("score", resolved, round.receipt, "--json")
    assert (result.code, result.json["timing"]) == (3, "unproven")


def test_a_receipt_can_be_checked_with_standard_tools_alone(round, tsa):
    subprocess.run(
        ["sha256sum", "-c", "--strict", "SHA256SUMS"], cwd=round.receipt / "private", check=True
    )
    assert json.loads(round.commitment.read_text())["private"] == sha256(
        round.receipt / "private/SHA256SUMS"
    )
    [token] = round.receipt.glob("public/stamps/*.tsr")
    command = [
        "openssl",
        "ts",
        "-verify",
        "-data",
        round.commitment,
        "-in",
        token,
        "-CAfile",
        tsa.root,
    ]
    subprocess.run([*command, "-untrusted", token.with_suffix(".pem")], check=True)


@pytest.mark.parametrize("renewed", [False, True])
def test_a_forecast_edited_after_freezing(renewed, round, cli):
    round.close()
    edit_rows(round.receipt / "private/forecast.jsonl", lambda rows: rows[-1].update(p_gain=0.123))
    if renewed:
        reseal(round.receipt / "private")
    report = round.judge()
    assert (report.timing, faults(report)) == (
        None,
        {("mismatch", "private/SHA256SUMS" if renewed else "private/forecast.jsonl")},
    )
    result = cli("score", round.resolve(), round.receipt, "--trust", round.tsa.root)
    assert (result.code, result.out) == (1, "")


def test_a_token_of_other_bytes(round):
    round.close()
    round.restamp(round.commitment, round.tsa.stamp(b"other"))
    report = round.judge()
    assert (report.timing, report.exit_code, faults(report)) == (
        None,
        1,
        {("stamp", "public/stamps/new.tsr")},
    )


def test_a_late_stamp(round, cli):
    honest = round.freeze("blue")
    with round.tsa.at("2099-01-01 00:00:05"):
        round.restamp(round.commitment)
        with pytest.raises(foreseal.CheckError, match="after the deadline"):
            round.freeze("green")
    assert not (round.home / "green").exists()
    assert "after the deadline" in round.close(round.receipt, honest).refused[str(round.receipt)]
    result = cli("score", round.resolve(), round.receipt, "--trust", round.tsa.root, "--json")
    assert (result.code, result.json["timing"]) == (1, "late")


@pytest.mark.parametrize(("accuracy", "timing"), [(30, "unregistered"), (90, "late")])
def test_a_stamp_whose_accuracy_straddles_the_deadline(accuracy, timing, open_release, tmp_path):
    with Authority(tmp_path / "tsa", settings=f"accuracy = secs:{accuracy}").running() as vague:
        round = Round(open_release, tmp_path, vague)
        with vague.at("2098-12-31 23:59:00"):
            round.restamp(round.commitment)
    assert round.judge().timing == timing


def test_a_receipt_for_another_release(round):
    round.close()
    other = make_open_release(round.home / "other", dataset={"version": "other"})
    report = round.judge(release=other)
    assert (report.timing, faults(report)) == (None, {("lineage", "public/commitment.json")})


def test_a_home_made_authority_that_ships_its_own_root(open_release, tsa, tmp_path):
    with Authority(tmp_path / "own").running() as own:
        round = Round(open_release, tmp_path, own)
        round.close()
    assert pem(own.anchor) in next(round.receipt.glob("public/stamps/*.pem")).read_bytes()
    round.tsa = tsa
    report = round.judge()
    assert (report.timing, report.exit_code, report.authority) == ("unproven", 3, None)


def test_a_certificate_without_the_time_stamping_purpose(round):
    round.close()
    holder = issue("Mail", round.tsa.anchor, *ALWAYS, EMAIL)
    round.restamp(
        round.commitment, signed_by(holder, round.tsa, message=round.commitment.read_bytes())
    )
    report = round.judge()
    assert report.timing is None
    assert "not meant for time-stamping" in report.findings[0].message


def test_a_teams_second_unlisted_receipt(round):
    second = round.freeze("red", "second")
    with pytest.raises(foreseal.InputError, match="red has several commitments"):
        round.close(round.receipt, second)
    round.close()
    assert (round.judge().timing, round.judge(second).timing) == ("prospective", "unregistered")


def test_a_roster_of_the_teams_own_making(round):
    second = round.freeze("red", "second")
    round.close()
    resolved = round.resolve()
    round.roster = round.home / "own"
    round.close(second)
    assert round.judge(second, release=resolved).timing is None


def test_a_commitment_that_copies_another_teams_hash(round):
    thief = shutil.copytree(round.receipt, round.home / "thief")
    round.recommit(thief, team="thief")
    assert round.close(round.receipt, thief).teams == ("red", "thief")
    assert faults(round.judge(thief)) == {("mismatch", "private/provenance.json")}
    assert round.judge().timing == "prospective"


def test_an_unsigned_commitment_in_a_signed_teams_name(round, keys):
    signed = round.freeze("rsa", key=keys / "rsa")
    impostors = [
        round.freeze("rsa", "unsigned"),
        round.freeze("rsa", "other-key", key=keys / "ecdsa"),
    ]
    closed = round.close(signed, *impostors, signers=keys / "signers")
    assert list(closed.refused.values()) == ["it is not signed by the team's key"] * 2
    assert [round.judge(each).timing for each in (signed, *impostors)] == [
        "prospective",
        "unregistered",
        "unregistered",
    ]
    assert round.judge(signed).authenticated
    assert round.judge(impostors[1], signers=keys / "signers").verdict == "failed"


def test_a_signed_teams_last_commitment_wins_even_if_an_old_one_is_stamped_again(round, keys):
    first = round.freeze("rsa", "first", key=keys / "rsa")
    last = round.freeze("rsa", "last", key=keys / "rsa")
    replay = shutil.copytree(first, round.home / "replay")
    with round.tsa.at("2098-06-01 00:00:00"):
        round.restamp(replay / "public/commitment.json")
    round.close(replay, last, signers=keys / "signers")
    assert (round.judge(first).timing, round.judge(last).timing) == ("unregistered", "prospective")


def test_a_late_roster(round):
    with (
        round.tsa.at("2099-01-04 00:00:05"),
        pytest.raises(foreseal.CheckError, match="after the round closed"),
    ):
        round.close()
    round.close()
    with round.tsa.at("2099-01-04 00:00:05"):
        round.restamp(round.roster / "roster.json")
    assert round.judge().timing == "unregistered"
    with pytest.raises(foreseal.CheckError, match="after the round closed"):
        round.resolve()


def test_a_roster_edited_after_stamping(round):
    second = round.freeze("red", "second")
    round.close()
    resolved = round.resolve()
    for roster in (round.roster, resolved / "rosters/2099H1"):
        replace_in(
            roster / "roster.json",
            sha256(round.commitment),
            sha256(second / "public/commitment.json"),
        )
        shutil.rmtree(roster / "commitments/red")
        shutil.copytree(second / "public", roster / "commitments/red")
    renew(resolved)
    assert round.judge(second).timing is None
    assert round.judge(second, release=resolved, roster=None).timing is None
    assert {code for code, _ in faults(foreseal.verify(resolved))} == {"lineage"}


def test_a_receipt_without_stamps_or_without_its_private_part_is_incomplete(round):
    round.close()
    report = round.judge(round.receipt / "public")
    assert (report.verdict, report.timing, report.commitment_timing) == (
        "incomplete",
        None,
        "prospective",
    )
    shutil.rmtree(round.receipt / "public/stamps")
    assert round.judge().timing == "unproven"


def test_a_bad_stamp_beside_a_good_one_only_warns_and_is_not_published(round):
    (round.receipt / "public/stamps/junk.tsr").write_bytes(b"junk")
    (round.receipt / "public/forecast.jsonl").write_text("handed in by mistake")
    round.close()
    report = round.judge()
    assert (report.timing, report.warnings[0][:15]) == ("prospective", "stamps/junk.tsr")
    assert {Path(name).suffix for name in tree(round.roster)} == {".json", ".tsr", ".pem"}
    assert not list(round.roster.rglob("junk*"))


def test_a_hand_made_receipt_scores_its_whole_round_and_nothing_else(round):
    forecast, resolved = round.receipt / "private/forecast.jsonl", round.resolve()
    honest = foreseal.score(resolved, round.receipt, trust=[round.tsa.root])
    write_rows(
        forecast, [{"id": "tools/forecast/trend/2098H1/saw", "p_gain": 1}, *read_rows(forecast)]
    )
    round.recommit(round.receipt)
    padded = foreseal.score(resolved, round.receipt, trust=[round.tsa.root])
    assert (padded.results, padded.ignored) == (honest.results, 1)
    edit_rows(forecast, lambda rows: rows.pop())
    round.recommit(round.receipt)
    assert faults(round.judge()) == {("schema", "private/forecast.jsonl")}


def test_a_receipt_outlives_its_authoritys_certificate(open_release, tmp_path):
    short_lived = Authority(tmp_path / "tsa", valid=(ALWAYS[0], datetime(2021, 1, 1, tzinfo=UTC)))
    with short_lived.running(), short_lived.at("2020-06-01 00:00:00"):
        round = Round(open_release, tmp_path, short_lived)
        round.close()
    assert round.judge().timing == "prospective"


def test_the_public_part_lets_nobody_test_a_guess(round):
    again = round.freeze("red", "again")
    private, public = (
        tree(round.receipt / "private"),
        b"".join(tree(round.receipt / "public").values()),
    )
    assert [name for name, data in tree(again / "private").items() if data != private[name]] in (
        ["salt", "SHA256SUMS"],
        ["SHA256SUMS", "salt"],
    )
    assert sha256(again / "public/commitment.json") != sha256(round.commitment)
    assert len(private["salt"]) == 32
    for name in ("salt", "forecast.jsonl", "provenance.json"):
        hash = sha256(round.receipt / "private" / name)
        assert not any(
            secret in public for secret in (private[name], hash.encode(), bytes.fromhex(hash))
        )


def test_included_files_are_hashed_without_their_local_path(round):
    (round.home / "weights").mkdir()
    (round.home / "weights/model.bin").write_bytes(b"1")
    provenance = round.freeze("blue", include=[round.home / "weights"]) / "private/provenance.json"
    assert json.loads(provenance.read_text())["included"] == {
        "weights/model.bin": sha256(round.home / "weights/model.bin")
    }
    assert str(round.home) not in provenance.read_text()


def test_an_included_checkpoint_is_committed_to_whole(round):
    checkpoint = ROOT / "tests/frozen/checkpoint-format-1"
    provenance = round.freeze("blue", include=[checkpoint]) / "private/provenance.json"
    included = json.loads(provenance.read_text())["included"]
    assert f"{checkpoint.name}/manifest.json" in included
    assert included == {
        str(path.relative_to(checkpoint.parent)): sha256(path)
        for path in checkpoint.rglob("*")
        if path.is_file()
    }


def test_freeze_refuses_what_could_never_count(round, pristine, cli):
    forecast, before = round.release.parent / "forecast.jsonl", tree(round.home)
    partial = write_rows(round.home.parent / f"{round.home.name}.jsonl", read_rows(forecast)[1:])
    new = ["-o", round.home / "new", *round.tsa.flags]
    assert cli("freeze", round.release, partial, "--team", "a", *new).code == 2
    assert cli("freeze", round.release, forecast, "--team", "../A", *new).code == 2
    assert (
        cli("freeze", round.release, forecast, "--team", "a", "--round", "2098H2", *new).code == 2
    )
    assert cli("freeze", pristine, forecast, "--team", "a", *new).code == 2
    assert (
        cli(
            "freeze", round.release, forecast, "--team", "a", "-o", round.receipt, *round.tsa.flags
        ).code
        == 2
    )
    command = [
        *faketime("2099-01-01 00:00:01"),
        sys.executable,
        "-m",
        "foreseal",
        "freeze",
        round.release,
        forecast,
        "--team",
        "a",
        *new,
    ]
    assert b"too late" in subprocess.run(command, capture_output=True).stderr
    assert tree(round.home) == before


def test_a_deadline_after_the_outcome(round, cli):
    forged = shutil.copytree(round.release, round.home / "forged")
    times = {"deadline": "2099-08-01T00:00:00Z", "closes": "2099-08-04T00:00:00Z"}
    edit_json(forged / "recipe.json", lambda recipe: recipe["rounds"].update({"2099H1": times}))
    renew(forged)
    digest = "sha256:" + sha256(forged / "SHA256SUMS")
    edit_json(
        round.receipt / "private/provenance.json", lambda record: record.update(release=digest)
    )
    round.recommit(round.receipt, release=digest)
    result = cli("verify-forecast", round.receipt, "--release", forged, "--trust", round.tsa.root)
    assert (result.code, "deadline <= closes" in result.err) == (1, True)


def test_a_second_forecast_beside_the_committed_one(round):
    shutil.copy(round.receipt / "private/forecast.jsonl", round.receipt / "private/other.jsonl")
    assert faults(round.judge()) == {("unexpected", "private/other.jsonl")}


def test_a_roster_that_was_handed_over_is_named_as_such(round):
    closed, report = round.close(), round.judge()
    assert (report.roster, "not the release's own" in report.warnings[0]) == (closed.roster, True)
    assert round.judge(release=round.resolve()).warnings == ()


def test_one_unreadable_hand_in_stops_no_other_team(round):
    broken = round.freeze("blue")
    shutil.rmtree(broken / "public/stamps")
    (broken / "public/stamps").mkdir()
    (broken / "public/stamps/\udcff.tsr").write_bytes(b"junk")
    closed = round.close(round.receipt, broken)
    assert (closed.teams, list(closed.refused)) == (("red",), [str(broken)])


def test_no_output_flag_overwrites_a_receipt_a_release_or_a_source(round, release, cli):
    inputs = round.release.parent / "inputs"
    before = tree(round.home), tree(inputs)
    build = ["build", inputs / "recipe.toml", "-o"]
    for command in (
        [
            "run",
            round.release,
            "--forecaster",
            "uniform",
            "-o",
            round.receipt / "private/forecast.jsonl",
        ],
        [*build, round.home / "new", "--report", release / "recipe.json"],
        [*build, round.home / "new", "--report", inputs / "papers.jsonl"],
        [*build, release / "next"],
    ):
        assert cli(*command).code == 2
    assert (tree(round.home), tree(inputs)) == before
