"""Logs of harnesses as entries.

Those under logs/ are what lm-evaluation-harness 0.4.13 wrote for SmolLM2-135M-Instruct, on synthetic
questions. Inspect is run here, with its own mock as the model.
"""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers.agents import mock_model
from helpers.damage import survives
from helpers.evaluator import assert_scores_agree, run_evaluator
from helpers.quizzes import COLOURS, INDEXES, NUMBERS, colours, make_quiz, only_result, sums
from helpers.releases import read_rows, tree, write_rows

import foreseal

CAPITALS = Path(__file__).with_name("logs") / "samples_capitals.jsonl"
SUMS = CAPITALS.with_name("samples_sums.jsonl")


def capitals(folder, change=list):
    docs = [row["doc"] for row in read_rows(CAPITALS)]
    rows = [{"text": d["text"], "options": d["options"], "answer": d["target"]} for d in docs]
    return make_quiz(folder, {"q.jsonl": change(rows)}, **INDEXES)


def additions(folder, more=0):
    docs = [row["doc"] for row in read_rows(SUMS)]
    rows = [{"text": d["text"], "answer": int(d["target"][0]) + more} for d in docs]
    return make_quiz(folder, {"q.jsonl": rows}, match="number", output_after=["=", " is "])


def accuracy(release, log):
    [result] = assert_scores_agree(release, log)["results"].values()
    return result["accuracy"]


def assert_refused(release, log, words):
    with pytest.raises(foreseal.InputError, match=words):
        foreseal.score(release, log, allow_missing=True)
    assert not foreseal.check(release, log)
    assert run_evaluator(release, log, "--allow-missing").returncode == 2


def test_likelihoods_and_generated_text_score_as_the_harness_scored_them(tmp_path):
    assert (
        accuracy(capitals(tmp_path / "a"), CAPITALS)
        == sum(r["acc"] for r in read_rows(CAPITALS)) / 12
    )
    assert accuracy(additions(tmp_path / "b"), SUMS) == 1


def test_the_harnesss_verdict_is_never_copied(tmp_path):
    assert accuracy(additions(tmp_path, more=1), SUMS) == 0


def test_a_sample_is_known_by_its_words_and_a_letter_by_the_order_that_was_shown(tmp_path):
    def rearranged(rows):
        return [
            r | {"options": r["options"][::-1], "answer": 3 - r["answer"]} for r in reversed(rows)
        ]

    assert accuracy(capitals(tmp_path, rearranged), CAPITALS) == 2 / 12


def test_a_letter_follows_the_prompt_whatever_lists_the_document_has(tmp_path):
    rows = read_rows(CAPITALS)
    for row in rows:
        listed = " ".join(
            f"({x}) {o}" for x, o in zip("ABCD", row["doc"]["options"][::-1], strict=True)
        )
        for request, reply in zip(row["arguments"].values(), row["resps"], strict=True):
            request["arg_0"] = f"An example: (A) Oslo (B) Lima\n{row['doc']['text']} {listed}"
            reply[0][0] = "-1" if request["arg_1"] == " " + "DCBA"[row["doc"]["target"]] else "-2"
    release = capitals(tmp_path)
    assert accuracy(release, write_rows(tmp_path / "log.jsonl", rows)) == 1
    for request in rows[0]["arguments"].values():
        request["arg_0"] = rows[0]["doc"]["text"]
    assert accuracy(release, write_rows(tmp_path / "log.jsonl", rows)) == 11 / 12
    rows[0]["doc"]["shuffled"] = rows[0]["doc"]["options"][::-1]
    assert_refused(release, write_rows(tmp_path / "log.jsonl", rows), "does not show which option")


def test_options_that_are_letters_are_told_from_the_letters_that_list_them(tmp_path):
    rows = [{"text": "Which grade?", "options": list("CBDA"), "answer": 0}]
    release = make_quiz(tmp_path, {"q.jsonl": rows}, **INDEXES)
    foreseal.export(release, tmp_path / "task")
    [doc] = read_rows(tmp_path / "task/lm_eval/documents.jsonl")
    sample = {
        "doc_id": 0,
        "doc": doc,
        "arguments": [[doc["prompt"], f" {x}"] for x in doc["letters"]],
    }
    sample["resps"] = [[[-n, False]] for n in range(4)]
    assert accuracy(release, write_rows(tmp_path / "log.jsonl", [sample])) == 1


