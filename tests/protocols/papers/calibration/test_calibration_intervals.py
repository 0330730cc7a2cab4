"""Do the intervals cover a known truth 95% of the time? All populations here are synthetic."""

from collections import Counter

import numpy as np
import pytest

from foreseal.protocols.papers.calibration.drawing import Block, Population, draw
from foreseal.protocols.papers.calibration.figures import figures
from foreseal.protocols.papers.rules.calibrations import Answers, Calibration

HASH = "0" * 64


class Known(Population):
    """Each stratum's first papers are the true matches, and they lie in a block of their own."""

    identity, shown, is_yes = HASH, None, None

    def __init__(self, subject, strata):
        self.subject, self.strata = subject, strata

    def blocks(self):
        for name, (size, yes) in self.strata.items():
            yield Block(name, name, "yes", range(yes))
            yield Block(name, name, "no", range(yes, size))


def figures_of(subject, strata):
    ideas = 100 * (subject == "judge")
    return figures(
        Calibration(1, subject, "X", "other", HASH, f"sha256:{HASH}", 0, HASH, strata, None, ideas)
    )


def truths(strata):
    """Worked out from the whole population, apart from the product."""
    (accepted, found), (rejected, missed) = strata["accepted"], strata["rejected"]
    missed += strata.get("uncovered", (0, 0))[1]
    truth = {"precision": found / accepted, "recall": found / (found + missed)}
    if "similar" in strata:
        pairs, beyond = accepted + rejected, strata["similar"][1] + strata["remote"][1]
        same = (found + rejected - missed) / pairs
        chance = (accepted * (found + missed) + rejected * (pairs - found - missed)) / pairs**2
        truth |= {
            "agreement": same,
            "kappa": (same - chance) / (1 - chance),
            "beyond_ten": beyond / 100,
        }
        truth |= {"within_ten": (found + missed) / (found + missed + beyond)}
        truth |= {"similar_beyond_ten": strata["similar"][1] / 100}
    return truth


def coverage(subject, ranges, size, trials):
    """Each trial has its own true rates, since at any one rate coverage jumps with the whole counts."""
    random, covered = np.random.RandomState(1), Counter()
    for seed in range(trials):
        strata = {
            name: (n, round(n * random.uniform(*rates))) for name, (n, *rates) in ranges.items()
        }
        drawn = draw(Known(subject, strata), seed, size).rows.values()
        rows, yes = (
            Counter(home for home, _ in drawn),
            Counter(h for h, pair in drawn if pair.against == "yes"),
        )
        found = figures_of(
            subject, {h: Answers(strata[h][0], n, n, yes[h]) for h, n in rows.items()}
        )
        for name, truth in truths(strata).items():
            low, high = found[name].interval
            covered[name] += low <= truth <= high
    return {name: count / trials for name, count in covered.items()}


LARGE = {
    "accepted": (90_000, 0.6, 0.97),
    "rejected": (400_000, 0.01, 0.1),
    "uncovered": (250_000, 0.02, 0.15),
}
SMALL = {"accepted": (200, 0.5, 0.95), "rejected": (600, 0.02, 0.15), "uncovered": (150, 0.05, 0.3)}
FIELDS = {"accepted": (20_000, 0.7, 0.98), "rejected": (250_000, 0.005, 0.06)}
JUDGE = {
    "accepted": (150, 0.4, 0.9),
    "rejected": (850, 0.02, 0.15),
    "similar": (1000, 0.01, 0.12),
    "remote": (20_000, 0.002, 0.04),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("subject", "ranges", "size"),
    [
        ("directions", LARGE, 200),
        ("directions", SMALL, 200),
        ("fields", FIELDS, 200),
        ("judge", JUDGE, 300),
    ],
    ids=["large", "small", "fields", "judge"],
)
def test_intervals_cover_the_truth(subject, ranges, size):
    found = coverage(subject, ranges, size, 2000)
    assert all(0.93 <= each <= 0.97 for each in found.values()), found


def test_estimates_weigh_each_stratum_by_its_size():
    strata = {"accepted": Answers(100, 50, 50, 40), "rejected": Answers(10_000, 50, 50, 1)}
    assert figures_of("fields", strata)["recall"].estimate == pytest.approx(80 / (80 + 200))


def test_a_sample_without_a_miss_does_not_claim_that_there_is_none():
    strata = {"accepted": Answers(100, 50, 50, 50), "rejected": Answers(10_000, 50, 50, 0)}
    low, high = figures_of("fields", strata)["recall"].interval
    assert (low < 0.25, high) == (True, 1)


def test_what_a_small_stratum_cannot_take_goes_to_the_others():
    rows = draw(Known("fields", {"accepted": (7, 0), "rejected": (1000, 0)}), 0, 50).rows.values()
    assert Counter(home for home, _ in rows) == {"accepted": 7, "rejected": 43}
