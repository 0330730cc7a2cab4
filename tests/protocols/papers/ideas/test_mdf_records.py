"""The stages that need no weights, the checkpoint's record, and what `run` refuses."""

import json
import re
import shutil
import subprocess
import sys
from datetime import date

import pytest
from helpers.ideas import JULY, monthly_papers, write_ideas_recipe
from helpers.model_server import error
from helpers.releases import ROOT, edit_json, read_rows, replace_in, write_rows
from helpers.training import SPLIT, UNTIL, scripted_teacher, teach

import foreseal
from foreseal.models.client import connect
from foreseal.models.embedding import open_embedder
from foreseal.protocols.papers.ideas.mdf import prior, realization
from foreseal.protocols.papers.ideas.mdf.artifacts import ADAPTER, BaseModel
from foreseal.protocols.papers.ideas.mdf.rewards import Grader
from foreseal.protocols.papers.ideas.mdf.stages import Workspace


def checkpoint_without_weights(release, folder, server, until=UNTIL, **options):
    server.usual = scripted_teacher
    foreseal.mdf_labels(release, folder / "work", until=until, model=server.model(), **options)
    work, base = Workspace(release, folder / "work"), BaseModel("none", None, "sha256:" + "0" * 64)
    plan = work.plan("prior", {"seed": 0}, {}, "labels", base=base)
    work.complete(plan, lambda: (plan, dict.fromkeys(ADAPTER, b"")))
    foreseal.mdf_seal(release, folder / "work", folder / "checkpoint")
    return folder / "checkpoint"


def ask(release, checkpoint, **options):
    options = {"without": ["reinforcement"], "dry_run": True} | options
    return foreseal.run(release, "mdf", checkpoint=checkpoint, **options)


def shown_days(server):
    said = json.dumps(server.requests)
    return set(re.findall(r"Dated (\d{4}-\d\d-\d\d)", said))


def test_the_record_holds_every_paper_shown_and_none_from_the_limit_on(
    ideas_release, ideas_server, tmp_path
):
    labels, rubrics = teach(ideas_release, tmp_path, ideas_server, per_month=1)
    assert labels.results == {"kept": 16, "unread": 0, "not_entailed": 0, "not_open": 0}
    assert (rubrics.results["valid"], rubrics.results["auc"]["fruit"]) == (["fruit", "tools"], 1)
    assert {row["split"] for row in read_rows(tmp_path / "rubrics/rubrics.jsonl")} == {SPLIT}
    stages = [
        json.loads((tmp_path / name / "stage.json").read_text()) for name in ("labels", "rubrics")
    ]
    assert shown_days(ideas_server) == {
        paper["date"] for each in stages for paper in each["papers"]
    }
    assert max(shown_days(ideas_server)) == str(rubrics.last_paper) == "2024-06-19"


def test_a_label_is_made_from_earlier_months_and_kept_only_if_its_check_passes(
    ideas_release, ideas_server, tmp_path
):
    triple = '{"base": "b", "operator": "scale", "gap": "g\\n\\ud800"}'
    ideas_server.usual = scripted_teacher
    ideas_server.script = [
        triple,
        '{"entailed": false, "open": true}',
        triple,
        '{"entailed": true, "open": false}',
        *['{"base": "b", "operator": "ponder", "gap": "g"}'] * 3,
    ]
    report = foreseal.mdf_labels(
        ideas_release,
        tmp_path,
        until=UNTIL,
        model=ideas_server.model(),
        topics=["fruit"],
        per_month=1,
    )
    assert report.results == {"kept": 5, "unread": 1, "not_entailed": 1, "not_open": 1}
    for request in ideas_server.requests:
        *history, own = re.findall(r"Dated (\d{4}-\d\d)", request["messages"][0]["content"])
        assert max(history) < own


def test_a_stage_resumes_is_not_redone_and_is_never_mixed_with_other_settings(
    ideas_release, ideas_server, tmp_path, cli
):
    words = [
        "mdf",
        "labels",
        ideas_release,
        tmp_path,
        "--until",
        UNTIL,
        "--per-month",
        1,
        *ideas_server.flags,
        "--concurrency",
        1,
    ]
    ideas_server.usual = lambda request: (
        scripted_teacher(request) if len(ideas_server.requests) <= 9 else error(503, "down")
    )
    assert (cli(*words).code, (tmp_path / "labels").exists()) == (3, False)
    ideas_server.usual, ideas_server.requests = scripted_teacher, []
    assert "kept: 16" in cli(*words).out
    assert len(ideas_server.requests) == 32 - 9
    assert cli(*words, "--json").json["reused"]
    other = cli(*words, "--seed", 1)
    assert (other.code, "settings > seed is 0" in other.err) == (2, True)


