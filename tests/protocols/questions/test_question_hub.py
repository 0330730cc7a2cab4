"""A question set on the Hub's stand-in, and in other people's loaders."""

import pytest
from helpers.questions import (
    answers_to,
    make_questions_release,
    some_questions,
    write_questions_recipe,
)
from helpers.releases import read_rows, tree

import foreseal


def test_it_makes_the_trip_and_serves_as_a_source(hub, tmp_path):
    release = make_questions_release(tmp_path)
    foreseal.publish(release, "lab/quiz", tag="v1")
    foreseal.download("lab/quiz", tmp_path / "copy", revision="v1")
    assert tree(release).items() <= tree(tmp_path / "copy").items()
    address = "hf://datasets/lab/quiz@v1"
    recipe = write_questions_recipe(tmp_path / "again", [], [], details=["region"])
    built = foreseal.build(
        recipe, tmp_path / "rebuilt", sources=[address], answers=[f"{address}#answers"]
    )
    assert built.digest == foreseal.verify(release).digest


@pytest.mark.slow
@pytest.mark.parametrize("details", [["day", "region"], []])
def test_every_table_loads_with_datasets_and_croissant(details, tmp_path):
    import datasets
    import mlcroissant

    questions = some_questions(2, round="may", day="02")
    questions[0] |= {"id": "01", "day": None, "round": "2027-01-16"}
    release = make_questions_release(tmp_path, questions, answers_to(questions), details=details)
    for config, path in (("questions", "questions.jsonl"), ("answers", "references/answers.jsonl")):
        rows = read_rows(release / path)
        for row in rows:
            if "details" in row:
                row["details"] = dict.fromkeys(details) | row["details"]
        assert datasets.load_dataset(str(release), config, split="train").to_list() == rows
        records = mlcroissant.Dataset(release / "croissant.json").records(config)
        assert len(list(records)) == len(rows)
