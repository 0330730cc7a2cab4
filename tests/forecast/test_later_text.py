"""No forecaster sees text from after its cutoff, unless that is asked for and then said.

The papers are made up. Some recipes call them real, since synthetic ones are exempt.
"""

import csv

import pytest
from helpers.pages import words
from helpers.questions import forecaster, make_questions_release
from helpers.releases import (
    ORGANISED,
    make_release,
    needs_data,
    paper,
    read_rows,
    some_papers,
    tree,
)

import foreseal
from foreseal.forecast.desk import open_desk
from foreseal.forecast.handout import Handout
from foreseal.release.reader import open_release

REAL, CUTOFF = {"synthetic": False}, "2024-01-01"
HINDSIGHT = paper("revised", "2023-11-05", "fruit fig hindsight", text_date="2024-06-01")


def reader(question, view):
    assert all("hindsight" not in each.abstract for each in view.papers)
    return blind(question, view)


def blind(question, view):
    ids = [each.id for each in question.directions]
    return 0.5 if question.task == "trend" else dict.fromkeys(ids, 1 / len(ids))


@pytest.fixture(scope="module")
def undated(tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("undated"), dataset=REAL)


@pytest.fixture(scope="module")
def dated(tmp_path_factory):
    papers = [each | {"text_date": each["date"]} for each in some_papers()]
    return make_release(tmp_path_factory.mktemp("dated"), [*papers, HINDSIGHT], dataset=REAL)


def test_text_that_is_known_to_be_later_is_hidden_by_default(dated, tmp_path):
    assert not foreseal.search(dated, "hindsight", field="fruit", cutoff=CUTOFF).results
    assert foreseal.search(dated, "hindsight", field="fruit", cutoff="2024-07-01").results
    foreseal.export(dated, tmp_path / "out", cutoff=CUTOFF)
    assert b"hindsight" not in b"".join(tree(tmp_path / "out").values())
    asked = ["fruit/forecast/comparison/2024H1"]
    assert not foreseal.run(dated, reader, tmp_path / "s", questions=asked).later_text


def test_state_questions_are_still_answered_exactly_from_the_counts(dated, tmp_path):
    foreseal.run(dated, "ewma", tmp_path / "s")
    assert foreseal.score(dated, tmp_path / "s").results["state/trend"].brier == 0


@pytest.mark.parametrize(
    "command",
    [
        ["search", "fig", "--field", "fruit", "--cutoff", CUTOFF],
        ["export", "--cutoff", CUTOFF, "-o", "OUT"],
        ["serve", "--cutoff", CUTOFF, "-o", "OUT"],
        ["run", "--forecaster", "search-count", "-o", "OUT"],
        ["run", "--forecaster", "agent", "--model", "m", "--dry-run"],
    ],
    ids=lambda command: " ".join(command[:3]),
)
def test_undated_text_is_refused_with_the_mend(command, undated, cli, tmp_path):
    name, *rest = (tmp_path / "out" if each == "OUT" else each for each in command)
    result = cli(name, undated, *rest)
    assert (result.code, list(tmp_path.iterdir())) == (2, [])
    assert "foreseal harvest" in result.err and "--allow-later-text" in result.err


def test_only_a_forecaster_that_reads_text_is_refused(undated, server, tmp_path):
    for each in ("uniform", "ewma", "trend-model", blind):
        assert not foreseal.run(undated, each, tmp_path / "s").later_text
    assert foreseal.run(undated, "agent", model=server.model(), evidence="closed", dry_run=True)
    with pytest.raises(foreseal.InputError, match="--allow-later-text"):
        foreseal.run(undated, reader, tmp_path / "mine")


@pytest.mark.parametrize("until", ["2024-06-01", "2024-09-01", "2025-01-01"])
def test_a_round_that_is_past_its_deadline_needs_the_flag(until, tmp_path):
    late = make_release(
        tmp_path, corpus={"until": until}, dataset=REAL, tail=f"[rounds.2024H2]\n{ORGANISED}"
    )
    with pytest.raises(foreseal.InputError, match="--allow-later-text"):
        foreseal.run(late, "search-count", tmp_path / "s", scope="round-2024H2")


def test_the_flag_follows_the_submission_to_its_score_and_the_page(undated, cli, tmp_path):
    late, plain, pooled = (tmp_path / f"{name}.jsonl" for name in ("late", "plain", "pooled"))
    foreseal.run(undated, "search-count", late, allow_later_text=True)
    foreseal.run(undated, "uniform", plain)
    foreseal.ensemble(undated, [late, plain], pooled)
    assert [foreseal.score(undated, each).later_text for each in (late, plain, pooled)] == [
        True,
        False,
        True,
    ]
    assert "LATER TEXT" in cli("score", undated, late).out
    page = foreseal.leaderboard(undated, [late, plain], tmp_path / "page")
    table = csv.DictReader((tmp_path / "page/results.csv").read_text("utf-8-sig").splitlines())
    assert {row["entry"] for row in table if row["later_text"] == "True"} == {"late"}
    marked = {each.name for board in page.boards for each in board.standings if each.cautions}
    assert marked == {"late"}
    assert "late may have seen text from after the cutoff" in words(tmp_path / "page")
    assert foreseal.verify_page(tmp_path / "page", release=undated)
    foreseal.export(undated, tmp_path / "out", cutoff=CUTOFF, allow_later_text=True)
    assert all(row["later_text"] for row in read_rows(tmp_path / "out/template.jsonl"))


def test_a_sitting_cannot_shed_the_flag_by_resuming_without_it(dated, tmp_path):
    def sitting(allow_later_text):
        handout = Handout.of_one_cutoff(
            open_release(dated), CUTOFF, None, None, allow_later_text, ()
        )
        return open_desk(handout, tmp_path / "s", "agent", 5)

    with sitting(False):
        pass
    with sitting(True) as desk:
        desk.answer("fruit/forecast/trend/2024H1/fig", {"p_gain": 0.5})
    assert read_rows(tmp_path / "s")[0]["later_text"] is True
    with pytest.raises(foreseal.InputError, match="may have shown text"), sitting(False):
        pass


@needs_data
@pytest.mark.slow
def test_real_papers_that_name_later_models_are_not_shown(cs_cl):
    search = {"field": "reasoning", "cutoff": CUTOFF}
    with pytest.raises(foreseal.InputError, match="--allow-later-text"):
        foreseal.search(cs_cl, "GPT-4o", **search)
    assert foreseal.search(cs_cl, "GPT-4o", allow_later_text=True, **search).results


def test_only_named_columns_are_published_and_only_shown_ones_reach_a_forecaster(tmp_path):
    extra = {"contact": "someone@example.org", "note": "It resolved yes", "region": "north"}
    questions = [{"id": "q", "type": "binary", "text": "Synthetic?", **extra}]
    release = make_questions_release(tmp_path, questions, details=["note", "region"])
    recipe = tmp_path / "inputs/recipe.toml"
    recipe.write_text(recipe.read_text().replace("details =", "# details ="))
    built = foreseal.build(recipe, tmp_path / "plain")
    assert "contact, note, region" in built.warnings[0]
    assert b"example.org" not in b"".join(
        (*tree(release).values(), *tree(tmp_path / "plain").values())
    )
    assert "details" not in read_rows(tmp_path / "plain/questions.jsonl")[0]

    seen = []

    def nosy(question, view):
        seen.append(question.details)
        return forecaster(question)

    foreseal.run(release, nosy, tmp_path / "s")
    foreseal.run(release, nosy, tmp_path / "s", show=["region"])
    assert seen == [{}, {"region": "north"}]
