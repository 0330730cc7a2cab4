"""A type of question is one file and one line of TYPES, and `verify` can afford to load it."""

import random
import subprocess
import sys
from array import array
from math import inf, log
from types import SimpleNamespace

import pytest
from helpers.releases import ROOT
from pytest import approx

from foreseal.protocols.questions.types import TYPES, quantile_scores, quantities

A_NEW_TYPE = """
import sys
from pathlib import Path

from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.base import ForecastType, QuestionsResult
from foreseal.schemas.metrics import Definition, Metric


class WordResult(QuestionsResult, frozen=True):
    exact: float | None


class Word(ForecastType):
    key = "word"
    accepted_keys = ("word",)
    row_keys = {"word": str}
    metrics = (Metric("exact", False, 0, 1),)
    task_words = Definition("Single words")

    def stored_answer(self, question, value):
        return value.lower()

    def read_forecast(self, rules, question, key, value):
        return value.lower()

    def values(self, rules, question, answer, forecast):
        return {"exact": float(forecast == answer)}

    def result(self, rules, figures, values, answered):
        return WordResult(**figures)

    def headings(self, rules, question):
        return ("Word",)

    def spell_forecast(self, rules, question, forecast):
        return [forecast]


TYPES["word"] = Word()

import foreseal
from helpers.questions import make_questions_release

folder = Path(sys.argv[1])
questions = [{"id": id, "type": "word", "text": "Which?"} for id in "ab"]
answers = [{"id": "a", "answer": "Red"}, {"id": "b", "answer": "Blue"}]
release = make_questions_release(folder, questions, answers, dataset={"rank_by": "exact"})
foreseal.run(release, lambda question, view: "RED", folder / "red.jsonl")
foreseal.leaderboard(release, [folder / "red.jsonl"], folder / "page")
result = foreseal.score(release, folder / "red.jsonl").results["questions/word"]
print(foreseal.verify(release).verdict, result.exact)
"""


def printed_by(program, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments],
        cwd=ROOT / "tests",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_new_type_builds_verifies_runs_scores_and_has_a_page(tmp_path):
    assert printed_by(A_NEW_TYPE, tmp_path) == ["ok", "0.5"]
    assert "Single words" in (tmp_path / "page/index.html").read_text(encoding="utf-8")


def test_the_types_load_nothing_that_builds_or_evaluates():
    loaded = printed_by("import sys, foreseal.protocols.questions.types; print(*sys.modules)")
    assert "foreseal.protocols.questions.types.number" in loaded
    unwanted = ("foreseal.builders", "foreseal.evaluate", "numpy")
    assert [name for name in loaded if name.startswith(unwanted)] == []


# The score of single forecasts, worked out by hand.

LEVELS = 0.1, 0.25, 0.5, 0.75, 0.9


def scores(type, answer, forecast, levels=LEVELS, ordered=False):
    question = SimpleNamespace(type=type, options=("a", "b", "c"), ordered=ordered, quantiles=())
    rules = SimpleNamespace(quantiles=levels, scale=None)
    return TYPES[type].values(rules, question, answer, forecast)


def blocks(*cases, scale=None):
    """From each forecast's own levels, if it has any, its quantiles and its outcome."""
    scored = [
        SimpleNamespace(
            question=SimpleNamespace(quantiles=own),
            forecast=array("d", quantiles),
            answer=SimpleNamespace(answer=str(outcome)),
        )
        for own, quantiles, outcome in cases
    ]
    return quantile_scores.QuantileBlock.of(SimpleNamespace(quantiles=LEVELS, scale=scale), scored)


def coverage(levels, cases):
    return quantile_scores.coverage(blocks(*((levels, *each) for each in cases)))


@pytest.mark.unit
@pytest.mark.parametrize(
    ("answer", "p", "expected"),
    [
        ("1", 0.8, {"brier": 0.04, "log": -log(0.8), "accuracy": 1}),
        ("0", 0.8, {"brier": 0.64, "log": -log(0.2), "accuracy": 0}),
        ("0", 0.5, {"brier": 0.25, "log": log(2), "accuracy": 0.5}),
        ("1", 0, {"brier": 1, "log": inf, "accuracy": 0}),
        ("0.25", 0.75, {"brier": 0.25}),
    ],
)
def test_a_binary_forecast(answer, p, expected):
    assert scores("binary", answer, p) == approx(expected)


@pytest.mark.unit
def test_options_that_tie_share_the_credit_and_only_an_order_gives_rps():
    forecast, expected = (0.2, 0.4, 0.4), {"brier": 0.56, "log": -log(0.4), "accuracy": 0.5}
    assert scores("choice", "b", forecast) == approx(expected)
    assert scores("choice", "b", forecast, ordered=True) == approx(expected | {"rps": 0.2})
    assert scores("choice", "a", forecast)["accuracy"] == 0


@pytest.mark.unit
def test_wis_is_twice_the_mean_pinball_loss():
    losses = 0.1 * 6, 0.25 * 5, 0.5 * 3, 0.25 * 1, 0.1 * 9
    expected = {"wis": 2 * sum(losses) / 5, "ae_median": 3}
    assert scores("number", "7", (1, 2, 4, 8, 16)) == approx(expected)
    assert scores("number", "7", (2, 8), levels=(0.25, 0.75)) == approx({"wis": 1.5})


@pytest.mark.unit
def test_an_interval_holds_its_ends():
    cases = [((1, 2, 4, 8, 16), y) for y in (0, 1, 2, 8, 9, 16, 17, 18)]
    assert list(coverage(LEVELS, cases).items()) == [("0.5", 2 / 8), ("0.8", 5 / 8)]
    assert coverage(LEVELS, []) == {}


