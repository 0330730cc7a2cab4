import json
import re
import shutil
import subprocess
import sys
from itertools import cycle

import pytest
from helpers.model_server import completion, diligent, error, search, valid_answer
from helpers.releases import edit_rows, make_release, paper, read_rows, some_papers, tree

import foreseal

TREND = "tools/forecast/trend/2024H1/saw"


@pytest.fixture
def ask(server, pristine, tmp_path):
    """Run the agent on one question. Returns its rows and its manifest."""

    def run(*script, question=TREND, **options):
        server.script = list(script)
        report = foreseal.run(
            pristine, "agent", tmp_path / "s", model=server.model(), questions=[question], **options
        )
        return [row.get("p_gain") for row in read_rows(tmp_path / "s")], report.manifest

    return run


def test_a_whole_run_covers_all_three_tasks_and_keeps_its_record(server, pristine, cli, tmp_path):
    result = cli("run", pristine, "--forecaster", "agent", *server.flags, "-o", tmp_path / "s")
    assert (result.code, "from the last six months" in result.out) == (0, True)
    assert len(foreseal.score(pristine, tmp_path / "s").results) == 6
    manifest = json.loads((tmp_path / "s.run/manifest.json").read_text())
    assert (manifest["release"], manifest["model"], manifest["searches"]) == (
        foreseal.verify(pristine).digest,
        "asked-1",
        36,
    )
    assert manifest["usage"] == {
        "calls": 72,
        "prompt_tokens": 7200,
        "completion_tokens": 720,
        "served": ["served-1"],
        "dropped": [],
    }
    assert {"investigate", "conclude", "correction"} <= manifest["prompts"].keys()
    assert len(read_rows(tmp_path / "s.run/transcripts.jsonl")) == 36


