"""Benchmarks as they are published: no ids, text answers, letters and indexes, passages and images."""

import asyncio
import json
import zlib
from base64 import b64decode
from struct import pack

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml
from helpers.quizzes import COLOURS, INDEXES, NUMBERS, colours, make_quiz, sums, write_quiz
from helpers.releases import edit_rows, read_rows, renew, write_rows

import foreseal


def png(red):
    """One pixel."""

    def chunk(kind, data):
        return pack(">I", len(data)) + kind + data + pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", pack(">IIBBBBB", 1, 1, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes([0, red, 0, 0])))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


def answers_of(release):
    return {row["id"]: row["answer"] for row in read_rows(release / "references/answers.jsonl")}


def amend(release, folder, **options):
    foreseal.amend(release, folder / "amended", version="2", reason="A slip", **options)
    assert foreseal.verify(folder / "amended")
    return folder / "amended"


def with_images(folder):
    (folder / "inputs").mkdir()
    images = [{"bytes": png(red), "path": None} for red in (10, 20)]
    table = {"question": ["How red?"] * 2, "image": images, "answer": ["10", "20"]}
    pq.write_table(pa.table(table), folder / "inputs/test.parquet")
    return make_quiz(folder, {"test.parquet": None}, type="text")


def test_rows_without_ids_are_numbered_from_0_through_the_files_of_a_split(tmp_path):
    shards = {"test-00000-of-00002.jsonl": sums(2), "test-00001-of-00002.jsonl": sums(1, 600)}
    release = make_quiz(tmp_path, shards, **NUMBERS)
    assert answers_of(release) == {"0": "0", "1": "2", "2": "1,200"}
    assert json.loads((release / "scopes.json").read_bytes())["test"] == ["0", "1", "2"]


def test_several_splits_are_numbered_apart_also_when_one_comes_later(tmp_path):
    both = make_quiz(tmp_path / "both", {"dev.jsonl": sums(1), "test.jsonl": sums(1, 5)}, **NUMBERS)
    assert answers_of(both) == {"dev-0": "0", "test-0": "10"}
    first = make_quiz(tmp_path, {"test.jsonl": sums(2)}, **NUMBERS)
    later = [write_rows(tmp_path / "train.jsonl", sums(1, 7)), tmp_path / "inputs/test.jsonl"]
    foreseal.resolve(first, tmp_path / "next", version="2", questions=later)
    assert answers_of(tmp_path / "next") == {"0": "0", "1": "2", "train-0": "14"}


def test_an_amendment_keeps_the_numbers_and_needs_no_column_named_again(tmp_path):
    rows = [{"problem": each["question"], "gold": each["answer"]} for each in sums(4)]
    columns = {"text": "problem", "answer": "gold"}
    release = make_quiz(tmp_path, {"test.jsonl": rows}, columns=columns, **NUMBERS)
    rows[2] = {"problem": "What is 2 and 2?", "gold": "#### 5"}
    whole = amend(release, tmp_path / "a", sources=[write_rows(tmp_path / "all.jsonl", rows)])
    assert answers_of(whole) == {"0": "0", "1": "2", "2": "5", "3": "6"}
    assert read_rows(whole / "questions.jsonl")[2]["scopes"] == ["test"]
    one = write_rows(tmp_path / "one.jsonl", [rows[3] | {"gold": 7}])
    assert answers_of(amend(release, tmp_path / "b", answers=[one]))["3"] == "7"


@pytest.mark.parametrize(
    ("flag", "rows", "words"),
    [
        ("sources", sums(3, 1), "this is the question 1 in the place of 0"),
        ("sources", sums(1, 9), "needs one row for each of the 4 questions, and it has 1"),
        ("sources", sums(4, 10), "most of its rows are other questions"),
        ("answers", [{"answer": 9}], "needs one row for each of the 4 questions, and it has 1"),
        ("answers", sums(1, 9), "no one question has its text"),
        ("answers", [{"qid": 3 - n, "answer": n} for n in range(4)], "lacks the columns 'id'"),
    ],
)
def test_a_row_never_lands_on_another_question(flag, rows, words, tmp_path):
    release = make_quiz(tmp_path, {"test.jsonl": sums(4)}, **NUMBERS)
    with pytest.raises(foreseal.InputError, match=words):
        amend(release, tmp_path, **{flag: [write_rows(tmp_path / "fix.jsonl", rows)]})


