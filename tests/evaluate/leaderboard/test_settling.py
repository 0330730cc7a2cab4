"""`settled` and `could_lead`, held to a brute force over every outcome of small boards.

The scores here are worked out afresh, and share no code with the package.
"""

import math
import random
from itertools import product

import pytest
from helpers.questions import make_questions_release
from helpers.releases import write_rows

import foreseal

LEVELS = [0.25, 0.5, 0.75]
OPTIONS = ["a", "b", "c"]
# More than the package tries: fractions, and numbers between and beyond all quantiles.
OUTCOMES = {"binary": [0, 1, 0.5], "choice": OPTIONS, "number": [n / 2 for n in range(-2, 12)]}
CASES = [
    ("binary", "brier"),
    ("binary", "log"),
    ("binary", "accuracy"),
    ("choice", "brier"),
    ("number", "wis"),
]


def loss(type, metric, forecast, outcome):
    if type == "number":
        return (
            sum(
                2 * ((outcome < q) - t) * (q - outcome)
                for t, q in zip(LEVELS, forecast, strict=True)
            )
            / 3
        )
    if type == "choice":
        return sum(
            (p - (option == outcome)) ** 2 for option, p in zip(OPTIONS, forecast, strict=True)
        )
    if metric == "brier":
        return (forecast - outcome) ** 2
    if outcome == 0.5:
        return 0
    chance = forecast if outcome else 1 - forecast
    if metric == "accuracy":
        return -((chance > 0.5) + (chance == 0.5) / 2)
    return -math.log(chance) if chance else math.inf


def draw_forecast(draw, type):
    if type == "number":
        return sorted(draw.choices(range(5), k=3))
    if type == "choice":
        return draw.sample(draw.choice([(1, 0, 0), (0.5, 0.25, 0.25), (0.5, 0.5, 0)]), 3)
    return draw.choice([0, 0.1, 0.3, 0.3, 0.5, 0.7, 0.7, 0.9, 0.9, 1])


def as_row(type, forecast):
    if type == "binary":
        return {"p": forecast}
    key, parts = ("probabilities", OPTIONS) if type == "choice" else ("quantiles", map(str, LEVELS))
    return {key: dict(zip(parts, forecast, strict=True))}


def totals(type, metric, entries, outcomes):
    """A skipped question counts as equal chances, or for a number as the baseline, a."""
    sums = dict.fromkeys(entries, 0)
    for place, outcome in enumerate(outcomes):
        if outcome is None:
            continue
        given = {
            n: loss(type, metric, f[place], outcome)
            for n, f in entries.items()
            if f[place] is not None
        }
        if type == "number":
            stand_in = given["a"]
        else:
            stand_in = loss(type, metric, 0.5 if type == "binary" else [1 / 3] * 3, outcome)
        for name in sums:
            sums[name] += given.get(name, stand_in)
    return {name: round(total, 9) for name, total in sums.items()}


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize(("type", "metric"), CASES)
def test_it_is_what_trying_every_outcome_gives(tmp_path, type, metric, seed):
    draw = random.Random(f"{type} {metric} {seed}")
    states = [draw.choice(["final", "provisional"])]
    states += draw.choices(["final", "provisional", "void", "outstanding"], k=draw.randint(0, 2))
    states += ["final"] * draw.choice([0, 3, 6])
    possible = [0, 1] if type == "binary" else OUTCOMES[type]
    now = [draw.choice(possible) if each in ("final", "provisional") else None for each in states]
    entries = {
        name: [
            draw_forecast(draw, type) if not n or name == "a" or draw.random() < 0.8 else None
            for n in range(len(states))
        ]
        for name in "abcd"[: draw.randint(2, 4)]
    }

    options = {"options": OPTIONS} if type == "choice" else {}
    questions = [
        {"id": f"q{n}", "type": type, "text": f"{n}?", "round": "r", **options}
        for n in range(len(states))
    ]
    answers = [
        {"id": f"q{n}", "status": state, "answer": now[n]}
        for n, state in enumerate(states)
        if state != "outstanding"
    ]
    settings = {
        "quantiles": LEVELS,
        "optional": True,
        "baseline": "a",
        "dataset": {"rank_by": metric},
    }
    release = make_questions_release(
        tmp_path,
        questions,
        answers,
        tail="[rounds.r]\ndeadline = 2020-01-01T00:00:00Z\n",
        **settings,
    )
    paths = [
        write_rows(
            tmp_path / f"{name}.jsonl",
            [{"id": f"q{n}", **as_row(type, f)} for n, f in enumerate(said) if f is not None],
        )
        for name, said in entries.items()
    ]
    page = foreseal.leaderboard(release, paths, tmp_path / "page")

    leader, today = page.boards[0].leader, totals(type, metric, entries, now)
    assert today[leader] == min(today.values())
    catching_up, is_moved = set(), False
    choices = [
        [now[n]] if each == "final" else [None, *OUTCOMES[type]] for n, each in enumerate(states)
    ]
    for outcomes in product(*choices):
        if all(
            each is None or (each == 0.5 and metric in ("log", "accuracy")) for each in outcomes
        ):
            continue  # nobody is ranked
        sums = totals(type, metric, entries, outcomes)
        first = {name for name in sums if sums[name] == min(sums.values())}
        is_moved |= leader not in first or any(today[name] != today[leader] for name in first)
        for name in sums.keys() - {leader}:
            if sums[name] < sums[leader] or (
                sums[name] == sums[leader] and today[name] != today[leader]
            ):
                catching_up.add(name)
    for table in (*page.boards, *page.overall):
        assert (table.settled, set(table.could_lead)) == (not is_moved, catching_up)
