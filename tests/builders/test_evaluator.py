"""`score.py`: a second implementation, which must agree with the package and run nothing else."""

import shutil
import subprocess
import sys
from random import Random

import pytest
from helpers.amendments import amend, mended_recipe, plum_counts_as_fig
from helpers.evaluator import as_flags, assert_scores_agree, run_evaluator
from helpers.ideas import monthly_papers, write_ideas_recipe
from helpers.pages import all_yes, write_chances, yes_or_no
from helpers.questions import (
    LEVELS,
    OPTIONS,
    ROUND,
    make_open_questions_release,
    make_questions_release,
    some_questions,
    write_forecast,
)
from helpers.quizzes import INDEXES, colours, make_quiz
from helpers.releases import (
    DATA,
    FIELDS,
    ROOT,
    edit_json,
    edit_rows,
    faults,
    make_release,
    needs_data,
    paper,
    read_rows,
    renew,
    replace_in,
    reseal,
    sha256,
    unfold,
    write_rows,
)

import foreseal
from foreseal.builders.building import Building
from foreseal.release.checksums import sha256 as hash_of
from foreseal.schemas.registry import built_in_names, find_protocol
from foreseal.verify.checking import Checking

ANSWERS = "references/answers.jsonl"


def coarse(random, options):
    """Probabilities with many ties, which sum to 1 only roughly."""
    weights = [random.randint(0, 2) for _ in options]
    weights[0] += not any(weights)
    return {
        name: round(each / sum(weights), 3) for name, each in zip(options, weights, strict=True)
    }


def attention_forecasts(release, path, seed=0):
    random, keys = Random(seed), {"comparison": "probabilities", "shares": "shares"}
    rows = [
        {"id": each["id"], "p_gain": random.choice([0, 0.3, 0.5, 1])}
        if each["task"] == "trend"
        else {"id": each["id"], keys[each["task"]]: coarse(random, each["directions"])}
        for each in read_rows(release / "questions.jsonl")
    ]
    return write_rows(path, rows)


@pytest.mark.parametrize("name", built_in_names())
def test_the_evaluator_that_we_write_is_listed_as_shipped(name):
    """After a change, add the new hash to the protocol's score.sha256. Never remove one."""
    protocol = find_protocol(name)
    assert hash_of(Building.of(protocol).evaluator()) in Checking.of(protocol).evaluator_hashes()


@pytest.mark.parametrize("name", built_in_names())
def test_the_evaluator_is_sound_python_3_9(name, tmp_path):
    (path := tmp_path / "score.py").write_bytes(Building.of(find_protocol(name)).evaluator())
    rules = "--isolated --no-cache --target-version py39 --select F,E9,E501 --line-length 110"
    done = subprocess.run(
        [sys.executable, "-m", "ruff", "check", *rules.split(), path], capture_output=True
    )
    assert done.returncode == 0, done.stdout.decode()


def test_attention_agrees_on_generated_releases_with_ties_and_unscored_questions(tmp_path):
    seen = set()
    for seed in range(5):
        random = Random(seed)
        fields = FIELDS | {f"more{n}": ["ant", "bee", "cod"] for n in range(seed)}
        words = [word for field, own in fields.items() for word in (field, field, *own)] + [
            "ANT-s",
            "é",
        ]
        papers = [
            paper(
                f"p{n}",
                f"{random.choice([2023, 2024])}-{random.randint(1, 12):02}-01",
                " ".join(random.sample(words, 5)),
            )
            for n in range(12 + 40 * seed)
        ]
        books = {"fruit": {"core": True, "terms": ["fru*"], "not_terms": ["saw axe", "cod"]}}
        tail = '[scopes.late]\nperiods = ["*H2"]\n'
        release = make_release(tmp_path / str(seed), papers, fields=fields, books=books, tail=tail)
        assert run_evaluator(release, "--check").returncode == 0
        assert_scores_agree(
            release, attention_forecasts(release, tmp_path / "forecast.jsonl", seed)
        )
        seen |= {
            row["unscored"] or min(len(row["accepted"]), 2) for row in read_rows(release / ANSWERS)
        }
    assert seen == {"no_change", "empty_window", 0, 1, 2}


