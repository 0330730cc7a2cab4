"""An open round's form, in Chromium on a phone's screen, and its blank spreadsheet. All is synthetic."""

import csv

import pytest
from axe_playwright_python.sync_playwright import Axe
from helpers.league import write_table
from helpers.questions import make_questions_release
from helpers.releases import read_rows, replace_in, reseal
from playwright.sync_api import expect

import foreseal

HOSTILE = "</script><img src=x onerror=alert(1)>"
QUESTIONS = [
    {"id": '=a,"1"', "type": "binary", "text": f"Will it rain? {HOSTILE}", "round": "r"},
    {
        "id": "b",
        "type": "choice",
        "text": "How much warmer?",
        "options": ["-1", HOSTILE],
        "round": "r",
    },
    {"id": "c", "type": "number", "text": "How many come?", "round": "r"},
    {"id": "d", "type": "text", "text": "Who wins?", "round": "r"},
]
ROUND = "[rounds.r]\ndeadline = 2099-01-13T23:00:00Z\nplain = true\nbaseline = 'b'\ninbox = 'https://example.org/in'\n"
FORECASTS = [
    {"id": '=a,"1"', "p": 0.701},
    {"id": "b", "probabilities": {"-1": 0.25, HOSTILE: 0.75}},
    {"id": "c", "quantiles": {"0.1": -1.25, "0.9": 1250}},
    {"id": "d", "answer": 'Zoë, "the owl"'},
]


def published(folder, **settings):
    release = make_questions_release(
        folder, QUESTIONS, [], tail=ROUND, quantiles=[0.1, 0.9], **settings
    )
    foreseal.leaderboard(release, [], folder / "page")
    return release


def as_entered(release, table, tsa):
    foreseal.close(release, [table], roster := table.with_name("roster"), **tsa.use)
    [forecast] = roster.glob("commitments/*/forecast.jsonl")
    return read_rows(forecast)


@pytest.fixture
def phone(browser):
    """A page that may neither log anything nor ask for anything but a page."""
    noise = []
    page = browser.new_page(viewport={"width": 360, "height": 740}, has_touch=True, is_mobile=True)
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda each: noise.append(each))
    page.on("request", lambda each: each.is_navigation_request() or noise.append(each.url))
    yield page
    page.close()
    assert noise == []


def test_on_a_phone_the_form_checks_keeps_a_draft_and_gives_a_file_that_check_accepts(
    phone, tmp_path, tsa
):
    release = published(tmp_path)
    phone.goto((tmp_path / "page/index.html").as_uri())
    phone.get_by_role("link", name="Fill in the form").tap()
    expect(phone.locator("legend").first).to_contain_text(HOSTILE)
    assert phone.evaluate("document.documentElement.scrollWidth") <= 360
    fields, said = phone.locator("fieldset input"), phone.locator("fieldset .said")

    def type_in(*texts):
        for place, text in enumerate(texts):
            fields.nth(place).fill(text)

    type_in("170", "25", "60", "5", "1,250")
    for place, cause in enumerate(("from 0 to 100", "add up to 85%", "no mark between thousands")):
        expect(said.nth(place)).to_contain_text(cause)
    type_in("0.7", "25", "75", "5", "4")
    expect(said.nth(0)).to_contain_text("For 70%, write 70")
    expect(said.nth(2)).to_contain_text("at least as large")
    phone.get_by_role("button").tap()
    expect(phone.locator("#team")).to_be_focused()
    expect(said.nth(3)).to_have_text("This needs an answer.")
    assert Axe().run(phone).violations_count == 0

    phone.locator("#team").fill("Zoë's Owls")
    type_in("70,1 %", "25", "75", "-1.25", "1250", 'Zoë, "the owl"')
    phone.reload()
    expect(phone.locator("#progress")).to_have_text("4 of 4 answered")
    with phone.expect_download() as saving:
        phone.get_by_role("button").tap()
    saving.value.save_as(table := tmp_path / saving.value.suggested_filename)
    expect(phone.locator("#hand-in")).to_contain_text("You have not entered until you hand it in")
    expect(phone.locator("#hand-in")).to_contain_text("https://example.org/in")

    assert (table.name, foreseal.check(release, table).valid) == ("zoe-s-owls.csv", True)
    assert as_entered(release, table, tsa) == FORECASTS


def blank_rows(folder):
    with (folder / "page/enter/r.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_blank_spreadsheet_holds_no_formula_and_once_filled_in_is_an_entry(tmp_path, tsa):
    release = published(tmp_path)
    rows = blank_rows(tmp_path)
    assert not [cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@"))]
    assert not foreseal.check(release, tmp_path / "page/enter/r.csv")
    values = [
        ("p", "70.1%"),
        ("probability", 0.25),
        ("probability", 0.75),
        ("value", -1.25),
        ("value", 1250),
    ]
    for row, (column, value) in zip(rows, [*values, ("answer", 'Zoë, "the owl"')], strict=True):
        row[column] = value
    assert as_entered(release, write_table(tmp_path / "red.csv", rows), tsa) == FORECASTS


def test_where_questions_are_optional_its_blank_rows_are_skipped(tmp_path):
    release = published(tmp_path, optional=True)
    rows = blank_rows(tmp_path)[:-1]
    rows[0]["p"] = 0.5
    report = foreseal.check(release, write_table(tmp_path / "red.csv", rows))
    assert (report.valid, report.forecasts, report.missing) == (True, 1, 3)
    rows[1]["probability"] = 1  # half of a question is no skip
    assert not foreseal.check(release, write_table(tmp_path / "red.csv", rows))


def test_a_form_that_was_made_to_send_its_answers_away_fails_verify(tmp_path):
    release = published(tmp_path)
    assert foreseal.verify_page(tmp_path / "page", release=release)
    replace_in(tmp_path / "page/enter/r.html", "form-action 'none'", "form-action *")
    reseal(tmp_path / "page")
    report = foreseal.verify_page(tmp_path / "page", release=release)
    assert [each.path for each in report.findings] == ["enter/r.html"]


def test_a_round_too_large_for_a_form_still_has_its_spreadsheet(tmp_path, monkeypatch):
    monkeypatch.setattr("foreseal.support.limits.FORM_FIELDS", 5)
    published(tmp_path)
    assert [each.name for each in (tmp_path / "page/enter").iterdir()] == ["r.csv"]
