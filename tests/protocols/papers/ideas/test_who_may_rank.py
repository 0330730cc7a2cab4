"""Judgments rank only if they are signed, and by the judge that the entry's round named."""

from types import SimpleNamespace as Stub

import pytest

from foreseal.evaluate.intervals import student
from foreseal.protocols.papers.ideas import scoring
from foreseal.protocols.papers.ideas.judge.judgments import JudgmentsManifest
from foreseal.schemas.recipe import Round


@pytest.mark.parametrize(
    ("judge", "is_signed", "may_rank"),
    [("strict", True, True), ("lenient", True, False), ("strict", False, False)],
)
def test_only_the_rounds_own_judge_ranks(judge, is_signed, may_rank, monkeypatch):
    usage = Stub(served=(judge,))
    manifest = JudgmentsManifest(1, "", "", "1", judge, (), "words", {}, False, usage)
    judgments = Stub(manifest=manifest, digest="", is_signed=is_signed)
    monkeypatch.setattr(scoring, "valid_judgments", lambda *_: [(judgments, None)])
    monkeypatch.setattr(scoring, "_outcomes", lambda *_: [])
    release = Stub(recipe=Stub(rounds={"2025-01": Round(None, None, "strict", "words")}))
    entry = Stub(questions=[Stub(period="2025-01")])
    [sheet] = scoring.PART.score(release, entry, student, judgments=["judged"]).sheets
    assert sheet.may_rank == may_rank
    assert any("named strict as its judge" in each for each in sheet.cautions) == (
        judge != "strict"
    )