def test_whole_options_may_be_weighed_in_place_of_letters(tmp_path):
    rows = read_rows(CAPITALS)
    for row in rows:
        for request, option in zip(row["arguments"].values(), row["doc"]["options"], strict=True):
            request["arg_1"] = f" {option}"
    assert accuracy(capitals(tmp_path), write_rows(tmp_path / "log.jsonl", rows)) == 2 / 12


def test_a_log_with_two_filters_counts_each_sample_once_and_may_be_compressed(tmp_path):
    release = additions(tmp_path)
    rows = read_rows(SUMS)
    log = write_rows(tmp_path / "log.jsonl", rows + [row | {"filter": "other"} for row in rows])
    assert accuracy(release, log) == 1
    (tmp_path / "log.gz").write_bytes(gzip.compress(log.read_bytes()))
    assert only_result(release, tmp_path / "log.gz").scored == 12
    write_rows(log, [*rows, rows[0] | {"resps": [["7"]]}])
    assert_refused(release, log, "two outputs")


@pytest.mark.parametrize(
    "change",
    [
        lambda row: row | {"text": row["text"] + " Really?"},
        lambda row: row | {"text": row["text"][:-8]},
        lambda row: row | {"options": ["Atlantis", *row["options"][1:]]},
        lambda row: row | {"context": "A passage that the model never saw."},
    ],
)
def test_a_log_with_one_other_question_is_refused(change, tmp_path):
    release = capitals(tmp_path, lambda rows: [change(rows[0]), *rows[1:]])
    assert_refused(release, CAPITALS, "the sample 0: the release has no question")


def test_a_damaged_log_is_refused_in_words(tmp_path):
    release = capitals(tmp_path)
    log = write_rows(tmp_path / "log.jsonl", read_rows(CAPITALS)[:2])
    survives(log, lambda: foreseal.score(release, log, allow_missing=True, verify=False), 150)


def test_the_exported_task_holds_answers_only_if_asked_and_never_withheld_ones(tmp_path):
    tables = {"dev.jsonl": sums(1, 4321), "test.jsonl": sums(1, 1234)}
    release = make_quiz(tmp_path, tables, withhold=["test"], **NUMBERS)
    assert foreseal.export(release, tmp_path / "plain").tasks
    assert not any(b"8,642" in data for data in tree(tmp_path / "plain").values())
    with pytest.raises(foreseal.InputError, match="test-0 has no public answer"):
        foreseal.export(release, tmp_path / "all", with_answers=True)
    foreseal.export(release, tmp_path / "dev", scope="dev", with_answers=True)
    assert read_rows(tmp_path / "dev/lm_eval/documents.jsonl")[0]["target"] == ["8,642"]


@pytest.fixture
def inspect(tmp_path, monkeypatch):
    """Run a task of Inspect, and return its log as it is written, and as JSON."""
    inspect_ai = pytest.importorskip("inspect_ai")
    for name in "XDG_DATA_HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(tmp_path))

    def run(task, reply, **options):
        model = mock_model(lambda messages, tools: reply(messages[-1].text))
        [log] = inspect_ai.eval(task, model=model, log_dir=str(tmp_path), display="none", **options)
        inspect_ai.log.write_eval_log(log, tmp_path / "log.json", format="json")
        return log, Path(log.location), tmp_path / "log.json"

    return run


