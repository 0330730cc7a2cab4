import os
from datetime import date, timedelta
from itertools import pairwise

import pytest
from filelock import FileLock
from helpers.formats import PAPERS, oai
from helpers.oai_server import Arxiv, one_a_page, scripted, serve_oai
from helpers.releases import DATA, all_papers, needs_data, tree, write_recipe

import foreseal
from foreseal.protocols.papers.harvest import oai as client
from foreseal.protocols.papers.sources.harvests import unsettled

FIRST = {"verb": "ListRecords", "metadataPrefix": "arXivRaw", "set": "cs:cs:CL"}


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setattr(client, "INTERVAL", 0.001)


def harvest(folder, answer, **options):
    with serve_oai(answer) as (url, log):
        foreseal.harvest(folder, set="cs:cs:CL", url=url, **options)
    return [query for _, query in log]


@pytest.mark.slow
def test_requests_are_three_seconds_apart_even_across_runs(cli, tmp_path):
    with serve_oai(one_a_page(PAPERS[:2])) as (url, log):
        command = ["harvest", "--set", "cs:cs:CL", "--url", url, "-o", tmp_path]
        assert "Fetched 2 records" in cli(*command).out
        with serve_oai(lambda query: oai([], error="noRecordsMatch")) as (url, later):
            assert cli(*command, "--url", url).code == 0
    waits = [after - before for (before, _), (after, _) in pairwise(log + later)]
    assert (len(waits), min(waits) >= 2.98) == (2, True)  # file times are coarse


@needs_data
def test_the_real_samples_replayed(tmp_path, monkeypatch):
    pauses = []
    monkeypatch.setattr(client.time, "sleep", pauses.append)
    raw = {path.name: path.read_bytes() for path in (DATA / "data/raw").glob("oai-*")}
    first = raw["oai-2026-arXivRaw-token.xml"]
    replies = [first, raw["oai-2015-error-badResumptionToken.xml"], first]
    replies += [
        (503, {"Retry-After": "10"}, raw["oai-2018-503-retry-after.html"]),
        raw["oai-2015-arXivRaw-token.xml"],
    ]
    queries = harvest(tmp_path / "h", scripted(replies, lambda query: oai(PAPERS)))
    token = "verb%3DListRecords%26metadataPrefix%3DarXivRaw%26from%3D2026-10-12%26until%3D2026-10-12%26set%3Dcs%26skip%3D1300"
    assert [query.get("resumptionToken") for query in queries] == [
        None,
        token,
        None,
        token,
        token,
        "726959|1001",
    ]
    assert 9.5 < pauses[4] <= 10
    (tmp_path / "none").write_text("")
    papers = {
        row["id"]: row["date"]
        for row in all_papers(tmp_path / "b", tmp_path / "h", tmp_path / "none")
    }
    assert (len(papers), papers["2601.00765"]) == (4 + 6 + 3, "2026-01-02")


def test_a_harvest_is_a_source_and_can_be_updated(hasty, tmp_path):
    queries = harvest(tmp_path / "h", one_a_page(PAPERS[:2], "2026-11-20"))
    assert queries == [FIRST, {"verb": "ListRecords", "resumptionToken": "skip%3D1"}]
    with pytest.raises(foreseal.InputError, match="the harvest is of 2026-11-20"):
        all_papers(tmp_path / "early", tmp_path / "h")
    revised = PAPERS[0] | {"abstract": "A later text", "text_date": "2026-11-25"}
    assert harvest(tmp_path / "h", one_a_page([revised, PAPERS[2]]))[0] == FIRST | {
        "from": "2026-11-19"
    }
    assert all_papers(tmp_path / "b", tmp_path / "h") == PAPERS  # the lowest version's text stays
    (tmp_path / "h/page-000002.xml.gz").unlink()
    with pytest.raises(foreseal.InputError, match=r"page-000002\.xml\.gz is missing"):
        all_papers(tmp_path / "holed", tmp_path / "h")


def test_a_harvest_that_starts_too_late_is_refused_as_a_source(hasty, tmp_path):
    assert (
        harvest(tmp_path / "h", one_a_page(PAPERS), since="1 Jan 2020")[0]["from"] == "2020-01-01"
    )
    with pytest.raises(foreseal.InputError, match="starts on 2020-01-01"):
        all_papers(tmp_path / "b", tmp_path / "h")


