"""How a column is written is decided from all of it, and two readings are a refusal."""

import pytest
from helpers.questions import make_questions_release, write_questions_recipe
from helpers.releases import read_rows

import foreseal

OPTIONS = ["1", "2", "3", "0"]


def asked(count, **keys):
    return [{"id": f"q{n}", "text": "Synthetic?", **keys} for n in range(count)]


def answers_from(folder, questions, text, **options):
    recipe = write_questions_recipe(folder, questions, [])
    (folder / "given").write_text(text)
    foreseal.build(recipe, folder / "release", answers=[folder / "given"], **options)
    return [row["answer"] for row in read_rows(folder / "release/references/answers.jsonl")]


def table(cells, delimiter=",", name="answer"):
    rows = [("id", name), *((f"q{n}", f'"{cell}"') for n, cell in enumerate(cells))]
    return "".join(delimiter.join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("cells", "delimiter", "read"),
    [
        (["1.250", "1.843,5"], "\t", ["1250", "1843.5"]),
        (["1.843,5", "1.250"], ",", ["1843.5", "1250"]),
        (["1.250", "2.000.000"], ";", ["1250", "2000000"]),
        (["1,250", "0,5"], ";", ["1.25", "0.5"]),
        (["1,250", "1,843.5"], ",", ["1250", "1843.5"]),
        (["-1.250", "0.125"], ";", ["-1.25", "0.125"]),
        (["1.250", "7"], ",", ["1.25", "7"]),
        (["1.250", "7"], ";", None),
        (["1.250", "7"], "\t", None),
        (["1,250", "7"], ",", None),
        (["1.250", "0.5", "0,5"], ",", None),
    ],
)
def test_numbers(cells, delimiter, read, tmp_path):
    given = (tmp_path, asked(len(cells), type="number"), table(cells, delimiter))
    if read:
        assert answers_from(*given) == read
    else:
        with pytest.raises(foreseal.InputError, match=r"given:2: q0: '1.250' is ambiguous"):
            answers_from(*given)


@pytest.mark.parametrize(
    ("options", "text", "read"),
    [
        (OPTIONS, table(["0"]), "a position counted from 0, which gives '1'"),
        (OPTIONS, '{"id": "q0", "answer": 0}', "a position counted from 0"),
        (["4", "3", "2", "1"], table(["4", "1"]), "a position counted from 1"),
        (["C", "A", "B"], table(["a"]), "a letter"),
        (OPTIONS, '{"id": "q0", "answer": "0"}', ["0"]),
        (OPTIONS, table(["0"], name="right_option"), ["0"]),
        (["1", "2", "30"], table(["1", "30"]), ["1", "30"]),
        (["0", "1", "2"], table(["0", "2"]), ["0", "2"]),
        (["A", "B"], table(["B"]), ["B"]),
    ],
)
def test_choices(options, text, read, tmp_path):
    given = (tmp_path, asked(2, type="choice", options=options), text)
    if isinstance(read, list):
        assert answers_from(*given) == read
    else:
        with pytest.raises(foreseal.InputError, match=f"{read}.*right_option"):
            answers_from(*given)


def test_a_flag_can_say_that_a_column_holds_the_options(tmp_path):
    questions = asked(1, type="choice", options=OPTIONS)
    assert answers_from(tmp_path, questions, table(["0"]), columns={"right_option": "answer"}) == [
        "0"
    ]


def test_a_submissions_columns_are_read_in_the_same_way(tmp_path):
    questions = [
        *asked(1, type="choice", options=OPTIONS),
        {"id": "n", "type": "number", "text": "?"},
    ]
    answers = [{"id": "q0", "answer": "1"}, {"id": "n", "answer": 1250}]
    release = make_questions_release(
        tmp_path, questions, answers, quantiles=[0.5, 0.9], optional=True
    )

    def score(text):
        (tmp_path / "s").write_text(text)
        return foreseal.score(release, tmp_path / "s").results

    assert (
        score("id;quantile;value\nn;0,5;1.250\nn;0,9;1.843,5\n")["questions/number"].ae_median == 0
    )
    with pytest.raises(foreseal.InputError, match=r"s:2: n: '1\.250' is ambiguous"):
        score("id;quantile;value\nn;0,5;1.250\nn;0,9;1843\n")
    with pytest.raises(foreseal.InputError, match=r"s:2: q0: .* a position"):
        score("id,answer\nq0,0\n")


def test_so_are_a_hubs(tmp_path):
    rows = "location;output_type;output_type_id;value\nUS;quantile;0.5;1.250\nUS;quantile;0.9;1.843,5\n"
    (tmp_path / "model.csv").write_text(rows)
    foreseal.convert("hubverse", [tmp_path / "model.csv"], tmp_path / "out")
    [row] = read_rows(tmp_path / "out/submissions/model.jsonl")
    assert row["quantiles"] == {"0.5": 1250, "0.9": 1843.5}
