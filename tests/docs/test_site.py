"""The manual as a site."""

import re
import shutil
import subprocess
import sys

import pytest
from helpers.browsing import SCREENS, is_in_sight, quiet_page, scrolls_sideways
from helpers.releases import ROOT
from playwright.sync_api import expect

import foreseal
from foreseal.cli.contents import by_role
from foreseal.support.signatures import options_of

pytestmark = pytest.mark.slow


def build(root, site):
    command = [sys.executable, "-m", "mkdocs", "build", "--site-dir", site]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("the site")
    built = build(ROOT, folder)
    assert built.returncode == 0, built.stderr
    return folder


@pytest.fixture(params=SCREENS)
def page(request, browser):
    with quiet_page(browser, request.param) as opened:
        yield opened


def search_box(page):
    return page.locator("input[name=q]:not(#mkdocs-search-query)").filter(visible=True)


def results_for(page, query):
    page.locator("#mkdocs-search-query").fill(query)
    return page.locator("#mkdocs-search-results article")


def test_it_has_every_command_and_name_and_fetches_nothing(site):
    commands, names = ((site / f"docs/{name}.html").read_text() for name in ("commands", "api"))
    listed = [each.name for synopses in by_role().values() for each in synopses]
    assert [name for name in listed if f"Usage: foreseal {name} " not in commands] == []
    assert "Usage: foreseal mdf prior " in commands
    for function in foreseal.amend, foreseal.run, foreseal.score:
        keywords = [each.name for each in options_of(function)]
        assert keywords
        assert [each for each in keywords if f"<strong><code>{each}</code>" not in names] == []
    assert [name for name in foreseal.__all__ if f">{name}</a>" not in names] == []
    assert "Raises:" in names
    fetched = re.compile(r'<(?:script|link|img)\b[^>]*(?:src|href)="(?:https?:)?//')
    assert [page.name for page in site.rglob("*.html") if fetched.search(page.read_text())] == []


def test_every_page_opens_with_a_search_box_in_sight(page, site):
    # The page of results has a box of its own, and only a server shows the page for a 404.
    paths = set(site.rglob("*.html")) - {site / "search.html", site / "404.html"}
    assert len(paths) > 40
    for path in sorted(paths):
        page.goto(path.as_uri())
        page.wait_for_function("SphinxRtdTheme.Navigation.isRunning")
        assert [is_in_sight(each) for each in search_box(page).all()].count(True) == 1, path
        assert not scrolls_sideways(page), path


def test_the_search_box_does_not_hide_the_pages_place_in_the_menu(browser, site):
    with quiet_page(browser, "desktop") as page:
        page.goto((site / "docs/papers/terms.html").as_uri())
        page.wait_for_function("SphinxRtdTheme.Navigation.isRunning")
        assert is_in_sight(page.locator(".wy-menu li.toctree-l1.current > a"))


def test_a_search_from_a_folder_leads_to_the_definition(page, site):
    page.goto((site / "docs/papers/terms.html").as_uri())
    search_box(page).last.fill("roster")
    page.keyboard.press("Enter")
    results = page.locator("#mkdocs-search-results article")
    expect(results.first).to_contain_text("The stamped list of one commitment for each team")
    assert results.count() > 10
    assert not scrolls_sideways(page)
    results.first.get_by_role("link").click()
    expect(page.locator("tr:target td").first).to_have_text("Roster")
    expect(page.locator("tr:target")).to_be_in_viewport()


def test_every_term_of_the_glossary_finds_its_definition_first(page, site):
    glossary = (ROOT / "docs/glossary.md").read_text(encoding="utf-8")
    rows = [row for row in re.findall(r"^\| (.+?) \|", glossary, re.MULTILINE) if row != "Term"]
    assert len(rows) > 30
    wanted = {term: row for row in rows for term in row.split(", ")}
    wanted |= {"ROSTERS": "Roster", "time lock": "Time-lock, beacon", "forecast hub": "Hub"}
    wanted |= {"late roster": "Roster", "what is a stamp?": "Stamp"}
    page.goto((site / "search.html").as_uri())
    found = {term: results_for(page, term).first.locator("a").inner_text() for term in wanted}
    assert found == wanted


def test_options_unfinished_words_and_odd_queries_are_searched_for(page, site):
    page.goto((site / "search.html").as_uri())
    for name in ("--skip-invalid", "--roster", "--from", "FORESEAL_CACHE"):
        expect(results_for(page, name).first).to_contain_text(name)
    expect(results_for(page, "leaderb").first).to_contain_text("leaderboard", ignore_case=True)
    plain = results_for(page, "error roster").locator("h3").all_text_contents()
    assert len(plain) > 10
    assert results_for(page, "error: roster^ ~").locator("h3").all_text_contents() == plain
    expect(results_for(page, " ")).to_have_count(0)
    expect(results_for(page, "<qqq zzz=qqq>")).to_have_count(0)
    expect(page.locator("#mkdocs-search-results")).to_have_text("No results found")


def test_a_link_to_a_missing_page_file_or_heading_fails_the_build(tmp_path):
    shutil.copytree(ROOT / "docs/theme", tmp_path / "docs/theme")
    for name in ("docs/site.py", "docs/site_search.py", "docs/site.css"):
        shutil.copy(ROOT / name, tmp_path / name)
    settings = (ROOT / "mkdocs.yml").read_text().partition("\nnav:")[0]
    (tmp_path / "mkdocs.yml").write_text(settings)
    (tmp_path / "README.md").write_text("# Home\n\n[a](docs/gone.md) [b](gone.py) [c](#nowhere)\n")
    built = build(tmp_path, tmp_path / "site")
    assert built.returncode != 0
    assert all(link in built.stderr for link in ("docs/gone.md", "gone.py", "#nowhere"))
