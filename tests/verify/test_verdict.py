"""The one rule of verdicts, and what steps and receipts put to it."""

from itertools import product

import pytest
from helpers.pledges import CLOSES, pledge, public, register, roster
from helpers.proofs import NOON, SECOND, STRANGER, Key

import foreseal
from foreseal.schemas.findings import Finding
from foreseal.verify.forecasts import _verdict
from foreseal.verify.report import Step, report_of
from foreseal.verify.verdict import Verification, decide, worst


@pytest.mark.parametrize(
    ("has_fault", "has_gap", "verdict", "code"),
    [
        (False, False, "ok", 0),
        (False, True, "incomplete", 3),
        (True, False, "failed", 1),
        (True, True, "failed", 1),
    ],
)
def test_only_a_check_without_fault_or_gap_is_true(has_fault, has_gap, verdict, code):
    report = Verification(decide(has_fault=has_fault, has_gap=has_gap))
    assert (report.verdict, report.exit_code, bool(report)) == (verdict, code, code == 0)


def test_a_whole_is_as_bad_as_its_worst_part():
    order = ["failed", "incomplete", "ok"]
    for parts in product(order, repeat=3):
        assert worst(*parts) == min(parts, key=order.index)
    assert worst() == "incomplete"


@pytest.mark.parametrize("name", ["VerifyReport", "ForecastReport", "RosterReport", "StampReport"])
def test_every_report_takes_its_exit_code_and_truth_from_the_base(name):
    report = getattr(foreseal, name)
    assert (report.exit_code, report.__bool__) == (Verification.exit_code, Verification.__bool__)


@pytest.mark.parametrize(
    ("state", "status", "verdict"),
    [
        ({}, "skipped", "ok"),
        ({"whole": False}, "skipped", "incomplete"),
        ({"findings": [Finding("missing", "a", "it is not there")]}, "failed", "failed"),
        ({"ran": True, "excused": ["a paper"]}, "incomplete", "incomplete"),
        ({"ran": True, "not_checked": ["who made it"]}, "ok", "ok"),
    ],
)
def test_a_step_counts_whether_or_not_it_ran(state, status, verdict):
    report = report_of("folder", [Step("files", ran=True), Step("identity", **state)])
    assert (report.checks[1].status, report.verdict) == (status, verdict)


RED = public()
CLAIMED = public() | {"commitment.json.sig": Key(1).claim()}


@pytest.mark.parametrize(
    ("entry", "listing", "if_revealed", "if_hidden"),
    [
        (RED, roster(red=RED), "ok", "incomplete"),
        (RED, None, "incomplete", "incomplete"),
        (RED, roster(), "failed", "failed"),
        (RED, roster(by=CLOSES + SECOND), "incomplete", "incomplete"),
        (RED, roster(authority=STRANGER, red=RED), "incomplete", "incomplete"),
        (CLAIMED, roster(red=RED), "incomplete", "incomplete"),
        (public(authority=STRANGER), roster(red=RED), "incomplete", "incomplete"),
        (public(by=NOON + SECOND), None, "failed", "failed"),
    ],
    ids=[
        "listed",
        "no roster",
        "left off",
        "late roster",
        "untrusted roster",
        "uncheckable signature",
        "untrusted stamp",
        "late",
    ],
)
def test_a_receipt_is_ok_only_if_it_is_timely_listed_and_revealed(
    entry, listing, if_revealed, if_hidden
):
    checked = pledge(entry), listing and register(listing)
    assert _verdict(*checked, is_revealed=True) == if_revealed
    assert _verdict(*checked, is_revealed=False) == if_hidden