def test_inspects_own_multiple_choice_scores_alike_after_a_shuffle(inspect, tmp_path):
    from inspect_ai import Task
    from inspect_ai.dataset import MemoryDataset, Sample
    from inspect_ai.scorer import choice
    from inspect_ai.solver import multiple_choice

    rows = colours(12)
    release = make_quiz(tmp_path, {"q.jsonl": rows}, **INDEXES)
    samples = [
        Sample(r["question"], choices=list(COLOURS), target="ABCD"[r["answer"]]) for r in rows
    ]
    (dataset := MemoryDataset(samples)).shuffle_choices(seed=1)
    task = Task(dataset, solver=multiple_choice(), scorer=choice())
    log, packed, plain = inspect(task, lambda prompt: "It must be that.\nANSWER: B")
    theirs = log.results.scores[0].metrics["accuracy"].value
    assert theirs != sum(each["answer"] == 1 for each in rows) / 12
    assert accuracy(release, plain) == only_result(release, packed).accuracy == theirs
    done = subprocess.run(
        [sys.executable, "-I", release / "score.py", packed, "--json"], capture_output=True
    )
    assert json.loads(done.stdout)["results"]["questions/choice"]["accuracy"] == theirs
    assert (
        foreseal.leaderboard(release, [packed], tmp_path / "page").boards[0].leader == packed.stem
    )
    assert foreseal.verify_page(tmp_path / "page", release=release)
    assert_refused(
        make_quiz(tmp_path / "other", {"q.jsonl": sums(12)}, **NUMBERS), plain, "no question"
    )
    survives(packed, lambda: foreseal.score(release, packed, allow_missing=True, verify=False), 60)


def test_a_question_is_found_after_worked_examples_and_only_the_first_epoch_counts(
    inspect, tmp_path
):
    from inspect_ai import Task
    from inspect_ai.dataset import Sample

    release = make_quiz(tmp_path, {"train.jsonl": sums(1, 50), "test.jsonl": sums(12)}, **NUMBERS)
    prompts = [f"Q: What is 50 + 50?\nA: 100\nQ: {each['question']}\nA:" for each in sums(12)]
    _, packed, plain = inspect(Task(list(map(Sample, prompts))), lambda prompt: "A: 2", epochs=2)
    with pytest.warns(foreseal.InputWarning, match="several epochs"):
        report = foreseal.score(release, packed)
        assert (report.scope, report.results["questions/text"].accuracy) == ("test", 1 / 12)
        assert_scores_agree(release, plain, scope="test")


@pytest.mark.parametrize(
    ("prompt", "is_ours"), [("Sum: 1 + 1\nA:", True), ("1 + 1 * 3", False), ("3 * 1 + 1", False)]
)
def test_a_question_within_a_longer_one_is_another_question(prompt, is_ours, inspect, tmp_path):
    from inspect_ai import Task
    from inspect_ai.dataset import Sample

    release = make_quiz(tmp_path, {"q.jsonl": [{"text": "1 + 1", "answer": 2}]}, **NUMBERS)
    _, _, plain = inspect(Task([Sample(prompt)]), lambda prompt: "2")
    if is_ours:
        assert accuracy(release, plain) == 1
    else:
        assert_refused(release, plain, "no question")


def test_our_own_task_asks_a_test_plainly_and_its_log_needs_no_collecting(inspect, tmp_path):
    from foreseal.workflows.inspect_task import forecast

    release = make_quiz(tmp_path, {"q.jsonl": sums(4)}, **NUMBERS)
    log, packed, plain = inspect(forecast(str(release)), lambda prompt: "So.\nA: 4")
    assert "forecast" not in log.samples[0].input
    assert (
        sum(each.scores["per_question"].value["questions/text/accuracy"] for each in log.samples)
        == 1
    )
    foreseal.collect(release, packed, tmp_path / "e.jsonl")
    assert accuracy(release, plain) == accuracy(release, tmp_path / "e.jsonl") == 0.25


def test_its_forms_of_probabilities_are_read_from_the_log_too(inspect, tmp_path):
    from foreseal.workflows.inspect_task import forecast

    rows = [{"text": f"Rain on day {n}?", "answer": "yes"} for n in range(2)]
    release = make_quiz(tmp_path, {"q.jsonl": rows}, type="binary")
    _, packed, _ = inspect(forecast(str(release)), lambda prompt: '{"p": 0.5}')
    assert only_result(release, packed).brier == 0.25
