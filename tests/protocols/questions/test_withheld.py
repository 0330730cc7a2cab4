"""Withheld answers: nothing public tells of them, and they cannot change unseen."""

import json
import shutil

import pytest
from helpers.questions import answers_to, make_questions_release, some_questions, write_forecast
from helpers.releases import (
    edit_json,
    edit_rows,
    read_rows,
    renew,
    reseal,
    sha256,
    tree,
    unfold,
    write_rows,
)
from msgspec.structs import replace

import foreseal

ANSWERS = "references/answers.jsonl"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("withheld")
    release = make_questions_release(folder, withhold=["test"])
    write_forecast(release, folder / "forecast.jsonl")
    foreseal.resolve(release, folder / "revealed", version="2", private=folder / "private")
    return folder


def commitment(release):
    return json.loads((release / "recipe.json").read_text())["questions"]["commitment"]


def said(release):
    return "\n".join(map(str, foreseal.verify(release).findings))


def test_builds_that_differ_in_withheld_answers_differ_only_in_the_commitment(home, tmp_path):
    questions = some_questions()
    answers, changes = (
        answers_to(questions),
        {
            "b7": {"status": "void"},
            "c7": {"answer": "low", "source": "a key"},
            "n7": {"answer": 123456789},
        },
    )
    questions = [
        each | {"region": "a hint"} if each["id"] in changes else each for each in questions
    ]
    answers = [each | changes.get(each["id"], {}) for each in answers]
    ours, theirs = (
        home / "release",
        make_questions_release(tmp_path, questions, answers, withhold=["test"]),
    )
    assert commitment(ours) != commitment(theirs)

    def masked(release):
        files = tree(release)
        differing = [name for name in files if sha256(ours / name) != sha256(theirs / name)]
        for secret in (commitment(release), *(sha256(release / name) for name in differing)):
            files = {name: data.replace(secret.encode(), b"") for name, data in files.items()}
        return files

    assert masked(ours) == masked(theirs)
    assert not foreseal.diff(ours, theirs).comparable


@pytest.mark.parametrize("name", ["answers.jsonl", "salt", "entries/copy"])
@pytest.mark.parametrize("command", ["amend", "build"])
def test_a_withholding_release_carries_no_file_of_a_private_folder(command, name, home, tmp_path):
    inputs = shutil.copytree(home / "inputs", tmp_path / "inputs")
    shutil.copytree(home / "private", inputs / "kept")
    (inputs / "kept/entries").mkdir()
    write_rows(inputs / "kept/entries/copy", [{"id": "b7", "p": 1}])
    recipe = inputs / "recipe.toml"
    recipe.write_text(
        recipe.read_text().replace("[dataset]", f'[dataset]\nfiles = ["kept/{name}"]')
    )
    output = tmp_path / "leaky"
    with pytest.raises(foreseal.InputError, match="holds withheld answers"):
        if command == "amend":
            foreseal.amend(home / "release", output, version="2", reason="a file", recipe=recipe)
        else:
            foreseal.build(recipe, output, private=tmp_path / "another")
    assert not output.exists()


def test_the_same_folder_repeats_the_build_and_another_salts_it_afresh(home, tmp_path):
    recipe, digest = home / "inputs/recipe.toml", foreseal.verify(home / "release").digest
    assert foreseal.build(recipe, tmp_path / "same", private=home / "private").digest == digest
    assert foreseal.build(recipe, tmp_path / "new", private=tmp_path / "private").digest != digest
    assert commitment(home / "release") == f"sha256:{sha256(home / 'private/SHA256SUMS')}"
    other = write_rows(tmp_path / "other.jsonl", answers_to(some_questions(), status="void"))
    with pytest.raises(
        foreseal.InputError, match="it holds other answers, and is never overwritten"
    ):
        foreseal.build(recipe, tmp_path / "other", answers=[other], private=home / "private")


def test_a_build_cannot_publish_them_by_a_slip(home, tmp_path):
    recipe = home / "inputs/recipe.toml"
    with pytest.raises(foreseal.InputError, match="--private DIR go together"):
        foreseal.build(recipe, tmp_path / "out")
    with pytest.raises(foreseal.InputError, match="outside the release"):
        foreseal.build(recipe, tmp_path / "out", private=tmp_path / "out/private")
    with pytest.raises(foreseal.InputError, match="withheld scope 'tset'; did you mean 'test'"):
        make_questions_release(tmp_path / "typo", withhold=["tset"])
    with pytest.raises(foreseal.InputError, match="n7 is withheld, but has no answer"):
        make_questions_release(
            tmp_path / "gap", answers=answers_to(some_questions())[:-1], withhold=["test"]
        )


def test_only_the_listed_details_are_kept(home, tmp_path):
    assert not any("details" in each for each in read_rows(home / "release/questions.jsonl"))
    release = make_questions_release(
        tmp_path, some_questions(why="a hint"), withhold=["test"], details=["region"]
    )
    assert read_rows(release / "questions.jsonl")[0]["details"] == {"region": "north"}


