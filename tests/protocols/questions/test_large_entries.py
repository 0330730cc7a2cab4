"""A large entry is read by the column, with the same result as row by row, and kept as Parquet."""

import json
import random
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers.forecast_hubs import WIS, SmallHub, output_rows, scored_alike
from helpers.questions import make_questions_release
from helpers.releases import edit_json, reseal, sha256

import foreseal
from foreseal.protocols.questions import at_once, large_entries
from foreseal.protocols.questions.convert import conversion
from foreseal.release.reader import open_release
from foreseal.release.submissions import parse_forecasts

LEVELS = [0.1, 0.5, 0.9]
ROWS = [{"id": f"q{n}", "quantiles": {"0.1": n, "0.5": n + 1.5, "0.9": n + 7}} for n in range(6)]
ROWS.append({"id": "own", "quantiles": {"0.25": 1, "0.75": 2}})
AS_JSON = "".join(json.dumps(row) + "\n" for row in ROWS)
AS_CSV = "id,quantile,value\n" + "".join(
    f"{row['id']},{level},{value}\n" for row in ROWS for level, value in row["quantiles"].items()
)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    questions = [{"id": f"q{n}", "type": "number", "text": f"{n}?"} for n in range(6)]
    questions.append({"id": "own", "type": "number", "text": "Own?", "quantiles": [0.25, 0.75]})
    questions.append({"id": "rain", "type": "binary", "text": "Rain?"})
    questions.append({"id": "open", "type": "number", "text": "Secret?"})
    answers = [{"id": each["id"], "answer": 1} for each in questions[:-1]]
    folder = tmp_path_factory.mktemp("large")
    return make_questions_release(folder, questions, answers, quantiles=LEVELS, optional=True)


@pytest.fixture
def all_are_large(monkeypatch):
    monkeypatch.setattr(at_once, "_LARGE_BYTES", 0)
    monkeypatch.setattr(at_once, "_MANY_QUANTILES", 1)


def both_ways(release, data, monkeypatch):
    """What each reader finds, and whether the one by column took the file."""
    opened = open_release(release)
    taken = []

    def read(reader):
        monkeypatch.setattr(large_entries, "read_large", reader)
        try:
            return parse_forecasts(opened, data, "entry", opened.questions.values())
        except foreseal.InputError as error:
            return error.problems

    def by_column(*arguments, real=large_entries.read_large):
        taken.append(real(*arguments))
        return taken[0]

    found = read(by_column), read(lambda *_: None)
    monkeypatch.setattr(large_entries, "read_large", by_column.__kwdefaults__["real"])
    return *found, any(taken)


@pytest.mark.parametrize("text", [AS_JSON, AS_CSV, AS_CSV.replace("\n", "\r\n")])
def test_a_plain_file_is_read_by_the_column(text, release, all_are_large, monkeypatch):
    ours, by_row, was_taken = both_ways(release, text.encode(), monkeypatch)
    assert (ours, len(ours.forecasts), was_taken) == (by_row, 7, True)


DAMAGE = [
    *(
        '"',
        ",",
        "\n",
        " ",
        "-",
        "0",
        "9",
        ".",
        "e9",
        "e400",
        "NaN",
        "null",
        "true",
        "\xe9",
        "{",
        "}",
    ),
    *(
        '"0.5": 3, ',
        '"id": "q1", ',
        '"p": 1, ',
        '"privileged": true, ',
        "q1,0.5,3\n",
        "rain,0.5,1\n",
    ),
]


@pytest.mark.parametrize("text", [AS_JSON, AS_CSV], ids=["json", "csv"])
def test_no_damage_is_read_otherwise_by_the_column(text, release, all_are_large, monkeypatch):
    draw = random.Random(0)
    taken = 0
    for _ in range(600):
        place = draw.randrange(len(text))
        damaged = (
            text[:place] + draw.choice(["", *DAMAGE]) + text[place + draw.choice((0, 0, 1, 3)) :]
        )
        ours, by_row, was_taken = both_ways(release, damaged.encode(), monkeypatch)
        assert ours == by_row, damaged
        taken += was_taken
    assert 10 < taken < 500


@pytest.fixture
def page(release, all_are_large, tmp_path):
    further = [{"id": "rain", "p": 0.5}, {"id": "open", "quantiles": dict.fromkeys(LEVELS, 4242.5)}]
    (tmp_path / "red.jsonl").write_text(AS_JSON + "\n".join(map(json.dumps, further)))
    (tmp_path / "blue.csv").write_text(AS_CSV)
    foreseal.leaderboard(
        release, [tmp_path / "red.jsonl", tmp_path / "blue.csv"], tmp_path / "page"
    )
    return tmp_path / "page"


def rewrite(page, change):
    """As a dishonest maker would."""
    path = page / "entries/red.jsonl.parquet"
    pq.write_table(change(pq.read_table(path)), path)
    edit_json(page / "results.json", lambda found: found["entries"][1].update(sha256=sha256(path)))
    reseal(page)


def test_a_page_keeps_the_scored_rows_as_parquet(page, release):
    copy = page / "entries/red.jsonl.parquet"
    assert set(pq.read_table(copy)["id"].to_pylist()) == {row["id"] for row in ROWS} | {"rain"}
    assert scored_alike(release, copy)["questions/binary"].brier == 0.25
    assert foreseal.verify_page(page, release=release)


def test_other_bytes_with_the_same_rows_verify_and_other_rows_do_not(page, release, monkeypatch):
    before = sha256(page / "entries/red.jsonl.parquet")
    with monkeypatch.context() as another_pyarrow:
        another_pyarrow.setattr(pq, "write_table", partial(pq.write_table, compression="gzip"))
        foreseal.leaderboard(
            release,
            [page.parent / "red.jsonl", page.parent / "blue.csv"],
            page := page.parent / "other",
        )
    assert sha256(page / "entries/red.jsonl.parquet") != before
    assert foreseal.verify_page(page, release=release)
    rewrite(page, lambda table: table.append_column("note", pa.array(["x"] * len(table))))
    assert foreseal.verify_page(page, release=release).verdict == "failed"


def test_an_entrants_own_parquet_is_never_published_as_it_came(page, release, tmp_path):
    table = pq.read_table(page / "entries/red.jsonl.parquet")
    pq.write_table(table.replace_schema_metadata({"note": "my secret"}), tmp_path / "own.parquet")
    foreseal.leaderboard(release, [tmp_path / "own.parquet"], tmp_path / "again")
    assert b"secret" not in (tmp_path / "again/entries/own.parquet").read_bytes()


def test_a_large_hub_is_converted_to_parquet_throughout(tmp_path, monkeypatch):
    monkeypatch.setattr(conversion, "_PARQUET_FROM", 20)
    hub = SmallHub(tmp_path).filled()
    task = output_rows()[0] | {"output_type_id": "a", "value": 21}
    others = [task | {"output_type": kind} for kind in ("sample", "mean", "median")]
    others.append(task | {"output_type": "cdf", "output_type_id": 30, "value": 0.5})
    hub.hand_in("hub-baseline", output_rows() + others)
    hub.hand_in("only-means", others[1:2])
    names = ["hub-baseline.parquet", "lab-Model.parquet", "only-means.parquet"]
    assert list(hub.convert().report.submissions) == names
    results = scored_alike(hub.release, tmp_path / "out/submissions" / names[0])
    assert (results["questions/number"].wis, results["questions/cdf"].rps) == (
        pytest.approx(WIS),
        0.25,
    )
    assert scored_alike(hub.release, tmp_path / "out/submissions" / names[2])[
        "questions/mean"
    ].scored
