"""Entries that give answers and no probabilities. The release's score.py must agree on each."""

import json

import pytest
import yaml
from helpers.evaluator import assert_scores_agree, run_evaluator
from helpers.pages import words
from helpers.quizzes import (
    COLOURS,
    INDEXES,
    NUMBERS,
    colours,
    make_quiz,
    only_result,
    sums,
    write_answers,
)
from helpers.releases import DATA, needs_data, read_rows, write_rows

import foreseal

REAL = DATA / "data/questions"


def marks(folder, accepted, said, **rules):
    """The accuracy, F1 and validity of each answer, on a question that accepts those."""
    rows = [{"question": f"Question {n}?", **accepted} for n in range(len(said))]
    release = make_quiz(folder, {"q.jsonl": rows}, **rules)
    entry = write_rows(
        folder / "e.jsonl", [{"id": n, "output": each} for n, each in enumerate(said)]
    )
    assert_scores_agree(release, entry)
    foreseal.score(release, entry, per_question=folder / "values.jsonl")
    values = sorted(read_rows(folder / "values.jsonl"), key=lambda row: int(row["id"]))
    return [row.get("f1", row["accuracy"]) if row["forecast"]["answer"] else None for row in values]


def test_exact_forgives_only_the_white_space_around(tmp_path):
    said = {" Ada\n": 1, "ada": 0, "Ada.": 0, "Countess": 1, "": None, None: None, "Cafe\u0301": 1}
    accepted = {"answer": ["Ada", "Countess", "Caf\xe9"]}
    assert marks(tmp_path, accepted, said, type="text") == list(said.values())


def test_words_follow_squad(tmp_path):
    said = {
        "denver, BRONCOS!": 1,
        "a Broncos": 2 / 3,
        "the team of Denver": 0.4,
        "Panthers": 0,
        "the": 0,
    }
    accepted = {"answer": ["The Denver Broncos", "Colorado"]}
    assert marks(tmp_path, accepted, said, match="words") == pytest.approx(list(said.values()))


def test_numbers_are_equal_by_value_after_the_last_marker(tmp_path):
    right = [
        "1000",
        "$1000.00",
        "1,000.",
        "+1e3",
        1000,
        1000.0,
        "A: 7\n#### 1000\nDone",
        "#### 7 A: 1,000",
    ]
    wrong = ["1001", "-1000", "-$1,000", "1.000", "1000.0000000000000001"]
    unusable = ["1,00", "10,00", "1 thousand", "2000/2", "A:\n1000", "1000 or 7", ["1000"]]
    found = marks(tmp_path, {"answer": "#### 1,000"}, right + wrong + unusable, **NUMBERS)
    assert found == [1] * len(right) + [0] * len(wrong) + [None] * len(unusable)


@pytest.mark.parametrize(("way", "answer"), [("index", 2), ("letter", "C"), ("option", "blue")])
def test_a_choice_is_its_letter_or_its_option_and_an_index_only_if_the_recipe_says(
    way, answer, tmp_path
):
    said = {
        "C": 1,
        "(c)": 1,
        "C. blue": 1,
        "Blue": 1,
        "Hm.\nANSWER: C": 1,
        "B": 0,
        "C. red": None,
        "E": None,
    }
    said |= {"2": 1 if way == "index" else None, "4": None}
    found = marks(tmp_path, {"options": COLOURS, "answer": answer}, said, answer_is=way)
    assert found == list(said.values())


def test_an_option_that_is_offered_twice_is_right_in_either_place(tmp_path):
    question = {"options": ["7", "8", "7"], "answer": 2}
    assert marks(tmp_path, question, [0, 1, 2, 7], answer_is="index") == [1, 0, 1, None]


def test_the_rest_of_the_column_tells_a_letter_from_an_option_that_is_one(tmp_path):
    rows = [{"text": f"{n}?", "options": COLOURS, "answer": "red"} for n in range(2)]
    rows.append({"text": "Blood?", "options": ["B", "A"], "answer": "B"})
    release = make_quiz(tmp_path, {"q.jsonl": rows}, type="choice")
    for name, said in {"letters": ["A", "A", "A"], "options": ["red", "red", "B"]}.items():
        entry = write_answers(tmp_path / name, said)
        assert assert_scores_agree(release, entry)["results"]["questions/choice"]["accuracy"] == 1