@pytest.mark.parametrize("flag", ["sources", "answers"])
def test_nor_does_one_whose_text_several_questions_share(flag, tmp_path):
    rows = [
        {"question": "Which is true?", "choices": [f"a{n}", f"b{n}"], "answer": 0} for n in range(3)
    ]
    release = make_quiz(tmp_path, {"test.jsonl": rows}, **INDEXES)
    with pytest.raises(foreseal.InputError, match="one row for each of the 3 questions"):
        amend(
            release,
            tmp_path,
            **{flag: [write_rows(tmp_path / "fix.jsonl", [rows[2] | {"answer": 1}])]},
        )


@pytest.mark.parametrize(
    "table",
    [
        [{"question": "Who?", "answer": ["Ada", "Lovelace", "Ada"]}],
        [{"question": "Who?", "answers": {"text": ["Ada", "Lovelace"], "answer_start": [0, 4]}}],
        'question,answer\nWho?,"[""Ada"", ""Lovelace""]"\n',
        "question\tanswers\nWho?\t{'text': ['Ada', 'Lovelace'], 'answer_start': [0, 4]}\n",
    ],
)
def test_a_text_question_has_several_answers(table, tmp_path):
    release = make_quiz(tmp_path, {"quiz.txt": table}, type="text")
    [answer] = read_rows(release / "references/answers.jsonl")
    assert (answer["answer"], answer["also"]) == ("Ada", ["Lovelace"])
    assert foreseal.verify(release)


def test_an_answer_that_only_looks_like_a_list_stays_text(tmp_path):
    release = make_quiz(tmp_path, {"q.csv": 'question,answer\nA?,"[1, 2]"\nB?,a|b\n'}, type="text")
    assert answers_of(release) == {"0": "[1, 2]", "1": "a|b"}


@pytest.mark.parametrize(
    ("table", "rules"),
    [
        ([{"question": "Sky?", "choices": COLOURS, "answer": 2}], INDEXES),
        (
            [{"question": "Sky?", "choices": {"text": COLOURS}, "answer": "c"}],
            {"answer_is": "letter"},
        ),
        (
            "question,A,B,C,D,answer\nSky?,red,green,blue,black,C\n",
            {"answer_is": "letter", "options": list("ABCD")},
        ),
        (
            "question,A,B,C,D,E,answer\nSky?,red,green,blue,black,,2\n",
            INDEXES | {"columns": {"options": list("ABCDE")}},
        ),
        ([{"question": "Sky?", "options": COLOURS, "answer": "blue"}], {"answer_is": "option"}),
    ],
)
def test_a_choice_is_stored_as_its_option(table, rules, tmp_path):
    release = make_quiz(tmp_path, {"quiz.txt": table}, **rules)
    assert read_rows(release / "questions.jsonl")[0]["options"] == COLOURS
    assert answers_of(release) == {"0": "blue"}


@pytest.mark.parametrize(
    ("row", "rules", "words"),
    [
        (
            {"text": "Sky?", "options": COLOURS, "answer": "C"},
            {"type": "choice"},
            'set answer_is = "letter"',
        ),
        ({"text": "Sky?", "options": COLOURS, "answer": 4}, INDEXES, "not an index from 0 to 3"),
        (
            {"text": "Sky?", "options": COLOURS, "answer": "blue"},
            {"answer_is": "letter"},
            "not a letter from A to D",
        ),
        (
            {"text": "Sky?", "options": ["a", "a"], "answer": "a"},
            {"type": "choice"},
            "options is repeated",
        ),
        (sums(1)[0], NUMBERS | {"columns": {"group": "answer"}}, "answers is also named for group"),
        (sums(1)[0], {"match": "number"}, "set `answer_after`"),
        ({"text": "Who?", "answers": {"text": []}}, {"type": "text"}, "holds no answer"),
        (
            {"text": "Who?", "image": "../recipe.png", "answer": "a"},
            {"type": "text"},
            "there is no file",
        ),
        ({"text": "Who?", "image": "recipe.toml", "answer": "a"}, {"type": "text"}, "not a PNG"),
    ],
)
def test_a_question_that_cannot_be_read_is_refused_with_the_mend(row, rules, words, tmp_path):
    (tmp_path / "recipe.png").write_bytes(png(1))
    with pytest.raises(foreseal.InputError, match=words):
        make_quiz(tmp_path, {"quiz.jsonl": [row]}, **rules)


