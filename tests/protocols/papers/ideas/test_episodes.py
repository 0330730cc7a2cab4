"""Releases of ideas: episodes, their rounds, and the strategies."""

import json
import re
import shutil
from datetime import date

import pytest
from helpers.damage import survives
from helpers.ideas import JULY, monthly_papers, write_ideas_recipe
from helpers.model_server import error
from helpers.releases import (
    DATA,
    edit_rows,
    faults,
    needs_data,
    paper,
    read_rows,
    renew,
    write_rows,
)

import foreseal
from foreseal.builders.documents import Document
from foreseal.protocols.papers.corpus.recipes import read_recipe
from foreseal.protocols.papers.ideas.strategies import clusters

ANSWERS = "references/answers.jsonl"
STRATEGIES = ["direct", "retrieval", "summary", "topic-trend", "memory"]


@needs_data
@pytest.mark.slow
def test_the_real_recipe_builds_192_episodes_and_verifies(tmp_path):
    assert foreseal.build(DATA / "recipes/cs-cl/ideas.toml", tmp_path / "out").questions == 192
    assert foreseal.verify(tmp_path / "out").verdict == "ok"


def test_52_topics_give_624_episodes(tmp_path):
    topics = "topics:\n" + "".join(
        f"- {{id: t{n}, name: Fruit {n}, keywords: [fruit]}}\n" for n in range(52)
    )
    recipe = write_ideas_recipe(
        tmp_path, topics=topics, corpus={"until": "2025-10-01"}, last_cutoff="2025-06"
    )
    assert foreseal.build(recipe, tmp_path / "out").scopes == {"extended": 624}
    assert (
        max(row["target"]["end"] for row in read_rows(tmp_path / "out/questions.jsonl"))
        == "2025-10-01"
    )


def test_a_target_is_frozen_in_corpus_order_with_half_open_windows(tmp_path):
    days = {
        "h1": "2024-06-30",
        "b": "2024-07-01",
        "a": "2024-10-31",
        "z": "2024-07-01",
        "late": "2024-11-01",
    }
    papers = [paper(id, day, "no berry") for id, day in days.items()] + [
        paper(f"t{n}", "2024-01-01", "tools") for n in "12"
    ]
    foreseal.build(write_ideas_recipe(tmp_path, papers), tmp_path / "out")
    answers = [
        (row["targets"], row["history"], row["unscored"])
        for row in read_rows(tmp_path / "out" / ANSWERS)
    ]
    assert answers == [
        (["b", "z", "a"], 1, "short_history"),
        (["a", "late"], 3, None),
        ([], 2, "no_target"),
        ([], 2, "no_target"),
    ]
    assert json.loads((tmp_path / "out/recipe.json").read_text())["ideas"]["topics"][0][
        "terms"
    ] == ["Fruit", "berry", "no"]


@pytest.mark.parametrize(
    "change", [list.pop, list.reverse, lambda ids: ids.append("fruit-2024-01-0")]
)
def test_an_edited_target_pool_fails_with_every_checksum_renewed(change, ideas_release, tmp_path):
    forged = shutil.copytree(ideas_release, tmp_path / "forged")
    edit_rows(forged / ANSWERS, lambda rows: change(rows[0]["targets"]))
    renew(forged)
    assert faults(foreseal.verify(forged)) == {("derivation", ANSWERS)}


