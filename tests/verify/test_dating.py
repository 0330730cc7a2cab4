"""A release that holds papers from after its own stamp, or from the future."""

import pytest
from helpers.releases import ORGANISED, faults, make_open_release, make_release

import foreseal
from foreseal.protocols.papers.corpus import drafts

REAL = {"synthetic": False}


def stamp(release, tsa, *moments):
    (release / "attestations").mkdir()
    for number, moment in enumerate(moments):
        with tsa.at(moment):
            token = tsa.stamp((release / "SHA256SUMS").read_bytes())
        (release / f"attestations/{number}.tsr").write_bytes(token)
    return foreseal.verify(release, trust=[tsa.root])


@pytest.mark.parametrize(
    ("moments", "found"),
    [
        (["2025-01-01 00:00:00"], set()),
        (["2024-12-31 23:59:00"], {("stamp", "recipe.json")}),
        (["2025-03-01 00:00:00", "2024-06-01 00:00:00"], {("stamp", "recipe.json")}),
    ],
    ids=["as soon as it can be", "too soon", "a later stamp does not mend it"],
)
def test_papers_dated_after_the_stamp_fail_a_release(moments, found, tsa, tmp_path):
    assert faults(stamp(make_release(tmp_path, dataset=REAL), tsa, *moments)) == found


def test_a_synthetic_release_may_be_stamped_at_any_time(release, tsa):
    assert stamp(release, tsa, "2021-01-01 00:00:00")


def test_papers_of_the_future_never_pass_as_real(tmp_path, monkeypatch):
    monkeypatch.setattr(drafts, "too_recent", lambda *_: None)  # a builder without scruples
    report = foreseal.verify(make_open_release(tmp_path, ORGANISED, dataset=REAL))
    assert report.verdict == "incomplete"
    assert any("2098-12-01" in gap and "still to come" in gap for gap in report.not_checked)
