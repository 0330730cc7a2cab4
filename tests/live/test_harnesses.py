"""The real lm-evaluation-harness and the real Inspect each run SmolLM2 on a release.

Their own scores must be ours, sample for sample. `make test-harnesses` installs them.
"""

import json
import subprocess

import pytest
from helpers.evaluator import assert_scores_agree
from helpers.quizzes import make_quiz, only_result
from helpers.releases import DATA, ROOT, needs_data, read_rows

import foreseal

HOME = ROOT / ".models/harnesses"
MODEL = HOME / "model"
CAPITALS = {
    **{"France": "Paris", "Japan": "Tokyo", "Italy": "Rome", "Egypt": "Cairo", "Peru": "Lima"},
    **{"Kenya": "Nairobi", "Norway": "Oslo", "Cuba": "Havana", "Spain": "Madrid"},
    **{"Ghana": "Accra", "Nepal": "Kathmandu", "Greece": "Athens"},
}


def choices():
    cities = list(CAPITALS.values())
    rows = []
    for n, (country, city) in enumerate(CAPITALS.items()):
        options = [cities[(n + step) % len(cities)] for step in (1, 2, 3)]
        options.insert(n % 4, city)
        rows.append(
            {"question": f"What is the capital of {country}?", "choices": options, "answer": n % 4}
        )
    return rows, {"type": "choice", "answer_is": "index"}


def numbers():
    rows = [{"question": f"What is {n} + {n % 3}?", "answer": n + n % 3} for n in range(1, 13)]
    return rows, {"type": "text", "match": "number", "output_after": ["=", " is "]}


def passages():
    rows = read_rows(DATA / "data/questions/xquad/en.jsonl")[::60]
    return rows, {"type": "text", "match": "words"}


def release_of(kind, folder):
    rows, rules = kind()
    return make_quiz(folder, {"test.jsonl": rows}, **rules)


def run(program, *arguments, cwd):
    done = subprocess.run(
        [HOME / "bin" / program, *map(str, arguments)], cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]


def lm_eval_log(task, folder, *options):
    model = ["--model", "hf", "--model_args", f"pretrained={MODEL},dtype=float32"]
    logging = ["--log_samples", "--output_path", "out"]
    run("lm_eval", *model, "--device", "cpu", *options, "--tasks", task, *logging, cwd=folder)
    [log] = folder.glob("out/*/samples_*.jsonl")
    return log


def marks(release, log, folder):
    foreseal.score(release, log, per_question=folder / "marks.jsonl")
    return {row["id"]: row["accuracy"] for row in read_rows(folder / "marks.jsonl")}


@pytest.mark.parametrize("kind", [choices, numbers, pytest.param(passages, marks=needs_data)])
def test_lm_evaluation_harness_runs_the_exported_task(kind, tmp_path):
    release = release_of(kind, tmp_path)
    [task] = foreseal.export(release, tmp_path / "task", with_answers=True).tasks
    brief = ["--gen_kwargs", "max_gen_toks=24", "--apply_chat_template"] * (kind is not choices)
    log = lm_eval_log(task, tmp_path, *brief)
    theirs = {row["doc"]["id"]: row[row["metrics"][0]] for row in read_rows(log)}
    print(f"\nlm-evaluation-harness, {kind.__name__}: {sum(theirs.values()):g} of {len(theirs)}")
    assert marks(release, log, tmp_path) == theirs
    assert_scores_agree(release, log)


def test_its_task_without_answers_runs_too(tmp_path):
    release = release_of(choices, tmp_path)
    [task] = foreseal.export(release, tmp_path / "task").tasks
    log = lm_eval_log(task, tmp_path)
    assert {row["acc"] for row in read_rows(log)} == {0}
    assert only_result(release, log).accuracy > 0


@pytest.mark.parametrize("kind", [choices, numbers, pytest.param(passages, marks=needs_data)])
def test_inspect_runs_the_releases_eval_yaml(kind, hub, tmp_path):
    release = release_of(kind, tmp_path)
    foreseal.publish(release, "lab/quiz", tag="v1")
    model = [
        "--model",
        "hf/local",
        "-M",
        f"model_path={MODEL}",
        "-M",
        "device=cpu",
        "-M",
        "dtype=float32",
    ]
    brief = ["-M", "do_sample=false", "--max-tokens", 24, "--display", "none"]
    if kind is choices:
        brief += ["--system-message", "Reply with one line, such as:\nANSWER: B\nor:\nANSWER: A"]
    run("inspect", "eval", "hf/lab/quiz", *model, *brief, "--log-dir", "out", cwd=tmp_path)
    [log] = tmp_path.glob("out/*.eval")
    run("inspect", "log", "convert", log, "--to", "json", "--output-dir", "json", cwd=tmp_path)
    [plain] = tmp_path.glob("json/*.json")
    samples = json.loads(plain.read_bytes())["samples"]
    verdicts = {each["metadata"]["id"]: next(iter(each["scores"].values())) for each in samples}
    theirs = {id: float(each["value"] == "C") for id, each in verdicts.items()}
    ours = marks(release, log, tmp_path)
    print(
        f"\nInspect, {kind.__name__}: {sum(theirs.values()):g} of {len(theirs)}, and {sum(ours.values()):g} by our rule"
    )
    # Inspect takes a choice only after "ANSWER:", and we take a bare letter too.
    alike = [id for id, each in verdicts.items() if each["answer"]]
    print(f"The same rule applies to {len(alike)}")
    assert alike and {id: ours[id] for id in alike} == {id: theirs[id] for id in alike}
    assert marks(release, plain, tmp_path) == ours
    assert_scores_agree(release, plain)
