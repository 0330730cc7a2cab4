"""Intervals over very many groups, as a question set has when each question is its own."""

import numpy as np
import pytest
from scipy.stats import t

from foreseal.evaluate.intervals import DRAWS, bootstrap, t_quantile


@pytest.mark.parametrize("degrees", [10_000, 10_001, 1_000_000])
def test_the_t_quantile_stays_exact(degrees):
    assert t_quantile(degrees) == pytest.approx(t.ppf(0.975, degrees), rel=0, abs=1e-10)


def test_a_bootstrap_in_batches_equals_one_in_a_piece():
    totals = np.arange(450.0) ** 2
    draws = np.random.RandomState(0).randint(450, size=(DRAWS, 450), dtype=np.int32)
    whole = np.quantile(totals[draws].mean(axis=1), [0.025, 0.975])
    assert bootstrap([(each, 1) for each in totals]) == pytest.approx(tuple(whole), rel=1e-12)
