"""What a forecaster sees of a question set's documents, by every route."""

import asyncio
import gzip
import json
from datetime import date

import mcp
import pytest
from helpers.agents import fill
from helpers.corpus import days, document, found, make_corpus_release, news, question
from helpers.datasets import save
from helpers.evaluator import assert_scores_agree
from helpers.model_server import completion, search
from helpers.releases import DATA, needs_data, read_rows

import foreseal
from foreseal import CheckError, InputError
from foreseal.forecast.desk import open_desk
from foreseal.forecast.handout import Handout
from foreseal.forecast.search import index, stored
from foreseal.forecast.serve import mcp_server
from foreseal.release.reader import open_release

CUTOFF = "2024-03-10"
UNDATED = '{ date = "published", text = "body" }'
CAPTURED = '{ date = "published", text = "body", text_date = "seen" }'


@pytest.fixture(scope="module")
def valley(tmp_path_factory):
    return make_corpus_release(tmp_path_factory.mktemp("valley"))


def test_search_ends_before_the_cutoff(cli, valley):
    assert found(valley, CUTOFF) == days(1, 10)
    assert found(valley, CUTOFF, start_date="2024-03-05", end_date="2999-01-01") == days(5, 10)
    assert found(valley, "2024-03-01") == set()
    assert "d4  2024-03-04  Day 4" in cli("search", valley, "4", "--cutoff", CUTOFF).out


def captured():
    """Every third text was captured a week after its date."""
    return [
        each | {"seen": f"2024-03-{day + 7 * (day % 3 == 0):02}"}
        for day, each in enumerate(news(range(1, 22)), 1)
    ]


@pytest.mark.parametrize("allow_later_text", [False, True])
def test_the_index_on_disk_scores_as_rank_bm25_does(tmp_path, monkeypatch, allow_later_text):
    monkeypatch.setattr(index, "SEGMENT", 4)
    release = make_corpus_release(tmp_path, captured(), columns=CAPTURED)
    for day in (2, 8, 9, 15, 30):
        options = {"cutoff": date(2024, 3, day), "allow_later_text": allow_later_text}
        fast, reference = (
            foreseal.search(release, "rain day bridge rain", engine=engine, **options).results
            for engine in ("fast", "reference")
        )
        assert [each.id for each in fast] == [each.id for each in reference] != []
        assert [each.score for each in fast] == pytest.approx([each.score for each in reference])


def test_text_that_was_captured_later_is_hidden_until_then(tmp_path):
    release = make_corpus_release(tmp_path, captured(), columns=CAPTURED)
    assert found(release, CUTOFF) == days(1, 10) - {"d3", "d6", "d9"}
    assert "d3" in found(release, "2024-03-11")
    assert found(release, CUTOFF, allow_later_text=True) == days(1, 10)
    report = foreseal.export(release, tmp_path / "out", cutoff=CUTOFF, allow_later_text=True)
    assert (report.papers, report.revised) == (9, 3)


def test_a_revision_that_a_table_states_outweighs_the_recipes_word(tmp_path):
    revised = document("revised", 2, "A report, with an update", text_date="2024-03-15")
    release = make_corpus_release(tmp_path, [*news(), revised])
    assert found(release, CUTOFF) == days(1, 10)
    assert "revised" in found(release, "2024-03-16")


def reads_the_view(question, view):
    return len(view.documents) / 100


def test_undated_text_is_refused_by_every_route(tmp_path, server):
    release = make_corpus_release(tmp_path, columns=UNDATED)
    for route in (
        lambda: found(release, CUTOFF),
        lambda: foreseal.export(release, tmp_path / "out", cutoff=CUTOFF),
        lambda: foreseal.serve(release, tmp_path / "s", cutoff=CUTOFF),
        lambda: foreseal.run(release, reads_the_view, tmp_path / "s"),
        lambda: foreseal.run(release, None, tmp_path / "s", model=server.model()),
    ):
        with pytest.raises(InputError, match="--allow-later-text"):
            route()
    assert found(release, "2999-01-01") == days(1, 29)
    foreseal.run(release, reads_the_view, tmp_path / "s", allow_later_text=True)
    save(tmp_path / "s.csv", read_rows(tmp_path / "s"))
    for name in ("s", "s.csv"):
        assert assert_scores_agree(release, tmp_path / name)["later_text"]