def test_a_rubric_that_separates_nothing_is_said_so_and_trains_nothing(
    ideas_release, ideas_server, tmp_path
):
    checkpoint_without_weights(ideas_release, tmp_path, ideas_server)
    ideas_server.usual = lambda r: (
        '{"grade": 2}' if '\\"grade\\"' in json.dumps(r) else scripted_teacher(r)
    )
    report = foreseal.mdf_rubrics(
        ideas_release, tmp_path / "work", samples=3, **ideas_server.judging
    )
    assert (report.results["valid"], report.results["auc"]["fruit"]) == ([], 0.5)
    assert "no rubric was validated" in report.warnings[0]
    with pytest.raises(foreseal.InputError, match="every reward would be zero"):
        foreseal.mdf_realization(ideas_release, tmp_path / "work", model=ideas_server.model())
    with pytest.raises(foreseal.InputError, match="only for the judge that validated them"):
        foreseal.mdf_realization(
            ideas_release, tmp_path / "work", model=ideas_server.model(name="other")
        )


def test_the_prior_learns_from_the_memory_before_each_labels_month(
    ideas_release, ideas_server, tmp_path
):
    teach(ideas_release, tmp_path, ideas_server, topics=["fruit"])
    requests = [
        chat[-1]["content"] for chat, _ in prior.examples(Workspace(ideas_release, tmp_path))
    ]
    assert [each.count("Base: ") for each in requests[::3]] == [0, 3, 6, 6, 6, 6, 6, 6]


def test_the_reward_is_the_best_grade_over_the_five_nearest_later_papers(
    ideas_release, ideas_server, tmp_path
):
    teach(ideas_release, tmp_path, ideas_server, topics=["fruit"])
    example = realization.examples(Workspace(ideas_release, tmp_path), False)[0]
    assert (
        example.history[-1].date < example.label.cutoff == date(2024, 3, 1) == example.later[0].date
    )
    grades = {"k6x0": 1, "k6x1": 3, "k6x2": "x", "k5x0": 0, "k5x1": 2}

    def grade(request):
        if "input" in request:
            return scripted_teacher(request)
        paper = request["messages"][0]["content"].partition("Paper: ")[2]
        return json.dumps({"grade": grades.get(re.search(r"k\d+x\d", paper)[0], 4)})

    ideas_server.usual = grade
    reply = f"Title: T\nRationale: k1x0\nApproach: extend\nKey terms: {', '.join(grades)}"
    with (
        connect(ideas_server.model(), tmp_path / "j", "") as client,
        open_embedder("words", None, client) as vectors,
    ):
        grader = Grader(client, vectors)
        assert (example.outcome(grader, 0, reply).reward, grader.unread) == (0.75, 1)
        stray = example.outcome(grader, 0, reply.replace("k1x0", "k3x0"))
        assert (stray.failed, stray.reward) == ("neighbour", 0)


@pytest.mark.parametrize(
    ("until", "refused"), [("2024-07-01", 0), ("2024-07-02", 2), ("2024-08-02", 4)]
)
def test_run_refuses_a_cutoff_that_is_not_after_the_last_training_paper(
    until, refused, ideas_release, ideas_server, tmp_path, cli
):
    checkpoint = checkpoint_without_weights(ideas_release, tmp_path, ideas_server, until)
    words = [
        "run",
        ideas_release,
        "--forecaster",
        "mdf",
        "--checkpoint",
        checkpoint,
        "--without",
        "reinforcement",
    ]
    if not refused:
        assert cli(*words, "--dry-run").code == 0
        return
    result = cli(*words, "-o", tmp_path / "s")
    assert (result.code, result.err.count("has the cutoff")) == (2, refused)
    assert not (tmp_path / "s").exists()
    assert cli(*words, "--dry-run", "--from-cutoff", "2024-08-01").code == (
        0 if refused == 2 else 2
    )


def test_text_from_after_a_cutoff_is_named_refused_or_left_out(ideas_server, tmp_path):
    papers = [
        each | {"text_date": "2024-09-01" if each["id"] == "fruit-2024-05-0" else each["date"]}
        for each in monthly_papers()
    ]
    foreseal.build(write_ideas_recipe(tmp_path, papers), release := tmp_path / "release")
    clean = checkpoint_without_weights(release, tmp_path / "a", ideas_server)
    assert not ask(release, clean).later_text
    leaky = checkpoint_without_weights(release, tmp_path / "b", ideas_server, allow_later_text=True)
    with pytest.raises(foreseal.InputError, match="paper's text is dated 2024-09-01"):
        ask(release, leaky)
    assert ask(release, leaky, allow_later_text=True).later_text


