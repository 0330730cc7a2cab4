import random

import pytest
from helpers.releases import needs_data, read_rows, write_rows

import foreseal


@needs_data
@pytest.mark.slow
def test_200_entries_on_real_papers_give_a_small_page_and_linear_results(cs_cl, tmp_path):
    """The forecasts are random, and so as long to write down as any."""
    draw, questions = random.Random(0), read_rows(cs_cl / "questions.jsonl")

    def forecast(question):
        if question["task"] == "trend":
            return {"id": question["id"], "p_gain": draw.random()}
        weights = {each: draw.random() for each in question["directions"]}
        chances = {each: weight / sum(weights.values()) for each, weight in weights.items()}
        return {"id": question["id"], "probabilities": chances}

    entries = [
        write_rows(tmp_path / f"team-{n}.jsonl", map(forecast, questions)) for n in range(200)
    ]
    for count in (20, 200):
        page = foreseal.leaderboard(cs_cl, entries[:count], tmp_path / str(count), pairs="leader")
        assert len(page.boards[0].standings) == count
    few, many = ((tmp_path / name / "results.json").stat().st_size for name in ("20", "200"))
    assert many < 11 * few
    assert (tmp_path / "200/index.html").stat().st_size < 5_000_000
