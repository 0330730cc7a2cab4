"""Exports as form services save them, read for a round whose deadline is 2099-03-04, 17:00 UTC."""

import csv
import io
from datetime import datetime

import openpyxl
import pytest
from helpers.questions import make_questions_release

from foreseal import InputError
from foreseal.release.form_exports import read_export
from foreseal.release.reader import open_release
from foreseal.release.team_names import team_name, team_of_file

QUESTIONS = [
    {"id": "rain", "type": "binary", "text": "Will it rain?", "round": "r"},
    {
        "id": "wind",
        "type": "choice",
        "text": "How windy?",
        "options": ["calm", "gale"],
        "round": "r",
    },
    {"id": "crowd", "type": "number", "text": "How many come?", "round": "r"},
]


def release_in(folder, more):
    tail = f"[rounds.r]\ndeadline = 2099-03-04T17:00:00Z\nplain = true\nbaseline = 'b'\n{more}"
    settings = {"quantiles": [0.1, 0.9], "optional": True}
    return open_release(make_questions_release(folder, QUESTIONS, [], tail=tail, **settings))


@pytest.fixture(scope="module")
def paris(tmp_path_factory):
    return release_in(tmp_path_factory.mktemp("paris"), 'timezone = "Europe/Paris"\n')


def read(release, *rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return read_export(release, "r", text.getvalue().encode(), "form.csv")


@pytest.mark.parametrize(
    ("heading", "cell", "utc"),
    [
        ("Timestamp", "2099/03/04 9:15:02 AM GMT-5", "04 14:15:02"),
        ("Timestamp", "2099/03/04 9:15:02 PM GMT+5:30", "04 15:45:02"),
        ("Timestamp", "2099/03/04 9:15:02 AM EST", "04 14:15:02"),
        ("Timestamp", "2099/03/04 9:15:02 AM CEST", "04 07:15:02"),
        ("Timestamp", "3/2/2099 9:15:02", "02 08:15:02"),
        ("Horodateur", "02/03/2099 09:15:02", "02 08:15:02"),
        ("Completion time", "3/2/99 9:15:02", "02 08:15:02"),
        ("Submitted at", "2099-03-04T09:15:02.123Z", "04 09:15:02"),
        ("Submitted at", "2099-03-04 09:15:02+02:00", "04 07:15:02"),
        ("Submit Date (UTC)", "2099-03-04 09:15:02", "04 09:15:02"),
    ],
)
def test_a_time_is_read_in_its_own_zone_or_else_in_the_rounds(paris, heading, cell, utc):
    [row] = read(paris, [heading, "Name", "rain"], [cell, "Al", 0.5]).rows
    assert str(row.sent) == f"2099-03-{utc}+00:00"


def test_a_time_near_the_deadline_in_no_known_zone_is_pointed_out(tmp_path):
    header = ["Timestamp", "Name", "rain", "wind", "crowd"]
    release = release_in(tmp_path, "")
    assert not read(release, header, ["2099-03-01 12:00", "Al", 0.5, "", ""]).warnings
    [warning] = read(release, header, ["2099-03-04 12:00", "Al", 0.5, "", ""]).warnings
    assert "were read as UTC" in warning


@pytest.mark.parametrize(
    ("columns", "answer"),
    [
        ({"Will it rain?": "70%"}, {"id": "rain", "p": "70%"}),
        ({"1. Will it rain? (chance in %)": "7"}, {"id": "rain", "p": "7%"}),
        ({"Will it rain?\nGive a chance.": "70"}, {"id": "rain", "p": "70%"}),
        ({"rain: Is it wet?": "0,7"}, {"id": "rain", "p": "0,7"}),
        ({"Your chances [Will it rain?]": "Yes"}, {"id": "rain", "answer": "Yes"}),
        ({"Will it rain?": "7"}, {"id": "rain", "p": "7"}),  # perhaps of ten, so it is refused later
        ({"How windy?": "gale"}, {"id": "wind", "answer": "gale"}),
        ({"How windy? [calm]": 1, "How windy? [gale]": 99}, {"id": "wind", "probabilities": {"calm": "1%", "gale": "99%"}}),
        ({"crowd [10%]": 5, "crowd [90%]": 50}, {"id": "crowd", "quantiles": {"10%": "5", "90%": "50"}}),
        ({"How many come?": 20}, {"id": "crowd", "quantiles": {"0.1": "20", "0.9": "20"}}),
    ],
)  # fmt: skip
def test_a_column_is_found_by_its_question_and_read_as_it_was_meant(paris, columns, answer):
    [row] = read(
        paris, ["Timestamp", "Name", *columns], ["2099-03-01", "Al", *columns.values()]
    ).rows
    assert row.answers == [answer]


def test_somebody_who_writes_fractions_among_others_percentages_is_read_so(paris):
    header = ["Timestamp", "Name", "rain", "wind [calm]", "wind [gale]"]
    export = read(paris, header, ["2099-03-01", "Al", 1, 40, 60], ["2099-03-01", "Bo", 1, 0.4, 0.6])
    assert [row.answers[0]["p"] for row in export.rows] == ["1%", "1"]


def test_a_rivals_percentages_do_not_change_what_a_row_means(paris):
    rows = ["2099-03-01", "Al", 1], ["2099-03-01", "Bo", 50]
    for heading, chances in (("rain", ["1", "50%"]), ("rain (%)", ["1%", "50%"])):
        export = read(paris, ["Timestamp", "Name", heading], *rows)
        assert [row.answers[0]["p"] for row in export.rows] == chances


def test_a_team_goes_before_the_name_that_a_service_adds_and_signs_tell_names_apart(paris):
    header = ["Timestamp", "Name", "What is your team called?", "rain"]
    assert read(paris, header, ["2099-03-01", "Al Smith", "Owls", 1]).rows[0].name == "Owls"
    assert len({team_name(each) for each in ("C", "C++", "C#")}) == 3


def test_a_workbook_of_microsoft_forms_is_read(paris):
    book = openpyxl.Workbook()
    book.active.append(
        ["ID", "Start time", "Completion time", "Email", "Name", "Team name", "Will it rain?"]
    )
    times = map(datetime.fromisoformat, ("2099-03-04 17:59", "2099-03-04 18:01"))
    book.active.append([1, *times, "anonymous", "Al Smith", "Owls", 0.7])
    book.save(data := io.BytesIO())
    [row] = read_export(paris, "r", data.getvalue(), "form.xlsx").rows
    assert (row.name, row.address, str(row.sent)) == ("Owls", None, "2099-03-04 17:01:00+00:00")


def test_what_is_no_export_of_this_round_or_an_unusable_one_is_told(paris):
    assert read(paris, ["Timestamp", "Name", "Will it snow?"], ["2099-03-01", "Al", 1]) is None
    with pytest.raises(InputError, match="who sent each row"):
        read(paris, ["Timestamp", "rain"], ["2099-03-01", 1])
    with pytest.raises(InputError, match="the time of each row"):
        read(paris, ["Name", "rain"], ["Al", 1])


def test_a_teams_name_is_plain_and_two_names_do_not_become_one():
    files = ["Red Team.csv", "red-team (2).csv", "RED TEAM.csv.gz", "Réd team.xlsx"]
    assert {team_of_file(each, "r1") for each in [*files, "r1-Red-Team.csv"]} == {"red-team"}
    names = list(map(team_name, ["Иван", "Пётр", "李明", "con", "!!!", "x" * 200, "x" * 201]))
    assert len(set(names)) == len(names)
    assert all(each.isascii() and len(each) < 100 and each != "con" for each in names)


def test_a_persons_other_cells_decide_what_a_mark_in_a_number_is(paris):
    typed = [("0,7", "1.250"), ("0.7", "1.250"), ("0.7", "1,250"), ("70%", "1,250")]
    rows = [("2099-03-01 10:00", f"p{at}", *each) for at, each in enumerate(typed)]
    *sure, unsure = read(paris, ("Timestamp", "Name", "rain", "crowd"), *rows).rows
    assert [float(each.answers[1]["quantiles"]["0.1"]) for each in sure] == [1250, 1.25, 1250]
    assert "'1,250' is ambiguous" in unsure.problem