def test_an_amended_round_of_attention_agrees(open_release, tmp_path):
    resolved, sources = tmp_path / "resolved", [open_release.parent / "inputs/papers.jsonl"]
    foreseal.resolve(open_release, resolved, sources=sources, until="2099-07-01", version="2")
    recipe = mended_recipe(resolved, tmp_path, plum_counts_as_fig)
    amended = amend(
        resolved, tmp_path / "next", "3", recipe=recipe, void=["tools/forecast/comparison/2099H1"]
    )
    assert run_evaluator(amended, "--check").returncode == 0
    report = assert_scores_agree(amended, open_release.parent / "forecast.jsonl", "round-2099H1")
    assert report["amended"]["results"] != report["results"]


@pytest.mark.parametrize("seed", range(4))
def test_questions_agree_with_ties_voids_fractions_and_skips(seed, tmp_path):
    random = Random(seed)
    questions = [each | {"group": f"g{random.randrange(3 + seed)}"} for each in some_questions(12)]
    outcomes = {"binary": ["yes", "no", 0.25], "choice": OPTIONS, "number": [1, 2.5, 4]}
    answers = [
        {"id": each["id"], "status": "void"}
        if random.random() < 0.15
        else {"id": each["id"], "answer": random.choice(outcomes[each["type"]])}
        for each in questions[2:]
    ]
    release = make_questions_release(tmp_path, questions, answers, optional=bool(seed % 2))

    def forecast(kind):
        if kind == "number":
            return {
                "quantiles": dict(
                    zip(LEVELS, sorted(random.choices([0, 1, 2.5, 5], k=5)), strict=True)
                )
            }
        if kind == "choice":
            sure = seed > 1 and random.random() < 0.3
            chances = coarse(random, OPTIONS) if seed else dict.fromkeys(OPTIONS, 0.33)
            return {"answer": "mid"} if sure else {"probabilities": chances}
        return {"p": random.choice([0.2, 0.5, 0.9, *[0, 1][:seed]])}

    rows = [{"id": each["id"], **forecast(each["type"])} for each in questions[:: 1 + seed % 2]]
    assert run_evaluator(release, "--check").returncode == 0
    assert_scores_agree(release, write_rows(tmp_path / "forecast.jsonl", rows))


def test_an_amended_round_of_questions_agrees_and_an_undeclared_answer_is_caught(tmp_path):
    release, resolved = make_open_questions_release(tmp_path), tmp_path / "resolved"
    foreseal.resolve(release, resolved, version="2", answers=[tmp_path / "outcome.jsonl"])
    mended = write_rows(tmp_path / "mended.jsonl", [{"id": "r-b0", "answer": "no"}])
    amended = amend(resolved, tmp_path / "next", "3", answers=[mended], void=["r-n1"])
    report = assert_scores_agree(amended, tmp_path / "forecast.jsonl", f"round-{ROUND}")
    assert report["amended"]["results"] != report["results"]
    assert run_evaluator(amended, "--check").returncode == 0
    replace_in(unfold(amended) / ANSWERS, '"r-b1","answer":"0"', '"r-b1","answer":"1"')
    renew(amended)
    assert "no amendment declares it" in run_evaluator(amended, "--check").stderr
    assert "the answer r-b1 was changed" in str(foreseal.verify(amended).findings)


