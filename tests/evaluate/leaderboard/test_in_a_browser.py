"""The page of each protocol in Chromium, from disk and in a Space's kind of frame. All is synthetic."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from axe_playwright_python.sync_playwright import Axe
from helpers.ideas import JULY, scripted_model
from helpers.model_server import Server
from helpers.pages import ROUNDS, Season
from helpers.questions import make_questions_release, some_questions, write_forecast
from helpers.releases import replace_in, write_recipe, write_rows
from playwright.sync_api import expect, sync_playwright

import foreseal

pytestmark = pytest.mark.slow

HOSTILE = "<img src=x onerror=alert(1)> &amp; <!--<script>"
# What huggingface.co allows the frame of a Space.
SANDBOX = "allow-downloads allow-forms allow-modals allow-popups allow-same-origin allow-scripts"
PAGES = ["attention", "ideas", "questions", "rounds"]


@pytest.fixture(scope="module")
def site(tmp_path_factory, ideas_release, tsa, keys):
    """A folder with each of PAGES."""
    site, work = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("work")

    recipe = write_recipe(
        work / "a", books={"fruit": {"name": f"</script>{HOSTILE}"}}, dataset={"version": HOSTILE}
    )
    replace_in(work / "a/codebooks/fruit.toml", '"Apple"', '"</text><img src=x>"')
    foreseal.build(recipe, release := work / "a/release")
    entries = {name: work / f"a/{name}.jsonl" for name in ("uniform", "momentum")}
    entries["ewma"] = work / f"a/{HOSTILE}.jsonl"
    for name, path in entries.items():
        foreseal.run(release, name, path)
    foreseal.leaderboard(release, list(entries.values()), site / "attention")

    with Server().running() as server:
        server.usual = scripted_model
        for name, title in (("good", f"{HOSTILE} k7x0=333"), ("poor", "vague")):
            write_rows(work / name, [{"id": JULY, "ideas": [{"title": title}]}])
            judge = {"model": server.model(), "embedder": "words", "key": keys / "rsa"}
            foreseal.judge(ideas_release, work / name, work / f"j-{name}", **judge)
    judged = {
        "judgments": list(work.glob("j-*")),
        "signers": keys / "signers",
        "allow_missing": True,
    }
    foreseal.leaderboard(ideas_release, [work / "good", work / "poor"], site / "ideas", **judged)

    release = make_questions_release(work / "q", some_questions(text=HOSTILE))
    forecasts = [
        write_forecast(release, work / f"q/{n}.jsonl", p) for n, p in (("low", 0.2), ("high", 0.7))
    ]
    foreseal.leaderboard(release, forecasts, site / "questions", baseline="high")

    season = Season(work / "s", tsa, {"red": (0.9, 0.4), "blue": (0.7, 0.7), "new": (None, 0.99)})
    season.page(site / "rounds", season.all_but((ROUNDS[1], "red")))
    return site


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, site):
    """Opens an address. Afterwards, no page may have logged anything or asked for another file."""
    noise, pages = [], []

    def open(name, view="", width=1100, **options):
        pages.append(page := browser.new_page(viewport={"width": width, "height": 800}, **options))
        url = name if "://" in name else (site / name / "index.html").as_uri()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda each: noise.append(each))
        page.on("request", lambda each: each.is_navigation_request() or noise.append(each.url))
        page.goto(url + view)
        return page

    yield open
    for each in pages:
        each.close()
    assert noise == []


@pytest.fixture(scope="module")
def servers(site):
    """Two origins on loopback that both serve the site."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    handler = partial(Quiet, directory=site)
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), handler) as one,
        ThreadingHTTPServer(("127.0.0.1", 0), handler) as other,
    ):
        for each in (one, other):
            threading.Thread(target=each.serve_forever, args=(0.02,), daemon=True).start()
        yield [f"http://127.0.0.1:{each.server_port}" for each in (one, other)]
        for each in (one, other):
            each.shutdown()


def names(page):
    return page.locator(".standings:visible tbody .name a")


def faults(page):
    return [
        (each["id"], each["nodes"][0]["html"]) for each in Axe().run(page).response["violations"]
    ]


@pytest.mark.parametrize(
    ("name", "width", "scheme"),
    list(zip(PAGES, (1100, 360, 1100, 360), ("light", "light", "dark", "dark"), strict=True)),
)
def test_a_score_leads_down_to_one_question_and_each_step_is_accessible(visit, name, width, scheme):
    page = visit(name, width=width, color_scheme=scheme, offline=True)
    expect(page.locator(".verdict:visible").first).to_be_in_viewport()
    entries = names(page).all_inner_texts()
    for link, then in ((".standings:visible td a", "#listed"), (".list a", "#asked"), (None, None)):
        assert (faults(page), page.evaluate("document.documentElement.scrollWidth")) == ([], width)
        assert page.locator("img").count() == 0
        if link:
            page.locator(link).first.click()
            expect(page.locator(then)).to_be_visible()
    assert page.locator("#questions tbody .name").all_inner_texts() == entries
    expect(page.locator("#questions .verdict")).to_contain_text("Answer: ")