def test_your_own_code_gets_the_documents_before_each_cutoff(valley, tmp_path):
    def forecast(question, view):
        assert view.cutoff == question.cutoff
        assert [each.date.day for each in view.documents] == list(range(1, view.cutoff.day))
        assert view.documents[-1] == view.documents[:][-1]
        [hit] = view.search("number 7", k=1)
        assert view.document(hit.id).text == news()[6]["body"]
        for hidden in ("d20", "nothing"):
            with pytest.raises(KeyError):
                view.document(hidden)
        with pytest.raises(IndexError):
            view.documents[view.cutoff.day - 1]
        return reads_the_view(question, view)

    foreseal.run(valley, forecast, tmp_path / "s.jsonl")
    assert {row["p"] for row in read_rows(tmp_path / "s.jsonl")} == {0.09, 0.19}


def test_the_index_is_built_once_and_few_are_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("FORESEAL_CACHE", str(tmp_path / "cache"))
    built = []
    write = stored.write_index
    monkeypatch.setattr(stored, "write_index", lambda *given: built.append(write(*given)))
    release = make_corpus_release(tmp_path)
    foreseal.run(release, "no-skill", tmp_path / "a")
    foreseal.export(release, tmp_path / "out", cutoff=CUTOFF)
    assert not built
    foreseal.run(release, reads_the_view, tmp_path / "b")
    foreseal.resolve(release, tmp_path / "next", version="2")
    assert found(release, CUTOFF) < found(tmp_path / "next", "2024-03-20")
    assert len(built) == 1
    for last in range(2, 7):
        found(make_corpus_release(tmp_path / str(last), news(range(1, last))), CUTOFF)
    assert len(list((tmp_path / "cache/indexes").glob("*/"))) == 4


def test_a_changed_corpus_is_not_searched_though_its_index_is_there(tmp_path):
    release = make_corpus_release(tmp_path)
    path = release / "corpora/documents-0000.jsonl"

    def spoil(question, view):
        view.search("rain")
        path.write_bytes(path.read_bytes().replace(b"valley", b"future"))
        return len(view.search("report")) / 100

    with pytest.raises(foreseal.ForesealError, match="it changed while it was being read"):
        foreseal.run(release, spoil, tmp_path / "s")
    with pytest.raises(CheckError, match="its SHA-256 is"):
        found(release, CUTOFF, "nothing")


def opening(id):
    function = {"name": "get_document", "arguments": json.dumps({"document_id": id})}
    return completion(calls=[{"id": "c2", "type": "function", "function": function}])


def test_a_model_searches_reads_and_forecasts(valley, server, tmp_path):
    def script(request):
        steps = [search(query="number 7", end_date="2999-01-01"), opening("d7"), opening("d25")]
        turn = len(request["messages"]) // 2
        return steps[turn] if "tools" in request else '{"p": 0}'

    server.usual = script
    options = {"model": server.model(), "search_budget": 1, "questions": ["rain-10"]}
    assert foreseal.run(valley, dry_run=True, **options).estimate.most_calls == 4
    report = foreseal.run(valley, None, tmp_path / "s.jsonl", **options)
    assert (report.manifest.searches, report.paid_calls) == (1, 4)
    assert read_rows(tmp_path / "s.jsonl")[0]["p"] == 0
    [transcript] = read_rows(tmp_path / "s.jsonl.run/transcripts.jsonl")
    assert max(each["date"] for each in transcript["retrieved"]) < CUTOFF
    said = json.dumps(transcript["calls"])
    assert f"Day 7, 2024-03-07\\n\\n{news()[6]['body']}" in json.dumps(transcript["calls"][-1])
    assert "number 25" not in said

    closed = foreseal.run(valley, "agent", tmp_path / "t", model=server.model(), evidence="closed")
    assert (closed.manifest.searches, closed.paid_calls) == (0, 6)


