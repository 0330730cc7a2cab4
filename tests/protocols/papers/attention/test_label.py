import json
import re

import pytest
from helpers.model_server import completion, error
from helpers.releases import paper, read_rows, replace_in, write_recipe, write_rows

import foreseal

PAPERS = [
    paper("a", "2024-01-01", "fruit apple, and fig by mistake"),
    paper("b", "2024-01-02", "fruit of a tree (a pear)"),
    paper("c", "2024-01-03", "fruit and tools"),
    paper("off-topic", "2024-01-04", "stones"),
]


def careful(request):
    """Proposes the directions that the abstract names, and plum; confirms all but the mistake."""
    prompt = request["messages"][0]["content"]
    abstract, offered = (
        re.search("Abstract: (.*)", prompt)[1],
        re.findall(r"^- (\w+):", prompt, re.MULTILINE),
    )
    chosen = [id for id in offered if id in abstract or (id == "plum" and "tree" in abstract)]
    return json.dumps(
        {"directions": [id for id in chosen if "Proposed" not in prompt or id != "fig"]}
    )


@pytest.fixture
def recipe(server, tmp_path):
    server.usual = careful
    return write_recipe(tmp_path / "in", PAPERS)


def test_labels_are_proposed_confirmed_and_built_offline(recipe, server, cli, tmp_path):
    assert "4 corpus records would be" in cli("label", recipe, *server.flags, "--dry-run").out
    report = cli("label", recipe, *server.flags, "-o", tmp_path / "labels", "--json").json
    rows = [
        (row["id"], row["field"], row["directions"])
        for row in read_rows(tmp_path / "labels/memberships.jsonl")
    ]
    assert rows == [
        ("a", "fruit", ["apple"]),
        ("b", "fruit", ["pear", "plum"]),
        ("c", "fruit", []),
        ("c", "tools", []),
    ]
    assert len(server.requests) == report["paid_calls"] == 6  # nothing proposed, nothing to confirm
    observed, chance = 12 / 14, (3 * 3 + 11 * 11) / 14**2
    assert report["agreement"] == {
        "both": 2,
        "model_only": 1,
        "terms_only": 1,
        "neither": 10,
        "kappa": pytest.approx((observed - chance) / (1 - chance)),
    }

    foreseal.build(recipe, tmp_path / "release", memberships=tmp_path / "labels")
    labeller = json.loads((tmp_path / "release/recipe.json").read_text())["attention"]["labeller"]
    assert (
        labeller["name"],
        labeller["details"]["served"],
        len(labeller["details"]["prompt_confirm"]),
    ) == ("asked-1", "served-1", 64)
    assert "model-labelled, by asked-1" in (tmp_path / "release/README.md").read_text()
    assert "cannot be derived" in cli("verify", tmp_path / "release").out
    assert len(server.requests) == 6


def test_an_outage_writes_no_labels_and_the_rerun_resumes(recipe, server, tmp_path):
    server.script, server.usual = [careful] * 3, error(500, "Down")
    with pytest.raises(foreseal.IncompleteError):
        foreseal.label(recipe, tmp_path / "labels", model=server.model())
    assert not (tmp_path / "labels").exists()
    server.usual = careful
    assert foreseal.label(recipe, tmp_path / "labels", model=server.model()).paid_calls == 3


def test_a_paper_without_a_valid_reply_is_marked_and_counted(recipe, server, tmp_path):
    server.script = ['{"directions": ["saw"]}'] * 3
    assert foreseal.label(recipe, tmp_path / "labels", model=server.model()).failed == 1
    assert read_rows(tmp_path / "labels/memberships.jsonl")[0] == {
        "id": "a",
        "field": "fruit",
        "directions": [],
        "failed": True,
    }


