"""A synthetic hub with each type of number, on the log scale, and its page with a Parquet entry."""

import pytest
from helpers.forecast_hubs import scored_alike
from helpers.releases import ROOT

import foreseal

HUB = ROOT / "tests/frozen/hub-format-3"


def test_its_page_verifies_word_for_word():
    assert foreseal.verify_page(HUB / "page", release=HUB / "release").verdict == "ok"


def test_its_parquet_entry_scores_as_it_did():
    results = scored_alike(HUB / "release", HUB / "page/entries/hub-baseline.jsonl.parquet")
    assert results["questions/number/cases"].wis == pytest.approx(0.34217107065601077)
    assert results["questions/samples"].crps == pytest.approx(0.30659809426819157)
    assert (results["questions/mean"].se_mean, results["questions/cdf"].rps) == (164, 0.3125)
