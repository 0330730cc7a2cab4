"""The rules for receipts and rosters, at their edges."""

import json
import shutil
import subprocess

import pytest
from helpers.authority import Authority, with_unknown_algorithm
from helpers.releases import edit_json, faults, make_release, renew, sha256, some_papers
from helpers.rounds import Round, restamp
from helpers.signatures import future_signature

import foreseal
from foreseal.release.bundles import read_bundle
from foreseal.release.reader import open_folder
from foreseal.release.reader import open_release as read_release
from foreseal.release.trust.anchors import BUILT_IN_ROOTS, load_trust
from foreseal.release.trust.receipts import check_roster
from foreseal.release.trust.root import Root
from foreseal.release.trust.signatures import parse_signers
from foreseal.release.trust.timestamps import fingerprint
from foreseal.verify.attestations import check_attestations
from foreseal.verify.files import check_files
from foreseal.verify.inheritance import open_rounds
from foreseal.verify.report import Step
from foreseal.workflows.demo.authority import CA
from foreseal.workflows.rounds import close


@pytest.fixture
def round(open_release, tsa, tmp_path):
    return Round(open_release, tmp_path, tsa)


@pytest.fixture
def public_tsa(tmp_path, monkeypatch):
    """A second authority, whose root stands among the built-in ones."""
    authority = Authority(tmp_path / "public-tsa", name="Public", link=[CA])
    monkeypatch.setitem(BUILT_IN_ROOTS, fingerprint(authority.anchor[0]), "Public")
    return authority


def root_of(authority, built_in=False):
    return Root(fingerprint(authority.anchor[0]), built_in)


def rewrite_roster(round, change):
    edit_json(round.roster / "roster.json", change)
    round.restamp(round.roster / "roster.json")


def test_a_home_made_root_that_calls_itself_digicert(open_release, release, tmp_path, cli):
    with Authority(tmp_path / "own", name="DigiCert Timestamp 2099").running() as own:
        round, trust, root = Round(open_release, tmp_path, own), ["--trust", own.root], root_of(own)
        closed = round.close()
        assert (closed.root, closed.roots) == (root, (root,))
        assert foreseal.stamp(release, **own.use).root == root
        [token] = round.receipt.glob("public/stamps/*.tsr")
        for command in (
            ["stamp", release, *own.flags],
            ["verify", release, "--quick", *trust],
            ["close", open_release, round.receipt, "-o", tmp_path / "again", *own.flags],
            ["verify-stamp", round.commitment, token, *trust],
            ["verify-forecast", round.receipt, "--release", open_release, *trust],
        ):
            words = " ".join(cli(*command).out.split())
            assert "DigiCert" in words
            assert f"NOT a built-in root, trusted by --trust: {root.fingerprint}" in words
    assert (round.judge().root, round.judge().roster_root) == (root, root)


def test_a_timely_stamp_under_a_built_in_root_is_the_one_reported(round, public_tsa):
    round.close()
    for moment, root in (
        ("2098-12-31 00:00:00", root_of(public_tsa, built_in=True)),
        ("2099-01-02 00:00:00", root_of(round.tsa)),
    ):
        with public_tsa.at(moment):
            token = public_tsa.stamp(round.commitment.read_bytes())
        (round.commitment.parent / "stamps/public.tsr").write_bytes(token)
        report = round.judge()
        assert (report.timing, report.root) == ("prospective", root)
        assert report.roster_root == root_of(round.tsa)


def test_each_authority_of_a_release_is_shown_with_its_own_root(release, tsa, public_tsa):
    with public_tsa.running(), public_tsa.at("2098-01-01 00:00:00"):
        report = foreseal.stamp(release, tsa=[public_tsa.url, tsa.url], trust=[tsa.root])
    assert dict(zip(report.authorities, report.roots, strict=True)) == {
        "Public": root_of(public_tsa, built_in=True),
        "Test authority": root_of(tsa),
    }
    first, second = foreseal.verify(release, quick=True, trust=[tsa.root]).notes
    assert ("(NOT a built-in root" in first, "Public attests (built-in root" in second) == (
        True,
        True,
    )
    step = Step("identity")
    inventory = check_files(open_folder(release), Step("files"), True, False, 1, "release")
    check_attestations(inventory, step, None, [tsa.root])
    assert step.stamped_by == report.stamped_by