def test_a_contests_column_named_context_stays_out_unless_it_is_asked_for(tmp_path):
    rows = [{"id": "a", "text": "Rain?", "context": "It rained.", "answer": "yes"}]
    built = foreseal.build(write_quiz(tmp_path, {"q.jsonl": rows}, type="binary"), tmp_path / "out")
    assert "It rained" not in (tmp_path / "out/questions.jsonl").read_text()
    assert any('add context = "context"' in each for each in built.warnings)
    named = make_quiz(tmp_path, {"q.jsonl": rows}, type="binary", columns={"context": "context"})
    assert read_rows(named / "questions.jsonl")[0]["context"] == "It rained."


def test_a_passage_reaches_your_code_an_export_and_a_model(server, tmp_path):
    rows = [{"question": "Who?", "context": "Ada wrote it.", "answer": "Ada"}]
    release = make_quiz(tmp_path, {"q.jsonl": rows}, type="text")
    foreseal.run(
        release, lambda question, view: question.context.split()[0], tmp_path / "own.jsonl"
    )
    assert read_rows(tmp_path / "own.jsonl")[0]["answer"] == "Ada"
    foreseal.export(release, tmp_path / "out")
    assert read_rows(tmp_path / "out/questions.jsonl")[0]["context"] == "Ada wrote it."
    server.usual = lambda request: "Ada"
    foreseal.run(release, output=tmp_path / "model.jsonl", model=server.model())
    assert server.requests[0]["messages"][0]["content"].startswith("Ada wrote it.\n\nWho?")


def test_an_image_of_parquet_reaches_your_code_an_export_a_model_and_the_next_version(
    server, tmp_path
):
    release = with_images(tmp_path)
    seen = []

    def look(question, view):
        with open(question.image, "rb") as file:  # noqa: PTH123
            seen.append(file.read())
        return "10"

    foreseal.run(release, look, tmp_path / "own.jsonl")
    assert seen == [png(10), png(20)]
    foreseal.export(release, tmp_path / "out")
    paths = [each["image"] for each in read_rows(tmp_path / "out/questions.jsonl")]
    assert [(tmp_path / "out" / path).read_bytes() for path in paths] == seen
    server.usual = lambda request: "10"
    foreseal.run(release, output=tmp_path / "model.jsonl", model=server.model())
    assert server.requests[0]["messages"][0]["content"][0]["image_url"]["url"].startswith(
        "data:image/png;base64,iVBOR"
    )
    amended = amend(release, tmp_path, void=["0"])
    assert [(amended / path).read_bytes() for path in paths] == seen


def test_an_image_may_be_a_file_beside_its_table(tmp_path):
    (tmp_path / "inputs/pictures").mkdir(parents=True)
    (tmp_path / "inputs/pictures/a.png").write_bytes(png(3))
    release = make_quiz(
        tmp_path, {"q.csv": "question,image,answer\nRed?,pictures/a.png,3\n"}, type="text"
    )
    assert (release / read_rows(release / "questions.jsonl")[0]["image"]).read_bytes() == png(3)


@pytest.mark.parametrize("forge", ["swap", "drop", "add"])
def test_an_image_cannot_be_swapped_dropped_or_smuggled_in(forge, tmp_path):
    release = with_images(tmp_path)
    image = min((release / "images").iterdir())
    if forge == "drop":
        image.unlink()
    else:
        (image if forge == "swap" else image.with_stem("0" * 64)).write_bytes(png(99))
    renew(release)
    assert foreseal.verify(release).verdict == "failed"


def test_files_takes_folders_and_patterns(tmp_path):
    for name in ("notes/a.txt", "notes/deep/b.txt", "notes/.hidden", "notes/Thumbs.db", "c.md"):
        (tmp_path / "inputs" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "inputs" / name).write_text("Synthetic.")
    release = make_quiz(
        tmp_path, {"q.jsonl": sums(1)}, dataset={"files": ["notes", "*.md"]}, **NUMBERS
    )
    carried = json.loads((release / "recipe.json").read_bytes())["dataset"]["files"]
    assert carried == ["c.md", "notes/a.txt", "notes/deep/b.txt"]
    assert foreseal.verify(release)


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("*.jsonl", "holds withheld answers"),
        ("keys", "holds a private key"),
        ("*.pdf", "matches no file"),
    ],
)
def test_a_pattern_never_carries_a_secret(pattern, words, keys, tmp_path):
    (tmp_path / "inputs/keys").mkdir(parents=True)
    (tmp_path / "inputs/keys/mine").write_bytes((keys / "ed25519").read_bytes())
    settings = NUMBERS | {"withhold": ["test"]}
    with pytest.raises(foreseal.InputError, match=words):
        make_quiz(tmp_path, {"test.jsonl": sums(2)}, dataset={"files": [pattern]}, **settings)
    release = make_quiz(tmp_path, {"test.jsonl": sums(2)}, **settings)
    recipe = write_quiz(tmp_path / "inputs", {"test.jsonl": None}, {"files": [pattern]}, **settings)
    with pytest.raises(foreseal.InputError, match=words):
        amend(release, tmp_path, recipe=recipe)