def test_a_release_of_ideas_rebuilds_diffs_and_makes_the_hub_trip(
    ideas_release, pristine, hub, tmp_path
):
    import datasets

    foreseal.build(ideas_release / "recipe.json", tmp_path / "same", sources=[ideas_release])
    assert not foreseal.diff(ideas_release, tmp_path / "same").files
    foreseal.build(
        write_ideas_recipe(
            tmp_path, [each for each in monthly_papers() if each["id"] != "fruit-2024-07-0"]
        ),
        tmp_path / "other",
    )
    assert foreseal.diff(ideas_release, tmp_path / "other").flipped == (JULY,)
    assert foreseal.diff(pristine, ideas_release).comparable is False
    foreseal.publish(ideas_release, "lab/ideas", tag="v1")
    assert foreseal.download("lab/ideas", tmp_path / "got", revision="v1").verify.verdict == "ok"
    assert datasets.load_dataset("lab/ideas", "answers", split="train").to_list() == read_rows(
        ideas_release / ANSWERS
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"topics": "topics:\n- id: a\n  name: A\n- id: Bad Id\n  name: B\n"},
            "topics.yaml:4: id: 'Bad Id' is not",
        ),
        (
            {"topics": "topics:\n- {id: a, name: A}\n- {id: a, name: B}\n"},
            "topics.yaml:3: id: another",
        ),
        ({"topics": "topics:\n- id: a\n name: [\n"}, "topics.yaml:3: not valid YAML"),
        ({"first_cutoff": "2024-09"}, "ideas.last_cutoff: it must not be before"),
        ({"first_cutoff": "2023-10"}, "ideas.first_cutoff: it must be after"),
        ({"tail": "[rounds.2024-08]\n"}, "must name its judge"),
        ({"tail": "[rounds.2024H2]\n"}, "takes a month"),
        ({"tail": '[attention]\ncodebooks = ["x"]\nperiods = ["2024H1"]\n'}, "exactly one of"),
    ],
)
def test_a_bad_recipe_of_ideas_is_placed(settings, message, tmp_path):
    with pytest.raises(foreseal.InputError, match=re.escape(message)):
        foreseal.build(write_ideas_recipe(tmp_path, **settings), tmp_path / "out")


@pytest.mark.filterwarnings("ignore::foreseal.support.errors.InputWarning")
def test_damaged_topics_give_a_clear_error(tmp_path):
    recipe = write_ideas_recipe(tmp_path, [])
    survives(tmp_path / "topics.yaml", lambda: read_recipe(Document.read(recipe), "derived"), 200)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_strategy_sees_no_paper_from_the_cutoff_on(
    strategy, ideas_release, ideas_server, cli, tmp_path
):
    blind = shutil.copytree(
        ideas_release, tmp_path / "blind", ignore=shutil.ignore_patterns("references")
    )
    embedder = ["--embedder", "words"] if strategy == "retrieval" else []
    assert (
        cli(
            "run",
            blind,
            "--forecaster",
            strategy,
            *ideas_server.flags,
            *embedder,
            "--question",
            JULY,
            "-o",
            tmp_path / "s",
        ).code
        == 0
    )
    days = re.findall(r"Dated (\S+)!", json.dumps(ideas_server.requests))
    assert max(days) == "2024-06-19"
    [row] = read_rows(tmp_path / "s")
    assert (len(row["ideas"]), row["ideas"][0]["key_terms"]) == (5, ["k"])
    chats = [
        (r["temperature"], r["messages"][0]["content"].count("Dated 2"))
        for r in ideas_server.requests
        if "messages" in r
    ]
    expected = {
        "direct": [(0.4, 20)],
        "retrieval": [(0.4, 20)],
        "summary": [(0.3, 27), (0.4, 0)],
        "memory": [(0.3, 9), (0.4, 20)],
    }
    assert (
        chats == expected[strategy]
        if strategy in expected
        else [temperature for temperature, _ in chats] == [0.4] * 5
    )


def test_a_strategy_shows_fewer_papers_if_they_do_not_fit(ideas_release, ideas_server, tmp_path):
    ideas_server.script = [error(400, "maximum context length exceeded")]
    manifest = foreseal.run(
        ideas_release, "direct", tmp_path / "s", model=ideas_server.model(), questions=[JULY]
    ).manifest
    assert (manifest.missing, manifest.recency.papers) == ((), 10)


