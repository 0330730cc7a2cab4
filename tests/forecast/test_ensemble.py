import pytest
from helpers.questions import make_questions_release, write_forecast
from helpers.releases import read_rows, write_rows

import foreseal

SAW, AXE = (f"tools/forecast/trend/2024H1/{each}" for each in ("saw", "axe"))


def test_forecasts_are_pooled_by_their_weighted_mean(pristine, cli, tmp_path):
    rival = "tools/forecast/comparison/2024H1"
    rows = [{"id": SAW, "p_gain": 0.2}, {"id": rival, "probabilities": {"saw": 1, "axe": 0}}]
    one, two = write_rows(tmp_path / "one", rows), tmp_path / "two.csv"
    two.write_text(f"id,option,probability\n{SAW},gain,60%\n{rival},saw,0\n{rival},axe,1\n")
    result = cli("ensemble", pristine, one, two, "--weight", 3, "--weight", 1, "-o", tmp_path / "s")
    assert "Wrote 2 forecasts" in result.out
    comparison, trend = read_rows(tmp_path / "s")
    assert comparison["probabilities"] == {"saw": 0.75, "axe": 0.25}
    assert trend == {"id": SAW, "p_gain": pytest.approx(0.3), "forecaster": "ensemble"}


def test_a_privileged_member_makes_the_pool_privileged(pristine, tmp_path):
    for name in "uniform", "ewma":
        foreseal.run(pristine, name, tmp_path / name)
    foreseal.ensemble(pristine, [tmp_path / "uniform", tmp_path / "ewma"], tmp_path / "s")
    assert foreseal.score(pristine, tmp_path / "s").privileged


def test_members_must_cover_the_same_questions(pristine, tmp_path):
    one = write_rows(tmp_path / "one", [{"id": SAW, "p_gain": 0.2}, {"id": AXE, "p_gain": 0.9}])
    two = write_rows(tmp_path / "two", [{"id": SAW, "p_gain": 0.4}])
    with pytest.raises(foreseal.InputError, match=f"two: no forecast for {AXE}"):
        foreseal.ensemble(pristine, [one, two], tmp_path / "s")
    assert foreseal.ensemble(pristine, [one, two], tmp_path / "s", allow_missing=True).partial == 1
    assert [row["p_gain"] for row in read_rows(tmp_path / "s")] == pytest.approx([0.9, 0.3])


def test_every_type_of_question_is_pooled(tmp_path):
    release = make_questions_release(tmp_path)
    low, middle, high = (write_forecast(release, tmp_path / str(n), n) for n in (0.2, 0.4, 0.6))
    foreseal.ensemble(release, [low, high], tmp_path / "s")
    for ours, theirs in zip(read_rows(tmp_path / "s"), read_rows(middle), strict=True):
        key = list(ours)[1]
        assert ours[key] == pytest.approx(theirs[key])


def test_what_cannot_be_pooled_is_refused(pristine, ideas_release, tmp_path):
    for name in "ab":
        foreseal.run(ideas_release, lambda question, view: [{"title": "T"}], tmp_path / name)
        foreseal.run(pristine, "uniform", tmp_path / name.upper().rjust(2, "u"))
    ideas, even = [tmp_path / "a", tmp_path / "b"], [tmp_path / "uA", tmp_path / "uB"]
    for release, members, output, weights, message in [
        (ideas_release, ideas, "s", (), "only numbers have a mean"),
        (pristine, even[:1], "s", (), "at least two"),
        (pristine, even, "s", (1,), "give 2 weights"),
        (pristine, even, "s", (1, float("nan")), "give 2 weights"),
        (pristine, even, "uA", (), "one of the submissions"),
        (pristine, ideas, "s", (), "has no question"),
    ]:
        with pytest.raises(foreseal.InputError, match=message):
            foreseal.ensemble(release, members, tmp_path / output, weights=weights)
    assert not (tmp_path / "s").exists()