@pytest.mark.filterwarnings("ignore:not checked")
def test_ideas_agree_on_a_scope_on_a_round_and_after_a_withdrawal(ideas_server, tmp_path):
    tail = '[rounds.2024-08]\njudge = "stand-in"\n'
    foreseal.build(
        write_ideas_recipe(tmp_path, monthly_papers(), tail=tail), release := tmp_path / "release"
    )
    titles = ["k8x0=333", "k9x1=232 k9x2=333", "k9x2=333", "k10x0=bad", "k7x1=331"]
    rows = [
        {"id": each["id"], "ideas": [{"title": title} for title in titles[: [5, 3, 0, 1][n]]]}
        for n, each in enumerate(read_rows(release / "questions.jsonl"))
    ]
    submission, judgments = write_rows(tmp_path / "ideas.jsonl", rows), tmp_path / "judgments"
    foreseal.judge(release, submission, judgments, **ideas_server.judging)
    amended = amend(release, tmp_path / "next", withdraw=["tools-2024-11-0"])
    assert [run_evaluator(each, "--check").returncode for each in (release, amended)] == [0, 0]
    reports = [
        assert_scores_agree(each, submission, scope, judgments)
        for each, scope in ((release, None), (release, "round-2024-08"), (amended, "round-2024-08"))
    ]
    assert [each["results"]["forecast/ideas"]["hit"] for each in reports] == [0.75, 0.5, 0.5]
    assert reports[2]["amended"]["results"]["forecast/ideas"]["scored"] == 1
    assert run_evaluator(amended, submission, "--judgments", judgments).returncode == 2
    for part in {"cutoff": "2024-08-01"}, {"period": ["2024-08"], "field": ["fruit"]}:
        sliced = assert_scores_agree(release, submission, None, judgments, **part)
        assert 0 < sliced["results"]["forecast/ideas"]["scored"] < 4


@pytest.mark.parametrize(
    "part",
    [
        {"setting": ["state"]},
        {"period": ["2024H1", "2024H2"], "field": ["fruit"]},
        {"cutoff": "2024-07-01"},
        {"from_cutoff": "2024-07-01", "where": {"task": ["trend", "shares"]}},
        {"field": ["tools"], "where": {"field": ["fruit"], "group": ["tools"]}},
    ],
)
def test_attention_agrees_on_a_slice(part, pristine, tmp_path):
    forecasts = attention_forecasts(pristine, tmp_path / "forecast.jsonl")
    whole = assert_scores_agree(pristine, forecasts)
    assert assert_scores_agree(pristine, forecasts, **part)["results"] != whole["results"]
    assert "\nSLICE" in run_evaluator(pristine, forecasts, *as_flags(part)).stdout


def test_questions_agree_on_a_slice_that_is_all_that_the_entry_has(tmp_path):
    release = make_questions_release(tmp_path)
    whole = write_forecast(release, tmp_path / "whole.jsonl")
    north = write_rows(tmp_path / "north.jsonl", read_rows(whole)[::2])
    for entry in whole, north:
        for scope, count in (None, 4), ("test", 2):
            where = {"region": ["north"], "type": ["binary", "number"]}
            results = assert_scores_agree(release, entry, scope, where=where)["results"]
            assert [each["scored"] for each in results.values()] == [count, count]


def test_an_amended_round_agrees_on_a_slice(tmp_path):
    release, resolved = make_open_questions_release(tmp_path), tmp_path / "resolved"
    foreseal.resolve(release, resolved, version="2", answers=[tmp_path / "outcome.jsonl"])
    mended = write_rows(tmp_path / "mended.jsonl", [{"id": "r-b0", "answer": "no"}])
    amended = amend(resolved, tmp_path / "next", "3", answers=[mended])
    for region, differs in ("north", True), ("south", False):
        report = assert_scores_agree(
            amended, tmp_path / "forecast.jsonl", f"round-{ROUND}", where={"region": [region]}
        )
        assert (report["amended"]["results"] != report["results"]) == differs


