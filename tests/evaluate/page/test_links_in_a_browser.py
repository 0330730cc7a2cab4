"""A page's address in Chromium: shared, gone back to, and in a Space's kind of frame. All is synthetic."""

import pytest
from helpers.reading import PAGES, back, choose, follow, names, seen, settle
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

# What huggingface.co allows the frame of a Space.
SANDBOX = "allow-downloads allow-forms allow-modals allow-popups allow-same-origin allow-scripts"
# As a Space does, this hands its own hash to the frame, and takes the frame's into the address bar.
SPACE = """<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,">
<body style="margin:0"><script>
document.write(`<iframe src="{page}${{location.hash}}" sandbox="{sandbox}"
  style="border:0;width:100%;height:95vh"></iframe>`);
onmessage = (event) => history.replaceState(null, "", event.data.hash);
</script>"""


@pytest.fixture
def space(site, servers):
    def address(name):
        page = f"{servers[1]}/{name}/index.html"
        (site / f"{name}.html").write_text(SPACE.format(sandbox=SANDBOX, page=page))
        return f"{servers[0]}/{name}.html"

    return address


def frame_of(page):
    expect(page.frame_locator("iframe").locator("html:not(.starting) h1")).to_be_visible()
    return settle(page.frames[1])


@pytest.mark.parametrize("name", PAGES)
def test_in_a_spaces_frame_each_view_can_be_shared(visit, space, name, screen):
    page = visit(space(name), screen=screen)
    frame = frame_of(page)
    for tab in seen(frame, ".views").first.locator("a").all_text_contents()[1:]:
        follow(frame, tab)
        expect(page).to_have_url(f"{space(name)}#{frame.url.partition('#')[2]}")
        shared = frame_of(visit(page.url, screen=screen))
        expect(shared.locator("#explorer")).to_have_text(frame.locator("#explorer").text_content())


def test_in_a_spaces_frame_back_and_downloads_work(visit, site, space):
    page = visit(space("hub"))
    frame = choose(frame_of(page), "Horizon", "1")
    follow(frame, "lab-wide")
    back(page)
    expect(seen(frame, ".part h4")).to_contain_text("Horizon 1")
    for name in ("results.csv", "page.zip"):
        with page.expect_download() as download:
            frame.get_by_role("link", name=name).first.click()
        assert download.value.path().read_bytes() == (site / "hub" / name).read_bytes()


def test_downloads_standings_and_the_shares_picker_keep_the_view_in_the_address(visit):
    page = follow(visit("attention"), "Fastest riser")
    choose(follow(page, "momentum"), "Field", "Tools")
    page.locator("#choose-shown").select_option("Tools")
    follow(settle(page), "Downloads")
    expect(page.locator("#downloads")).to_be_in_viewport()
    shared = visit(page.url)
    expect(shared.locator("#listed")).to_contain_text("in field Tools")
    expect(shared.locator("#happened figcaption b")).to_have_text("Tools")
    shared = visit(follow(page, "Standings").url)
    expect(seen(shared, ".task h2")).to_have_text("Fastest riser")
    expect(shared.locator("#happened figcaption b")).to_have_text("Tools")


def test_after_back_the_picker_names_the_chart_below_it(visit):
    page = visit("attention")
    picker = page.locator("#choose-shown")
    first = picker.input_value()
    picker.select_option(index=1)
    expect(settle(page).locator("#happened figcaption b")).not_to_have_text(first)
    expect(back(page).locator("#happened figcaption b")).to_have_text(first)
    expect(picker).to_have_value(first)


def test_back_from_a_question_keeps_the_lists_length_the_scroll_and_the_focus(visit, screen):
    page = follow(visit("hub", screen=screen), "lab-good")
    page.get_by_role("button", name="Show more (103 left)").click()
    question = page.locator(".list tbody a").nth(70)
    text = question.text_content()
    question.evaluate("link => link.scrollIntoView({block: 'center'})")
    top = page.evaluate("scrollY")
    question.click()
    expect(page.locator("#asked")).to_have_text(text)
    expect(back(page).locator(".list tbody tr")).to_have_count(125)
    expect(page.locator(":focus")).to_have_text(text)
    assert page.evaluate("scrollY") == pytest.approx(top, abs=1)


@pytest.mark.parametrize(
    ("part", "words"),
    [
        ("entry=nobody", "This table has no entry “nobody”."),
        ("view=compare&rival=nobody", "This table has no entry “nobody”."),
        ("in-place=Atlantis", "This table has no place “Atlantis”."),
        ("question=__proto__", "This table has no question “__proto__”."),
        ("view=constructor", "This table has no view “constructor”."),
    ],
)
def test_a_link_to_what_is_not_there_says_so_and_shows_nothing_else(visit, part, words):
    page = visit(f"{follow(visit('hub'), 'Forecasts and outcomes').url}&{part}")
    expect(page.locator("#explorer .warning")).to_contain_text(words)
    expect(seen(page, "figure, table")).to_have_count(0)


def test_a_link_to_an_unknown_table_says_so_above_the_first_standings(visit):
    page = visit("attention", "#table=__proto__&task=x&sort=y")
    expect(page.locator("#problems")).to_contain_text("a table that this page does not have")
    expect(names(page)).to_have_count(3)
