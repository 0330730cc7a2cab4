"""Samples, points and cdfs, the log scale, the parts of WIS, and units, on a set of one's own."""

import math
import random
from array import array
from types import SimpleNamespace

import numpy as np
import pytest
import scoringrules
from helpers.forecast_hubs import run_script, scored_alike
from helpers.league import write_table
from helpers.questions import make_questions_release
from helpers.releases import read_rows, write_rows

import foreseal
from foreseal.protocols.questions.types import TYPES, quantities
from foreseal.protocols.questions.types.quantile_texts import spell_many
from foreseal.support.digits import significant

LEVELS = [0.1, 0.5, 0.9]
NATURAL = SimpleNamespace(quantiles=tuple(LEVELS), scale=None)


def released(folder, answers, type="number", each=(), **settings):
    """Questions q0, q1 and so on, with these answers. `each` has further keys for each."""
    own = [*each, *[{}] * len(answers)]
    questions = [
        {"id": f"q{n}", "type": type, "text": f"{n}?", **own[n]} for n in range(len(answers))
    ]
    rows = [{"id": f"q{n}", "answer": answer} for n, answer in enumerate(answers)]
    return make_questions_release(folder, questions, rows, **{"quantiles": LEVELS} | settings)


def entry(folder, key, *forecasts, name="entry"):
    rows = [{"id": f"q{n}", key: each} for n, each in enumerate(forecasts)]
    write_rows(folder / f"{name}.jsonl", rows)
    return folder / f"{name}.jsonl"


def quantiles(*values):
    return dict(zip(map(str, LEVELS), values, strict=True))


@pytest.mark.unit
@pytest.mark.parametrize("seed", range(20))
def test_crps_and_the_quantiles_of_samples_are_those_of_other_libraries(seed):
    draw = random.Random(seed)
    samples = [round(draw.gauss(0, 5)) for _ in range(draw.randint(1, 40))]
    outcome = draw.randint(-8, 8)
    theirs = scoringrules.crps_ensemble(outcome, np.array(samples, float), estimator="nrg")
    assert quantities.crps(NATURAL, samples, str(outcome)) == pytest.approx(float(theirs))
    assert quantities.quantiles_of(samples, LEVELS) == pytest.approx(np.quantile(samples, LEVELS))


@pytest.mark.unit
@pytest.mark.parametrize("seed", range(10))
def test_many_forecasts_score_to_the_last_bit_as_one_does(seed):
    draw = random.Random(seed)
    levels = tuple(sorted(n / 100 for n in draw.sample(range(1, 100), draw.randint(1, 23))))
    rules = SimpleNamespace(quantiles=levels, scale=None)
    question = SimpleNamespace(quantiles=())
    cases = [
        SimpleNamespace(
            question=question,
            answer=SimpleNamespace(answer=str(draw.randint(0, 99))),
            forecast=array("d", sorted(round(draw.uniform(0, 99), 2) for _ in levels)),
        )
        for _ in range(200)
    ]
    number = TYPES["number"]
    alone = [number.values(rules, question, each.answer.answer, each.forecast) for each in cases]
    assert number.all_values(rules, cases) == {key: [e[key] for e in alone] for key in alone[0]}


def test_wis_is_the_sum_of_its_three_parts(tmp_path):
    release = released(tmp_path, [5, 20, 44])
    given = entry(tmp_path, "quantiles", *[quantiles(10, 20, 30)] * 3)
    result = scored_alike(release, given)["questions/number"]
    parts = result.dispersion, result.overprediction, result.underprediction
    assert parts == pytest.approx((4 / 3, (2 * 5 + 15) / 9, (2 * 14 + 24) / 9))
    assert sum(parts) == pytest.approx(result.wis)


def test_levels_that_do_not_pair_up_have_no_parts(tmp_path):
    release = released(tmp_path, [5], quantiles=[0.1, 0.5])
    given = entry(tmp_path, "quantiles", {"0.1": 1, "0.5": 2})
    assert not scored_alike(release, given)["questions/number"].dispersion


def test_withheld_answers_give_away_no_part_and_no_lone_crps(tmp_path):
    release = released(tmp_path, list(range(60)), withhold=["all"])
    rows = [{"id": f"q{n}", "quantiles": quantiles(1, 2, 3)} for n in range(1, 60)]
    rows.append({"id": "q0", "samples": [1000]})
    result = foreseal.score(release, rows, private=tmp_path / "private").results["questions/number"]
    assert not any((result.dispersion, result.overprediction, result.underprediction, result.crps))