def test_a_slice_keeps_the_order_that_the_release_gives_its_periods(tmp_path):
    """Without `pilot`, the names would be dates, and in another order."""
    periods = ["Jan2024", "Feb2024", "Mar2024", "Apr2024", "pilot"]
    questions = [q | {"round": periods[n // 3]} for n, q in enumerate(yes_or_no(15))]
    release = make_questions_release(tmp_path, questions, all_yes(questions))
    entry = write_chances(tmp_path / "entry.jsonl", [0.5 + n / 900 for n in range(15)])
    report = assert_scores_agree(release, entry, period=periods[:4])
    assert report["results"]["questions/binary"]["scored"] == 12


def test_a_slice_of_answers_is_scored_on_the_same_split(tmp_path):
    rows = colours(8)
    release = make_quiz(tmp_path, {"dev.jsonl": rows[:4], "test.jsonl": rows[4:]}, **INDEXES)
    ids = [each["id"] for each in read_rows(release / "questions.jsonl")]
    entry = write_rows(tmp_path / "entry.jsonl", [{"id": id, "answer": "red"} for id in ids[1:]])
    options = {"allow_missing": True, "where": {"group": ids[5:]}}
    assert assert_scores_agree(release, entry, **options)["scope"] == "all"
    write_rows(entry, read_rows(entry)[3:])
    options["where"] = {"type": ["choice"]}
    assert assert_scores_agree(release, entry, **options)["scope"] == "test"


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ({"where": {"colour": ["red"]}}, "these questions have no key 'colour'"),
        ({"period": ["1999H1"]}, "none of these questions has the period '1999H1'"),
        ({"from_cutoff": "2099-01-01"}, "none of these questions has a cutoff from 2099-01-01 on"),
        ({"cutoff": "soon"}, "--cutoff"),
    ],
)
def test_both_refuse_a_slice_that_names_no_question(part, message, pristine, tmp_path):
    forecasts = attention_forecasts(pristine, tmp_path / "forecast.jsonl")
    done = run_evaluator(pristine, forecasts, *as_flags(part))
    assert done.returncode == 2 and message in done.stderr
    with pytest.raises(foreseal.InputError, match=message):
        foreseal.score(pristine, forecasts, **part)


def test_a_question_without_a_cutoff_is_before_every_day(tmp_path):
    release = make_questions_release(tmp_path)
    entry = write_forecast(release, tmp_path / "entry.jsonl")
    for flag in "--cutoff", "--from-cutoff":
        assert run_evaluator(release, entry, flag, "2024-01-01").returncode == 2
    edit_rows(release / "questions.jsonl", lambda rows: rows[0].update(cutoff="2024-01-01"))
    reseal(release)
    for flag in "--cutoff", "--from-cutoff":
        assert "binary: 1 scored" in run_evaluator(release, entry, flag, "2024-01-01").stdout


EDITS = {
    ANSWERS: lambda rows: rows[0].update(decisive=not rows[0]["decisive"]),
    "questions.jsonl": lambda rows: rows[0]["directions"].reverse(),
    "memberships/fruit.jsonl": lambda rows: rows.pop(0),
    "corpora/tools.jsonl": lambda rows: rows[0].update(abstract="nothing"),
}


@pytest.mark.parametrize("name", EDITS)
def test_check_catches_an_edit_whose_checksums_were_renewed(name, release):
    edit_rows(release / name, EDITS[name])
    renew(release)
    done = run_evaluator(release, "--check")
    assert (done.returncode, done.stdout, done.stderr[:7]) == (1, "", "FAILED:")


def test_scoring_hashes_what_it_reads_and_takes_a_digest(release, tmp_path):
    submission = attention_forecasts(release, tmp_path / "forecast.jsonl")
    assert (
        run_evaluator(release, submission, "--digest", sha256(release / "SHA256SUMS")).returncode
        == 0
    )
    assert run_evaluator(release, submission, "--digest", "0" * 64).returncode == 1
    edit_rows(release / ANSWERS, EDITS[ANSWERS])
    assert "does not hash" in run_evaluator(release, submission).stderr


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.pop(0), "there is no forecast for"),
        (lambda rows: rows.append(rows[0]), "is repeated"),
        (lambda rows: rows[0].update(id="other"), ":1: 'other'"),
        (lambda rows: rows[0]["probabilities"].update(fig=float("nan")), ":1: fruit/"),
        (
            lambda rows: rows[0].update(probabilities=dict.fromkeys(rows[0]["probabilities"], 1)),
            "sum to 3",
        ),
        (lambda rows: rows[0].update(option="fig"), "and nothing else"),
        (lambda rows: rows.insert(1, [1]), ":2: "),
    ],
)
def test_a_bad_submission_gets_its_line_and_cause(spoil, message, pristine, tmp_path):
    edit_rows(submission := attention_forecasts(pristine, tmp_path / "forecast.jsonl"), spoil)
    done = run_evaluator(pristine, submission)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize("flags", [(), ("-I",), ("-S",)])
