"""Reports as a notebook shows them, and per-question results without a file."""

import copy
import csv
import math
import sys

import msgspec
import pytest
from bs4 import BeautifulSoup
from helpers.ideas import monthly_papers, write_ideas_recipe
from helpers.pages import yes_release
from helpers.questions import (
    make_open_questions_release,
    make_questions_release,
    play_round,
    write_forecast,
)
from helpers.quizzes import INDEXES, colours, make_quiz
from helpers.releases import read_rows, write_rows

import foreseal

MARKUP = '<img src=x onerror="alert(1)">'
OUR_TAGS = {"div", "h4", "p", "ul", "li", "table", "caption", "thead", "tbody", "tr", "th", "td"}


def shown(report):
    soup = BeautifulSoup(report._repr_html_(), "html.parser")
    assert {tag.name for tag in soup.find_all()} <= OUR_TAGS
    return soup


def alerts(report):
    return [each.text for each in shown(report).find_all(role="alert")]


def cells(report):
    return [[cell.text for cell in row.children] for row in shown(report).find_all("tr")]


def chances(p, count=12):
    return [{"id": f"q{n}", "p": p} for n in range(count)]


@pytest.fixture(scope="module")
def yes(tmp_path_factory):
    return yes_release(tmp_path_factory.mktemp("yes"))


@pytest.fixture
def hidden(tmp_path):
    """A release, an entry for it, and its private folder."""
    release = make_quiz(tmp_path, {"test.jsonl": colours(40)}, withhold=["test"], **INDEXES)
    entry = [{"id": row["id"], "answer": "red"} for row in read_rows(release / "questions.jsonl")]
    return release, entry, tmp_path / "private"


def test_a_score_has_a_row_for_each_metric(yes):
    entry = [*chances(0.8, 11), {"id": "q11", "p": 0}]
    report = foreseal.score(yes, entry, by=["type"])
    rows = {row[0]: row[1:] for row in cells(report)}
    assert rows["metric"][:5] == ["score", "95% interval", "n", "lower is better", "no skill"]
    assert rows["brier"][:5] == ["0.120", "0.000 to 0.296", "12", "True", "0.250"]
    assert rows["log"][0] == "infinite"
    assert rows["binary"] == ["12", "0.120", "infinite", "0.917"]
    assert alerts(report) == ["SYNTHETIC data: it says nothing about the real world."]


def test_a_score_says_what_it_leaves_out(yes):
    entry = [{"id": "q0", "answer": MARKUP}]
    options = {"where": {"id": ["q0", "q1"]}, "allow_missing": True, "verify": False}
    report = foreseal.score(yes, entry, **options)
    said = " ".join(alerts(report))
    for words in "SLICE: only the questions with the id q0 or q1", "Warnings (1)", "leaves out: 1":
        assert words in said
    assert "not verified" in said and MARKUP in shown(report).text


def test_scores_of_attention_show_their_baselines(pristine, tmp_path):
    foreseal.run(pristine, "momentum", tmp_path / "mine.jsonl")
    report = foreseal.score(pristine, tmp_path / "mine.jsonl")
    assert [each.text for each in shown(report).find_all("caption")] == list(report.results)
    assert cells(report)[0][3:5] == ["uniform", "best constant"]


@pytest.mark.filterwarnings("ignore:not checked")
def test_self_judged_ideas_say_so(ideas_server, tmp_path):
    foreseal.build(write_ideas_recipe(tmp_path, monthly_papers()), release := tmp_path / "release")
    ids = [each["id"] for each in read_rows(release / "questions.jsonl")]
    ideas = [{"id": id, "ideas": [{"title": "k8x0=333"}]} for id in ids]
    entry, judgments = write_rows(tmp_path / "ideas.jsonl", ideas), tmp_path / "judgments"
    foreseal.judge(release, entry, judgments, **ideas_server.judging)
    report = foreseal.score(release, entry, judgments=[judgments])
    assert "SELF-JUDGED" in shown(report).caption.text
    assert cells(report)[1][:2] == ["hit", f"{report.results['forecast/ideas'].hit:.3f}"]
    assert all(row["judge"] for row in report.per_question())


def test_rounded_scores_say_so(hidden, tmp_path):
    release, entry, private = hidden
    page = foreseal.leaderboard(release, {"red": entry}, tmp_path / "page", private=private)
    for report in foreseal.score(release, entry, private=private), page:
        assert any(each.startswith("ROUNDED") for each in alerts(report))


