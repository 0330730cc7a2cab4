"""`resolve`, and step 5 of `verify`."""

import json
import shutil

import pytest
from helpers.releases import (
    edit_json,
    edit_rows,
    faults,
    make_open_release,
    paper,
    read_rows,
    renew,
    replace_in,
    some_papers,
    tree,
    unfold,
    write_recipe,
    write_rows,
)

import foreseal

ANSWERS = "references/answers.jsonl"


def resolve(parent, output, papers, until, **options):
    source = write_rows(output.with_suffix(".jsonl"), papers)
    return foreseal.resolve(parent, output, sources=[source], until=until, version=until, **options)


@pytest.fixture(scope="module")
def line(open_release, tsa, tmp_path_factory):
    """Three generations: 2099H1 opens; 2099H2 opens; 2099H1 resolves."""
    home, papers = tmp_path_factory.mktemp("line"), some_papers(range(2097, 2100))
    foreseal.freeze(
        open_release,
        open_release.parent / "forecast.jsonl",
        home / "receipt",
        team="red",
        **tsa.use,
    )
    foreseal.close(open_release, [home / "receipt"], home / "roster", **tsa.use)
    resolve(
        open_release,
        home / "second",
        papers,
        "2099-06-01",
        open="2099H2",
        rosters=[home / "roster"],
        trust=[tsa.root],
    )
    resolve(home / "second", home / "third", papers, "2099-07-01")
    return home


def test_a_resolved_release_has_the_data_of_a_direct_build(line, tsa, tmp_path):
    foreseal.build(line / "third/recipe.json", tmp_path / "direct", sources=[line / "third.jsonl"])
    resolved, direct = (
        json.loads((each / "dataset.json").read_text())
        for each in (line / "third", tmp_path / "direct")
    )
    assert resolved["files"] == direct["files"]
    assert len(list(line.glob("third/lineage/*"))) == 2
    assert foreseal.verify(line / "third", trust=[tsa.root]).verdict == "ok"
    assert (
        foreseal.score(line / "third", line / "receipt", trust=[tsa.root]).timing == "prospective"
    )


def test_several_open_rounds_need_naming(line, open_release, tsa, tmp_path):
    arguments = line / "second", open_release.parent / "forecast.jsonl", tmp_path / "receipt"
    with pytest.raises(foreseal.InputError, match="--round"):
        foreseal.freeze(*arguments, team="blue", **tsa.use)
    assert foreseal.freeze(*arguments, team="blue", round="2099H1", **tsa.use).period == "2099H1"


def test_late_and_revised_papers_change_nothing_that_was_published(open_release, tmp_path):
    known = read_rows(open_release / "corpora/fruit.jsonl")[0]
    papers = [
        known | {"date": "2099-02-01"},
        paper("late", "2098-03-01", "fruit fig"),
        paper("off-topic", "2098-03-01", "x"),
    ]
    papers += [paper("new", "2098-12-01", "fruit fig"), paper("other", "2099-06-01", "tools")]
    report = resolve(open_release, tmp_path / "next", papers, "2099-07-01", allow_gaps=True)
    before, after = (
        read_rows(each / "corpora/fruit.jsonl") for each in (open_release, tmp_path / "next")
    )
    assert (after[:-1], after[-1]["id"]) == (before, "new")
    assert read_rows(next(tmp_path.glob("next/lineage/*/late.jsonl"))) == [
        {"id": "late", "date": "2098-03-01"}
    ]
    assert any("arrived late" in warning for warning in report.warnings)
    assert any("without a roster" in warning for warning in report.warnings)
    assert foreseal.verify(tmp_path / "next").verdict == "ok"


def rebuilt(line, folder, rules=None, papers=None):
    """The most careful forgery: a sound build from changed inputs, with the old lineage grafted on."""
    recipe, source = (
        shutil.copy(line / "third/recipe.json", folder),
        shutil.copy(line / "third.jsonl", folder),
    )
    edit_json(folder / "recipe.json", rules or (lambda _: None))
    edit_rows(folder / "third.jsonl", papers or (lambda _: None))
    forged = folder / "forged"
    foreseal.build(recipe, forged, sources=[source])
    honest = unfold(shutil.copytree(line / "third", folder / "honest"))
    for name in ("lineage", "rosters"):
        shutil.copytree(honest / name, forged / name)
    parent = json.loads((line / "third/dataset.json").read_text())["parent"]
    edit_json(forged / "dataset.json", lambda dataset: dataset.update(parent=parent))
    renew(forged)
    return forged


def test_the_forgers_method_alone_is_no_fault(line, tmp_path):
    assert foreseal.verify(rebuilt(line, tmp_path)).verdict == "ok"


RULES = {
    "term rule": lambda r: r["attention"]["codebooks"][0]["directions"][0]["terms"].append(
        "unseen"
    ),
    "selected directions": lambda r: r["attention"]["codebooks"][0].update(
        selected=["fig", "pear"]
    ),
    "deadline": lambda r: r["rounds"]["2099H1"].update(deadline="2099-01-02T00:00:00Z"),
    "closing time": lambda r: r["rounds"]["2099H1"].update(closes="2099-01-05T00:00:00Z"),
    "dropped round": lambda r: r["rounds"].pop("2099H2"),
    "round after the fact": lambda r: r["rounds"].update(
        {"2098H1": {"deadline": "2098-01-01T00:00:00Z", "closes": "2098-01-01T00:00:00Z"}}
    ),
    "dropped task": lambda r: r["attention"]["tasks"].pop(),
}