@pytest.mark.parametrize("name", PAGES)
def test_in_a_spaces_frame_links_back_and_downloads_work(visit, site, servers, name):
    (site / f"{name}.html").write_text(
        '<link rel="icon" href="data:,"><script>onmessage = (event) => document.title = event.data.hash</script>'
        f'<iframe src="{servers[1]}/{name}/index.html" sandbox="{SANDBOX}" width="1000" height="700"></iframe>'
    )
    page = visit(f"{servers[0]}/{name}.html")
    frame = page.frame_locator("iframe")
    href = names(frame).first.get_attribute("href")
    names(frame).first.click()
    expect(frame.locator("#listed")).to_be_visible()
    expect(page).to_have_title(href)
    page.evaluate("history.back()")
    expect(names(frame).first).to_be_visible()
    with page.expect_download() as download:
        frame.get_by_role("link", name="results.csv").click()
    assert download.value.path().read_bytes() == (site / name / "results.csv").read_bytes()


def test_sorting_starts_with_the_best_and_a_link_or_back_restores_the_order(visit):
    page = visit("rounds", f"#task=questions/binary&scope=round-{ROUNDS[1]}")
    for heading, order in (
        ("Entry", ["blue", "new"]),
        ("Log score", ["new", "blue"]),
        ("Log score", ["blue", "new"]),
    ):
        page.get_by_role("button", name=heading).click()
        expect(names(page)).to_have_text(order)
    expect(names(visit(page.url))).to_have_text(["blue", "new"])
    page.go_back()
    expect(names(page)).to_have_text(["new", "blue"])
    page.get_by_role("link", name="Overall", exact=True).click()
    expect(names(page)).to_have_text(["blue", "new", "red"])


def test_the_breakdown_gives_the_score_and_narrows_by_field_and_period_together(visit):
    page = visit("attention")
    page.get_by_role("link", name="Fastest riser", exact=True).click()
    expect(page.locator(".task:visible h2")).to_contain_text("Fastest riser")
    brier = page.locator(".standings:visible tbody tr").first.locator("td a").last
    score = brier.inner_text()
    brier.click()
    expect(page.locator(".grid td").first).to_have_text(score)
    page.locator(".grid tr", has_text="Tools").locator("a").last.click()
    expect(page.locator("#listed")).to_have_text("1 question in Tools, 2024H2")


def test_a_forfeit_counts_in_the_breakdown_as_in_the_standings(visit):
    page = visit("rounds")
    page.get_by_role("link", name="0.505").first.click()
    expect(page.locator(".grid td")).to_have_text(["0.505", "0.010", "1.000"])


def test_an_idea_is_shown_with_its_paper(visit):
    page = visit("ideas")
    names(page).first.click()
    row = page.locator(".list tbody tr").first
    expect(row).to_contain_text(HOSTILE)
    expect(row).to_contain_text("Matched: Dated 2024-07-01!")


def test_on_a_phone_names_stay_in_view_and_a_tap_gives_a_value(visit):
    page = visit("rounds", width=360, has_touch=True)
    before = names(page).first.bounding_box()["x"]
    assert (
        page.locator(".scroll:visible").first.evaluate(
            "e => { e.scrollLeft = 999; return e.scrollLeft }"
        )
        > 100
    )
    assert names(page).first.bounding_box()["x"] == pytest.approx(before, abs=1)
    chart = page.locator("figure:visible").first
    chart.locator("svg[role=img] .point").first.tap()
    expect(chart.locator(".readout")).to_have_text(f"blue, {ROUNDS[0]}: 0.090")


def test_an_entry_looks_the_same_everywhere_and_lines_differ_by_more_than_colour(visit):
    page = visit("attention")
    read = "items => items.map(e => [e.innerText, e.querySelector('g').outerHTML])"
    looks = dict(page.locator(".task:visible .legend li").evaluate_all(read))
    assert len({look.partition(">")[2] for look in looks.values()}) == len(looks) == 3
    page.get_by_role("link", name="Order of shares, in hindsight").click()
    expect(page.locator(".task:visible h2")).to_contain_text("in hindsight")
    assert dict(page.locator(".task:visible .legend li").evaluate_all(read)) == looks


def test_without_scripts_every_table_is_there_and_a_bad_link_shows_the_first(visit):
    assert visit("attention", java_script_enabled=False).locator(".standings:visible").count() == 6
    assert (
        visit("attention", "#table=__proto__&task=x&sort=y").locator(".standings:visible").count()
        == 1
    )