@pytest.mark.unit
def test_levels_find_their_mirrors_despite_rounding_and_one_without_is_passed_over():
    assert coverage((0.07, 0.2, 0.93), [((1, 2, 3), 2)]) == {"0.86": 1}


@pytest.mark.unit
def test_forecasts_with_different_levels_pool_their_coverage_and_their_parts():
    both = blocks(
        ((), (1, 2, 4, 8, 16), 0.5),
        ((), (1, 2, 4, 8, 16), 4.25),
        ((0.25, 0.75), (2, 8), 8.5),
        ((0.25, 0.75), (2, 8), 8),
    )
    assert quantile_scores.coverage(both) == {"0.5": 2 / 4, "0.8": 1 / 2}
    dispersion = 2 * (0.2 * 15 + 0.5 * 6) / 5 + 2 * (0.5 * 6) / 2
    over = (2 * 0.5 + 2 * 1.5 + 3.5) / 5
    under = 0.25 / 5 + 2 * 0.5 / 2
    assert quantile_scores.parts(both) == approx([each / 4 for each in (dispersion, over, under)])
    assert quantile_scores.parts([*both, *blocks(((0.25, 0.5), (1, 2), 3))]) == []


@pytest.mark.unit
@pytest.mark.parametrize("levels", [LEVELS, (0.1, 0.25, 0.75, 0.9), (0.1, 0.2, 0.3, 0.7, 0.8, 0.9)])
def test_many_forecasts_get_to_the_last_bit_what_one_does_and_their_parts_add_up(levels):
    draw = random.Random(0)
    cases = [(levels, sorted(draw.uniform(0, 5) for _ in levels), n % 7) for n in range(200)]
    [block] = blocks(*cases)
    values = block.values()
    assert values["wis"] == [scores("number", y, each, levels)["wis"] for _, each, y in cases]
    assert sum(quantile_scores.parts([values.block])) == approx(sum(values["wis"]) / 200)


@pytest.mark.unit
def test_one_level_without_a_mirror_leaves_no_parts():
    assert quantile_scores.parts(blocks(((0.1, 0.2, 0.9), (1, 2, 3), 2))) == []


@pytest.mark.unit
def test_samples_in_any_order_get_their_crps_and_their_quantiles():
    assert scores("samples", "2", (8, 1, 4)) == approx({"crps": 9 / 3 - 28 / 18})
    assert scores("samples", "4", (8, 1, 4)) == approx({"crps": 7 / 3 - 28 / 18})
    assert quantities.quantiles_of((8, 1, 4), (0.25, 0.5, 0.875, 1)) == [2.5, 4, 7, 8]
    assert quantities.quantiles_of((3,), (0.5,)) == [3]


@pytest.mark.unit
def test_a_mean_a_median_and_a_cdf():
    assert scores("mean", "2", 5) == {"se_mean": 9}
    assert scores("median", "5", 2) == {"ae_median": 3}
    assert scores("cdf", "b", (0.1, 0.6, 0.8)) == approx({"rps": 0.01 + 0.16 + 0.04})
    assert scores("cdf", "above", (0.1, 0.6, 0.8)) == approx({"rps": 0.01 + 0.36 + 0.64})


@pytest.mark.unit
def test_the_log_scale_takes_the_quantiles_and_the_outcome_alike():
    expected = {"wis": 2 * (0.25 * log(2) + 0.25 * log(4)) / 3, "ae_median": 0}
    levels = 0.25, 0.5, 0.75
    [block] = blocks((levels, (0, 1, 7), 1), scale="log")
    assert {name: value for name, [value] in block.values().items()} == approx(expected)
    rules = SimpleNamespace(quantiles=levels, scale="log")
    question = SimpleNamespace(quantiles=())
    assert TYPES["number"].values(rules, question, "1", (0, 1, 7)) == approx(expected)
    sampled = TYPES["number"].read_forecast(rules, question, "samples", [0, 3])
    assert TYPES["number"].values(rules, question, "1", sampled)["crps"] == approx(log(2) / 2)


@pytest.mark.unit
@pytest.mark.parametrize(
    ("match", "accepted", "answer", "marks"),
    [
        (None, ["Ada", "Byron"], "Byron", {"accuracy": 1}),
        (None, ["Ada"], "ada", {"accuracy": 0}),
        ("words", ["Colorado", "The Denver Broncos"], "denver, BRONCOS!", {"accuracy": 1, "f1": 1}),
        ("words", ["Colorado", "Denver Broncos"], "a team of Denver", {"accuracy": 0, "f1": 0.4}),
        ("words", ["x«the»y"], "x« »y", {"accuracy": 1, "f1": 1}),
        ("words", ["the"], "a", {"accuracy": 1, "f1": 0}),
        ("words", ["Ada"], None, {"accuracy": 0, "f1": 0}),
        ("number", ["7", "1,000"], "$1000.00", {"accuracy": 1}),
        ("number", ["-5"], "\u2212$5", {"accuracy": 1}),
        ("number", ["-5"], "$-5", {"accuracy": 1}),
        ("number", ["5"], "-5", {"accuracy": 0}),
        ("number", ["5"], "five", {"accuracy": 0}),
        ("number", ["5"], None, {"accuracy": 0}),
    ],
)
def test_a_text_is_marked_by_its_match(match, accepted, answer, marks):
    assert TYPES["text"].marks(SimpleNamespace(match=match), accepted, answer) == marks
