"""Entries that are in memory score as the same rows do in a file."""

import subprocess
import sys
from datetime import date
from decimal import Decimal

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers.pages import words, yes_release
from helpers.questions import (
    LEVELS,
    make_open_questions_release,
    make_questions_release,
    play_round,
    write_forecast,
)
from helpers.quizzes import INDEXES, NUMBERS, colours, make_quiz, only_result, sums
from helpers.releases import read_rows, tree, write_rows

import foreseal

KINDS = {
    "list": list,
    "tuple": tuple,
    "pandas": pd.DataFrame,
    "named index": lambda rows: pd.DataFrame(rows).set_index("id"),
    "index and column": lambda rows: pd.DataFrame(rows).set_index("id", drop=False),
    "pd.NA": lambda rows: pd.DataFrame(rows).convert_dtypes(),
    "categories": lambda rows: pd.DataFrame(rows).astype({"id": "category", "p": "category"}),
    "records": lambda rows: pd.DataFrame(rows).to_dict("records"),
    "arrow": lambda rows: pa.Table.from_pandas(pd.DataFrame(rows)),
    "arrow stream": lambda rows: KINDS["arrow"](rows).to_reader(5),
    "pandas on arrow": lambda rows: KINDS["arrow"](rows).to_pandas(types_mapper=pd.ArrowDtype),
    "dataset": lambda rows: datasets.Dataset.from_pandas(pd.DataFrame(rows)),
    "formatted dataset": lambda rows: KINDS["dataset"](rows).shuffle(seed=1).with_format("numpy"),
}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """A release with three types of question. `mine.jsonl` lies beside it."""
    release = make_questions_release(tmp_path_factory.mktemp("mixed"))
    write_forecast(release, release.parent / "mine.jsonl")
    return release


@pytest.fixture(scope="module")
def yes(tmp_path_factory):
    return yes_release(tmp_path_factory.mktemp("yes"), 6)


def chances(p=0.7, **more):
    return pd.DataFrame({"id": [f"q{n}" for n in range(6)], "p": p, **more})


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_table_gives_the_reports_of_the_file(kind, mixed):
    file = mixed.parent / "mine.jsonl"
    for command in foreseal.score, foreseal.check:
        assert command(mixed, KINDS[kind](read_rows(file))) == command(mixed, file)


def test_an_arrow_column_of_json_is_read_as_its_values(yes):
    answers = pa.array(['"yes"', "true", "1", '"no"', "0", None], pa.json_())
    table = pa.table({"id": list(chances()["id"]), "answer": answers})
    result = only_result(yes, table)
    assert (result.accuracy, result.invalid) == (0.5, 1)


def test_a_dataset_has_only_the_rows_that_were_kept(mixed):
    whole = KINDS["dataset"](read_rows(mixed.parent / "mine.jsonl"))
    assert foreseal.check(mixed, whole.select([0, 9])).forecasts == 2


@pytest.mark.parametrize("kind", [pd.DataFrame, pa.Table.from_pandas, datasets.Dataset.from_pandas])
def test_a_long_table_of_float32_scores_as_its_csv(kind, mixed, tmp_path):
    rows = [{"id": f"b{n}", "p": n / 9} for n in range(8)]
    shares = {"low": 0.1, "mid": 0.7, "high": 0.2}
    rows += [
        {"id": f"c{n}", "option": o, "probability": shares[o]} for n in range(8) for o in shares
    ]
    rows += [{"id": f"n{n}", "quantile": t, "value": 31 * t} for n in range(8) for t in LEVELS]
    frame = pd.DataFrame(rows)
    frame = frame.astype(dict.fromkeys(("p", "probability", "quantile", "value"), "float32"))
    frame.to_csv(tmp_path / "long.csv", index=False)
    saved = foreseal.score(mixed, tmp_path / "long.csv")
    assert foreseal.score(mixed, kind(frame)) == saved
    assert foreseal.score(mixed, frame.set_index(["id", "option"])) == saved


