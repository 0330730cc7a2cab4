"""Judging and crediting. See ideas.py for how an idea tells the scripted judge what it deserves."""

import json

import numpy as np
import pytest
from helpers.damage import survives
from helpers.ideas import JULY, scripted_model
from helpers.model_server import Raw, error
from helpers.releases import edit_rows, read_rows, reseal, write_rows

import foreseal
from foreseal.protocols.papers.ideas.judge.clusters import cluster_labels


@pytest.fixture
def judged(ideas_release, ideas_server, tmp_path):
    """Judge some ideas for one episode of four. Returns the result."""

    def judge(*titles, **options):
        write_rows(tmp_path / "s", [{"id": JULY, "ideas": [{"title": title} for title in titles]}])
        foreseal.judge(ideas_release, tmp_path / "s", tmp_path / "j", **ideas_server.judging)
        return score(ideas_release, tmp_path, **options).results["forecast/ideas"]

    return judge


def score(release, folder, **options):
    return foreseal.score(
        release, folder / "s", judgments=[folder / "j"], allow_missing=True, **options
    )


def alone(means):
    """The one episode's values, from means over four."""
    values = (
        means
        if isinstance(means, dict)
        else {name: getattr(means, name) for name in ("hit", "precision", "mrr")}
    )
    return tuple(4 * values[name] for name in ("hit", "precision", "mrr"))


def test_two_ideas_that_want_one_paper(judged):
    result = judged("nothing", "k7x0=333", "again k7x0=333")
    assert alone(result) == (1, 1 / 5, 1 / 2)
    assert (4 * result.multiplicity, 4 * result.soft, 4 * result.coverage) == (2 / 3, 1, 1 / 5)


def test_a_nearest_passing_paper_that_is_taken_already(judged):
    result = judged("k7x0=333", "k7x0 k7x0=333 k8x1=322")
    assert (alone(result), 4 * result.soft) == ((1, 2 / 5, 1), (9 + 7) / 18)


def test_an_idea_takes_its_nearest_passing_paper_and_not_its_best(judged):
    assert 4 * judged("k7x0 k7x0=232 k8x1=333").soft == 7 / 9


@pytest.mark.parametrize(("scores", "hit"), [("322", 1), ("232", 1), ("223", 0), ("331", 0)])
def test_the_gate(scores, hit, judged):
    assert 4 * judged(f"k7x0={scores}").hit == hit


def test_fewer_than_five_ideas_are_still_over_five(judged):
    result = judged("k7x0=333")
    assert (alone(result), 4 * result.slots_filled) == ((1, 1 / 5, 1), 1 / 5)


def test_no_ideas_score_zero_and_cost_nothing(judged, ideas_server):
    result = judged()
    assert (alone(result), result.novelty, result.scored, ideas_server.requests) == (
        (0, 0, 0),
        0,
        4,
        [],
    )


def test_a_null_judgment_earns_nothing_and_is_counted(judged, tmp_path):
    result = judged("k7x0 k7x0=bad k8x1=333", "k9x0=bad")
    assert (alone(result), result.null_judgments) == ((1, 1 / 5, 1), 2)
    first = read_rows(tmp_path / "j/episodes.jsonl")[0]["ideas"][0]["candidates"][0]
    assert (first["rating"]["scores"], len(first["rating"]["replies"])) == (None, 3)


def test_the_strict_gate_credits_another_candidate(judged):
    # Usually the first idea takes k7x0 and leaves k8x1 to the second. Strictly, it takes k8x1.
    result = judged("k7x0 k7x0=332 k8x1=333", "k8x1=333")
    assert (alone(result), alone(result.strict.means)) == ((1, 2 / 5, 1), (1, 1 / 5, 1))


def test_candidates_are_the_ten_nearest_with_ties_in_corpus_order(judged, ideas_release, tmp_path):
    judged("k10x2")
    targets = read_rows(ideas_release / "references/answers.jsonl")[0]["targets"]
    candidates = read_rows(tmp_path / "j/episodes.jsonl")[0]["ideas"][0]["candidates"]
    assert [each["id"] for each in candidates] == [targets[-1], *targets[:9]]