def test_forecasters_belong_to_their_protocol(ideas_release, pristine, server, tmp_path):
    for release, name in ((ideas_release, "ewma"), (ideas_release, "agent"), (pristine, "direct")):
        with pytest.raises(foreseal.InputError, match="has no forecaster"):
            foreseal.run(release, name, tmp_path / "s", model=server.model())
    foreseal.run(
        ideas_release, lambda episode, view: [{"title": view.papers[-1].id}], tmp_path / "s"
    )
    assert read_rows(tmp_path / "s")[0]["ideas"][0]["title"] == "fruit-2024-06-2"


def test_a_round_of_ideas_resolves_only_when_all_its_months_have_ended(
    ideas_server, tsa, keys, tmp_path
):
    tail = '[rounds.2099-07]\njudge = "asked-1"\nembedder = "words"\n'
    dates = {
        "first_cutoff": "2099-07",
        "last_cutoff": "2099-07",
        "corpus": {"from": "2099-01-01", "until": "2099-06-20"},
    }
    foreseal.build(
        write_ideas_recipe(tmp_path, monthly_papers(2099), tail=tail, **dates), tmp_path / "open"
    )
    rows = [
        {"id": f"{topic}/forecast/ideas/2099-07", "ideas": [{"title": "k10x2=333"}]}
        for topic in ("fruit", "tools")
    ]
    foreseal.freeze(
        tmp_path / "open",
        write_rows(tmp_path / "s", rows),
        tmp_path / "receipt",
        team="red",
        **tsa.use,
    )
    foreseal.close(tmp_path / "open", [tmp_path / "receipt"], tmp_path / "roster", **tsa.use)
    new, trust = {"sources": [tmp_path / "papers.jsonl"]}, {"trust": [tsa.root]}
    foreseal.resolve(
        tmp_path / "open",
        tmp_path / "early",
        until="2099-10-31",
        version="2",
        open="2099-12",
        judge="next",
        rosters=[tmp_path / "roster"],
        **new,
        **trust,
    )
    with pytest.raises(foreseal.InputError, match="has no answers"):
        foreseal.judge(
            tmp_path / "early",
            tmp_path / "receipt",
            tmp_path / "j",
            **ideas_server.judging,
            **trust,
        )

    foreseal.resolve(tmp_path / "early", tmp_path / "done", until="2099-11-01", version="3", **new)
    assert foreseal.verify(tmp_path / "done", **trust).verdict == "ok"
    foreseal.judge(
        tmp_path / "done",
        tmp_path / "receipt",
        tmp_path / "j",
        key=keys / "rsa",
        **ideas_server.judging,
        **trust,
    )
    foreseal.judge(
        tmp_path / "done",
        tmp_path / "receipt",
        tmp_path / "k",
        model=ideas_server.model(name="other"),
        embedder="words",
        **trust,
    )
    report = foreseal.score(
        tmp_path / "done",
        tmp_path / "receipt",
        judgments=[tmp_path / "j", tmp_path / "k"],
        signers=keys / "signers",
        **trust,
    )
    assert (report.timing, report.results["forecast/ideas"].hit) == ("prospective", 1)
    assert [(each.self_judged, len(each.warnings)) for each in report.judges] == [
        (False, 0),
        (True, 1),
    ]


def test_topic_trend_keeps_the_ideas_of_its_other_clusters(ideas_release, ideas_server, tmp_path):
    ideas_server.script = ["No."] * 3
    foreseal.run(
        ideas_release, "topic-trend", tmp_path / "s", questions=[JULY], model=ideas_server.model()
    )
    assert len(read_rows(tmp_path / "s")[0]["ideas"]) == 4


def test_clusters_share_no_paper():
    titles = ["Speech tokens", "Speech tokens again", "Speech", "Tokens", "Parsing"]
    papers = [
        foreseal.Paper(str(n), date(2024, 1, 1), title, "", (), None)
        for n, title in enumerate(titles)
    ]
    found = [(word, [each.id for each in members]) for word, members in clusters(papers)]
    assert found == [("speech", ["0", "1", "2"]), ("tokens", ["3"]), ("parsing", ["4"])]