@pytest.mark.parametrize(
    "fault",
    [(500, {}, ""), (429, {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}, ""), "<html>Sorry</html>", oai(PAPERS)[:-30], (200, {"Content-Length": 9999}, "<OAI"), oai([], error="badResumptionToken"), oai([], error="noRecordsMatch")],
    ids=["500", "429", "html", "cut page", "cut reply", "expired token", "empty in the middle"],
)  # fmt: skip
def test_a_passing_fault_loses_no_paper(fault, hasty, tmp_path):
    harvest(tmp_path / "h", scripted([None, fault, None, fault], one_a_page(PAPERS)))
    assert all_papers(tmp_path / "b", tmp_path / "h") == PAPERS


@pytest.mark.parametrize(
    "fault", [(503, {}, ""), (503, {"Retry-After": "86400"}, ""), (403, {}, "")]
)
def test_a_lasting_fault_leaves_an_unfinished_harvest_that_resumes(fault, hasty, tmp_path):
    with pytest.raises(foreseal.IncompleteError, match="to resume"):
        harvest(tmp_path / "h", scripted([None, None] + [fault] * 99, one_a_page(PAPERS)))
    if fault[1]:
        with pytest.raises(foreseal.IncompleteError, match="try again in 1,440 minutes"):
            harvest(tmp_path / "h", one_a_page(PAPERS))
        os.utime(tmp_path / "h/harvest.json")  # a day later
    for number, source in enumerate((tmp_path / "h", tmp_path / "h/*")):
        with pytest.raises(foreseal.InputError, match="unfinished"):
            all_papers(tmp_path / str(number), source)
    assert harvest(tmp_path / "h", one_a_page(PAPERS)) == [
        {"verb": "ListRecords", "resumptionToken": "skip%3D2"}
    ]
    assert all_papers(tmp_path / "b", tmp_path / "h/*") == PAPERS


def test_pages_that_go_round_in_a_circle_end_the_run(hasty, tmp_path):
    with pytest.raises(foreseal.IncompleteError, match="circle"):
        harvest(tmp_path, lambda query: oai(PAPERS, token="again"))


def test_wrong_sets_and_folders_are_refused(hasty, tmp_path):
    with serve_oai(scripted([oai([], error="noRecordsMatch")], one_a_page(PAPERS))) as (url, _):
        with pytest.raises(foreseal.InputError, match="sets look like"):
            foreseal.harvest(tmp_path / "h", set="cs.CL", url=url)
        foreseal.harvest(tmp_path / "h", set="cs:cs:CL", url=url)
        before = tree(tmp_path)
        with pytest.raises(foreseal.InputError, match="a harvest of cs:cs:CL"):
            foreseal.harvest(tmp_path / "h", set="math", url=url)
        with pytest.raises(foreseal.InputError, match="holds other files"):
            foreseal.harvest(tmp_path, set="math", url=url)
    assert tree(tmp_path) == before


def test_two_harvests_with_a_hole_between_them_do_not_build(hasty, tmp_path):
    harvest(tmp_path / "old", one_a_page(PAPERS[:1], "2022-06-01"))
    harvest(tmp_path / "new", one_a_page(PAPERS[1:]), since="2026-01-01")
    with pytest.raises(foreseal.InputError, match="papers from 2022-06-01 are needed"):
        all_papers(tmp_path / "b", tmp_path / "old", tmp_path / "new")


def test_a_second_harvest_into_a_busy_folder_is_refused(tmp_path):
    with (
        FileLock(tmp_path / ".lock"),
        pytest.raises(foreseal.IncompleteError, match="another harvest"),
    ):
        harvest(tmp_path, one_a_page(PAPERS[:1]))


@pytest.mark.parametrize("pause", [timedelta(seconds=5), timedelta(days=2)], ids=str)
def test_a_revision_between_two_runs_loses_no_paper(pause, hasty, tmp_path):
    arxiv = Arxiv(PAPERS, ["2026-01-01", "2026-02-02", "2026-02-02"], "2026-12-20T10:00")
    with pytest.raises(foreseal.IncompleteError):
        harvest(tmp_path / "h", scripted([None, None, (403, {}, "")], arxiv))
    arxiv.revise(PAPERS[1], pause)
    assert harvest(tmp_path / "h", arxiv)[0] == FIRST | {"from": "2026-02-02"}
    assert all_papers(tmp_path / "b", tmp_path / "h") == PAPERS