def test_the_diagnostics_in_a_worked_case(judged, ideas_server):
    result = judged("k5x1=333", "vague", "k7x0=333", knowledge_date="2024-07-15")
    assert (result.past.episodes, result.past.means["mrr"], result.over_past.means["mrr"]) == (
        1,
        1,
        1 / 3 - 1,
    )
    assert (
        result.generality,
        {level: (r.ideas, r.credited) for level, r in result.by_generality.items()},
    ) == (8 / 3, {0: (2, 0.5), 8: (1, 0)})
    assert (result.before.episodes, result.before.means["hit"], result.after.means["hit"]) == (
        2,
        0.5,
        0,
    )
    cosines = [
        1,
        0.1 / 1.01**0.5,
        0.01 / 1.01,
    ]  # to a paper of the history; with no word; with another word
    assert 4 * result.novelty == pytest.approx(1 - sum(cosines) / 3, abs=1e-5)
    assert not any(
        "Dated" in json.dumps(r) for r in ideas_server.requests if "testability" in json.dumps(r)
    )
    assert {r["temperature"] for r in ideas_server.requests if "messages" in r} == {0}


def test_clusters_are_seeded_and_find_plain_groups():
    points = np.repeat(np.eye(5), 4, axis=0) + np.random.RandomState(1).normal(0, 0.01, (20, 5))
    labels = cluster_labels(points, 5)
    assert (labels == cluster_labels(points, 5), len(set(labels))) == (True, 5)
    assert all(len(set(labels[at : at + 4])) == 1 for at in range(0, 20, 4))
    assert cluster_labels(np.ones((3, 2)), 3) == (0, 0, 0)


def first(rows):
    return rows[0]["ideas"][0]


FORGERIES = {
    "score": lambda rows: first(rows)["candidates"][1]["rating"].update(scores=[3, 3, 3]),
    "hidden reply": lambda rows: first(rows)["candidates"][0]["rating"]["replies"].insert(
        0, first(rows)["candidates"][1]["rating"]["replies"][0]
    ),
    "null too soon": lambda rows: first(rows)["past"][0].update(
        rating={"replies": [{"content": "?", "cut": False}], "scores": None}
    ),
    "paper from elsewhere": lambda rows: first(rows)["candidates"][0].update(id="fruit-2024-11-0"),
    "candidate twice": lambda rows: first(rows)["candidates"][1].update(
        id=first(rows)["candidates"][0]["id"]
    ),
    "candidate dropped": lambda rows: first(rows)["candidates"].pop(),
    "order": lambda rows: first(rows)["candidates"].reverse(),
    "ideas swapped": lambda rows: rows[0]["ideas"].reverse(),
    "clusters": lambda rows: rows[0].update(clusters=list(range(12))),
    "novelty hidden": lambda rows: first(rows).update(nearest_history=None),
    "control hidden": lambda rows: first(rows).update(past=None),
    "generality hidden": lambda rows: first(rows).update(generality=None),
    "episode dropped": list.clear,
}


@pytest.mark.parametrize("forgery", FORGERIES)
def test_judgments_that_do_not_hold_together_are_refused_though_sealed(
    forgery, judged, ideas_release, tmp_path
):
    judged("k7x0=333", "other")
    edit_rows(tmp_path / "j/episodes.jsonl", FORGERIES[forgery])
    reseal(tmp_path / "j")
    with pytest.raises(foreseal.CheckError, match=JULY):
        score(ideas_release, tmp_path)


def test_changed_ideas_never_get_old_judgments(judged, ideas_release, ideas_server, tmp_path):
    judged("k7x0=333", "k8x0=333")
    write_rows(
        tmp_path / "s", [{"id": JULY, "ideas": [{"title": "k7x0=333"}, {"title": "k8x0=111"}]}]
    )
    with pytest.raises(foreseal.CheckError, match="another submission"):
        score(ideas_release, tmp_path)
    (tmp_path / "j").rename(tmp_path / "old")
    ideas_server.requests.clear()
    assert (
        foreseal.judge(
            ideas_release, tmp_path / "s", tmp_path / "j", **ideas_server.judging
        ).paid_calls
        == 21 + 1  # and one to embed it
    )
    assert [request["input"] for request in ideas_server.requests if "input" in request] == [
        ["k8x0=111"]
    ]
    assert alone(score(ideas_release, tmp_path).results["forecast/ideas"]) == (1, 1 / 5, 1)


@pytest.mark.parametrize(
    "fault",
    [error(503, "Down"), error(400, "maximum context length exceeded")],
    ids=["outage", "overflow"],
)
def test_an_outage_leaves_the_run_unfinished_and_not_lower_scored(
    fault, judged, ideas_server, tmp_path
):
    ideas_server.usual = lambda request: (
        fault if "k8x0 common" in json.dumps(request.get("messages")) else scripted_model(request)
    )
    with pytest.raises(foreseal.IncompleteError):
        judged("k8x0=333")
    assert not (tmp_path / "j").exists()
    ideas_server.usual = scripted_model
    assert alone(judged("k8x0=333")) == (1, 1 / 5, 1)