def test_indexes_are_refused_and_not_scored_0_where_the_recipe_does_not_name_them(tmp_path):
    rows = [{"text": f"{n}?", "options": COLOURS, "answer": "red"} for n in range(3)]
    release = make_quiz(tmp_path, {"q.jsonl": rows}, type="choice")
    (entry := tmp_path / "e.csv").write_text("id,answer\n0,0\n1,\n2,3\n")
    with pytest.raises(foreseal.InputError, match="a position counted from 0"):
        foreseal.score(release, entry)
    assert run_evaluator(release, entry).returncode == 2


@pytest.fixture(scope="module")
def kaggle(tmp_path_factory):
    table = "PassengerId,Name,Survived\n" + "".join(
        f"{n},Person {n},{n % 2}\n" for n in range(1, 5)
    )
    columns = {"id": "PassengerId", "text": "Name", "answer": "Survived"}
    return make_quiz(
        tmp_path_factory.mktemp("kaggle"), {"all.csv": table}, type="binary", columns=columns
    )


@pytest.mark.parametrize(
    "text",
    [
        "PassengerId,Survived\r\n1,1\r\n2,0\r\n3,0\r\n4,\r\n",
        "\ufeffid;answer\n1;yes\n2;No\n3;no\n4;perhaps\n",
        "id,Survived,prediction\n1,1,1\n2,0,0\n3,1,0\n4,0,\n",
        '{"1": true, "2": 0, "3": "no", "4": null}',
        '{"id":1,"output":"Yes."}\n{"id":2,"output":"no"}\n{"id":3,"output":"no"}\n{"id":4,"output":""}\n',
    ],
)
def test_each_form_of_file_gives_the_same_result(text, kaggle, tmp_path):
    (entry := tmp_path / "entry").write_bytes(text.encode())
    result = assert_scores_agree(kaggle, entry)["results"]["questions/binary"]
    assert (result["accuracy"], result["invalid"], result["scored"]) == (0.5, 1, 4)
    report = foreseal.check(kaggle, entry)
    assert (report.valid, report.invalid) == (True, 1)


def test_probabilities_under_the_recipes_name_are_still_forecasts(kaggle, tmp_path):
    (entry := tmp_path / "e.csv").write_text("PassengerId,Survived\n1,0.5\n2,0\n3,1\n4,0.5\n")
    assert assert_scores_agree(kaggle, entry)["results"]["questions/binary"]["brier"] == 0.125


@pytest.mark.parametrize("name", ["output", "prediction", "model_answer", "Predicted"])
def test_a_copy_of_the_right_answers_beside_the_output_is_never_scored_unasked(
    name, kaggle, cli, tmp_path
):
    (entry := tmp_path / "e.csv").write_text(f"id,answer,{name}\n1,1,0\n2,0,0\n3,1,0\n4,0,1\n")
    assert "--column" in cli("score", kaggle, entry).err
    assert run_evaluator(kaggle, entry).returncode == 2
    flags = ["--column", f"answer={name}", "--json"]
    theirs = json.loads(run_evaluator(kaggle, entry, *flags).stdout)
    for report in (cli("score", kaggle, entry, *flags).json, theirs):
        assert report["results"]["questions/binary"]["accuracy"] == 0.25
    assert cli("check", kaggle, entry, *flags[:2]).code == 0
    assert cli("leaderboard", kaggle, entry, *flags[:2], "-o", tmp_path / "page").code == 0
    assert foreseal.verify_page(tmp_path / "page", release=kaggle)


@pytest.mark.parametrize(
    "text", ["id,answer,output\n1,1,\n", "PassengerId,Survived,Predicted\n1,1,0\n"]
)
def test_nor_where_the_outputs_are_blank_or_the_copy_has_the_recipes_name(
    text, kaggle, cli, tmp_path
):
    (entry := tmp_path / "e.csv").write_text(text)
    assert "--column" in cli("score", kaggle, entry, "--allow-missing").err
    assert "--column" in run_evaluator(kaggle, entry, "--allow-missing").stderr


def test_rows_that_repeat_their_questions_must_be_in_the_releases_order(tmp_path):
    release = make_quiz(tmp_path, {"q.jsonl": sums(2)}, **NUMBERS)
    (entry := tmp_path / "e.csv").write_text(
        "id,question,output\n0.0,What is 0 + 0?,0\n1.0,What is 1 + 1?,2\n"
    )
    assert assert_scores_agree(release, entry)["results"]["questions/text"]["accuracy"] == 1
    entry.write_text("id,question,output\n0,What is 1 + 1?,2\n1,What is 0 + 0?,0\n")
    assert "this row does not" in foreseal.check(release, entry).problems[0]
    assert run_evaluator(release, entry).returncode == 2


