"""A page that an earlier version wrote must go on giving the same results. It is synthetic."""

from helpers.releases import ROOT

import foreseal
from foreseal.evaluate.leaderboard import assemble, check

FROZEN = ROOT / "tests/frozen"


def test_a_page_of_format_1_gives_its_results_again(monkeypatch):
    for module in (assemble, check):  # its words may change; its figures may not
        monkeypatch.setattr(module, "VERSION", "later")
    report = foreseal.verify_page(
        FROZEN / "page-format-1",
        release=FROZEN / "format-1/release",
        trust=[FROZEN / "format-1/root.pem"],
    )
    statuses = {each.name: each.status for each in report.checks}
    assert [statuses[name] for name in ("files", "release", "results")] == ["ok"] * 3
    assert (report.verdict, report.findings) == ("incomplete", ())
