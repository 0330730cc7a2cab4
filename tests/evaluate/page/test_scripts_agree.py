"""The page's script spells numbers and tests a lead as Python does. All is synthetic."""

import json
import math
import shutil
import subprocess
from itertools import combinations
from random import Random

import pytest
from helpers.pages import all_yes, write_chances
from helpers.questions import make_questions_release
from helpers.releases import ROOT
from helpers.sample_pages import page_with_data

from foreseal.evaluate.page.figures import figure, places_for

SCRIPTS = ROOT / "evaluate/page/templates"


def in_node(function, inputs):
    """What a function, written in JavaScript, gives for each of the inputs."""
    if not (node := shutil.which("node")):
        pytest.skip("node is not installed")
    source = "".join((SCRIPTS / name).read_text("utf-8") for name in ("figures.js", "luck.js"))
    source += f"console.log(JSON.stringify({json.dumps(inputs)}.map({function})));"
    return json.loads(
        subprocess.run([node], input=source.encode(), capture_output=True, check=True).stdout
    )


@pytest.mark.parametrize(
    ("value", "places", "text"),
    [(0.3125, 3, "0.312"), (0.4375, 3, "0.438"), (-0.0004, 3, "0.000"), (1234.5, 0, "1,234")],
)
def test_an_exact_half_goes_to_the_even_digit_and_zero_has_no_sign(value, places, text):
    assert figure(value, places) == text


@pytest.mark.parametrize(
    ("column", "places"), [([0.3, 250], 3), ([12, 250], 2), ([1e3, 5e4], 0), ([2e-5, 4e-5, 1], 7)]
)
def test_a_column_has_the_places_that_its_small_figures_need(column, places):
    assert places_for(column) == places


def test_both_spell_every_figure_alike():
    random = Random(0)
    values = [random.uniform(-1, 1) * 10 ** random.randint(-8, 17) for _ in range(2000)]
    values += [count / whole for whole in (16, 80, 400, 2000) for count in range(-whole, whole)]
    values += [0, 0.5, 2.5, 999.9995, 1e15, 1e300, math.inf, -math.inf, math.nan]
    cases = [(value, random.randint(0, 6)) for value in values]
    assert in_node("(each) => figure(...each)", cases) == [figure(*each) for each in cases]


@pytest.mark.parametrize("interval", ["t", "bootstrap"])
@pytest.mark.parametrize(("groups", "rounds"), [(9, 1), (40, 1), (7, 6), (25, 14)])
def test_both_give_each_pair_the_same_interval_and_word(tmp_path, groups, rounds, interval):
    questions = [
        {"id": f"q{n}", "type": "binary", "text": f"Synthetic event {n}?"}
        | {"group": f"g{n % groups}", "round": f"week{n // groups}"}
        for n in range(groups * rounds)
    ]
    release = make_questions_release(tmp_path, questions, all_yes(questions))
    random = Random(groups)
    step = 0.2 / math.sqrt(len(questions))  # near what can be told from luck
    entries = [
        write_chances(
            tmp_path / f"m{number}.jsonl",
            [random.uniform(0.1, 0.6) + number * step for _ in questions],
        )
        for number in range(7)
    ]
    results, data = page_with_data(release, entries, tmp_path / "page", interval=interval)

    sheets = [sheet for name in sorted(data) if name.startswith("entries-") for sheet in data[name]]
    scores = {
        row["name"]: list(map(float, sheet["values"][0].split(",")))
        for row, sheet in zip(data[""]["rows"], sheets, strict=True)
    }
    places = list(zip(data["questions"]["groups"], data["questions"]["times"], strict=True))
    pairs = [each for each in results.boards[0].differences if each.metric == "brier"]
    gaps = [
        [
            {"size": one - other, "group": group, "time": time}
            for one, other, (group, time) in zip(
                *map(scores.get, pair.entries), places, strict=True
            )
        ]
        for pair in pairs
    ]
    options = json.dumps({"span": 1, "isBootstrap": interval == "bootstrap"})
    leads = in_node(f"(gaps) => leadOf(gaps, {options})", gaps)

    assert len(pairs) == len(list(combinations(entries, 2)))
    assert {each.clear for each in pairs} == {True, False}
    for pair, lead in zip(pairs, leads, strict=True):
        assert lead["isClear"] == pair.clear
        assert [lead["difference"], *lead["interval"]] == pytest.approx(
            [pair.difference, *pair.interval], abs=1e-9
        )