def test_half_a_character_refuses_one_entry_and_stops_no_other(kaggle, tmp_path):
    (bad := tmp_path / "bad.json").write_text('{"1": "\\ud83d", "2": 0, "3": 0, "4": 0}')
    good = write_answers(tmp_path / "good.json", dict.fromkeys("1234", 1))
    page = foreseal.leaderboard(kaggle, [bad, good], tmp_path / "page")
    assert "half a character" in page.entries[0].refused and page.boards[0].leader == "good"


@pytest.mark.parametrize("optional", [False, True])
def test_a_missing_answer_is_wrong(optional, tmp_path):
    rows = colours(40)
    release = make_quiz(tmp_path, {"q.jsonl": rows}, optional=optional, **INDEXES)
    entry = write_answers(tmp_path / "one.json", [rows[0]["answer"]])
    page = foreseal.leaderboard(release, [entry], tmp_path / "page", allow_missing=True)
    assert page.boards[0].standings[0].ranked_score.value == 1 / 40
    if not optional:
        with pytest.raises(
            foreseal.InputError, match="39 of the scope's 40 questions have no answer"
        ):
            foreseal.score(release, entry)
        result = only_result(release, entry, allow_missing=True)
        assert (result.accuracy, result.filled, result.invalid) == (1 / 40, 39, 0)
        theirs = json.loads(run_evaluator(release, entry, "--allow-missing", "--json").stdout)
        assert theirs["results"]["questions/choice"]["accuracy"] == 1 / 40


def test_an_entry_for_one_split_is_scored_on_it(tmp_path):
    release = make_quiz(tmp_path, {"train.jsonl": sums(3), "test.jsonl": sums(2, 5)}, **NUMBERS)
    entry = write_answers(tmp_path / "e.json", {"test-0": 10, "test-1": 0})
    assert foreseal.score(release, entry).scope == foreseal.check(release, entry).scope == "test"
    assert assert_scores_agree(release, entry)["scope"] == "test"
    part = write_answers(tmp_path / "part.json", {"test-0": 10})
    assert only_result(release, part, allow_missing=True).accuracy == 0.5
    with pytest.raises(foreseal.InputError, match="pass --scope test"):
        foreseal.score(release, entry, scope="all")


@pytest.mark.parametrize("kind", ["text", "choice"])
def test_reports_and_pages_rank_by_accuracy_and_speak_of_no_forecast(kind, cli, tmp_path):
    rows, rules = (sums(20), NUMBERS) if kind == "text" else (colours(20), INDEXES)
    release = make_quiz(tmp_path, {"q.jsonl": rows}, **rules)
    right = [2 * n for n in range(20)] if kind == "text" else [each["answer"] for each in rows]
    good = write_answers(tmp_path / "good.json", [*right[:19], ""])
    near = write_answers(tmp_path / "near.json", [each ^ 1 for each in right])
    twin = write_answers(tmp_path / "twin.json", [each ^ 1 for each in right[:19]])
    made = cli("leaderboard", release, good, near, twin, "--allow-missing", "-o", tmp_path / "page")
    [board] = json.loads((tmp_path / "page/results.json").read_bytes())["boards"]
    assert (board["metric"], board["leader"]) == ("accuracy", "good")
    assert foreseal.verify_page(tmp_path / "page", release=release)
    said = [made.out, cli("score", release, good).out, cli("score", release, good, "--json").out]
    said += [cli("check", release, good).out, run_evaluator(release, good).stdout]
    page = tmp_path / "page"
    files = release / "README.md", *page.glob("*.csv"), *page.glob("*.json"), *page.glob("*.md")
    said += [words(page), *(path.read_text("utf-8") for path in files)]
    assert [each for each in said if "forecast" in each.lower() or "brier" in each.lower()] == []


def test_beside_probabilities_accuracy_ranks_unless_a_rule_asks_for_another_metric(tmp_path):
    rows = colours(8)
    hard = write_answers(
        tmp_path / "hard.json", [each["answer"] for each in rows[:7]] + [rows[7]["answer"] ^ 1]
    )
    chances = [{"id": n, "probabilities": dict.fromkeys(COLOURS, 0.25)} for n in range(8)]
    entries = [hard, write_rows(tmp_path / "soft.jsonl", chances)]
    usual = make_quiz(tmp_path / "usual", {"q.jsonl": rows}, **INDEXES)
    [board] = foreseal.leaderboard(usual, entries, tmp_path / "one").boards
    assert board.metric == "accuracy" and "since “hard” gave answers" in " ".join(board.verdict)
    assert [list(each.scores) for each in board.standings] == [
        ["accuracy"],
        ["brier", "log", "accuracy"],
    ]
    ruled = make_quiz(
        tmp_path / "ruled", {"q.jsonl": rows}, dataset={"rank_by": "brier"}, **INDEXES
    )
    assert_scores_agree(ruled, hard)
    for name, release, options in (("two", usual, {"rank_by": "brier"}), ("three", ruled, {})):
        [board] = foreseal.leaderboard(release, entries, tmp_path / name, **options).boards
        assert [each.scores["brier"].value for each in board.standings] == [0.25, 0.75]
        assert foreseal.verify_page(tmp_path / name, release=release)


