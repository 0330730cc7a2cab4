import gc
import math
import shutil
from datetime import date, timedelta
from inspect import isfunction
from random import Random

import pytest
from helpers.releases import make_release, paper, read_rows, replace_in, some_papers

import foreseal
from foreseal.forecast.search.bm25 import FastEngine, ReferenceEngine

BUILT_IN = ("uniform", "base-rate", "momentum", "ewma", "trend-model", "search-count")


def even(question):
    return (
        0.5
        if question.task == "trend"
        else {d.label: 1 / len(question.directions) for d in question.directions}
    )


@pytest.mark.parametrize("seed", range(4))
def test_fast_search_equals_rank_bm25_at_every_cutoff(seed):
    random, start = Random(seed), date(2024, 1, 1)
    words = [f"w{n}" for n in range(random.choice([4, 60]))]

    def text(most):
        return " ".join(
            random.choices(
                words, [1 / n for n in range(1, len(words) + 1)], k=random.randint(1, most)
            )
        )

    papers = [
        foreseal.Paper(
            f"p{random.random()}",
            start + timedelta(random.randrange(25)),
            text(2),
            text(12),
            (),
            None,
        )
        for _ in range(80)
    ]
    fast, reference = FastEngine(papers), ReferenceEngine(papers)
    for cutoff in (start + timedelta(days) for days in range(27)):
        for query, k in ((text(4), 5), (text(6) + " unseen", 100), ("unseen", 3)):
            ours, theirs = fast.search(query, cutoff, k), reference.search(query, cutoff, k)
            assert [hit.id for hit in ours] == [hit.id for hit in theirs]
            assert [h.score for h in ours] == pytest.approx(
                [h.score for h in theirs], abs=1e-9, rel=0
            )
            assert all(hit.date < cutoff for hit in ours)


def test_search_returns_whole_papers_with_ties_by_id(cli, tmp_path):
    papers = [paper("b", "2024-01-01", "fruit fig"), paper("a", "2024-01-02", "fruit fig")]
    papers += [
        paper("c", "2024-01-01", "fruit pear"),
        paper("on-the-cutoff", "2024-01-03", "fruit fig"),
    ]
    search = [
        "search",
        make_release(tmp_path, papers),
        "FIG!",
        "--field",
        "fruit",
        "--json",
        "--cutoff",
    ]
    for engine in ("fast", "reference"):
        results = cli(*search, "2024-01-03", "--engine", engine).json["results"]
        assert [hit["id"] for hit in results] == ["a", "b"]
        assert list(results[0]) == ["id", "date", "title", "abstract", "score"]
    assert cli(*search, "2024-01-01").json["results"] == []
    assert cli(*search, "01/02/2024").code == 2


@pytest.mark.parametrize("cutoff", ["2024-01-01", "2024-07-01"])
def test_papers_from_the_cutoff_on_change_no_result_and_no_forecast(cutoff, tmp_path):
    past = [each for each in some_papers() if each["date"] < cutoff]
    other = [paper(f"n{n}", cutoff, "fruit fig fig tools axe novel") for n in range(50)]
    seen = []
    for name, papers in {"as is": some_papers(), "removed": past, "changed": past + other}.items():
        release = make_release(tmp_path / name, papers)
        ids = [
            row["id"] for row in read_rows(release / "questions.jsonl") if row["cutoff"] == cutoff
        ]
        outputs = [foreseal.search(release, "fig apple novel", field="fruit", cutoff=cutoff, k=99)]
        for forecaster in BUILT_IN:
            foreseal.run(release, forecaster, tmp_path / "s", questions=ids)
            outputs.append((tmp_path / "s").read_bytes())
        seen.append(outputs)
    assert seen[0] == seen[1] == seen[2]
    assert len(set(seen[0])) == 1 + len(BUILT_IN)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_baseline_runs_without_the_answers(name, release, pristine, cli, tmp_path):
    shutil.rmtree(release / "references")
    assert cli("run", release, "--forecaster", name, "-o", tmp_path / "s").code == 0
    report = foreseal.score(pristine, tmp_path / "s")
    assert report.privileged == (name in ("base-rate", "momentum", "ewma", "trend-model"))
    if report.privileged:
        results = report.results
        assert results["state/trend"].accuracy == results["state/comparison"].accuracy == 1
        assert results["state/shares"].spearman == pytest.approx(1)


def test_the_baselines_formulas_in_a_worked_case(tmp_path):
    saws = {"2022-08-01": 30, "2023-02-01": 24, "2023-08-01": 25}  # of 50
    papers = [
        paper(f"{day}-{n}", day, "tools saw" if n < count else "tools axe")
        for day, count in saws.items()
        for n in range(50)
    ]
    release = make_release(tmp_path, papers)
    expected = {
        "uniform": 0.5,
        "base-rate": (1 + 1) / (2 + 2),
        "momentum": 1 / (1 + math.exp(-(0.50 - 0.48) / 0.02)),
        "ewma": 1 / (1 + math.exp(-(0.60 / 4 + 0.48 / 4 + 0.50 / 2 - 0.50) / 0.02)),
        "search-count": (26 / 25) / (26 / 25 + 51 / 51),
    }
    for name, p_gain in expected.items():
        foreseal.run(release, name, tmp_path / "s", questions=["tools/forecast/trend/2024H1/saw"])
        assert read_rows(tmp_path / "s")[0]["p_gain"] == pytest.approx(p_gain), name


