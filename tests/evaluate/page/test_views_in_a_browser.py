"""Each view behind the standings, in Chromium. All is synthetic."""

import pytest
from helpers.browsing import scrolls_sideways
from helpers.pages import ROUNDS, all_yes, yes_or_no
from helpers.questions import make_questions_release
from helpers.quizzes import COLOURS, INDEXES, colours, make_quiz, write_answers
from helpers.reading import (
    HOSTILE,
    PAGES,
    chart,
    choose,
    enter,
    faults,
    follow,
    names,
    rows_of,
    seen,
    settle,
    tab_to,
)
from helpers.releases import write_rows
from helpers.sample_pages import WEEKS, season
from playwright.sync_api import expect

import foreseal

pytestmark = pytest.mark.slow

FORECASTS = "Forecasts against what happened"
# What shows that a tab's view has come.
SIGNS = {"entry": "#listed", "compare": "#comparison", "calibration": "#explorer svg[role=img]"}


def tabs_of(page):
    tabs = seen(page, ".views").first.locator("a:not([data-view=standings])")
    return dict(
        tabs.evaluate_all("tabs => tabs.map(each => [each.dataset.view, each.textContent])")
    )


@pytest.mark.parametrize("name", PAGES)
def test_every_view_fits_the_screen_is_accessible_and_keeps_text_as_text(visit, name, screen):
    page = visit(name, screen=screen, color_scheme="dark" if screen == "phone" else "light")

    def check():
        assert (faults(page), scrolls_sideways(page), page.locator("img").count()) == ([], False, 0)

    check()
    entries = names(page).all_inner_texts()
    for view, tab in reversed(tabs_of(page).items()):
        follow(page, tab)
        expect(page.locator(SIGNS[view])).to_be_visible()
        expect(seen(page, ".views [aria-current=true]")).to_have_text(tab)
        expect(seen(page, ".views [aria-current=true]")).to_be_in_viewport()
        check()
    page.locator(".list a").first.click()
    expect(page.locator("#asked")).to_be_visible()
    assert page.locator("#explorer tbody .name a").all_inner_texts() == entries
    check()


@pytest.mark.parametrize("name", PAGES)
def test_the_keyboard_alone_reaches_every_view_and_comes_back(visit, name, screen):
    page = visit(name, screen=screen)
    for view, tab in reversed(tabs_of(page).items()):
        enter(page, tab)
        expect(page.locator(SIGNS[view])).to_be_visible()
    enter(page, page.locator(".list a").first.text_content())
    expect(page.locator("#asked")).to_be_visible()
    enter(page, "Standings")
    expect(names(page).first).to_be_visible()
    expect(page.locator(":focus")).to_have_text("Standings")


def test_a_models_view_opens_on_its_forecasts_against_what_happened(visit, screen):
    page = follow(visit("hub", screen=screen), "lab-good")
    figure = chart(page, FORECASTS)
    expect(figure.locator("svg[role=img]")).to_be_in_viewport()
    expect(figure.locator(".legend li")).to_have_text(
        ["lab-good", "hub-baseline", "What happened", "50% interval", "95% interval"]
    )
    choose(choose(page, "Place", "Shire B"), "Horizon", "1")
    rows = rows_of(chart(page, f"{FORECASTS} · place Shire B"))
    assert rows[0] == ["lab-good", WEEKS[1], "218 (50%: 213 to 223; 95%: 198 to 238)"]
    observed = [row[1:] for row in rows if row[0] == "What happened"]
    assert observed == [[day, str(200 + 10 * number)] for number, day in enumerate(WEEKS)]


def test_the_bands_are_drawn_where_their_numbers_say(visit):
    page = choose(follow(visit("hub"), "lab-good"), "Horizon", "0")
    svg = chart(page, FORECASTS).locator("svg[role=img]")
    read = "shapes => shapes.map(each => [...each.points].map(point => point.y))"
    narrow, wide = svg.locator("polygon").evaluate_all(read)
    observed = svg.locator(".observed polyline").evaluate_all(read)[0]
    per_case = (observed[0] - observed[1]) / 10
    assert [
        (observed[0] - each) / per_case for each in (wide[0], narrow[0], narrow[-1], wide[-1])
    ] == (pytest.approx([20, 5, -5, -20], abs=0.01))