def test_a_module_beside_the_evaluator_is_never_run(flags, release, tmp_path):
    for name in ("json", "os", "re", "hashlib", "argparse", "fractions", "copy", "__future__"):
        (release / f"{name}.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    assert run_evaluator(release, "--check", flags=flags, cwd=release).returncode == 0
    assert not (tmp_path / "ran").exists()


def declare(release, **keys):
    evaluator = {"path": "score.py", "sha256": sha256(release / "score.py")}
    edit_json(
        release / "dataset.json", lambda dataset: dataset.update({"evaluator": evaluator} | keys)
    )
    reseal(release)


@pytest.mark.parametrize(
    ("cover", "verdict"),
    [
        (reseal, "failed"),
        (declare, "failed"),
        (lambda release: declare(release, evaluator=None), "failed"),
        (lambda release: declare(release, format=1), "failed"),
        (
            lambda release: declare(release, evaluator=None, format=1, tool_version="0.1.0"),
            "failed",
        ),
        (lambda release: declare(release, tool_version="99.0.0"), "incomplete"),
    ],
    ids=["resealed", "declared", "undeclared", "old format", "posing as old", "posing as newer"],
)
def test_a_changed_evaluator_never_verifies(cover, verdict, release):
    replace_in(release / "score.py", "import copy", "import copy, socket")
    cover(release)
    assert foreseal.verify(release).verdict == verdict


def test_another_protocols_evaluator_is_not_this_ones(release, ideas_release):
    shutil.copy(ideas_release / "score.py", release)
    declare(release)
    assert faults(foreseal.verify(release)) == {("mismatch", "score.py")}


def test_code_that_is_not_ours_is_named(tmp_path):
    old_release = shutil.copytree(ROOT / "tests/frozen/ideas-format-1/release", tmp_path / "old")
    for name in ("score.py", "json.py"):
        (old_release / name).write_text("print(1)")
    reseal(old_release)
    report = foreseal.verify(old_release)
    assert report.verdict == "ok"
    assert sum("is code, and not Foreseal's" in note for note in report.notes) == 2


@needs_data
@pytest.mark.slow
def test_the_real_release_of_attention_agrees(cs_cl, tmp_path):
    assert run_evaluator(cs_cl, "--check").returncode == 0
    foreseal.run(cs_cl, "ewma", tmp_path / "ewma.jsonl")
    assert_scores_agree(cs_cl, tmp_path / "ewma.jsonl")


@needs_data
@pytest.mark.slow
def test_flusights_week_agrees(tmp_path):
    week = DATA / "data/questions/flusight/week-2025-01-11"
    foreseal.build(
        foreseal.convert("hubverse", [week], tmp_path / "hub").recipe, tmp_path / "release"
    )
    assert run_evaluator(tmp_path / "release", "--check").returncode == 0
    reports = {
        path.stem: assert_scores_agree(tmp_path / "release", path)
        for path in tmp_path.glob("hub/submissions/*.jsonl")
    }
    wis = reports["FluSight-ensemble"]["results"]["questions/number"]["wis"]
    assert (len(reports), wis) == (43, pytest.approx(181.695115089514, abs=1e-9))


def test_a_mended_rule_that_moves_no_answer_shows_equal_scores_in_both(open_release, tmp_path):
    resolved, sources = tmp_path / "resolved", [open_release.parent / "inputs/papers.jsonl"]
    foreseal.resolve(open_release, resolved, sources=sources, until="2099-07-01", version="2")
    recipe = mended_recipe(
        resolved,
        tmp_path,
        lambda r: r["attention"]["codebooks"][0]["directions"][0]["terms"].append("unseen"),
    )
    amended = amend(resolved, tmp_path / "next", "3", recipe=recipe)
    report = assert_scores_agree(amended, open_release.parent / "forecast.jsonl", "round-2099H1")
    assert report["amended"]["results"] == report["results"]
