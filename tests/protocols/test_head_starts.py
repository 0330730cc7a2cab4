"""What a team can see of an outcome before its forecast is due, or of the future before a cutoff."""

import pytest
from helpers.ideas import JULY, write_ideas_recipe
from helpers.releases import make_release, paper, some_papers, write_recipe, write_rows

import foreseal

ROUND = "round-2024-07"


@pytest.fixture
def round_of_ideas(ideas_server, tmp_path):
    """Score some titles in a round. July's papers k7x0, k7x1 and k7x2 are of the 1st, 10th and 19th."""

    def play(closes, *titles, scope=ROUND):
        times = f"[rounds.2024-07]\ndeadline = {closes}\ncloses = {closes}\n"
        recipe = write_ideas_recipe(tmp_path, tail=times + 'judge = "m"\nembedder = "words"\n')
        foreseal.build(recipe, release := tmp_path / "release")
        ideas = write_rows(tmp_path / "s", [{"id": JULY, "ideas": [{"title": t} for t in titles]}])
        foreseal.judge(release, ideas, tmp_path / "j", scope=scope, **ideas_server.judging)
        return lambda **options: foreseal.score(
            release, ideas, scope=scope, judgments=[tmp_path / "j"], allow_missing=True, **options
        ).results["forecast/ideas"]

    return play


@pytest.mark.parametrize(
    ("closes", "credited"),
    [
        ("2024-06-30T23:59:59Z", True),
        ("2024-07-01T00:00:00Z", False),
        ("2024-07-07T00:00:00Z", False),
        ("2024-07-01T01:00:00+02:00", True),
    ],
)
def test_a_paper_dated_by_the_close_earns_no_credit(closes, credited, round_of_ideas):
    result = round_of_ideas(closes, "k7x0=333")()
    assert (result.hit, result.multiplicity, result.too_early) == (
        credited / 2,
        credited / 2,
        not credited,
    )


def test_an_idea_that_loses_an_early_paper_may_take_a_later_one(round_of_ideas):
    result = round_of_ideas("2024-07-07T00:00:00Z", "k7x0 k7x0=333 k7x1=322")()
    assert (result.hit, result.soft, result.strict.means["hit"]) == (1 / 2, 7 / 18, 0)


def test_outside_its_round_an_episode_keeps_all_its_papers(round_of_ideas):
    result = round_of_ideas("2024-07-07T00:00:00Z", "k7x0=333", scope="extended")()
    assert (result.hit, result.too_early) == (1 / 4, 0)


def test_a_round_of_ideas_is_not_scored_without_the_dates_of_its_papers(round_of_ideas, tmp_path):
    score = round_of_ideas("2024-07-07T00:00:00Z", "k7x0=333")
    (tmp_path / "release/corpora/fruit.jsonl").unlink()
    with pytest.raises(foreseal.IncompleteError, match=r"corpora/fruit\.jsonl is absent"):
        score(verify=False)


@pytest.mark.parametrize(
    ("deadline", "days"),
    [("2024-07-01T00:00:00Z", 0), ("2024-07-01T00:00:01Z", 1), ("2024-07-04T00:00:00Z", 3)],
)
def test_a_late_deadline_says_how_many_days_it_shows(deadline, days, cli, tmp_path):
    times = f"[rounds.2024H2]\ndeadline = {deadline}\n"
    said = f"up to {days} of the 184 days"
    recipe = write_recipe(tmp_path / "open", corpus={"until": "2024-06-01"}, tail=times)
    assert (said in cli("build", recipe, "-o", tmp_path / "o").out) == bool(days)
    release = make_release(tmp_path, tail=times)
    foreseal.run(release, "uniform", tmp_path / "s", scope="round-2024H2")
    scored = cli("score", release, tmp_path / "s", "--scope", "round-2024H2")
    assert (scored.code, said in " ".join(scored.out.split())) == (0, bool(days))


def test_a_paper_whose_id_was_issued_after_the_cutoff_is_hidden(tmp_path):
    ids = ["2406.09999", "2407.09999", "cs/0406999", "PMC2407"]
    held = [paper(id, "2024-06-28", "fruit quince", text_date="2024-06-28") for id in ids]
    release = make_release(tmp_path, some_papers() + held)

    def found(**options):
        hits = foreseal.search(release, "quince", field="fruit", cutoff="2024-07-01", **options)
        return {hit.id for hit in hits.results}

    assert found(allow_later_text=True) == set(ids)
    assert found() == set(ids) - {"2407.09999"}
