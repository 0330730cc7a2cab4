"""The page of `terms` in Chromium. All is synthetic."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from helpers.browsing import SCREENS, is_in_sight, quiet_page, scrolls_sideways
from helpers.releases import replace_in
from helpers.surveys import MARKUP, write_faulty_recipe
from playwright.sync_api import expect

import foreseal

pytestmark = pytest.mark.slow


@pytest.fixture
def report(tmp_path):
    return foreseal.terms(write_faulty_recipe(tmp_path), tmp_path / "terms.html")


@pytest.fixture(params=SCREENS)
def page(request, browser, report, tmp_path):
    with quiet_page(browser, request.param) as opened:
        opened.goto((tmp_path / "terms.html").as_uri())
        yield opened


def fold_all(page, folded=True):
    page.locator("details").evaluate_all("(all, to) => all.forEach(d => d.open = !to)", folded)


def test_it_opens_with_the_fields_folded_and_five_warnings_of_a_kind(page):
    expect(page.locator("table:visible")).to_have_count(0)
    expect(page.locator(".field > summary")).to_have_text(
        ["Fruit 29 papers 16 warnings", f"Tools {MARKUP} 1 paper 1 warning"]
    )
    unseen = page.get_by_role("link").filter(has_text="fruit/plum: ").filter(has_text="brings no")
    expect(unseen).to_have_count(5)
    page.get_by_text("3 more").click()
    expect(unseen).to_have_count(7)


def test_it_opens_no_longer_for_a_hundred_more_terms(page, tmp_path):
    def height():
        return page.evaluate("document.documentElement.scrollHeight")

    before = height()
    more = "".join(f'"qx{number}", ' for number in range(100))
    replace_in(tmp_path / "codebooks/fruit.toml", '"mcp", ', f'"mcp", {more}')
    foreseal.terms(tmp_path / "recipe.toml", tmp_path / "terms.html")
    page.reload()
    expect(page.get_by_text("103 more")).to_be_visible()
    assert height() == pytest.approx(before, abs=50)  # a longer count may wrap


def test_each_warning_leads_to_its_term_or_direction_and_the_remedy(page, report):
    assert len(report.concerns) == page.locator(".first a").count() == 17
    for concern in report.concerns:
        fold_all(page)
        page.get_by_text("3 more").click()
        page.get_by_role("link", name=concern.warning, exact=True).click()
        row = page.locator("tr:target")
        expect(row).to_be_visible()
        assert is_in_sight(row), concern.anchor
        expect(row).to_contain_text(concern.remedy)
        named = concern.text.split('"')[1] if '"' in concern.text else concern.owner
        expect(row.locator("th code" if '"' in concern.text else "p.quiet")).to_have_text(named)
        expect(page.locator("table:visible")).to_have_count(1)


def test_the_keyboard_follows_a_warning_and_unfolds_a_field(page):
    page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_text("fruit/plum: it has no paper")
    page.keyboard.press("Enter")
    expect(page.locator("tr:focus th")).to_have_text("Plum")
    page.keyboard.press("Tab")
    expect(page.locator(".field :focus")).to_have_text("pear")
    page.locator(".field > summary").last.focus()
    page.keyboard.press("Enter")
    expect(page.locator("table:visible")).to_have_count(2)


def test_an_address_unfolds_its_field(page):
    address = page.url
    page.goto("about:blank")
    page.goto(f"{address}#tools")
    expect(page.locator("tr:target th")).to_have_text("The field")
    expect(page.locator("tr:target")).to_be_in_viewport()


def test_unfolded_it_fits_the_screen_and_keeps_text_as_text(page):
    fold_all(page, False)
    assert not scrolls_sideways(page)
    widths = page.locator("td.matches").evaluate_all("all => all.map(td => td.offsetWidth)")
    assert min(widths) >= 320
    assert page.locator("img").count() == 0
    expect(page.locator("th code", has_text="zz <img")).to_have_text(f"zz {MARKUP}")


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_barrier(page, scheme):
    page.emulate_media(color_scheme=scheme)
    fold_all(page, False)
    violations = Axe().run(page).response["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == []
