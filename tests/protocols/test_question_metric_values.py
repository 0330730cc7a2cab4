"""The score of single forecasts, worked out by hand."""

from math import inf, log
from types import SimpleNamespace

import pytest
from pytest import approx

from foreseal.protocols.questions.types import TYPES
from foreseal.protocols.questions.types.number import coverage

LEVELS = 0.1, 0.25, 0.5, 0.75, 0.9


def scores(type, answer, forecast, levels=LEVELS, ordered=False):
    question = SimpleNamespace(type=type, options=("a", "b", "c"), ordered=ordered)
    return TYPES[type].values(levels, question, answer, forecast)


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


def test_options_that_tie_share_the_credit_and_only_an_order_gives_rps():
    forecast, expected = (0.2, 0.4, 0.4), {"brier": 0.56, "log": -log(0.4), "accuracy": 0.5}
    assert scores("choice", "b", forecast) == approx(expected)
    assert scores("choice", "b", forecast, ordered=True) == approx(expected | {"rps": 0.2})
    assert scores("choice", "a", forecast)["accuracy"] == 0


def test_wis_is_twice_the_mean_pinball_loss():
    losses = 0.1 * 6, 0.25 * 5, 0.5 * 3, 0.25 * 1, 0.1 * 9
    expected = {"wis": 2 * sum(losses) / 5, "ae_median": 3}
    assert scores("number", "7", (1, 2, 4, 8, 16)) == approx(expected)
    assert scores("number", "7", (2, 8), levels=(0.25, 0.75)) == approx({"wis": 1.5})


def test_an_interval_holds_its_ends():
    cases = [((1, 2, 4, 8, 16), y) for y in (0, 1, 2, 8, 9, 16, 17, 18)]
    assert list(coverage(LEVELS, cases).items()) == [("0.5", 2 / 8), ("0.8", 5 / 8)]
    assert coverage(LEVELS, []) == {}


def test_levels_find_their_mirrors_despite_rounding_and_one_without_is_passed_over():
    assert coverage((0.07, 0.2, 0.93), [((1, 2, 3), 2)]) == {"0.86": 1}
