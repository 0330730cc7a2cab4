"""What every registered protocol owes the generic steps."""

import json
import shutil
from statistics import fmean
from types import SimpleNamespace

import pytest
from helpers import questions
from helpers.ideas import write_ideas_recipe
from helpers.releases import edit_json, edit_rows, faults, read_rows, renew, reseal, write_recipe
from jsonschema import Draft202012Validator

import foreseal
from foreseal.evaluate.entries import read_entry
from foreseal.evaluate.intervals import student
from foreseal.evaluate.scoring import Scoring
from foreseal.release.reader import open_release
from foreseal.release.submissions import canonical_row, read_forecasts
from foreseal.schemas.registry import find_protocol, protocol_names
from foreseal.support import canonical


def attention_forecast(question, view):
    return (
        {d.id: 1 / len(question.directions) for d in question.directions}
        if question.task != "trend"
        else 0.3
    )


# For each protocol, a function that writes a synthetic recipe, and a forecaster.
EXAMPLES = {
    "attention": (write_recipe, attention_forecast),
    "ideas": (write_ideas_recipe, lambda question, view: [{"title": "k7x0=333"}]),
    "questions": (questions.write_questions_recipe, questions.forecaster),
}


@pytest.fixture(scope="module", params=protocol_names())
def example(request, tmp_path_factory):
    folder, (write, forecaster) = tmp_path_factory.mktemp(request.param), EXAMPLES[request.param]
    recipe = write(folder / "inputs")
    built = foreseal.build(recipe, folder / "release")
    foreseal.run(folder / "release", forecaster, folder / "forecast.jsonl")
    return SimpleNamespace(
        protocol=find_protocol(request.param),
        recipe=recipe,
        built=built,
        release=folder / "release",
        submission=folder / "forecast.jsonl",
    )


def test_a_build_repeats_and_verifies(example, tmp_path):
    assert (
        foreseal.build(example.recipe, tmp_path / "again", workers=1).digest == example.built.digest
    )
    report = foreseal.verify(example.release, digest=example.built.digest, expect="release")
    assert {check.status for check in report.checks} == {"ok"}
    assert foreseal.diff(example.release, tmp_path / "again").comparable


def test_its_records_meet_its_published_schemas(example):
    protocol, names = (
        example.protocol,
        {kind: name for name, kind in example.protocol.schemas().items()},
    )
    records = {
        protocol.recipe_kind: [json.loads((example.release / "recipe.json").read_text())],
        protocol.question_kind: read_rows(example.release / "questions.jsonl"),
        protocol.answer_kind: read_rows(example.release / "references/answers.jsonl"),
    }
    for kind, rows in records.items():
        validator = Draft202012Validator(foreseal.schema(names[kind]))
        assert rows and all(map(validator.is_valid, rows))


@pytest.mark.parametrize("name", ["questions.jsonl", "scopes.json"])
def test_a_question_that_is_dropped_from_one_file_fails(name, example, tmp_path):
    forged = shutil.copytree(example.release, tmp_path / "forged")
    if name == "scopes.json":
        edit_json(forged / name, lambda scopes: scopes[example.protocol.default_scope].pop())
    else:
        edit_rows(forged / name, list.pop)
    renew(forged)
    assert {finding.code for finding in foreseal.verify(forged).findings} == {"derivation"}


def test_a_canonical_row_reads_back_as_itself(example):
    release = open_release(example.release)
    read = read_forecasts(
        release, example.submission.read_bytes(), "s", example.protocol.default_scope
    )
    rows = [
        canonical_row(release, release.questions[id], each, *read.forecasters)
        for id, each in read.forecasts.items()
    ]
    assert canonical.rows(rows) == example.submission.read_bytes()


def test_score_and_leaderboard_give_the_means_of_one_table(example, ideas_server, tmp_path):
    options = {}
    if example.protocol.name == "ideas":
        foreseal.judge(
            example.release,
            example.submission,
            tmp_path / "j",
            controls=False,
            **ideas_server.judging,
        )
        options = {"judgments": [tmp_path / "j"]}
    release = open_release(example.release)
    entry = read_entry(release, example.submission, None, False, ())
    sheets = Scoring.of(example.protocol).score(release, entry, student, **options).sheets
    results = foreseal.score(example.release, example.submission, **options).results
    boards = foreseal.leaderboard(
        example.release, [example.submission], tmp_path / "page", **options
    ).boards
    assert {board.task: board.standings[0].result for board in boards} == results
    for sheet in sheets:
        for name, column in sheet.columns.items():
            assert fmean(column.values) == pytest.approx(getattr(results[sheet.task], name))
            assert (
                column.metric.lowest
                <= min(column.values)
                <= max(column.values)
                <= column.metric.highest
            )


def test_an_option_of_another_protocol_is_refused(example, tmp_path):
    with pytest.raises(foreseal.InputError, match="--checkpoint does not apply"):
        foreseal.run(example.release, lambda question, view: None, tmp_path / "s", checkpoint="c")


def test_a_release_names_a_protocol_and_never_code(release, monkeypatch, tmp_path):
    (tmp_path / "planted.py").write_text("raise SystemExit('it was run')")
    monkeypatch.syspath_prepend(tmp_path)
    edit_json(release / "dataset.json", lambda dataset: dataset.update(protocol="planted"))
    reseal(release)
    assert faults(foreseal.verify(release)) == {("schema", "dataset.json")}
    edit_json(
        release / "recipe.json", lambda recipe: recipe.update(planted=recipe.pop("attention"))
    )
    renew(release)
    report = foreseal.verify(release)
    assert (report.verdict, "install the package" in report.not_checked[-1]) == ("incomplete", True)