def test_numpy_values_and_arrow_maps_in_cells(mixed):
    plain = [
        {"id": f"n{n}", "quantiles": {str(t): round(t + n, 2) for t in LEVELS}} for n in range(8)
    ]
    narrow = [
        {
            "id": np.str_(row["id"]),
            "quantiles": {np.float32(t): np.float32(q) for t, q in row["quantiles"].items()},
            "privileged": np.False_,
            "embedding": np.ones((2, 3), "float16"),
        }
        for row in plain
    ]
    schema = pa.schema({"id": pa.string(), "quantiles": pa.map_(pa.string(), pa.float32())})
    numbers = {"where": {"type": "number"}}
    expected = foreseal.score(mixed, plain, **numbers)
    assert foreseal.score(mixed, narrow, **numbers) == expected
    assert foreseal.score(mixed, pa.Table.from_pylist(plain, schema), **numbers) == expected


def test_whole_numbers_serve_as_ids_and_answers_and_a_missing_answer_is_wrong(tmp_path):
    release = make_quiz(tmp_path, {"rows.jsonl": sums(6)}, **NUMBERS)
    answers = [0, 2, 4, 6, 9, None]
    for dtype in "Int64", "float32", object:
        frame = pd.DataFrame({"answer": pd.Series(answers, dtype=dtype)}).rename_axis("id")
        result = only_result(release, frame)
        assert (result.accuracy, result.invalid) == (4 / 6, 1)
    # An index without a name may be anything, such as what is left after a shuffle.
    assert 'no "id"' in foreseal.check(release, frame.rename_axis(None)).problems[0]


def test_cells_of_other_types_keep_their_meaning(tmp_path):
    right = ["2024-03-01", "2024-03-02", "2024-03-03", "0.1", "0.5", "inf"]
    rows = [{"question": f"Question {n}?", "answer": each} for n, each in enumerate(right)]
    release = make_quiz(tmp_path, {"rows.jsonl": rows}, type="text")
    days = [date(2024, 3, 1), pd.Timestamp("2024-03-02"), np.datetime64("2024-03-03", "ns")]
    given = [*days, np.float32(0.1), Decimal("0.5"), np.inf]
    entry = [{"id": np.int8(n), "answer": each} for n, each in enumerate(given)]
    assert only_result(release, entry).accuracy == 1


def test_a_table_that_has_the_right_answers_too_is_not_scored_by_them(tmp_path):
    rows = colours(8)
    release = make_quiz(tmp_path, {"rows.jsonl": rows}, **INDEXES)
    frame = pd.DataFrame(rows).rename_axis("id").assign(prediction=9)
    frame["choices"] = frame["choices"].map(np.array)
    with pytest.raises(foreseal.InputError, match="could hold the model's answers"):
        foreseal.score(release, frame)
    assert only_result(release, frame, columns={"answer": "prediction"}).accuracy == 0


def test_an_object_matters_only_in_a_column_that_is_read(yes):
    frame = chances(image=object(), raw=b"\xff", made=pd.NaT, took=pd.Timedelta(1, "s"))
    assert foreseal.score(yes, frame) == foreseal.score(yes, chances())
    with pytest.raises(foreseal.InputError, match="row 0: 'image' holds an object of the type"):
        foreseal.score(yes, frame.drop(columns="p"), columns={"answer": "image"})


def test_problems_name_their_rows_as_python_counts_them(yes):
    frame = chances([0.5, 7, np.nan, np.inf, 0.5, 0.5]).replace({"q5": "q0"})
    problems = foreseal.check(yes, frame).problems
    places = [each.partition(":")[0] for each in problems]
    assert places == [*(f"the DataFrame, row {n}" for n in (1, 2, 3, 5)), "the DataFrame"]
    assert problems[3].endswith("q0 is repeated from row 0; keep one")


@pytest.mark.parametrize("empty", [[], pd.DataFrame(), chances()[:0], pa.table({})])
def test_an_empty_table_is_invalid(empty, yes):
    assert foreseal.check(yes, empty).problems[0].endswith(": it has no rows")
    with pytest.raises(foreseal.InputError, match="it has no rows"):
        foreseal.score(yes, empty)


