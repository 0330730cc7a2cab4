import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import sample_pages
from helpers.browsing import SCREENS
from helpers.ideas import JULY, scripted_model
from helpers.model_server import Server
from helpers.pages import ROUNDS, Season
from helpers.questions import make_questions_release, some_questions, write_forecast
from helpers.reading import HOSTILE, settle
from helpers.releases import replace_in, write_recipe, write_rows

import foreseal


@pytest.fixture(scope="session")
def site(tmp_path_factory, ideas_release, tsa, keys):
    """A folder with a synthetic page of each kind."""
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

    foreseal.leaderboard(*sample_pages.season(work / "h"), site / "hub")
    foreseal.leaderboard(*sample_pages.quiz(work / "m", HOSTILE), site / "quiz")
    return site


@pytest.fixture(params=SCREENS)
def screen(request):
    return request.param


@pytest.fixture
def visit(browser, site):
    """Opens a page. Afterwards, none may have logged anything, or asked for more than its data."""
    noise, pages = [], []

    def on_request(request):
        if not request.is_navigation_request() and "/data/" not in request.url:
            noise.append(request.url)

    def open(name, view="", screen="desktop", **options):
        pages.append(page := browser.new_page(**SCREENS[screen], **options))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda each: noise.append(str(each)))
        page.on("request", on_request)
        page.goto((name if "://" in name else (site / name / "index.html").as_uri()) + view)
        return settle(page)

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
