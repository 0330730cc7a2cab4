import math
from datetime import date

import numpy as np
import pytest
from helpers.releases import ROOT, make_release, needs_data, paper, read_rows, some_papers
from scipy.optimize import minimize
from scipy.stats import norm

import foreseal
from foreseal.protocols.papers.attention import trend_model
from foreseal.protocols.papers.attention.trend_model import Months, TrendModel, project

SAW = "tools/forecast/trend/2024H1/saw"


def months_of(counts):
    """From each month's papers by direction, none of which has two."""
    counts = np.array(counts, float)
    products = np.array([np.diag(row) for row in counts])
    return Months([f"d{n}" for n in range(counts.shape[1])], counts.sum(axis=1), counts, products)


def simulated(random, months, papers):
    """A synthetic field whose shares follow slopes that wander."""
    slope, level, counts = random.normal(0, 0.03, 4), np.zeros(4), []
    for _ in range(months):
        slope = 0.92 * slope + random.normal(0, 0.012, 4)
        level = level + slope
        counts.append(random.multinomial(papers, np.exp(level) / np.exp(level).sum()))
    return months_of(counts)


def chance_of_gain(saws, papers, tmp_path):
    rows = [
        paper(f"p{month}-{n}", str(date(2022 + (month + 6) // 12, (month + 6) % 12 + 1, 5)), text)
        for month, share in enumerate(saws)
        for n in range(papers)
        for text in ["tools saw" if n < share * papers else "tools axe"]
    ]
    foreseal.run(make_release(tmp_path, rows), "trend-model", tmp_path / "s", questions=[SAW])
    return read_rows(tmp_path / "s")[0]["p_gain"]


def test_a_rise_is_believed_more_when_more_papers_show_it(tmp_path):
    rising = [0.3] * 6 + [0.4] * 6 + [0.5] * 3 + [0.6] * 3
    few, many = (chance_of_gain(rising, n, tmp_path / str(n)) for n in (10, 100))
    assert max(few, 0.5) < many < 1


def test_a_lucky_half_year_of_a_small_field_is_expected_to_fall_back():
    steady, lucky = [[2, 2]] * 30, [[3, 1]] * 6
    assert project(months_of(steady + lucky), 1e-4).change[0] < -0.1


def test_without_a_trend_the_projection_is_that_of_two_samples():
    projection = project(months_of([[30, 70]] * 6), volatility=0)
    assert projection.earlier == pytest.approx([0.3, 0.7])
    assert projection.change == pytest.approx([0, 0], abs=1e-4)
    assert projection.errors[0] == pytest.approx(math.sqrt(2 * 0.3 * 0.7 / 600), rel=0.01)


def test_months_that_the_corpus_lacks_widen_the_forecast():
    months = simulated(np.random.RandomState(0), 24, 100)
    assert all(project(months, 0.005, unseen=4).errors > project(months, 0.005).errors)


def test_it_is_calibrated_on_simulated_fields():
    random = np.random.RandomState(1)
    whole = [simulated(random, 30, papers) for papers in (5, 30, 200) * 60]
    model = TrendModel.fit({str(n): each.between(0, 24) for n, each in enumerate(whole)})
    chances, gains = [], []
    for each, past in zip(whole, model.fields.values(), strict=True):
        changes = each.between(24).shares - past.between(-6).shares
        margins = project(past, model.volatility).features @ model.weights
        chances += list(norm.cdf(margins)[changes != 0])
        gains += list(changes[changes != 0] > 0)
    chances, gains = np.array(chances), np.array(gains)
    assert np.mean((chances - gains) ** 2) < 0.21
    for part in np.array_split(np.argsort(chances), 4):
        assert chances[part].mean() == pytest.approx(gains[part].mean(), abs=0.07)


def test_the_probit_fit_agrees_with_scipy():
    random = np.random.RandomState(2)
    features = random.normal(size=(300, 3))
    gains = features @ [0.5, -1, 0.2] + random.normal(size=300) > 0

    def cost(weights):
        fit = norm.logcdf((2 * gains - 1) * (features @ weights)).sum() / 3
        return 5 * ((weights - [1, 0, 0]) ** 2).sum() - fit

    ours = trend_model._probit(list(zip(features, gains, strict=True)))
    assert ours == pytest.approx(minimize(cost, np.zeros(3)).x, abs=1e-4)


def test_a_forecast_does_not_depend_on_what_else_is_asked(pristine, tmp_path):
    foreseal.run(pristine, "trend-model", tmp_path / "all")
    foreseal.run(pristine, "trend-model", tmp_path / "one", questions=[SAW])
    assert read_rows(tmp_path / "one")[0] in read_rows(tmp_path / "all")


def test_it_forecasts_an_open_round_and_an_empty_field(open_release, tmp_path):
    foreseal.run(open_release, "trend-model", tmp_path / "s", scope="round-2099H1")
    assert foreseal.check(open_release, tmp_path / "s")
    fruit = [each for each in some_papers() if "tools" not in each["abstract"]]
    foreseal.run(make_release(tmp_path, fruit), "trend-model", tmp_path / "s", questions=[SAW])
    assert read_rows(tmp_path / "s")[0]["p_gain"] == 0.5


@pytest.mark.slow
@needs_data
def test_the_manuals_figures_on_real_papers(cs_cl, tmp_path):
    foreseal.run(cs_cl, "trend-model", tmp_path / "s")
    trend = foreseal.score(cs_cl, tmp_path / "s").results["forecast/trend"]
    low, high = trend.lead["brier"].interval
    row = f"| {trend.brier:.3f} | {trend.best_constant['brier']:.3f} | {low:+.3f} to {high:+.3f} |"
    assert row in (ROOT / "docs/papers/forecasting.md").read_text()