def test_rounds_that_follow_one_another_are_not_joined_into_one_forecast(visit, tmp_path):
    foreseal.leaderboard(*season(tmp_path, rounds=(0, 2, 4)), tmp_path / "page")
    page = follow(visit((tmp_path / "page/index.html").as_uri()), "lab-good")
    svg = chart(page, FORECASTS).locator("svg[role=img]")
    expect(svg.locator(".c0 polyline")).to_have_count(3)
    expect(chart(page, FORECASTS)).not_to_contain_text("Only some rounds")


def test_an_entrys_mean_says_how_many_questions_it_covers(visit):
    page = follow(visit("hub"), "lab-late")
    expect(page.locator("#listed")).to_contain_text("on the 16 that have a score")


def test_an_infinite_round_is_named_and_large_numbers_keep_the_digits_that_differ(visit, tmp_path):
    asked = [q for n in range(3) for q in yes_or_no(1, f"q{n}-", round=f"week{n}")]
    release = make_questions_release(tmp_path, asked, all_yes(asked))
    rows = [{"id": each["id"], "p": p} for each, p in zip(asked, (0.5, 0, 0.5), strict=True)]
    entry = write_rows(tmp_path / "bold.jsonl", rows)
    foreseal.leaderboard(release, [entry], tmp_path / "page", rank_by="log")
    page = visit((tmp_path / "page/index.html").as_uri())
    expect(chart(page, "Over time")).to_contain_text("Infinite, and so not drawn: bold in week1.")
    spelled = page.evaluate("[amount(1234.14, 0.3), amount(24833.4, 26000), exactly(1234567.1)]")
    assert spelled == ["1,234.14", "24,833", "1,234,567.1"]


def test_a_question_shows_its_passage_and_options_and_an_answer_beside_chances(visit, tmp_path):
    rows = [
        row | {"passage": f"Box {n} is black.", "answer": 3} for n, row in enumerate(colours(2))
    ]
    release = make_quiz(tmp_path, {"q.jsonl": rows}, **INDEXES)
    chances = [{"id": n, "probabilities": dict.fromkeys(COLOURS, 0.25)} for n in range(2)]
    entries = [
        write_answers(tmp_path / "plain.json", ["ANSWER: D", ""]),
        write_rows(tmp_path / "soft.jsonl", chances),
    ]
    foreseal.leaderboard(release, entries, tmp_path / "page")
    page = follow(visit((tmp_path / "page/index.html").as_uri()), "plain")
    assert [row[2] for row in rows_of(page.locator(".list"))] == [
        "blackANSWER: D",
        "blank or unusable",
    ]
    expect(follow(page, "Which colour is box 1?").locator(".material")).to_have_text(
        ["Box 1 is black.", "A. red B. green C. blue D. black"]
    )


def test_a_chart_gives_its_values_to_a_tap_and_to_the_arrow_keys(visit):
    page = visit("rounds", screen="phone")
    figure = chart(page, "Over time")
    figure.locator("svg[role=img] .point").first.tap()
    expect(figure.locator(".readout")).to_have_text(f"blue, {ROUNDS[0]}: 0.090")
    figure.locator("svg[role=img]").press("ArrowRight")
    expect(figure.locator(".readout")).to_have_text(f"blue, {ROUNDS[1]}: 0.090")


def test_the_baseline_is_the_rival_until_the_reader_picks_another(visit, screen):
    page = follow(visit("hub", screen=screen), "Compare two")
    verdict = page.locator("#comparison")
    expect(verdict).to_have_text("“lab-good” is better than “hub-baseline”, beyond luck.")
    # The baseline misses most in the last place, and "lab-good" least at horizon 0.
    assert "Shire H" in (first := rows_of(page.locator(".list").first)[0][0])
    assert "horizon 0" in first
    choose(choose(page, "Entry", "lab-wide"), "Against", "lab-good")
    expect(verdict).to_have_text("“lab-wide” is worse than “lab-good”, beyond luck.")
    choose(page, "Place", "Shire A")
    expect(verdict).to_have_text("“lab-wide” is behind “lab-good”, but that may be luck.")