@pytest.mark.parametrize(
    "options",
    [{}, {"evidence": "window"}, {"evidence": "closed"}, {"carry_forward": True}],
    ids=str,
)
def test_no_request_holds_a_later_paper_an_unselected_direction_an_answer_or_the_key(
    options, server, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-verySecretKey123")
    papers = [each | {"title": f"Paper of {each['date']}!"} for each in some_papers()]
    papers += [
        paper(day, day, "fruit tools", title=f"Paper of {day}!")
        for day in ("2024-01-01", "2024-07-01")
    ]
    release = make_release(tmp_path, papers, attention={"tasks": ["trend", "comparison"]})
    answers = (release / "references/answers.jsonl").read_text()
    shutil.rmtree(release / "references")
    ranges = cycle(
        [
            {},
            {"end_date": "2999-12-31"},
            {"start_date": "2024-01-01", "end_date": "2030-01-01"},
            {"start_date": "2024-07-01"},
            {"start_date": "1990-01-01", "end_date": "2024-07-01"},
        ]
    )
    server.usual = lambda request: (
        search(query="paper 2024 01 07 fruit tools", **next(ranges))
        if "tools" in request
        else valid_answer(request)
    )
    foreseal.run(release, "agent", tmp_path / "s", model=server.model(), **options)

    selected, shown = json.loads((release / "codebooks/fruit.json").read_text())["selected"], 0
    [unselected] = {"apple", "pear", "plum", "fig"} - set(selected)
    for request in server.requests:
        text = json.dumps(request)
        cutoff = re.search(r"before (\S+) are known", text)[1]
        days = re.findall(r"Paper of (\S+)!", text)
        shown += len(days)
        assert all(day < cutoff for day in days)
        if options.get("evidence") == "window":
            assert all(
                day
                >= {
                    "2024-01-01": "2023-07-01",
                    "2024-07-01": "2024-01-01",
                    "2025-01-01": "2024-07-01",
                }[cutoff]
                for day in days
            )
        assert unselected.title() not in text
        assert f"On {unselected}" not in text
        assert not any(
            ratio in text for ratio in ["accepted", *re.findall(r'"(\d+/\d+)"', answers)]
        )
    assert (
        bool(shown)
        == any("tools" in request for request in server.requests)
        == (options.get("evidence") != "closed")
    )
    assert b"verySecret" not in b"".join(tree(tmp_path).values())


def test_the_recency_diagnostic_in_a_worked_case(server, tmp_path):
    days = {
        "2023-12-22": "tools saw",
        "2023-06-30": "tools saw",
        "2023-07-01": "tools saw",
        "2022-08-01": "tools",
        "2022-09-01": "tools",
    }
    release = make_release(tmp_path, [paper(day, day, text) for day, text in days.items()])
    server.script = [search(query="saw")]
    recency = foreseal.run(
        release, "agent", tmp_path / "s", model=server.model(), questions=[TREND]
    ).manifest.recency
    assert (
        recency.papers,
        recency.median_age_days,
        recency.recent_share,
        recency.recent_share_by_chance,
    ) == pytest.approx((3, 184, 2 / 3, 2 / 5))


def test_a_date_range_narrows_the_results_and_includes_its_last_day(ask, server):
    ask(search(query="tools", start_date="2023-03-06", end_date="2023-04-21"))
    days = re.findall(r"^- (\S+):", server.requests[1]["messages"][-1]["content"], re.MULTILINE)
    assert (
        sorted(days)
        == [
            p["date"]
            for p in some_papers()
            if "tools" in p["abstract"] and "2023-03-06" <= p["date"] <= "2023-04-21"
        ]
        != []
    )


@pytest.mark.parametrize(
    "invalid",
    [
        '{"p_gain": 75}',
        "Probably up.",
        '{"gain": 0.7}',
        completion('{"p_gain": 0.7}', finish="length"),
        completion(None),
    ],
    ids=["75", "prose", "other key", "cut", "empty"],
)
def test_an_invalid_reply_is_retried_and_then_recorded_as_missing(invalid, ask, server):
    assert ask(invalid, invalid, '{"p_gain": 0.6}')[0] == [0.6]
    assert "cannot be used" in server.requests[-1]["messages"][-1]["content"]
    server.usual = invalid
    rows, manifest = ask(evidence="closed", question=TREND.replace("saw", "axe"))
    assert (rows, len(manifest.missing), manifest.usage.calls) == ([], 1, 3)


@pytest.mark.parametrize(
    "call",
    [{"function": {"name": "search", "arguments": '{"query": '}}, {"function": {"name": "answers", "arguments": "{}"}}, {"id": 1}, "search", {"function": {"name": "search", "arguments": {"query": 5}}}, {"function": {"name": "search", "arguments": '{"query": "saw", "end_date": "soon"}'}}],
)  # fmt: skip
def test_a_malformed_tool_call_is_answered_and_charged(call, ask, server):
    rows, manifest = ask(completion(calls=[call]))
    _, echoed, result = server.requests[1]["messages"]
    assert (rows, manifest.searches, manifest.recency) == ([0.25], 1, None)
    assert (result["content"][:6], result["tool_call_id"]) == (
        "Error:",
        echoed["tool_calls"][0]["id"],
    )


def test_a_tool_call_that_its_server_cannot_parse_is_a_malformed_call(ask, server):
    assert ask(error(500, "Failed to parse input at pos 0: <tool_call>"))[0] == [0.25]
    assert server.requests[1]["messages"][-1]["content"].startswith("Error:")


def test_an_outage_that_speaks_of_parsing_is_still_an_outage(ask, server):
    ask(error(503, "Error parsing upstream input"))
    assert server.requests[0] == server.requests[1]


def test_a_model_that_never_stops_searching_is_stopped(ask, server):
    server.usual = search(query="saw")
    rows, manifest = ask(search_budget=2)
    assert (rows, manifest.searches, manifest.missing) == ([], 2, (TREND,))
    assert ["tools" in request for request in server.requests] == [True, True, False, False, False]


def test_on_context_overflow_fewer_papers_are_shown(ask, server):
    overflow = error(400, "request (9000 tokens) exceeds the available context size")
    server.usual = lambda request: (
        overflow if json.dumps(request).count("A study") > 2 else diligent(request)
    )
    assert ask()[0] == [0.25]
    assert json.dumps(server.requests[-1]).count("A study") == 2
    server.usual = overflow
    assert ask(evidence="closed")[1].missing == (TREND,)


def test_carry_forward_forecasts_from_the_models_own_estimate(ask, server):
    rows, _ = ask(
        search(query="saw"),
        '{"earlier_shares": {"D1": 0.375}}',
        '{"p_gain": 0.9}',
        carry_forward=True,
    )
    assert rows == [0.9]
    assert '{"D1": 0.375}' in server.requests[-1]["messages"][0]["content"]


def test_an_outage_leaves_no_submission(ask, server, tmp_path):
    server.usual = error(503, "Down")
    with pytest.raises(foreseal.IncompleteError):
        ask(search(query="saw"))
    assert not (tmp_path / "s").exists()


@pytest.mark.slow
def test_a_killed_run_resumes_without_paying_twice(server, pristine, tmp_path):
    foreseal.run(pristine, "agent", tmp_path / "whole", model=server.model())
    server.requests.clear()
    command = [
        sys.executable,
        "-m",
        "foreseal",
        "run",
        pristine,
        "--forecaster",
        "agent",
        *server.flags,
        "--concurrency",
        "1",
        "-o",
        tmp_path / "s",
    ]
    server.script = [diligent] * 25 + [
        lambda request: (process.kill(), process.wait()) and "never read"
    ]
    process = subprocess.Popen(command)
    assert (process.wait(), (tmp_path / "s").exists()) == (-9, False)
    assert (
        foreseal.run(pristine, "agent", tmp_path / "s", model=server.model()).paid_calls == 72 - 25
    )
    for name in ("", ".run/manifest.json", ".run/transcripts.jsonl"):
        assert (tmp_path / f"s{name}").read_bytes() == (tmp_path / f"whole{name}").read_bytes()


@pytest.mark.parametrize("forecaster", ["agent", "ewma"])
def test_shards_merge_to_the_same_result(forecaster, server, pristine, cli, tmp_path):
    run = [
        "run",
        pristine,
        "--forecaster",
        forecaster,
        *(server.flags if forecaster == "agent" else []),
    ]
    cli(*run, "-o", tmp_path / "whole")
    for number in (1, 2, 3, 4):
        assert cli(*run, "--shard", f"{number}/4", "-o", tmp_path / f"part{number}").code == 0
    assert (
        cli("merge", *sorted(tmp_path.glob("part*"), reverse=True), "-o", tmp_path / "merged").code
        == 0
    )
    for name in ("", ".run/manifest.json", ".run/transcripts.jsonl")[
        : 3 if forecaster == "agent" else 1
    ]:
        assert (tmp_path / f"merged{name}").read_bytes() == (tmp_path / f"whole{name}").read_bytes()
    assert cli("merge", tmp_path / "part1", tmp_path / "part1", "-o", tmp_path / "bad").code == 2
    assert cli(*run, "--shard", "0/4", "-o", tmp_path / "bad").code == 2


def test_shards_that_are_not_one_whole_run_do_not_merge(server, pristine, tmp_path):
    foreseal.run(pristine, "agent", tmp_path / "a", model=server.model(), shard="1/2")
    foreseal.run(
        pristine, "agent", tmp_path / "b", model=server.model(), shard="2/2", evidence="closed"
    )
    with pytest.raises(foreseal.InputError, match="each shard is needed once"):
        foreseal.merge([tmp_path / "a"], tmp_path / "m")
    with pytest.raises(foreseal.InputError, match="its settings"):
        foreseal.merge([tmp_path / "a", tmp_path / "b"], tmp_path / "m")


def test_shards_of_other_questions_do_not_merge(server, pristine, tmp_path):
    for name, options in {"a": {"shard": "1/2", "limit": 2}, "b": {"shard": "2/2"}}.items():
        foreseal.run(pristine, "agent", tmp_path / name, model=server.model(), **options)
    with pytest.raises(foreseal.InputError, match="its settings"):
        foreseal.merge([tmp_path / "a", tmp_path / "b"], tmp_path / "m")


def test_a_dry_run_calls_nothing_and_bounds_the_calls(server, pristine, cli, tmp_path):
    run = [
        "run",
        pristine,
        "--forecaster",
        "agent",
        *server.flags,
        "--limit",
        "5",
        "--carry-forward",
        "--json",
    ]
    estimate = cli(*run, "--dry-run").json["estimate"]
    assert (server.requests, list(tmp_path.iterdir())) == ([], [])
    server.usual = lambda request: (
        search(query="fruit") if "tools" in request else valid_answer(request)
    )
    assert cli(*run, "-o", tmp_path / "s").json["paid_calls"] == estimate["most_calls"] == 5 * 7
    server.usual = valid_answer
    assert cli(*run, "-o", tmp_path / "t").json["paid_calls"] == estimate["fewest_calls"] == 5 * 2


def test_freeze_takes_the_manifest_only_if_it_describes_the_submission(
    server, open_release, tsa, tmp_path
):
    foreseal.run(open_release, "agent", tmp_path / "s", model=server.model(), scope="round-2099H1")
    foreseal.freeze(open_release, tmp_path / "s", tmp_path / "a", team="red", **tsa.use)
    settings = json.loads((tmp_path / "a/private/provenance.json").read_text())["settings"]
    assert settings["run"] == json.loads((tmp_path / "s.run/manifest.json").read_text())
    edit_rows(tmp_path / "s", lambda rows: rows[-1].update(p_gain=0.9))
    assert (
        "manifest"
        in foreseal.freeze(
            open_release, tmp_path / "s", tmp_path / "b", team="red", **tsa.use
        ).warnings[0]
    )
    assert "asked-1" not in (tmp_path / "b/private/provenance.json").read_text()


def test_model_options_are_not_silently_ignored(pristine, server, cli, tmp_path):
    assert (
        cli("run", pristine, "--forecaster", "ewma", *server.flags, "-o", tmp_path / "s").code == 2
    )
    assert (
        "--model"
        in cli(
            "run", pristine, "--forecaster", "agent", "--base-url", server.url, "-o", tmp_path / "s"
        ).err
    )