def test_a_strangers_receipt_under_a_listed_teams_name_is_not_authenticated(round, keys):
    signed, again = (round.freeze("rsa", name, key=keys / "rsa") for name in ("signed", "again"))
    unsigned, other = (
        round.freeze("rsa", "unsigned"),
        round.freeze("rsa", "other", key=keys / "ecdsa"),
    )
    unlisted = round.freeze("ecdsa", key=keys / "rsa")
    round.close(signed, signers=keys / "signers")
    reports = [round.judge(each) for each in (signed, again, unsigned, other, unlisted)]
    assert [each.authenticated for each in reports] == [True, True, False, False, False]
    [entry] = json.loads((round.roster / "roster.json").read_text())["entries"]
    assert (reports[0].key, reports[0].commitment) == (entry["key"], entry["commitment"])
    assert (reports[2].key, reports[3].key != entry["key"]) == (None, True)

    shutil.rmtree(round.roster / "stamps")
    assert not round.judge(signed).authenticated
    assert round.judge(signed, signers=keys / "signers").authenticated


def test_a_roster_whose_stamps_accuracy_straddles_the_close(round, tmp_path):
    round.close()
    for accuracy, timing in ((30, "prospective"), (90, "unregistered")):
        vague = Authority(tmp_path / str(accuracy), settings=f"accuracy = secs:{accuracy}")
        with vague.at("2099-01-03 23:59:00"):
            token = vague.stamp((round.roster / "roster.json").read_bytes())
        round.restamp(round.roster / "roster.json", token)
        report = foreseal.verify_forecast(
            round.receipt,
            release=round.release,
            roster=round.roster,
            trust=[round.tsa.root, vague.root],
        )
        assert report.timing == timing


def test_a_roster_that_calls_an_unsigned_entry_authenticated(round):
    round.close()
    rewrite_roster(round, lambda roster: roster.update(authenticated=True))
    assert faults(round.judge()) == {("mismatch", f"{round.roster}/commitments/red")}


def test_a_roster_that_lists_a_commitment_to_another_round(tsa, tmp_path):
    release = make_release(
        tmp_path,
        some_papers(range(2097, 2100)),
        corpus={"from": "2097-01-01", "until": "2098-12-01"},
        attention={"periods": ["2098H1", "2098H2", "2099H1"]},
        tail="[rounds.2098H2]\n[rounds.2099H1]\n",
    )
    foreseal.run(release, "momentum", tmp_path / "forecast.jsonl", scope="round-2099H1")
    receipt, roster = tmp_path / "receipt", tmp_path / "roster"
    foreseal.freeze(
        release, tmp_path / "forecast.jsonl", receipt, team="red", round="2099H1", **tsa.use
    )
    foreseal.close(release, [receipt], roster, round="2099H1", **tsa.use)
    rules = open_rounds(read_release(release)), load_trust([tsa.root])
    [pledge] = check_roster(read_bundle(roster), *rules).pledges
    assert pledge.hash == sha256(receipt / "public/commitment.json")

    edit_json(roster / "roster.json", lambda record: record.update(period="2098H2"))
    restamp(roster / "roster.json", tsa)
    with pytest.raises(foreseal.CheckError, match="commitments/red: it is not the commitment"):
        check_roster(read_bundle(roster), *rules)


def test_a_stamp_from_before_its_release_can_have_existed(open_release, tsa, tmp_path, monkeypatch):
    real = shutil.copytree(open_release.parent, tmp_path / "real") / open_release.name
    edit_json(real / "recipe.json", lambda recipe: recipe["dataset"].update(synthetic=False))
    renew(real)
    with tsa.at("2098-12-01 00:00:00"):
        round = Round(real, tmp_path, tsa)
    monkeypatch.setattr(close, "_require_deadline_passed", lambda *_: None)  # it is not 2099 yet
    with tsa.at("2098-12-01 00:00:00"):
        round.close()
    assert round.judge().timing == "prospective"
    for file, path in (
        (round.roster / "roster.json", f"{round.roster}/stamps/early.tsr"),
        (round.commitment, "public/stamps/early.tsr"),
    ):
        with tsa.at("2098-11-30 23:59:00"):
            (file.parent / "stamps/early.tsr").write_bytes(tsa.stamp(file.read_bytes()))
        assert faults(round.judge()) == {("stamp", path)}


