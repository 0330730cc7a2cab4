"""The standings in Chromium: sorted, narrowed, and fitted to the screen. All is synthetic."""

import pytest
from helpers.browsing import scrolls_sideways
from helpers.pages import ROUNDS
from helpers.reading import back, choose, enter, faults, names, rows_of, seen, settle, tab_to
from helpers.sample_pages import WEEKS
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def sort_by(page, heading):
    page.get_by_role("button", name=heading).click()
    return settle(page)


def test_the_first_screen_says_what_is_asked_for_when_and_in_what_unit(visit, screen):
    page = visit("hub", screen=screen)
    expect(page.locator(".task h2")).to_have_text("Weekly cases")
    about = page.locator(".task .extent")
    expect(about).to_be_in_viewport(ratio=1)
    for words in ("128 questions", "8 places", f"{WEEKS[0]} to {WEEKS[-1]}", "The unit is count."):
        expect(about).to_contain_text(words)
    expect(page.locator("#enter")).to_contain_text(
        f"No round is open. The last was round {WEEKS[7]}"
    )
    expect(page.locator("tr.baseline .name")).to_have_text("hub-baseline baseline")


def test_unranked_entries_stay_last_and_coverage_sorts_by_its_distance_from_the_level(visit):
    page = visit("hub")
    for heading, order in (
        ("Weighted interval score", ["lab-good", "lab-wide", "hub-baseline"]),
        ("Weighted interval score", ["hub-baseline", "lab-wide", "lab-good"]),
        ("50% coverage", ["lab-good", "lab-wide", "hub-baseline"]),  # 0.5, 1 and 0
    ):
        expect(names(sort_by(page, heading))).to_have_text([*order, "lab-late"])


def test_a_link_or_back_restores_the_order_of_one_round(visit):
    page = choose(visit("rounds"), "Round", ROUNDS[1])
    for heading, order in (
        ("Entry", ["blue", "new"]),
        ("Log score", ["new", "blue"]),
        ("Log score", ["blue", "new"]),
    ):
        expect(names(sort_by(page, heading))).to_have_text(order)
    expect(names(visit(page.url))).to_have_text(["blue", "new"])
    expect(names(back(page))).to_have_text(["new", "blue"])
    assert names(choose(page, "Round", "All")).count() == 3


@pytest.mark.parametrize(
    ("facet", "value", "size", "errors"),
    [
        ("Horizon", "1", 64, {"lab-good": "8.000", "lab-wide": "1.000", "hub-baseline": "44.000"}),
        ("Place", "Shire C", 16, {"lab-good": "4.000", "hub-baseline": "42.500"}),
        ("Round", WEEKS[7], 16, {"lab-late": "0.000", "hub-baseline": "44.500"}),
    ],
)
def test_standings_for_one_horizon_place_or_round(visit, screen, facet, value, size, errors):
    page = choose(visit("hub", screen=screen), facet, value)
    expect(page.locator(".part h4")).to_have_text(f"{facet} {value} {size} questions")
    column = page.locator(".part thead button").all_text_contents().index("Median's error")
    shown = {row[1].split()[0]: row[column] for row in rows_of(page.locator(".part"))}
    assert shown.items() >= errors.items()
    assert (faults(page), scrolls_sideways(page)) == ([], False)
    names(page).first.click()
    expect(page.locator("#listed")).to_contain_text(f"{size} questions in {facet.lower()} {value}")


def test_the_keyboard_sorts_and_narrows(visit, screen):
    page = enter(visit("hub", screen=screen), "Entry")
    expect(names(page)).to_have_text(["hub-baseline", "lab-good", "lab-late", "lab-wide"])
    tab_to(page, "Horizon")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".part h4")).to_contain_text("Horizon 0")
    expect(page.locator("select:focus")).to_have_value("0")


def test_a_phone_names_the_hidden_columns_and_always_shows_the_sorted_one(visit):
    page = visit("hub", screen="phone")
    headings = set(page.locator(".standings thead button").all_text_contents())
    for _ in range(2):
        shown = set(seen(page, ".standings thead button").all_text_contents())
        assert shown | set(page.locator(".unshown button").all_text_contents()) == headings > shown
        sort_by(page, "95% coverage")
    for each in (page, visit(page.url, screen="phone")):
        expect(seen(each, "th[aria-sort] button")).to_have_text("95% coverage")
        assert not scrolls_sideways(each)


def test_headings_stay_in_view_while_rows_scroll_away(visit, screen):
    page = visit("hub", screen=screen)
    names(page).nth(1).evaluate("link => link.closest('tr').scrollIntoView()")
    assert page.locator(".standings thead th").first.bounding_box()["y"] == pytest.approx(0, abs=1)


def test_the_standings_need_no_other_file_and_a_view_loads_only_its_own(browser, site, visit):
    page = visit("hub")
    asked = []
    page.on("request", lambda each: asked.append(each.url))
    page.reload()
    settle(page)
    assert not [each for each in asked if "-entries-" in each or "-questions" in each]

    alone = browser.new_page()
    alone.route("**/data/*", lambda route: route.abort())
    alone.goto((site / "hub/index.html").as_uri())
    expect(names(alone)).to_have_count(4)
    expect(alone.locator("#problems")).to_contain_text("keep its whole folder together")
    alone.close()


def test_without_scripts_every_main_table_is_there(browser, site):
    page = browser.new_page(java_script_enabled=False)
    page.goto((site / "attention/index.html").as_uri())
    assert seen(page, ".standings").count() == 6
    page.close()