def test_a_verdict_comes_first(release, yes):
    assert [each.text for each in shown(foreseal.verify(release)).find_all("h4")][1] == "OK"
    (release / "corpora/fruit.jsonl").unlink()
    assert alerts(foreseal.verify(release, partial=True))[0] == "INCOMPLETE"
    failed = foreseal.verify(release)
    assert alerts(failed)[0] == "FAILED"
    assert cells(failed)[1][:2] == ["missing", "corpora/fruit.jsonl"]
    invalid = foreseal.check(yes, [{"id": MARKUP, "p": 0.5}])
    assert alerts(invalid)[0] == "FAILED" and MARKUP in shown(invalid).li.text
    assert "FAILED" not in alerts(foreseal.check(yes, chances(0.5)))


def test_a_leaderboard_shows_its_standings_and_refusals(yes, tmp_path):
    entries = {MARKUP: chances(0.9), "blue": chances(0.6), "broken": chances(7)}
    page = foreseal.leaderboard(yes, entries, tmp_path / "page")
    header, first, second, *_ = cells(page)
    assert (header[:3], first[:2], second[:2]) == (
        ["Rank", "Entry", "brier"],
        ["1", MARKUP],
        ["2", "blue"],
    )
    assert first[2].startswith("0.010") and "Refused (1):" in alerts(page)
    assert alerts(foreseal.leaderboard(yes, {"none": []}, tmp_path / "other"))[0] == "FAILED"


def test_receipts_without_a_trusted_stamp_are_incomplete(tmp_path, tsa):
    release, receipts = play_round(tmp_path, tsa)
    trusting = foreseal.score(release, receipts[0], trust=[tsa.root])
    assert shown(trusting).h4.text.startswith("PROSPECTIVE") and ["team", "red"] in cells(trusting)
    assert alerts(foreseal.score(release, receipts[0], verify=False))[0] == "INCOMPLETE"


def test_submit_shows_the_receipt_that_it_made(tmp_path, tsa, keys):
    release = make_open_questions_release(tmp_path)
    (inbox := tmp_path / "inbox").mkdir()
    options = {"team": "red", "key": keys / "ed25519", "inbox": inbox, **tsa.use}
    report = foreseal.submit(release, tmp_path / "forecast.jsonl", tmp_path / "red", **options)
    assert ["commitment", report.commitment] in cells(report)
    assert ["questions", "24"] in cells(report)


def test_every_public_report_has_a_display():
    kinds = [getattr(foreseal, name) for name in foreseal.__all__ if name.endswith("Report")]
    assert len(kinds) > 20
    assert [each for each in kinds if not hasattr(each, "_repr_html_")] == []


def test_a_display_is_bounded_and_says_that_it_is_cut(yes):
    lines = ("<\x1b\ud800" * 10_000,) * 2_000
    report = foreseal.verify(yes)
    report = msgspec.structs.replace(
        report, verdict="failed", notes=lines, skipped=lines, not_checked=lines, excused=lines
    )
    html = report._repr_html_()
    assert len(html.encode()) < 210_000 and "\x1b" not in html
    assert alerts(report)[0] == "FAILED" and "more</p>" in html


def test_per_question_has_the_columns_and_values_of_the_file(tmp_path):
    release = make_questions_release(tmp_path)
    entry = write_forecast(release, tmp_path / "mine.jsonl", lean=0)
    foreseal.score(release, entry, per_question=tmp_path / "values.csv")
    report = foreseal.score(release, entry, per_question=tmp_path / "values.jsonl")
    header = next(csv.reader((tmp_path / "values.csv").read_text().splitlines()))
    written = [
        {key: math.inf if row.get(key) == "inf" else row.get(key) for key in header}
        for row in read_rows(tmp_path / "values.jsonl")
    ]
    assert report.per_question() == written
    frame = report.per_question().to_pandas()
    assert list(frame) == header == cells(report.per_question())[0]
    assert frame["log"].max() == math.inf
    means = frame.groupby("task")["brier"].mean()
    assert means["questions/choice"] == pytest.approx(report.results["questions/choice"].brier)


def test_per_question_is_no_part_of_the_record(yes):
    report = foreseal.score(yes, chances(0.5))
    assert b"q11" not in msgspec.json.encode(report) and "q11" not in repr(report)
    twin = copy.deepcopy(report)
    assert twin == report
    with pytest.raises(foreseal.InputError, match="a copy of a report"):
        twin.per_question()


def test_per_question_gives_no_withheld_answer_away(hidden):
    release, entry, private = hidden
    rounded = foreseal.score(release, entry, private=private)
    assert vars(rounded) == {}
    with pytest.raises(foreseal.InputError, match="would give withheld answers away"):
        rounded.per_question()
    rows = foreseal.score(release, entry, private=private, exact=True).per_question()
    assert sum(row["accuracy"] for row in rows) == sum(q["answer"] == 0 for q in colours(40))


def test_a_dataframe_needs_pandas(yes, monkeypatch):
    rows = foreseal.score(yes, chances(0.5)).per_question()
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(foreseal.InputError, match="pip install pandas"):
        rows.to_pandas()