@pytest.mark.parametrize("change", RULES)
def test_a_changed_rule_fails_verify_and_score(change, line, tsa, cli, tmp_path):
    forged = rebuilt(line, tmp_path, rules=RULES[change])
    report = foreseal.verify(forged)
    assert ("lineage", "recipe.json") in faults(report)
    assert {finding.code for finding in report.findings} == {"lineage"}
    result = cli("score", forged, line / "receipt", "--trust", tsa.root)
    assert (result.code, result.out) == (1, "")


def uncovered(rows):
    return next(row for row in rows if row["abstract"] == "fruit")


PAPERS = {
    "dropped": lambda rows: rows.remove(uncovered(rows)),
    "altered": lambda rows: uncovered(rows).update(title="New"),
    "slipped in": lambda rows: rows.append(paper("extra", "2099-05-31", "fruit")),
}


@pytest.mark.parametrize("change", PAPERS)
def test_a_changed_earlier_paper_fails_even_if_no_answer_moves(change, line, tmp_path):
    assert faults(foreseal.verify(rebuilt(line, tmp_path, papers=PAPERS[change]))) == {
        ("lineage", "corpora/fruit.jsonl")
    }


def test_a_changed_question_fails_verify_and_score(line, tsa, tmp_path):
    forged = shutil.copytree(line / "third", tmp_path / "forged")
    edit_rows(
        forged / "questions.jsonl",
        lambda rows: next(r for r in rows if r["period"] == "2099H1")["directions"].reverse(),
    )
    renew(forged)
    assert ("lineage", "questions.jsonl") in faults(foreseal.verify(forged))
    with pytest.raises(foreseal.CheckError, match=r"questions\.jsonl"):
        foreseal.score(forged, line / "receipt", trust=[tsa.root])


def test_a_question_added_to_a_rounds_scope_is_never_scored(line, tsa, tmp_path):
    forged = shutil.copytree(line / "third", tmp_path / "forged")
    edit_json(
        forged / "scopes.json", lambda scopes: scopes["round-2099H1"].append(scopes["auxiliary"][0])
    )
    renew(forged)
    with pytest.raises(foreseal.CheckError, match=r"scopes\.json"):
        foreseal.score(forged, line / "receipt", trust=[tsa.root])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda root: [
            replace_in(each, "2099-01-01T", "2099-01-02T")
            for each in unfold(root).glob("lineage/*/recipe.json")
        ],
        lambda root: [
            replace_in(each, "  ", " *") for each in unfold(root).glob("lineage/*/SHA256SUMS")
        ],
        lambda root: shutil.rmtree(min(root.glob("lineage/*"))),
        lambda root: shutil.rmtree(root / "lineage"),
        lambda root: shutil.rmtree(root / "rosters"),
        lambda root: shutil.copytree(min(root.glob("lineage/*")), root / "lineage/stray"),
        lambda root: edit_json(root / "dataset.json", lambda dataset: dataset.update(parent=None)),
    ],
    ids=[
        "copy",
        "its checksums",
        "one ancestor",
        "all ancestors",
        "roster",
        "stray copy",
        "disowned",
    ],
)
def test_a_spoilt_history_fails(spoil, line, tmp_path):
    forged = shutil.copytree(line / "third", tmp_path / "forged")
    spoil(forged)
    renew(forged)
    assert {finding.code for finding in foreseal.verify(forged).findings} == {"lineage"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"until": "2098-12-01"}, "must be later"),
        ({"until": "2099-07-01"}, "none is dated from 2098-12-01"),
        ({"open": "2099H1"}, "a round already"),
        ({"open": "2098H1"}, "it has ended"),
        ({"open": "next"}, "takes a half-year"),
        ({"open": "2099H2", "deadline": "2099-07-06"}, "deadline <= closes"),
        ({"deadline": "2099-07-01"}, "--open"),
    ],
)
def test_resolve_refuses_bad_requests(options, message, open_release, tmp_path):
    with pytest.raises(foreseal.InputError, match=message):
        resolve(
            open_release,
            tmp_path / "next",
            some_papers([2097]),
            **{"until": "2098-12-15"} | options,
        )
    assert list(tree(tmp_path)) == ["next.jsonl"]


def test_resolve_refuses_a_release_that_does_not_verify(tmp_path):
    release = make_open_release(tmp_path)
    edit_rows(release / ANSWERS, lambda rows: rows[0].update(decisive=not rows[0]["decisive"]))
    renew(release)
    with pytest.raises(foreseal.CheckError, match="decisive"):
        resolve(release, tmp_path / "next", some_papers([2099]), "2099-07-01")


def test_imported_labels_apply_to_the_new_papers_only(tmp_path):
    papers = [paper("old", "2024-02-01", "fruit"), paper("new", "2025-02-01", "fruit")]

    def labels(direction):
        return write_rows(
            tmp_path / direction,
            [{"id": p["id"], "field": "fruit", "directions": [direction]} for p in papers],
        )

    foreseal.build(write_recipe(tmp_path, papers), tmp_path / "first", memberships=labels("fig"))
    with pytest.raises(foreseal.InputError, match="needs --memberships"):
        resolve(tmp_path / "first", tmp_path / "next", papers, "2025-07-01")
    resolve(
        tmp_path / "first",
        tmp_path / "next",
        papers,
        "2025-07-01",
        memberships=labels("pear"),
        allow_gaps=True,
    )
    assert [row["directions"] for row in read_rows(tmp_path / "next/memberships/fruit.jsonl")] == [
        ["fig"],
        ["pear"],
    ]
