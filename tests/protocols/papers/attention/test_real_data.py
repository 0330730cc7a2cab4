"""The real cs.CL corpus, against figures that were worked out independently."""

import json
import subprocess
from datetime import date

import pytest
from helpers.releases import needs_data, read_rows, write_rows

import foreseal
from foreseal.forecast.search.bm25 import FastEngine, ReferenceEngine
from foreseal.release.reader import open_release

pytestmark = [needs_data, pytest.mark.xdist_group("cs-cl"), pytest.mark.slow]


def test_counts(cs_cl):
    corpora = [read_rows(path) for path in cs_cl.glob("corpora/*")]
    assert (len(corpora), sum(map(len, corpora))) == (16, 95_063)
    assert len({row["id"] for rows in corpora for row in rows}) == 56_032
    assert len(read_rows(cs_cl / "questions.jsonl")) == 693
    scopes = json.loads((cs_cl / "scopes.json").read_text())
    assert {name: len(ids) for name, ids in scopes.items()} == {
        "extended": 630,
        "core": 240,
        "auxiliary": 63,
    }


def test_it_verifies(cs_cl):
    subprocess.run(["sha256sum", "-c", "--strict", "--quiet", "SHA256SUMS"], cwd=cs_cl, check=True)
    assert foreseal.verify(cs_cl).verdict == "ok"


def test_always_expecting_a_loss(cs_cl, tmp_path):
    ids = [
        row["id"] for row in read_rows(cs_cl / "questions.jsonl") if "/forecast/trend/" in row["id"]
    ]
    submission = write_rows(tmp_path / "s", [{"id": id, "p_gain": 0.4} for id in ids])
    results = foreseal.score(cs_cl, submission, allow_missing=True).results
    trend, comparison = results["forecast/trend"], results["forecast/comparison"]
    assert trend.accuracy == trend.best_constant["accuracy"] == 145 / 235
    assert (trend.decisive, trend.scored, comparison.decisive, comparison.scored) == (
        52,
        235,
        14,
        80,
    )


def test_fast_search_equals_rank_bm25_at_every_cutoff(cs_cl):
    release = open_release(cs_cl)
    papers = release.papers("summarization")
    fast, reference = FastEngine(papers), ReferenceEngine(papers)
    for cutoff in {question.cutoff for question in release.questions.values()} | {date(2022, 6, 3)}:
        query = "the faithfulness of long document summarization"
        ours, theirs = fast.search(query, cutoff, 50), reference.search(query, cutoff, 50)
        assert [hit.id for hit in ours] == [hit.id for hit in theirs] != []
        assert [h.score for h in ours] == pytest.approx([h.score for h in theirs], abs=1e-9, rel=0)