def endless():
    row = {"id": "q0"}
    return row | {"p": row.setdefault("self", row)}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (None, "is not a path, a pandas DataFrame, a datasets.Dataset, an Arrow table or a list"),
        ({"q0": 0.5}, "the dict: this is not a path"),
        (b"mine.csv", "the bytes: this is not a path"),
        (np.ones(6), "the ndarray: this is not a path"),
        (chances()["p"], "to_frame"),
        (pa.chunked_array([[0.5]]), "cannot be read as a table"),
        (datasets.DatasetDict(test=datasets.Dataset.from_dict({})), "splits test; pass one"),
        ([{"id": "q0"}, 0.5], "the list, row 1: each row must be a dict"),
        ([{"id": "q0", "p": {1: 0.5, "1": 0.5}}], "row 0: the key '1' is repeated"),
        ([{"id": "\ud800"}], "row 0: its text has half a character"),
        ([endless()], "row 0: nested deeper"),
        (chances()[["id", "p", "p"]], "two columns are called 'p'"),
        (chances().rename_axis("id"), "its index and its column 'id' differ"),
        (chances().groupby("id").agg(["min", "max"]), "several levels"),
    ],
)
def test_anything_else_is_refused_with_the_cause(given, message, yes):
    for command in foreseal.score, foreseal.check:
        with pytest.raises(foreseal.InputError, match=message):
            command(yes, given)


def test_rows_load_no_library_of_tables(yes):
    script = (
        "import sys, foreseal\n"
        "rows = [{'id': f'q{n}', 'p': 0.5, 'note': object()} for n in range(6)]\n"
        "foreseal.score(sys.argv[1], rows).per_question()._repr_html_()\n"
        "print({'pandas', 'datasets', 'pyarrow'} & sys.modules.keys())"
    )
    done = subprocess.run([sys.executable, "-c", script, yes], capture_output=True, text=True)
    assert done.stdout == "set()\n", done.stderr


def test_submit_commits_to_what_the_file_holds_and_can_be_tried_again(tmp_path, tsa, keys):
    release = make_open_questions_release(tmp_path)
    file = tmp_path / "forecast.jsonl"
    frame = pd.DataFrame(read_rows(file))
    (inbox := tmp_path / "inbox").mkdir()
    options = {"team": "red", "key": keys / "ed25519", "inbox": inbox, **tsa.use}
    first = foreseal.submit(release, frame, tmp_path / "red", **options)
    assert (
        foreseal.submit(release, file, tmp_path / "red", **options).commitment == first.commitment
    )
    assert foreseal.submit(release, frame, tmp_path / "red", **options).freeze is None
    with pytest.raises(foreseal.InputError, match="receipt of another forecast"):
        foreseal.submit(release, frame.assign(p=frame["p"] / 2), tmp_path / "red", **options)


def test_a_page_of_tables_is_the_page_of_their_files(yes, tmp_path):
    frames = {"red": chances(0.9), "gpt-4.1": chances(0.6), "blue": chances(0.4)}
    files = {
        n: write_rows(tmp_path / f"{n}.jsonl", f.to_dict("records")) for n, f in frames.items()
    }
    foreseal.leaderboard(yes, files.values(), tmp_path / "of-files")
    other = files["red"].rename(tmp_path / "other.jsonl")
    foreseal.leaderboard(yes, frames | {"red": other}, tmp_path / "named")
    listed = [files["blue"], *(frames[n].assign(forecaster=n) for n in ("red", "gpt-4.1"))]
    foreseal.leaderboard(yes, listed, tmp_path / "listed")
    assert tree(tmp_path / "named") == tree(tmp_path / "listed") == tree(tmp_path / "of-files")
    assert foreseal.verify_page(tmp_path / "named", release=yes)