def sitting(release, output, script, cutoff=CUTOFF):
    handout = Handout.of_one_cutoff(open_release(release), cutoff, None, None, False, ())

    async def session(desk):
        async with mcp.Client(mcp_server(desk)) as client:
            return await script(client)

    with open_desk(handout, output, "mcp", 2) as desk:
        return asyncio.run(session(desk))


def test_only_a_found_document_opens_and_still_does_after_a_restart(tmp_path):
    long = document("long", 3, "harvest " * 4000, url="https://example.org/a")
    release = make_corpus_release(tmp_path, [*news(), long])

    def call(tool, **arguments):
        arguments = {"question_id": "rain-10"} | arguments
        return sitting(release, tmp_path / "s", lambda client: client.call_tool(tool, arguments))

    assert call("get_document", document_id="long").is_error
    call("search", query="harvest")
    start = call("get_document", document_id="long").structured_content
    end = call("get_document", document_id="long", offset=start["next_offset"]).structured_content
    assert (start["text"] + end["text"], end["next_offset"]) == (long["body"], None)
    assert (start["url"], start["date"]) == (long["url"], "2024-03-03")
    assert call("get_document", document_id="long", question_id="market-10").is_error
    assert call("get_document", document_id="long", offset=-1).is_error
    later, absent = (call("get_document", document_id=id).content[0].text for id in ("d15", "d99"))
    assert later.replace("d15", "d99") == absent


def all_that_an_agent_sees(release, folder, cutoff):
    """It answers each question over MCP, after searching for its words and opening what it finds."""

    async def script(client):
        seen = [client.instructions, (await client.list_tools()).model_dump_json()]

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            seen.append(result.structured_content)
            return seen[-1]

        for id in [each["id"] for each in (await call("list_questions"))["questions"]]:
            asked = await call("get_question", question_id=id)
            for dates in ({}, {"start_date": "2024-03-04", "end_date": "2999-01-01"}):
                hits = await call("search", question_id=id, query=asked["text"], **dates)
                assert hits["papers"]
                for hit in hits["papers"]:
                    await call("get_document", question_id=id, document_id=hit["id"])
            await call("answer", question_id=id, forecast=fill(asked["form"], json.dumps(seen)))
        return seen

    seen = sitting(release, folder / "s.jsonl", script, cutoff)
    assert foreseal.score(release, folder / "s.jsonl", cutoff=cutoff).missing == 0
    foreseal.export(release, folder / "out", cutoff=cutoff)
    exported = {path.name: path.read_bytes() for path in (folder / "out").rglob("*.*")}
    scores = foreseal.search(release, "the of model report rain", cutoff=cutoff, k=50).results
    return seen, exported, scores


def assert_later_documents_change_nothing(folder, documents, cutoff, **settings):
    def other(each):
        words = "Will there be rain? The model agents retrieval will be, yes. " * 3
        return each | {"id": f"0{each['id']}", "title": "Spoiler", "body": words + "novelword"}

    changed = [each if each["published"] < cutoff else other(each) for each in documents]
    assert changed != documents
    fewer = [each for each in documents if each["published"] < cutoff]
    views = [
        all_that_an_agent_sees(make_corpus_release(home, given, **settings), home, cutoff)
        for home, given in zip(
            (folder / n for n in "abc"), (documents, changed, fewer), strict=True
        )
    ]
    assert views[0] == views[1] == views[2]


def test_changing_every_later_document_changes_nothing_that_an_agent_sees(tmp_path):
    assert_later_documents_change_nothing(tmp_path, news(), CUTOFF)


@needs_data
@pytest.mark.slow
def test_own_questions_over_real_papers_are_answered_through_mcp(tmp_path):
    papers = [
        {"id": row["id"], "published": row["date"], "title": row["title"], "body": row["abstract"]}
        for path in sorted((DATA / "data/cs-cl").iterdir())
        for row in map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
    ]
    asked = [
        question(name, 10, text=f"Will a paper on {name} appear?", cutoff="2025-01-01")
        | {"known_from": "2025-01-02"}
        for name in ("retrieval", "agents")
    ]
    assert len(papers) > 100_000
    assert_later_documents_change_nothing(tmp_path, papers, "2025-01-01", questions=asked)