def test_the_log_scale(tmp_path):
    release = released(tmp_path, [math.e**2 - 1], scale="log")
    given = entry(tmp_path, "quantiles", quantiles(0, math.e - 1, math.e**3 - 1))
    result = scored_alike(release, given)["questions/number"]
    assert (result.wis, result.ae_median) == pytest.approx((2 * (0.2 + 0.5 + 0.1) / 3, 1))
    assert result.scale == "log"
    foreseal.leaderboard(release, [given], tmp_path / "page")
    assert "Weighted interval score, log scale" in (tmp_path / "page/index.html").read_text()

    given = entry(tmp_path, "quantiles", quantiles(-1, 0, 1))
    assert "-1 has no ln(1 + x)" in foreseal.check(release, given).problems[0]
    assert run_script(release, given).returncode == 2
    with pytest.raises(foreseal.InputError, match=r"-3 has no ln\(1 \+ x\)"):
        released(tmp_path / "other", [-3], scale="log")


@pytest.mark.parametrize(
    ("type", "forecast", "metric", "natural", "on_logs"),
    [
        ("samples", [0, 3], "crps", 1.5 - 0.75, math.log(2) - math.log(4) / 4),
        ("number", [0, 3], "crps", 1.5 - 0.75, math.log(2) - math.log(4) / 4),
        ("median", 3, "ae_median", 2, math.log(2)),
        ("mean", 3, "se_mean", 4, 4),
    ],
)
@pytest.mark.parametrize("scale", ["natural", "log"])
def test_each_form_has_its_score(type, forecast, metric, natural, on_logs, scale, tmp_path):
    release = released(tmp_path, [1], type, scale=scale)
    key = "samples" if type == "number" else type
    table = write_table(tmp_path / "entry.csv", [{"id": "q0", key: forecast}])
    for given in (entry(tmp_path, key, forecast), table):
        result = scored_alike(release, given)[f"questions/{type}"]
        assert getattr(result, metric) == pytest.approx(on_logs if scale == "log" else natural)


def test_samples_beside_quantiles_keep_no_question_out_of_the_ranking(tmp_path):
    release = released(tmp_path, [1, 2])
    one = entry(tmp_path, "samples", [0, 10], [0, 10], name="one")
    other = entry(tmp_path, "quantiles", quantiles(1, 5, 9), quantiles(1, 5, 9), name="other")
    [board] = foreseal.leaderboard(release, [one, other], tmp_path / "page").boards
    assert [(each.rank, each.scored) for each in board.standings] == [(1, 2), (1, 2)]
    assert foreseal.verify_page(tmp_path / "page", release=release)
    with pytest.raises(foreseal.InputError, match="no task here ranks by 'crps'"):
        foreseal.leaderboard(release, [one, other], tmp_path / "again", rank_by="crps")

    by_crps = released(tmp_path / "crps", [1, 2], dataset={"rank_by": "crps"})
    page = foreseal.leaderboard(by_crps, [one, other], tmp_path / "crps/page")
    assert [each.refused and "needs" in each.refused for each in page.entries] == [None, True]
    assert page.boards[0].metric == "crps"


def test_a_cdf_is_answered_by_the_outcome_itself(tmp_path):
    release = released(tmp_path, [0.5, 2, 7], "cdf", [{"options": [1, 2]}] * 3)
    stored = [each["answer"] for each in read_rows(release / "references/answers.jsonl")]
    assert stored == ["1", "2", "above"]
    given = entry(tmp_path, "cdf", *[{"1": 0.25, "2": 0.5}] * 3)
    total = (0.75**2 + 0.25) + (0.25**2 + 0.25) * 2
    assert scored_alike(release, given)["questions/cdf"].rps == pytest.approx(total / 3)


