"""A time-locked round and its audit, as first written, must go on verifying. It is synthetic."""

import pytest
from helpers.releases import ROOT

import foreseal
from foreseal.release.reader import open_release
from foreseal.release.trust.anchors import load_trust
from foreseal.verify.audits import read_audit

FROZEN = ROOT / "tests/frozen/locked-round"
RELEASE, TRUST = FROZEN / "release", [FROZEN / "root.pem"]
ROSTER = RELEASE / "rosters/2099-01-16"


def test_the_release_and_its_signed_roster_verify():
    assert foreseal.verify(RELEASE, trust=TRUST)
    report = foreseal.verify_roster([ROSTER], release=RELEASE, trust=TRUST)
    assert (report.findings, report.teams) == ((), ("blue", "red"))
    assert ["--inbox" in each for each in report.not_checked] == [True]


def test_one_lock_opens_and_the_other_is_forfeited():
    for receipt in (FROZEN / "receipt", ROSTER / "commitments/red"):
        report = foreseal.score(RELEASE, receipt, trust=TRUST)
        assert (report.timing, report.receipt.revealed, report.receipt.authenticated) == (
            "prospective",
            "lock",
            True,
        )
        # It gave 0.3 to each of one yes and two noes.
        assert report.results["questions/binary"].brier == pytest.approx((0.49 + 0.09 + 0.09) / 3)
    assert (
        foreseal.verify_forecast(ROSTER / "commitments/blue", release=RELEASE, trust=TRUST).revealed
        == "forfeited"
    )


def test_the_audit_is_read():
    audit = read_audit(
        FROZEN / "audit", open_release(RELEASE), FROZEN / "auditors", load_trust(TRUST)
    )
    assert (audit.auditor.name, audit.auditor.is_independent, list(audit.differences)) == (
        "lab",
        True,
        ["r-b0"],
    )