def test_the_keyboard_picks_a_rival_and_keeps_its_place(visit):
    page = enter(visit("hub"), "Compare two")
    tab_to(page, "Against")
    page.keyboard.press("ArrowUp")
    expect(settle(page).locator("#comparison")).to_contain_text("than “lab-wide”")
    expect(page.locator("#choose-rival")).to_be_focused()


@pytest.mark.parametrize("name", ["attention", "hub", "questions", "quiz", "rounds"])
def test_a_difference_leads_to_a_comparison_with_the_same_figures_and_the_same_word(visit, name):
    page = visit(name)
    read = """cells => cells.map(cell => ["a", "em", "small"].map(tag => cell.querySelector(tag))
        .map((part, place) => place ? part?.textContent : [part.textContent, part.hash]))"""
    cells = page.locator(".task:visible td.gap:has(a)").evaluate_all(read)
    assert cells
    for (difference, view), word, interval in cells:
        page = visit(name, view)
        expect(page.locator("#comparison")).to_contain_text(word)
        expect(page.locator("#gap")).to_contain_text(f"The difference is {difference}")
        expect(page.locator("#gap")).to_contain_text((interval or "").removesuffix(" †"))


def test_a_coverage_figure_opens_coverage_against_its_level(visit):
    page = follow(visit("hub"), "0.500")
    assert rows_of(chart(page, "Do the intervals hold"))[:2] == [
        ["lab-good", "50% interval", "held 0.500 of 128 outcomes"],
        ["lab-good", "95% interval", "held 1.000 of 128 outcomes"],
    ]


def test_chances_get_a_reliability_plot(visit):
    page = follow(visit("rounds"), "Calibration")
    assert rows_of(chart(page, "Do the chances come true?"))[0] == [
        "blue",
        "said 70%",
        "100% of 16 came true",
    ]


def test_models_are_shown_by_subject_and_each_output_beside_the_right_answer(visit, screen):
    page = visit("quiz", screen=screen)
    assert rows_of(chart(page, "Accuracy by subject")) == [
        ["large", "1.000", "0.000"],
        ["small", "1.000", "1.000"],
    ]
    choose(follow(page, "half"), "Subject", "large")
    first = rows_of(page.locator(".list"))[0]
    assert first == ["What is 6 + 6?", "12", f"13{HOSTILE} 6+6.\nA: 13", "wrong"]


def test_the_breakdown_gives_the_score_and_narrows_by_field_and_period_together(visit):
    page = follow(visit("attention"), "Fastest riser")
    brier = seen(page, ".standings tbody tr").first.locator("td a[href*=brier]")
    score = brier.inner_text()
    brier.click()
    expect(page.locator("#listed span")).to_contain_text(f"Brier score: {score}")
    choose(follow(page, "Tools"), "Half-year", "2024H2")
    expect(page.locator("#listed")).to_contain_text("1 question in half-year 2024H2, field Tools")


def test_a_forfeit_counts_in_an_entrys_view_as_in_the_standings(visit):
    page = follow(visit("rounds"), "0.505")
    expect(page.locator("#listed span")).to_contain_text("0.505")
    assert [row[2] for row in rows_of(chart(page, "Over time")) if row[0] == "red"] == [
        "0.010",
        "1.000",
    ]


def test_an_idea_is_shown_with_its_paper(visit):
    page = visit("ideas")
    names(page).first.click()
    row = page.locator(".list tbody tr").first
    expect(row).to_contain_text(HOSTILE)
    expect(row).to_contain_text("Matched: Dated 2024-07-01!")


def test_a_figure_that_only_describes_ideas_names_no_winner(visit):
    page = visit("ideas")
    expect(page.locator("th[data-key=past_hit]")).to_have_text("Past hit rate")
    scores = follow(page, "Compare two").locator("#choose-metric option").all_text_contents()
    assert ("Hit rate" in scores, "Past hit rate" in scores) == (True, False)


def test_an_entry_looks_the_same_everywhere_and_lines_differ_by_more_than_colour(visit):
    page = visit("attention")
    read = "items => items.map(e => [e.innerText, e.querySelector('g').outerHTML])"
    looks = dict(page.locator(".task:visible .legend li").evaluate_all(read))
    assert len({look.partition(">")[2] for look in looks.values()}) == len(looks) == 3
    follow(page, "Order of shares, in hindsight")
    assert dict(page.locator(".task:visible .legend li").evaluate_all(read)) == looks