@pytest.mark.parametrize(
    ("type", "forecast", "cause"),
    [
        ("samples", [], "one or more numbers"),
        ("samples", [1, None], "None is not a finite number"),
        ("samples", [1, 1e200], "beyond the limit"),
        ("samples", [0] * 100_001, "limit of 100,000 samples"),
        ("mean", 1e60, "beyond the limit of 1e+50"),
        ("cdf", {"1": 0.5, "2": 0.4}, "may not decrease"),
        ("cdf", {"1": 0.5}, "no value for 2"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_an_invalid_forecast_is_told_why(type, forecast, cause, tmp_path):
    release = released(tmp_path, [1], type, [{"options": [1, 2]} if type == "cdf" else {}])
    [problem] = foreseal.check(release, entry(tmp_path, type, forecast)).problems
    assert cause in problem


def test_a_note_called_mean_or_samples_is_still_a_note(tmp_path):
    release = released(tmp_path, [20])
    rows = [{"id": "q0", "quantiles": quantiles(10, 20, 30), "mean": 3, "samples": 1000}]
    write_rows(tmp_path / "entry.jsonl", rows)
    result = scored_alike(release, tmp_path / "entry.jsonl")["questions/number"]
    assert result.wis == pytest.approx(4 / 3)


def test_a_column_of_units_keeps_scores_apart_and_one_of_levels_sets_them(tmp_path):
    each = [{"unit": "°C"}, {"unit": "km/h", "quantiles": "0.75|0.25"}]
    release = released(tmp_path, [20, 100], each=each)
    given = entry(tmp_path, "quantiles", quantiles(10, 20, 30), {"0.25": 0, "0.75": 100})
    results = scored_alike(release, given)
    assert {task: each.wis for task, each in results.items()} == pytest.approx(
        {"questions/number/°C": 4 / 3, "questions/number/km/h": 25}
    )
    assert foreseal.verify(release)


def test_a_unit_that_the_recipe_keeps_as_a_detail_stays_one(tmp_path):
    release = released(tmp_path, [20], each=[{"unit": "ward 3"}], details=["unit"])
    [question] = read_rows(release / "questions.jsonl")
    assert (question["details"], "unit" in question) == ({"unit": "ward 3"}, False)


# Small tables that were refused, or blamed on the wrong cause


def test_a_probability_column_answers_a_binary_question(tmp_path):
    release = released(tmp_path, ["yes", "no"], "binary")
    rows = [{"id": "q0", "probability": 0.8}, {"id": "q1", "probability": 0.4}]
    results = scored_alike(release, write_table(tmp_path / "entry.csv", rows))
    assert results["questions/binary"].brier == pytest.approx(0.1)


def test_an_option_is_found_with_or_without_its_point_zero(tmp_path):
    release = released(tmp_path, ["1.0"], "choice", [{"options": [0.5, 1.0, 1.5]}])
    given = write_table(tmp_path / "entry.csv", [{"id": "q0", "answer": "1.0"}])
    assert scored_alike(release, given)["questions/choice"].accuracy == 1


@pytest.mark.parametrize(
    ("type", "part", "value"),
    [("number", "quantile", "value"), ("choice", "option", "probability")],
)
def test_an_empty_level_or_option_is_called_that(type, part, value, tmp_path):
    release = released(tmp_path, [7], type, [{"options": [0.1, 7]} if type == "choice" else {}])
    rows = [{"id": "q0", part: cell, value: 0.5} for cell in ("0.1", "")]
    problems = foreseal.check(release, write_table(tmp_path / "entry.csv", rows)).problems
    assert any(f"entry.csv:3: q0: this row's `{part}` is empty" in each for each in problems)


def test_a_zones_short_name_is_not_blamed_on_the_year(tmp_path):
    with pytest.raises(foreseal.InputError, match=r"CET is a zone's short name.*\+02:00"):
        released(tmp_path, [1], each=[{"known_from": "2027-05-03 18:00 CET"}])


def test_answers_with_ids_name_the_questions_that_have_none(tmp_path):
    questions = [{"type": "binary", "text": "Does it rain?"}]
    with pytest.raises(foreseal.InputError, match=r"questions\.jsonl lacks the column 'id' and"):
        make_questions_release(tmp_path, questions, [{"id": "1", "answer": 1}])


@pytest.mark.parametrize("seed", range(5))
def test_a_page_spells_many_numbers_as_it_does_one(seed):
    draw = random.Random(seed)
    edges = [0.0, -0.0, 0.001, 0.00099996, 999.95, 999.96, 1000.0, 99999.5, 1e15, 1e100, 5e-324]
    drawn = (draw.uniform(-9, 9) * 10 ** draw.randint(-6, 7) for _ in range(20_000))
    values = [*edges, *(round(each, draw.randint(0, 9)) for each in drawn)]
    forecasts = [array("d", [each] * 3) for each in values]
    question = SimpleNamespace(quantiles=())
    alone = [TYPES["number"].spell_forecast(NATURAL, question, each) for each in forecasts]
    assert spell_many(NATURAL.quantiles, forecasts) == list(map("\t".join, alone))
    spelt = significant(np.array([math.nan, *values, -math.inf]), 5)
    assert spelt.split(",") == ["", *(f"{each:.5g}" for each in values), "-inf"]


def test_samples_are_pooled_by_their_quantiles(tmp_path):
    release = released(tmp_path, [5], "samples")
    members = [
        entry(tmp_path, "samples", [8, 2, 6, 4], name="four"),
        entry(tmp_path, "samples", [20, 10], name="two"),
    ]
    foreseal.ensemble(release, members, tmp_path / "pooled.jsonl")
    assert read_rows(tmp_path / "pooled.jsonl")[0]["samples"] == [6, 7, 13, 14]


def test_own_code_is_told_the_levels_and_may_return_an_array(tmp_path):
    def forecast(question, view):
        return dict.fromkeys(question.quantiles, 1) or np.array([1.0, 2.0])

    release = released(tmp_path, [5, 5], each=[{"type": "samples"}])
    foreseal.run(release, forecast, tmp_path / "mine.jsonl")
    samples, number = read_rows(tmp_path / "mine.jsonl")
    assert (samples["samples"], number["quantiles"]) == ([1, 2], quantiles(1, 1, 1))
