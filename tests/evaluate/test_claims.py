"""When a report may say "better", "worse" or "leads"."""

import itertools
import math
import random

import pytest
from helpers.releases import read_rows, write_rows

import foreseal
from foreseal.evaluate import sign_flips
from foreseal.evaluate.intervals import bootstrap, student
from foreseal.evaluate.sheets import Column
from foreseal.evaluate.sign_flips import is_beyond_luck
from foreseal.schemas.metrics import Metric


def column(groups):
    cells = [
        (f"{g}-{n}", f"{g}", v) for g, values in enumerate(groups) for n, v in enumerate(values)
    ]
    return Column(Metric("gain", lower_is_better=False), *zip(*cells, strict=True))


def claims(fields, true_lead, method=student, rounds=10_000):
    """How often a lead is claimed, where fields differ with a standard deviation of one."""
    draw = random.Random(fields).gauss
    samples = ([[draw(true_lead, 1)] for _ in range(fields)] for _ in range(rounds))
    return sum(column(each).as_lead(method).clear for each in samples) / rounds


def plain_chance(totals):
    flips = list(itertools.product((1, -1), repeat=len(totals)))
    sums = (sum(sign * total for sign, total in zip(signs, totals, strict=True)) for signs in flips)
    return sum(abs(each) >= abs(sum(totals)) for each in sums) / len(flips)


@pytest.mark.parametrize("fields", [2, 4, 8, 16])
def test_a_lead_between_equals_is_seldom_claimed(fields):
    assert claims(fields, 0) <= 0.06


def test_the_bootstrap_claims_no_more_than_the_flips_allow():
    assert claims(4, 0, bootstrap, rounds=100) == 0


def test_a_true_lead_is_mostly_claimed():
    assert claims(16, 1, rounds=500) >= 0.9


@pytest.mark.parametrize("seed", range(30))
def test_the_exact_chance_is_that_of_trying_every_flip(seed):
    rng = random.Random(seed)
    totals = [rng.randint(-2, 5) for _ in range(rng.randint(3, 9))]  # whole numbers often tie
    chance, tenths = plain_chance(totals), [total / 10 for total in totals]
    assert is_beyond_luck(tenths, chance) == bool(sum(totals))
    assert not is_beyond_luck(tenths, chance * 0.999)


def test_six_groups_are_the_fewest_that_can_tell():
    assert (is_beyond_luck([1] * 5), is_beyond_luck([1] * 6), is_beyond_luck([-1] * 6)) == (False, True, True)  # fmt: skip


def sign_test(groups, ahead):
    return 2 * sum(math.comb(groups, k) for k in range(ahead, groups + 1)) / 2**groups


@pytest.mark.parametrize(("groups", "ahead"), [(21, 15), (21, 16), (41, 26), (41, 28), (400, 216), (400, 224)])  # fmt: skip
def test_sampled_flips_come_near_the_exact_chance(groups, ahead):
    totals, chance = [1] * ahead + [-1] * (groups - ahead), sign_test(groups, ahead)
    error = 4 * math.sqrt(chance / sign_flips.FLIPS)
    assert is_beyond_luck(totals, chance + error)
    assert not is_beyond_luck(totals, chance - error)


def test_twenty_groups_are_counted_exactly():
    totals, chance = [1] * 15 + [-1] * 5, sign_test(20, 15)
    assert (is_beyond_luck(totals, chance), is_beyond_luck(totals, chance * 0.9999)) == (
        True,
        False,
    )


def test_a_plain_lead_over_many_groups_draws_no_flips(monkeypatch):
    monkeypatch.delattr(sign_flips, "_sampled_chance")
    assert is_beyond_luck([1, 1, -1] * 1000)


def test_rounding_is_no_lead():
    assert not column([[0.1 + 0.2 - 0.3]] * 16).as_lead(student).clear


def test_the_interval_and_the_flips_must_agree():
    one_large = column([[0.01]] * 7 + [[5]]).as_lead(student)
    assert one_large.interval[0] < 0
    assert not one_large.clear
    assert column([[-1], [-2]] * 4).as_lead(student).clear


@pytest.mark.parametrize(
    ("groups", "thin"),
    [([[n] for n in range(5)], True), ([[n] for n in range(6)], False), ([[1]] * 9, True)],
)
def test_an_interval_that_rests_on_too_little_is_marked(groups, thin):
    assert column(groups).score(student).thin == thin


def test_two_fields_never_make_a_forecast_better(pristine, cli, tmp_path):
    answers = [
        each for each in read_rows(pristine / "references/answers.jsonl") if "/trend/" in each["id"]
    ]
    rows = [{"id": each["id"], "p_gain": float(each["accepted"] == ["gain"])} for each in answers]
    perfect = write_rows(tmp_path / "s.jsonl", rows)
    result = foreseal.score(pristine, perfect, allow_missing=True).results["forecast/trend"]
    assert (result.accuracy, result.intervals["accuracy"]) == (1, (1, 1))
    assert "accuracy" in result.thin
    assert not any(lead.clear for lead in result.lead.values())
    said = cli("score", pristine, perfect, "--allow-missing").out
    assert "1.000 to 1.000*" in said
    assert not any(line.endswith(("  better", " worse")) for line in said.splitlines())