def reachable(root):
    found, queue = {}, [root]
    while queue:
        item = queue.pop()
        if id(item) not in found and not isinstance(item, type):
            found[id(item)] = item
            # A function leads on through what it closes over, and not through its module.
            queue += item.__closure__ or () if isfunction(item) else gc.get_referents(item)
    return found.values()


def test_own_forecasters_are_fresh_at_each_cutoff_and_see_nothing_later(pristine, tmp_path):
    calls = []

    class Watcher:
        def forecast(self, question, view):
            assert view.search("fruit tools", k=500)
            days = [each.date for each in reachable(view) if isinstance(each, foreseal.Paper)]
            assert max(days) < question.cutoff
            assert not any(
                "release" in str(each) for each in reachable(view) if isinstance(each, str)
            )
            named = [
                name
                for name in ("Apple", "Pear", "Plum", "Fig", "Saw", "Axe")
                if name in question.text
            ]
            assert sorted(named) == sorted(direction.name for direction in question.directions)
            calls.append((question.cutoff, self))
            return even(question)

    assert foreseal.run(pristine, Watcher, tmp_path / "s").questions == len(calls) == 36
    assert [cutoff for cutoff, _ in calls] == sorted(cutoff for cutoff, _ in calls)
    assert len(set(calls)) == len({watcher for _, watcher in calls}) == 3


@pytest.mark.parametrize(
    ("body", "code", "message"),
    [
        ("print('chatter'); return 0.25", 0, "chatter"),
        ("return 75", 2, "looks like a percentage"),
        ("return None", 2, "bad forecast for tools/forecast/trend/2024H1/saw"),
        ("return 1 / 0", 3, ".py:2: ZeroDivisionError"),
        ("raise SystemExit(0)", 3, "no submission was written"),
    ],
)
def test_an_own_forecaster_from_the_command_line(
    body, code, message, pristine, cli, tmp_path, monkeypatch
):
    module = f"own{abs(hash(body))}"
    (tmp_path / f"{module}.py").write_text(f"def guess(question, view):\n    {body}\n")
    monkeypatch.chdir(tmp_path)
    question = ["--question", "tools/forecast/trend/2024H1/saw"]
    result = cli("run", pristine, "--forecaster", f"{module}:guess", "-o", "s", *question)
    assert (result.code, (tmp_path / "s").exists()) == (code, code == 0)
    assert message in result.err


def test_a_damaged_corpus_is_never_searched(release):
    replace_in(release / "corpora/fruit.jsonl", "2024-", "2022-")
    with pytest.raises(foreseal.CheckError, match=r"corpora/fruit\.jsonl"):
        foreseal.search(release, "fig", field="fruit", cutoff="2023-01-01")


def test_a_submission_is_not_written_into_the_release(release):
    with pytest.raises(foreseal.InputError, match="inside the release"):
        foreseal.run(release, "uniform", release / "questions.jsonl")


def test_a_merge_replaces_an_earlier_submission_of_other_tasks(pristine, tmp_path):
    foreseal.run(pristine, "uniform", tmp_path / "s")
    foreseal.run(pristine, "uniform", tmp_path / "one", limit=1)
    assert foreseal.merge([tmp_path / "one"], tmp_path / "s").forecasts == 1


def test_a_search_within_dates_keeps_its_scores_and_its_cutoff(pristine, cli):
    search = ["search", pristine, "fig", "--field", "fruit", "--cutoff", "2024-01-01", "-k", 99]
    every = cli(*search, "--json").json["results"]
    days = sorted({hit["date"] for hit in every})
    within = cli(*search, "--json", "--start-date", days[1], "--end-date", days[-2])
    assert within.json["results"] == [hit for hit in every if days[1] <= hit["date"] <= days[-2]]
    assert cli(*search, "--json", "--end-date", "2999-12-31").json["results"] == every
    assert "after --end-date" in cli(*search, "--start-date", days[1], "--end-date", days[0]).err


@pytest.mark.parametrize(
    "content",
    [
        "[dataset]\nname = 'my recipe'\n",
        '{"id": "2401.00001", "date": "2024-01-01", "title": "A paper"}\n',
        '{"id": "q1", "p_gain": 0.5}\n',
        '{"id": "q1", "p_gain": 0.5, "forecaster": "me"}\n',
        '{"id": "q1", "forecaster": "ewma", "my_note": "keep"}\n',
        '{"id": "q1", "forecaster": "ewma", "p_gain": 0.5}\nA note.\n',
        "id,option,probability\n",
    ],
)
def test_no_command_overwrites_what_is_not_its_own_submission(content, pristine, cli, tmp_path):
    one, two, precious = tmp_path / "one", tmp_path / "two", tmp_path / "precious"
    for path in one, one, two:
        foreseal.run(pristine, "uniform", path)
    precious.write_text(content)
    for command in (
        ["run", pristine, "--forecaster", "uniform", "-o"],
        ["merge", one, "-o"],
        ["ensemble", pristine, one, two, "-o"],
        ["serve", pristine, "--cutoff", "2024-07-01", "-o"],
        ["collect", pristine, one, "-o"],
        ["score", pristine, one, "--per-question"],
    ):
        result = cli(*command, precious)
        assert (result.code, "never overwritten" in result.err) == (2, True), command
        assert precious.read_text() == content
