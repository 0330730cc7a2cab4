"""The agent and the labeller, on servers that filter and models that reason."""

import json

import pytest
from helpers.model_server import FILTERED_PROMPT, completion, diligent, error, search, valid_answer
from helpers.releases import paper, read_rows, write_recipe

import foreseal

TREND = "tools/forecast/trend/2024H1/saw"
CALLS = search(query="fruit").body["choices"][0]["message"]["tool_calls"]


def run(release, folder, model, **options):
    return foreseal.run(release, "agent", folder / "s", model=model, **options).manifest


@pytest.mark.parametrize("evidence", ["history", "closed"])
@pytest.mark.parametrize(
    "filtered",
    [FILTERED_PROMPT, lambda request: completion(valid_answer(request), finish="content_filter")],
    ids=["prompt", "reply"],
)
def test_a_filter_costs_one_question_and_not_the_run(
    filtered, evidence, server, pristine, tmp_path
):
    server.script = [filtered]
    manifest = run(pristine, tmp_path, server.model(), evidence=evidence, limit=3)
    first, *others = read_rows(tmp_path / "s.run/transcripts.jsonl")
    assert (manifest.missing, "content filter" in first["failure"]) == ((first["id"],), True)
    assert [row["id"] for row in read_rows(tmp_path / "s")] == [each["id"] for each in others]


@pytest.mark.parametrize(
    "thoughts",
    [{"reasoning_content": "Hm"}, {"reasoning_details": [{"type": "encrypted", "data": "x"}]}],
    ids=str,
)
def test_reasoning_is_sent_back_after_a_search(thoughts, server, pristine, tmp_path):
    def strict(request):
        if len(request["messages"]) == 1:
            return completion(calls=CALLS, **thoughts)
        is_whole = thoughts.items() <= request["messages"][1].items()
        return valid_answer(request) if is_whole else error(400, "The thoughts must be passed back")

    server.usual = strict
    for _ in range(2):  # the second time from the journal
        manifest = run(pristine, tmp_path, server.model(), questions=[TREND])
        assert (manifest.missing, manifest.searches, len(server.requests)) == ((), 1, 2)


def no_tools_while_reasoning(request):
    if "tools" in request and request.get("reasoning_effort") != "none":
        return error(400, "Function tools with reasoning_effort are not supported for this model")
    return diligent(request)


def test_reasoning_is_turned_off_for_searches_only_and_recorded(server, pristine, tmp_path):
    server.usual = no_tools_while_reasoning
    manifest = run(pristine, tmp_path, server.model(), questions=[TREND], search_budget=1)
    assert (manifest.missing, manifest.searches, manifest.usage.dropped) == ((), 1, ("reasoning",))
    assert [each.get("reasoning_effort") for each in server.requests] == [None, "none", None]


def test_an_effort_that_the_user_chose_is_never_replaced(server, pristine, cli, tmp_path):
    server.usual = no_tools_while_reasoning
    flags = [*server.flags, "--extra", "reasoning_effort=high", "--extra", 'stop=["x"]']
    result = cli(
        "run", pristine, "--forecaster", "agent", *flags, "--limit", 1, "-o", tmp_path / "s"
    )
    assert (result.code, "not supported" in result.err, "--extra" in result.err) == (3, True, True)
    assert [(each["reasoning_effort"], each["stop"]) for each in server.requests] == [
        ("high", ["x"])
    ]


def test_a_filtered_paper_fails_alone_and_the_labeller_keeps_its_fields(server, tmp_path):
    recipe = write_recipe(tmp_path / "in", [paper(id, "2024-01-01", f"fruit {id}") for id in "ab"])
    server.script, server.usual = [FILTERED_PROMPT], '{"directions": []}'
    report = foreseal.label(recipe, tmp_path / "labels", model=server.model(extra={"seed": 1}))
    details = json.loads((tmp_path / "labels/labeller.json").read_text())["details"]
    assert (report.failed, details["served"], details["extra"]) == (1, "served-1", '{"seed": 1}')