def test_only_the_private_folder_scores_them(home, cli, tmp_path):
    release, forecast = home / "release", home / "forecast.jsonl"
    with pytest.raises(foreseal.InputError, match="are withheld"):
        foreseal.score(release, forecast, scope="test")
    public = foreseal.score(release, forecast).results["questions/binary"]
    assert (public.scored, public.withheld, public.open) == (4, 4, 0)
    private = foreseal.score(release, forecast, private=home / "private", exact=True)
    assert private.results == foreseal.score(home / "revealed", forecast).results
    assert (
        "Keep them private"
        in cli("score", release, forecast, "--private", home / "private", "--exact").out
    )
    edited = shutil.copytree(home / "private", tmp_path / "private")
    edit_rows(edited / "answers.jsonl", lambda rows: rows[0].update(answer="0.5"))
    reseal(edited)
    with pytest.raises(foreseal.CheckError, match="but the release committed to"):
        foreseal.score(release, forecast, private=edited)


def test_lineage_shows_that_the_revealed_answers_are_those_committed_to(home, tmp_path):
    foreseal.resolve(home / "revealed", tmp_path / "third", version="3")
    for release in (home / "revealed", tmp_path / "third"):
        report = foreseal.verify(release)
        assert report and any("are those that" in note for note in report.notes)


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows[-1].update(answer="31"),
        list.pop,
        lambda rows: rows[-1].update(status="provisional"),
    ],
)
def test_other_revealed_answers_fail(change, home, tmp_path):
    forged = unfold(shutil.copytree(home / "revealed", tmp_path / "forged"))
    edit_rows(forged / ANSWERS, change)
    renew(forged)
    assert "not those that were committed to" in said(forged)


def test_they_cannot_be_published_around_the_commitment(home, tmp_path):
    forged = unfold(shutil.copytree(home / "revealed", tmp_path / "forged"))
    edit_json(forged / "recipe.json", lambda recipe: recipe["questions"].pop("salt"))
    renew(forged)
    assert "though the recipe says that it is withheld" in said(forged)
    edit_json(
        forged / "recipe.json",
        lambda recipe: [recipe["questions"].pop(key) for key in ("withhold", "commitment")],
    )
    renew(forged)
    assert "commitment is absent" in said(forged)


def test_a_revelation_needs_an_ancestor_that_committed(home, tmp_path):
    forged = unfold(shutil.copytree(home / "revealed", tmp_path / "forged"))
    shutil.rmtree(forged / "lineage")
    edit_json(forged / "dataset.json", lambda dataset: dataset.update(parent=None))
    renew(forged)
    assert "has no ancestor that committed" in said(forged)


def test_resolve_keeps_a_withheld_scope_as_it_is(home, tmp_path):
    extra = write_rows(tmp_path / "q.jsonl", some_questions(1, "new-"))
    with pytest.raises(foreseal.InputError, match="new-b0 is in a withheld scope"):
        foreseal.resolve(home / "release", tmp_path / "a", version="2", questions=[extra])
    with pytest.raises(foreseal.InputError, match="b4: its answer is withheld"):
        foreseal.resolve(
            home / "release", tmp_path / "a", version="2", answers=[home / "inputs/answers.jsonl"]
        )


def test_a_question_that_joins_a_revealed_scope_fails(home, tmp_path):
    forged = unfold(shutil.copytree(home / "revealed", tmp_path / "forged"))
    edit_rows(forged / "questions.jsonl", lambda rows: rows.append(rows[-1] | {"id": "z"}))
    edit_json(
        forged / "scopes.json",
        lambda scopes: [scopes[name].append("z") for name in ("all", "test")],
    )
    renew(forged)
    assert "a withheld scope has other questions" in said(forged)


def test_an_amendment_waits_for_the_revelation_and_is_then_counted(home, tmp_path):
    options = {"version": "3", "reason": "Ambiguous", "void": ["b7"]}
    with pytest.raises(foreseal.InputError, match="b7: its answer is withheld"):
        foreseal.amend(home / "release", tmp_path / "amended", **options)
    foreseal.amend(home / "revealed", tmp_path / "amended", **options)
    report = foreseal.verify(tmp_path / "amended")
    assert report and any(note.endswith("revised since: 1") for note in report.notes)


def test_not_even_a_declared_amendment_can_swap_the_commitment(home, monkeypatch, tmp_path):
    def swapping(parent, file):
        rules = replace(parent.recipe.questions, commitment=f"sha256:{'0' * 64}")
        return replace(parent.recipe, questions=rules)

    monkeypatch.setattr("foreseal.protocols.questions.amended_draft._recipe", swapping)
    foreseal.amend(home / "release", tmp_path / "forged", version="2", reason="A slip")
    assert "does not keep to one commitment" in said(tmp_path / "forged")
