"""What judgments record of their judge, and what a content filter does to them."""

import json

import pytest
from helpers.ideas import JULY, scripted_model
from helpers.model_server import FILTERED_PROMPT, completion
from helpers.releases import read_rows, write_rows

import foreseal


@pytest.fixture
def judge(ideas_release, ideas_server, tmp_path):
    def run(**settings):
        write_rows(tmp_path / "s", [{"id": JULY, "ideas": [{"title": "k7x0=333"}]}])
        model = ideas_server.model(**settings)
        return foreseal.judge(
            ideas_release, tmp_path / "s", tmp_path / "j", model=model, embedder="words"
        )

    return run


def hit(release, folder):
    report = foreseal.score(release, folder / "s", judgments=[folder / "j"], allow_missing=True)
    return report.results["forecast/ideas"].hit


USUAL = {"model": "asked-1", "temperature": 0, "reply_tokens": 2048}


@pytest.mark.parametrize(
    "settings", [{}, {"temperature": 0}, {"reply_tokens": 99}, {"extra": {"seed": 1}}], ids=str
)
def test_the_judges_settings_are_recorded(settings, judge, tmp_path):
    judge(**settings)
    assert json.loads((tmp_path / "j/judgments.json").read_text())["settings"] == USUAL | settings


def test_judgments_without_settings_still_score(judge, ideas_release, tmp_path):
    judge()
    manifest = json.loads((path := tmp_path / "j/judgments.json").read_text())
    del manifest["settings"]
    path.write_text(json.dumps(manifest))
    foreseal.seal(tmp_path / "j")
    assert hit(ideas_release, tmp_path) == 1 / 4


@pytest.mark.parametrize(
    "filtered",
    [FILTERED_PROMPT, completion('{"problem": 3, "method": 3, "specificity": 3}', finish="content_filter")],
    ids=["prompt", "reply"],
)  # fmt: skip
def test_a_filtered_pair_is_null_and_earns_nothing(
    filtered, judge, ideas_release, ideas_server, tmp_path
):
    def filtering(request):
        paper = "".join(each["content"] for each in request.get("messages", ())).partition(
            "Paper: "
        )
        return filtered if "k7x0" in paper[2] else scripted_model(request)

    ideas_server.usual = filtering
    assert (judge().null, hit(ideas_release, tmp_path)) == (1, 0)
    candidates = read_rows(tmp_path / "j/episodes.jsonl")[0]["ideas"][0]["candidates"]
    (null,) = (each["rating"] for each in candidates if each["rating"]["scores"] is None)
    assert [reply["cut"] for reply in null["replies"]] == [True] * 3