def test_any_name_is_shown_as_it_is_and_kept_in_a_safe_file(yes, tmp_path):
    names = [
        "../../up",
        "/root",
        "org/Model",
        "org/model",
        "con",
        "模型",
        "<b>",
        "a.csv",
        "-x",
        "a\\b",
    ]
    names += [".git", "._a", "x" * 100]
    page = foreseal.leaderboard(yes, dict.fromkeys(names, chances()), tmp_path / "page")
    assert sorted(each.name for each in page.boards[0].standings) == sorted(names)
    assert [each.name for each in tmp_path.iterdir()] == ["page"]
    assert len([each for each in (tmp_path / "page/entries").iterdir() if each.is_file()]) == 13
    assert foreseal.verify_page(tmp_path / "page", release=yes)


def test_an_invalid_table_is_refused_and_stops_no_other(yes, tmp_path):
    entries = {"a": chances(7), "none": [], "sound": chances()}
    page = foreseal.leaderboard(yes, entries, tmp_path / "page")
    assert page.entries[0].refused.startswith("a, row 0: q0: ")
    assert [each.refused for each in page.entries[1:]] == ["none: it has no rows", None]
    assert "a, row 0" in words(tmp_path / "page")
    assert foreseal.verify_page(tmp_path / "page", release=yes)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (chances(), "the entries are one table"),
        (chances().to_dict("records"), "the entries are one table"),
        (datasets.DatasetDict(test=datasets.Dataset.from_dict({})), "the entries are one table"),
        (7, "must be a list of entries, or a dict from name to entry"),
        ([7], r"entries\[0\]: this is not a path"),
        ({"red": None}, "red: this is not a path"),
        (["red.csv", chances()], r"entries\[1\]: it needs a name"),
        ([chances(forecaster=list("aaabbb"))], "it needs a name"),
        ([chances(forecaster=["a"] * 5 + [None])], "it needs a name"),
        ([chances(forecaster="a"), chances(0.1, forecaster="a")], "two entries are called 'a'"),
        (["a.jsonl", chances(forecaster="a")], "two entries are called 'a'"),
        *(
            ({n: chances()}, "cannot name an entry")
            for n in ("", 1, "a\nb", " a", "a/", "..", "x" * 101)
        ),
    ],
)
def test_entries_that_cannot_be_told_apart_are_refused(entries, message, yes, tmp_path):
    with pytest.raises(foreseal.InputError, match=message):
        foreseal.leaderboard(yes, entries, tmp_path / "page")


def test_a_name_is_the_team_on_withheld_answers(tmp_path):
    rows = colours(40)
    tables = {"dev.jsonl": colours(44, 1)[40:], "test.jsonl": rows}
    release = make_quiz(tmp_path, tables, withhold=["test"], **INDEXES)
    ids = [each["id"] for each in read_rows(release / "splits/test.jsonl")]
    entry = [{"id": id, "answer": "red"} for id in ids]
    entries = {"red": pd.DataFrame(entry), "blue": write_rows(tmp_path / "other.jsonl", entry)}
    page = foreseal.leaderboard(release, entries, tmp_path / "page", private=tmp_path / "private")
    assert [(each.name, each.rank) for each in page.boards[0].standings] == [
        ("blue", 1),
        ("red", 1),
    ]
    assert foreseal.verify_page(tmp_path / "page", release=release).findings == ()


def test_a_receipt_keeps_its_teams_name_whatever_the_dict_calls_it(tmp_path, tsa):
    release, (red, blue) = play_round(tmp_path, tsa)
    table = pd.DataFrame(read_rows(write_forecast(release, tmp_path / "mine.jsonl")))
    entries = {"blue": red, "Other": blue, "red": table}
    page = foreseal.leaderboard(release, entries, tmp_path / "page", trust=[tsa.root])
    timings = {each.name: each.timing for each in page.entries}
    assert timings == {
        "red": "prospective",
        "blue": "prospective",
        "red (unconfirmed)": "retrospective",
    }
    assert foreseal.verify_page(tmp_path / "page", release=release, trust=[tsa.root])