@pytest.mark.parametrize(
    ("now", "pause"),
    [("2026-12-20T23:59:58", timedelta(seconds=3)), ("2026-12-20T02:00", timedelta(hours=1))],
    ids=["the token expires", "a long wait"],
)
def test_a_revision_within_a_run_loses_no_paper(now, pause, hasty, tmp_path):
    arxiv, calls = Arxiv(PAPERS, ["2026-01-01", "2026-02-02", "2026-02-02"], now), []

    def revising(query):
        calls.append(query)
        if len(calls) == 3:
            arxiv.revise(PAPERS[1], pause)
        return arxiv(query)

    assert harvest(tmp_path / "h", revising)[3] == FIRST | {"from": "2026-02-02"}
    assert all_papers(tmp_path / "b", tmp_path / "h") == PAPERS


def test_an_expired_token_that_names_no_day_starts_the_pass_over(hasty, tmp_path):
    first = oai(PAPERS[:1], "2026-12-19", "skip%3D1").replace(
        "<resumptionToken>", "<resumptionToken expirationDate='2026-12-20T00:00:00Z'>"
    )
    with pytest.raises(foreseal.IncompleteError):
        harvest(tmp_path / "h", scripted([first, (403, {}, "")], None))
    assert harvest(tmp_path / "h", one_a_page(PAPERS, "2026-12-20"))[1] == FIRST
    assert all_papers(tmp_path / "b", tmp_path / "h") == PAPERS


def test_a_start_before_the_first_datestamp_gets_its_own_reason(hasty, tmp_path):
    arxiv = Arxiv(PAPERS, ["2026-01-01"] * 3, "2026-12-20T10:00")
    with pytest.raises(foreseal.InputError, match=r"start date too early.*leave out --from"):
        harvest(tmp_path, arxiv, since="1991-01-01")
    assert len(harvest(tmp_path, arxiv)) == 3


UNTIL = date(2026, 12, 1)


@pytest.mark.parametrize("source", ["", "deep/h", "deep/h/page-000001.xml.gz"])
def test_the_settling_time_counts_from_the_harvest_or_its_update(source, hasty, tmp_path):
    for day in ("2026-12-01", "2026-12-14"):
        harvest(tmp_path / "deep/h", one_a_page(PAPERS[:1], day))
        why = unsettled([tmp_path / source], UNTIL)
        assert why.startswith(f"{tmp_path}/deep/h: the harvest is of {day}")
        assert "from 2026-12-15 on" in why
    harvest(tmp_path / "deep/h", one_a_page(PAPERS[:1], "2026-12-15"))
    assert unsettled([tmp_path / source], UNTIL) is None


@pytest.mark.parametrize(
    ("name", "since", "is_settled"),
    [("cs:cs:CL", "2026-12-02", True), ("cs:cs:CL", "2026-12-10", False), ("math", None, False)],
    ids=["it follows on", "it leaves a hole", "another set"],
)
def test_a_later_harvest_settles_an_early_one_only_if_it_follows_on(
    name, since, is_settled, hasty, tmp_path
):
    harvest(tmp_path / "early", one_a_page(PAPERS[:1], "2026-12-02"))
    with serve_oai(one_a_page(PAPERS[1:2], "2026-12-20")) as (url, _):
        foreseal.harvest(tmp_path / "late", set=name, since=since, url=url)
    assert (unsettled([tmp_path / "late", tmp_path / "early"], UNTIL) is None) == is_settled


def test_a_harvest_on_the_hub_is_held_to_its_day_too(hasty, hub, tmp_path):
    harvest(tmp_path, one_a_page(PAPERS[:1], "2026-12-02"))
    (tmp_path / ".lock").unlink(missing_ok=True)
    foreseal.seal(tmp_path)
    foreseal.publish(tmp_path, "lab/papers", tag="v1")
    assert "the harvest is of 2026-12-02" in unsettled(["hf://datasets/lab/papers@v1"], UNTIL)


def test_a_build_waits_for_a_harvest_made_two_weeks_after_until(hasty, tmp_path):
    harvest(tmp_path / "h", one_a_page(PAPERS[:1], "2025-01-01"))
    recipe = write_recipe(tmp_path / "in", dataset={"synthetic": False})
    sources = [tmp_path / "h", tmp_path / "in/papers.jsonl"]
    with pytest.raises(foreseal.InputError, match="the harvest is of 2025-01-01"):
        foreseal.build(recipe, tmp_path / "out", sources=sources)
    assert foreseal.build(recipe, tmp_path / "out", sources=sources, allow_recent=True).papers