@pytest.mark.slow
def test_the_splits_load_with_their_public_answers_and_an_image_is_an_image(tmp_path):
    import datasets

    tables = {"dev.jsonl": colours(2), "test.jsonl": colours(3)}
    release = make_quiz(tmp_path / "hidden", tables, withhold=["test"], **INDEXES)
    loaded = datasets.load_dataset(str(release))
    assert list(loaded["dev"]["target"]) == ["ABCD"[each["answer"]] for each in colours(2)]
    assert (list(loaded["test"]["answer"]), list(loaded["test"]["target"])) == (
        [None] * 3,
        [""] * 3,
    )
    pictured = str(with_images(tmp_path))
    assert datasets.load_dataset(pictured, split="test")[1]["image"].getpixel((0, 0)) == (20, 0, 0)
    assert datasets.load_dataset(pictured, "questions", split="train")[0]["image"].startswith(
        "images/"
    )


@pytest.mark.parametrize("rules", [INDEXES, NUMBERS])
def test_eval_yaml_is_what_inspect_reads(rules, tmp_path):
    hf = pytest.importorskip("inspect_ai._eval.task.hf")
    rows = colours(2) if rules is INDEXES else sums(2)
    release = make_quiz(tmp_path, {"dev.jsonl": rows, "test.jsonl": rows}, **rules)
    stated = yaml.safe_load((release / "eval.yaml").read_text())
    tasks = [hf.HFTask.model_validate(each) for each in stated["tasks"]]
    assert (stated["evaluation_framework"], [each.id for each in tasks]) == (
        "inspect-ai",
        ["dev", "test"],
    )
    sample = hf._record_to_sample_hf(
        read_rows(release / "splits/test.jsonl")[1], tasks[1].field_spec
    )
    assert (sample.input, sample.metadata["id"]) == (rows[1]["question"], "test-1")
    assert sample.target == ("ABCD"[rows[1]["answer"]] if rules is INDEXES else "2")


@pytest.mark.parametrize("file", ["splits/test.jsonl", "eval.yaml"])
def test_what_loaders_and_harnesses_read_must_follow_from_the_verified_files(file, tmp_path):
    release = make_quiz(tmp_path, {"test.jsonl": sums(3)}, **NUMBERS)
    if file == "eval.yaml":
        (release / file).write_text((release / file).read_text().replace('"match"', '"includes"'))
    else:
        edit_rows(release / file, lambda rows: rows[1].update(target="3"))
    renew(release)
    assert (file, "derivation") in [
        (each.path, each.code) for each in foreseal.verify(release).findings
    ]


def test_an_image_reaches_an_agent_of_mcp_and_of_inspect(tmp_path):
    mcp = pytest.importorskip("mcp")
    from foreseal.forecast.desk import open_desk
    from foreseal.forecast.handout import Handout
    from foreseal.forecast.serve import mcp_server
    from foreseal.release.reader import open_release
    from foreseal.workflows.inspect_task import forecast

    release = open_release(with_images(tmp_path))

    async def look(server):
        async with mcp.Client(server) as client:
            return (await client.call_tool("get_image", {"question_id": "1"})).content[0]

    with open_desk(
        Handout(release, release.scope("all"), False, ()), tmp_path / "e.jsonl", "agent", 0
    ) as desk:
        seen = asyncio.run(look(mcp_server(desk)))
    assert (seen.mime_type, b64decode(seen.data)) == ("image/png", png(20))
    [message] = forecast(str(tmp_path / "release")).dataset[1].input
    assert message.content[0].image == f"data:image/png;base64,{seen.data}"
