"""A harvest also fetches each revised paper's first text. The server is a stand-in on loopback."""

import time
from itertools import pairwise

import pytest
from helpers.formats import atom, oai
from helpers.oai_server import serve_oai
from helpers.releases import all_papers

import foreseal
from foreseal.protocols.papers.harvest import first_versions
from foreseal.protocols.papers.harvest import oai as client

LATEST = [
    {"id": f"2301.0000{n}", "date": "2023-01-05", "text_date": "2024-06-01" if n else "2023-01-05",
     "title": f"A paper {n}", "abstract": "With hindsight" if n else "As it was", "categories": ["cs.CL", "cs.AI"]}
    for n in range(6)
]  # fmt: skip
FIRST = {
    f"{each['id']}v1": each | {"text_date": each["date"], "abstract": "As it was", "categories": ["cs.IR"]}
    for each in LATEST
}  # fmt: skip
ERROR = (
    "<feed><entry><id>http://arxiv.org/api/errors#incorrect_id_format</id><title>Error</title>"
    "<summary>{}</summary></entry></feed>"
)


class Api:
    """`fault` may give another reply, from the ids that were asked for."""

    def __init__(self, fault=lambda ids: None):
        self.fault, self.asked, self.times = fault, [], []

    def __call__(self, query):
        ids = query["id_list"].split(",")
        self.asked.append(ids)
        self.times.append(time.monotonic())
        return self.fault(ids) or atom([FIRST[id] for id in ids[: int(query["max_results"])]])


@pytest.fixture(autouse=True)
def hasty(monkeypatch):
    monkeypatch.setattr(client, "INTERVAL", 0.001)
    monkeypatch.setattr(first_versions, "IDS_A_REQUEST", 2)


def harvest(folder, api):
    with serve_oai(lambda query: oai(LATEST, "2030-01-01"), api) as (url, log):
        return foreseal.harvest(folder / "papers", set="cs:cs:CL", url=url), log


def built(folder):
    return all_papers(folder / "build", folder / "papers")


def test_a_fresh_harvest_has_no_later_text(tmp_path):
    report, _ = harvest(tmp_path, api := Api())
    assert (report.first_versions, report.without_first_version) == (5, ())
    assert sorted(id for ids in api.asked for id in ids) == sorted(FIRST)[1:]
    found = {(p["abstract"], p["text_date"], tuple(p["categories"])) for p in built(tmp_path)}
    assert found == {("As it was", "2023-01-05", ("cs.CL", "cs.AI"))}


def test_both_services_share_one_rate(tmp_path, monkeypatch):
    monkeypatch.setattr(client, "INTERVAL", 0.1)
    _, log = harvest(tmp_path, api := Api())
    times = [log[-1][0], *api.times]
    assert len(times) == 4 and all(later - each >= 0.1 for each, later in pairwise(times))


def test_an_outage_loses_nothing_and_nothing_is_asked_for_twice(tmp_path):
    with pytest.raises(foreseal.IncompleteError, match="resume"):
        harvest(tmp_path, Api(lambda ids: "2301.00003v1" in ids and (503, {}, "")))
    report, _ = harvest(tmp_path, api := Api())
    assert (report.first_versions, api.asked[0][0]) == (3, "2301.00003v1")
    assert harvest(tmp_path, api := Api())[0].first_versions == len(api.asked) == 0


@pytest.mark.parametrize(
    "reply",
    [(400, {}, ERROR.format("incorrect id format for 2301.00005v1")), atom(LATEST[5:]), atom([])],
    ids=["an error", "the latest version", "no entry"],
)
def test_a_paper_whose_first_version_is_not_given_keeps_its_later_date(reply, tmp_path):
    report, _ = harvest(tmp_path, Api(lambda ids: "2301.00005v1" in ids and reply))
    assert (report.first_versions, report.without_first_version) == (4, ("2301.00005",))
    assert [each["text_date"] for each in built(tmp_path)][-2:] == ["2023-01-05", "2024-06-01"]


def test_an_error_that_names_no_paper_stops_the_harvest(tmp_path):
    with pytest.raises(foreseal.IncompleteError, match="it is down"):
        harvest(tmp_path, Api(lambda ids: ERROR.format("it is down")))


@pytest.mark.parametrize(
    ("oai_url", "api"),
    [("https://oaipmh.arxiv.org/oai", first_versions.API), ("http://127.0.0.1:9/x/oai", "http://127.0.0.1:9/api/query")],
)  # fmt: skip
def test_a_harvest_of_another_server_never_turns_to_arxiv(oai_url, api):
    assert first_versions._api_beside(oai_url) == api