def test_real_undated_text_is_not_trained_on_unless_it_is_allowed(ideas_server, tmp_path):
    recipe = write_ideas_recipe(tmp_path, monthly_papers())
    replace_in(recipe, "synthetic = true", "synthetic = false")
    foreseal.build(recipe, release := tmp_path / "release")
    with pytest.raises(foreseal.InputError, match="--allow-later-text"):
        checkpoint_without_weights(release, tmp_path / "a", ideas_server)
    leaky = checkpoint_without_weights(release, tmp_path / "b", ideas_server, allow_later_text=True)
    with pytest.raises(foreseal.InputError, match="trained on undated text"):
        ask(release, leaky)


def test_a_missing_checkpoint_memory_or_stage_is_an_error(ideas_release, ideas_server, tmp_path):
    checkpoint = checkpoint_without_weights(ideas_release, tmp_path, ideas_server, topics=["fruit"])
    for path, options, message in (
        (None, {}, "needs --checkpoint"),
        (tmp_path / "absent", {}, "no such folder"),
        (ideas_release, {}, "this is no checkpoint"),
        (checkpoint, {}, "no memory of tools"),
        (checkpoint, {"without": []}, "no realization stage"),
        (checkpoint, {"without": ["memroy"]}, "did you mean 'memory'"),
    ):
        with pytest.raises(foreseal.InputError, match=message):
            ask(ideas_release, path, **options)
    ablated = ask(ideas_release, checkpoint, without=["reinforcement", "memory"])
    assert ablated.forecaster == "mdf-without-memory-without-reinforcement"
    (checkpoint / "memory.jsonl").unlink()
    with pytest.raises(foreseal.CheckError, match=r"memory\.jsonl"):
        ask(ideas_release, checkpoint, questions=[JULY])


def test_a_record_that_was_edited_and_sealed_again_is_caught(ideas_release, ideas_server, tmp_path):
    checkpoint = checkpoint_without_weights(ideas_release, tmp_path, ideas_server, "2024-08-01")

    def forged(name, edit):
        copy = shutil.copytree(checkpoint, tmp_path / name)
        edit(copy)
        foreseal.seal(copy)
        return copy

    def backdate(copy):
        for path in (copy / "labels/stage.json", copy / "manifest.json"):
            path.write_text(path.read_text().replace('"2024-07-', '"2024-06-'))
        old = foreseal.seal(copy / "labels")
        for path in (copy / "prior/stage.json", copy / "manifest.json"):
            path.write_text(path.read_text().replace(old.replaced, old.digest))
        foreseal.seal(copy / "prior")

    for message, edit in {
        "last_paper is '2024-06-30'": lambda c: edit_json(
            c / "manifest.json", lambda m: m.update(last_paper="2024-06-30")
        ),
        "memory.jsonl": lambda c: write_rows(c / "memory.jsonl", read_rows(c / "memory.jsonl")[1:]),
        "is dated 2024-07-01 in the release": backdate,
    }.items():
        with pytest.raises(foreseal.CheckError, match=message):
            ask(ideas_release, forged(message[:4], edit))


def test_a_stage_of_other_labels_is_not_sealed(ideas_release, ideas_server, tmp_path):
    checkpoint_without_weights(ideas_release, tmp_path, ideas_server, "2024-08-01")
    shutil.rmtree(tmp_path / "work/labels")
    foreseal.mdf_labels(ideas_release, tmp_path / "work", until=UNTIL, model=ideas_server.model())
    with pytest.raises(foreseal.InputError, match="made from other labels"):
        foreseal.mdf_seal(ideas_release, tmp_path / "work", tmp_path / "second")


def test_the_checkpoint_of_format_1_still_opens(ideas_release):
    frozen = ROOT / "tests/frozen/checkpoint-format-1"
    assert foreseal.verify(frozen)
    assert ask(ideas_release, frozen, without=[]).questions == 4


@pytest.mark.slow
def test_pytorch_is_imported_only_for_training():
    code = "import sys, foreseal, foreseal.protocols.papers.ideas.mdf.forecaster; [getattr(foreseal, n) for n in foreseal.__all__]; print(*sys.modules)"
    assert "torch" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