def to_crlf(path):
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))


def test_a_receipt_and_roster_that_git_checked_out_with_crlf(round, keys, cli):
    signed = round.freeze("rsa", key=keys / "rsa")
    round.close(signed, signers=keys / "signers")
    git = ["git", "-c", "core.autocrlf=true", "-c", "core.safecrlf=false"]
    for command in (["init", "-q"], ["add", "."], ["checkout-index", "-a", "--prefix=clone/"]):
        subprocess.run([*git, *command], cwd=round.home, check=True)
    clone, trust = round.home / "clone", ["--trust", round.tsa.root]
    assert faults(round.judge(clone / "rsa")) == {("line-endings", "public/commitment.json")}
    report = round.judge(signed, roster=clone / "roster")
    assert faults(report) == {("line-endings", f"{clone}/roster/roster.json")}
    result = cli("verify-forecast", clone / "rsa", "--release", round.release, *trust)
    assert ("core.autocrlf=false" in result.out, "proves nothing" in result.out) == (True, False)
    round.roster = round.home / "again"
    assert "CRLF" in round.close(round.receipt, clone / "rsa").refused[str(clone / "rsa")]


@pytest.mark.parametrize(
    "pattern", ["private/SHA256SUMS", "private/forecast.jsonl", "private/provenance.json", "private/salt", "public/stamps/*.tsr"]
)  # fmt: skip
def test_crlf_in_any_one_file_is_named(pattern, round):
    (round.receipt / "private/salt").write_bytes(b"salt\n" * 7)
    round.recommit(round.receipt)
    [file] = round.receipt.glob(pattern)
    to_crlf(file)
    assert faults(round.judge()) == {("line-endings", str(file.relative_to(round.receipt)))}


def test_crlf_beside_a_signature(round, keys):
    signed = round.freeze("rsa", key=keys / "rsa")
    for file in (signed / "public/commitment.json.sig", *signed.glob("public/stamps/*.pem")):
        to_crlf(file)
    assert round.judge(signed, signers=keys / "signers").authenticated
    shutil.rmtree(signed / "public/stamps")
    to_crlf(signed / "public/commitment.json")
    assert faults(round.judge(signed)) == {("line-endings", "public/commitment.json")}


@pytest.mark.parametrize(
    ("name", "code"), [("public/commitment.json", "stamp"), ("private/forecast.jsonl", "mismatch")]
)
def test_crlf_is_no_excuse_for_an_edit(name, code, round):
    (round.receipt / name).write_bytes((round.receipt / name).read_bytes() + b" ")
    to_crlf(round.receipt / name)
    assert {each.code for each in round.judge().findings} == {code}


def test_a_stamp_of_an_unknown_algorithm_is_unproven_and_not_forged(round):
    round.close()
    for file, timing in (
        (round.roster / "roster.json", "unregistered"),
        (round.commitment, "unproven"),
    ):
        round.restamp(file, with_unknown_algorithm(round.tsa.stamp(file.read_bytes())))
        assert (round.judge().timing, round.judge().findings) == (timing, ())
    assert round.judge().verdict == "incomplete"
    round.roster = round.home / "again"
    with pytest.raises(foreseal.IncompleteError, match="cannot be checked"):
        round.close()


def test_a_signature_of_an_unknown_kind_is_incomplete_and_not_forged(round, keys):
    (line, signature), signers = future_signature(), round.home / "signers"
    signers.write_text(f"red {line}")
    (round.receipt / "public/commitment.json.sig").write_bytes(signature)
    report = round.judge()
    assert (report.verdict, report.authenticated, report.key) == ("incomplete", False, None)
    for attempt in (round.judge, round.close):
        with pytest.raises(foreseal.IncompleteError, match="cannot be checked"):
            attempt(signers=signers)
    assert round.judge(signers=keys / "signers").verdict == "failed"

    round.close()
    (round.roster / "commitments/red/commitment.json.sig").write_bytes(signature)
    [(key, _)] = parse_signers(signers.read_text(), signers).entries
    rewrite_roster(round, lambda r: (r.update(authenticated=True), r["entries"][0].update(key=key)))
    with pytest.raises(foreseal.IncompleteError, match="signature of red"):
        round.judge()