def test_a_model_answers_text_and_choices_and_a_bad_reply_is_wrong(server, cli, tmp_path):
    rows = [{"type": "text", "text": "Two and two?", "answer": "4"}]
    rows += [
        {"type": "choice", "text": f"Sky {n}?", "options": COLOURS, "answer": 2} for n in range(2)
    ]
    release = make_quiz(
        tmp_path, {"q.jsonl": rows}, answer_is="index", match="number", output_after="A:"
    )
    server.script = ["<think>A: 5</think>Easy.\nA: 4", "A: C", "I cannot say."]
    done = cli("run", release, *server.flags, "--concurrency", 1, "-o", tmp_path / "e.jsonl")
    assert "Wrote 3 answers by asked-1" in done.out and "forecast" not in done.out
    assert [row["answer"] for row in read_rows(tmp_path / "e.jsonl")] == ["4", "2", ""]
    assert "Sky 0?\n\nA. red\nB. green" in server.requests[1]["messages"][0]["content"]
    assert_scores_agree(release, tmp_path / "e.jsonl")


def test_eval_results_are_as_the_hubs_client_reads_them(hub, tmp_path):
    from huggingface_hub import parse_eval_result_entries

    release = make_quiz(tmp_path, {"dev.jsonl": sums(1), "test.jsonl": sums(2, 5)}, **NUMBERS)
    entry = write_answers(tmp_path / "e.json", {"dev-0": 0, "test-0": 10, "test-1": 0})
    published = foreseal.publish(release, "lab/quiz", tag="v1")
    address = "hf://datasets/lab/quiz@v1"
    for _ in range(2):
        foreseal.score(address, entry, scope="test", eval_results=tmp_path / "model")
    [file] = (tmp_path / "model/.eval_results").iterdir()
    [found] = parse_eval_result_entries(yaml.safe_load(file.read_text()))
    assert (found.dataset_id, found.task_id, found.value) == ("lab/quiz", "test", 0.5)
    assert found.dataset_revision == published.commit
    file.write_text("- mine")
    for location, scope, cause in (
        (address, "test", "did not write it"),
        (address, "all", "--scope dev or test"),
        (release, "test", "names no `repository`"),
    ):
        with pytest.raises(foreseal.InputError, match=cause):
            foreseal.score(location, entry, scope=scope, eval_results=tmp_path / "model")


@needs_data
@pytest.mark.parametrize(("model", "correct"), [("6b_finetuning", 286), ("175b_verification", 742)])
def test_gsm8k_gives_the_publishers_verdict_on_every_question(model, correct, tmp_path):
    tables = {str(REAL / "gsm8k/test.jsonl"): None}
    release = make_quiz(tmp_path, tables, columns={"text": "question"}, **NUMBERS)
    entry = REAL / f"gsm8k/{model}.jsonl"
    foreseal.score(release, entry, per_question=tmp_path / "values.jsonl")
    ours = {row["id"]: row["accuracy"] for row in read_rows(tmp_path / "values.jsonl")}
    assert ours == {row["id"]: row["is_correct"] for row in read_rows(entry)}
    assert (
        assert_scores_agree(release, entry)["results"]["questions/text"]["accuracy"]
        == correct / 1319
    )


@needs_data
@pytest.mark.parametrize(
    ("model", "exact", "f1"),
    [("bert-ensemble", 891, 0.8632474793700984), ("logistic-regression", 411, 0.45852334974514675)],
)
def test_xquad_gives_the_published_exact_match_and_f1(model, exact, f1, cli, tmp_path):
    release = make_quiz(tmp_path, {str(REAL / "xquad/en.jsonl"): None}, type="text", match="words")
    flags = [REAL / f"xquad/{model}.json", "--allow-missing", "--json"]
    for report in (
        cli("score", release, *flags).json,
        json.loads(run_evaluator(release, *flags).stdout),
    ):
        result = report["results"]["questions/text"]
        assert (result["accuracy"], result["f1"]) == (exact / 1190, pytest.approx(f1, abs=1e-12))