def test_labels_for_some_papers_or_for_other_codebooks_do_not_build(recipe, server, tmp_path):
    foreseal.label(recipe, tmp_path / "labels", model=server.model(), limit=1)
    with pytest.raises(foreseal.InputError, match=r"no label was made for 3 corpus records"):
        foreseal.build(recipe, tmp_path / "release", memberships=tmp_path / "labels")
    replace_in(tmp_path / "in/codebooks/fruit.toml", "On fig.", "On dried fruit.")
    with pytest.raises(foreseal.InputError, match="other codebooks"):
        foreseal.build(recipe, tmp_path / "release", memberships=tmp_path / "labels")


def test_in_a_round_the_labeller_is_fixed_and_only_new_papers_are_labelled(
    recipe, server, tmp_path
):
    foreseal.label(recipe, tmp_path / "labels", model=server.model())
    foreseal.build(recipe, tmp_path / "open", memberships=tmp_path / "labels")
    source = write_rows(
        tmp_path / "new",
        [*PAPERS, PAPERS[0] | {"date": "2025-03-01"}, paper("d", "2025-02-01", "tools axe")],
    )
    new = {"sources": [source], "until": "2025-07-01"}
    server.requests.clear()
    with pytest.raises(foreseal.InputError, match="fixed when the round opened"):
        foreseal.label(
            tmp_path / "open", tmp_path / "other", model=server.model(name="newer"), **new
        )
    assert server.requests == []
    server.script = [completion('{"directions": []}', served="served-2")]
    with pytest.raises(foreseal.InputError, match="served-2"):
        foreseal.label(tmp_path / "open", tmp_path / "more", model=server.model(), **new)

    assert (
        foreseal.label(tmp_path / "open", tmp_path / "more", model=server.model(), **new).rows == 1
    )
    foreseal.resolve(
        tmp_path / "open",
        tmp_path / "next",
        version="2",
        memberships=tmp_path / "more",
        allow_gaps=True,
        **new,
    )
    assert read_rows(tmp_path / "next/memberships/tools.jsonl") == [
        {"id": "d", "date": "2025-02-01", "directions": ["axe"]}
    ]


def test_a_temperature_that_the_server_refused_is_not_claimed(recipe, server, tmp_path):
    server.usual = lambda r: error(400, "No temperature") if "temperature" in r else careful(r)
    foreseal.label(recipe, tmp_path / "labels", model=server.model())
    details = json.loads((tmp_path / "labels/labeller.json").read_text())["details"]
    assert details["temperature"] == "the server's own"


def test_a_codebook_is_drafted_from_papers_before_the_first_cutoff(server, cli, tmp_path):
    papers = [
        paper("a", "2023-12-31", "sea boats sail"),
        paper("b", "2023-01-01", "boats row"),
        paper("c", "2023-01-01", "unrelated"),
    ]
    papers += [
        paper("d", "2024-01-01", "boats hindsight"),
        paper("e", "2023-01-01", "boats hindsight", text_date="2024-02-01"),
    ]
    recipe = write_recipe(tmp_path, papers)
    drafted = [
        {"name": 'Sail "power"\n[x]', "scope": "Wind\\.", "terms": ["sail*", "--"]},
        {"name": "Rowing", "scope": "Oars.", "terms": ["row"]},
    ]
    server.script = ['{"directions": []}', json.dumps({"directions": drafted})]
    draft = ["init", tmp_path, "--draft", "water-craft", "--term", "boats", *server.flags]
    assert cli(*draft).code == 0
    prompt = server.requests[0]["messages"][0]["content"]
    assert [word in prompt for word in ("sail", "row", "hindsight", "unrelated")] == [
        True,
        True,
        False,
        False,
    ]
    text = (tmp_path / "codebooks/water-craft.toml").read_text()
    assert ('A draft by the model "asked-1"' in text, text.count("match 1 of those 2 papers")) == (
        True,
        2,
    )
    foreseal.build(recipe, tmp_path / "release")
    assert [
        row["directions"] for row in read_rows(tmp_path / "release/memberships/water-craft.jsonl")
    ] == [["rowing"], ["sail-power-x"]]
    assert cli(*draft).code == 2