def test_replies_are_not_reused_under_other_overrides(
    judged, ideas_release, ideas_server, tmp_path
):
    judged("k7x0=333")
    (tmp_path / "j").rename(tmp_path / "old")
    options = ideas_server.judging | {"overrides": ["thinking on"]}
    assert foreseal.judge(ideas_release, tmp_path / "s", tmp_path / "j", **options).paid_calls == 21


@pytest.mark.parametrize(
    ("part", "reply", "message"),
    [
        ("messages", "Hmm.", "--reply-tokens"),
        ("input", error(400, "input is too long"), "embedder's context"),
        ("input", Raw(200, {"data": [{"index": 0, "embedding": [1, 2]}]}), "another length"),
    ],
)
def test_a_model_that_is_of_no_use_leaves_no_judgments(
    part, reply, message, judged, ideas_server, tmp_path
):
    judged("k7x0=333")
    (tmp_path / "j").rename(tmp_path / "old")
    ideas_server.usual = lambda request: reply if part in request else scripted_model(request)
    with pytest.raises(foreseal.IncompleteError, match=message):
        judged("k8x0=333")
    assert not (tmp_path / "j").exists()


def test_two_judges_are_reported_apart_and_scoring_needs_no_server(
    ideas_release, ideas_server, cli, tmp_path
):
    write_rows(
        tmp_path / "s",
        [
            {"id": id, "ideas": [{"title": "k8x0=333 k8x1=322"}]}
            for id in (JULY, JULY.replace("07", "08"))
        ],
    )
    judge = [
        "judge",
        ideas_release,
        tmp_path / "s",
        *ideas_server.flags,
        "--embedder",
        "words",
        "--no-controls",
    ]
    assert "Calls: 20 to 20" in cli(*judge, "--dry-run").out
    assert cli(*judge, "--override", "thinking off", "-o", tmp_path / "j").code == 0
    ideas_server.usual = lambda request: scripted_model(
        json.loads(json.dumps(request).replace("=322", "=000"))
    )
    cli(*judge, "-o", tmp_path / "k")
    ideas_server.requests.clear()
    command = [
        "score",
        ideas_release,
        tmp_path / "s",
        "--allow-missing",
        "--judgments",
        tmp_path / "j",
        "--judgments",
        tmp_path / "k",
    ]
    report, text = cli(*command, "--json").json, cli(*command).out
    assert [each["result"]["multiplicity"] for each in report["judges"]] == [1, 0.5]
    assert (
        report["agreement"][0]["agreement"],
        report["results"]["forecast/ideas"]["repeated_titles"],
    ) == (0.9, 1)
    assert (report["judges"][0]["manifest"]["overrides"], ideas_server.requests) == (
        ["thinking off"],
        [],
    )
    assert all(
        words in text
        for words in ("thinking off", "self-judged", "Taken on trust", "not correctness")
    )


SAVED = {
    "mean": float("nan"),
    "topic_results": {
        "fruit": {"backtest": {"windows": [{"cutoff_month": "2024-07", "novelty": float("nan"), "predictions": [
            {"rank": 2, "title": "k7x0=333", "rationale": None, "approach": "How", "key_terms": ["a", "b"], "score": 1},
            {"rank": 1, "title": "First"},
        ]}]}},
        "elsewhere": {"backtest": {"windows": [{"cutoff_month": "2024-07", "predictions": []}]}},
        "skipped": {"backtest": None},
    },
}  # fmt: skip


def test_the_authors_saved_predictions_are_read_as_they_are(ideas_release, ideas_server, tmp_path):
    (tmp_path / "s").write_text(json.dumps(SAVED, indent=1))
    foreseal.judge(ideas_release, tmp_path / "s", tmp_path / "j", **ideas_server.judging)
    report = score(ideas_release, tmp_path)
    assert (alone(report.results["forecast/ideas"]), report.ignored) == ((1, 1 / 5, 1 / 2), 1)
    assert any(
        "Idea: k7x0=333 How a, b\n" in request["messages"][0]["content"]
        for request in ideas_server.requests
        if "messages" in request
    )
    survives(
        tmp_path / "s",
        lambda: foreseal.judge(ideas_release, tmp_path / "s", model="m", dry_run=True),
        200,
    )


@pytest.mark.parametrize(
    ("ideas", "message"),
    [
        ([{"title": "t"}] * 6, "at most 5"),
        ([{"approach": "a"}], 'idea 1 has no "title"'),
        ("one", 'needs "ideas"'),
        ([{"title": 5}], "not text"),
    ],
)
def test_bad_ideas_are_refused_with_their_line(ideas, message, ideas_release, tmp_path):
    write_rows(tmp_path / "s", [{"id": JULY, "ideas": ideas}])
    with pytest.raises(foreseal.InputError, match=f"s:1: .*{message}"):
        score(ideas_release, tmp_path)
