"""What a reader does on a leaderboard in a browser. `page` may also be a frame."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

HOSTILE = "<img src=x onerror=alert(1)> &amp; <!--<script>"
PAGES = ["attention", "hub", "ideas", "questions", "quiz", "rounds"]


def settle(page):
    """Waits until the view is drawn."""
    page.wait_for_timeout(30)
    expect(page.locator("body[aria-busy]")).to_have_count(0)
    return page


def seen(page, selector):
    return page.locator(selector).locator("visible=true")


def names(page):
    return seen(page, ".standings tbody .name a")


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()
    return settle(page)


def choose(page, label, option):
    seen(page, f"label:text-matches('^{label} ') select").first.select_option(label=option)
    return settle(page)


def back(page):
    page.evaluate("history.back()")
    return settle(page)


def tab_to(page, text):
    """Presses Tab until the focus is on a control that begins with this text."""
    for _ in range(300):
        page.keyboard.press("Tab")
        own = "(document.activeElement.closest('label') ?? document.activeElement).textContent"
        if page.evaluate(own).startswith(text):
            return
    raise AssertionError(f"the keyboard cannot reach {text!r}")


def enter(page, text):
    tab_to(page, text)
    page.keyboard.press("Enter")
    return settle(page)


def chart(page, title):
    return seen(page, "figure").filter(has=page.locator("figcaption b", has_text=title)).first


def rows_of(holder):
    """The text of each cell in the body of a table, folded or not."""
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return holder.locator("tbody tr").evaluate_all(cells)


def faults(page):
    """What makes a view hard to use with a screen reader, or with poor sight."""
    found = Axe().run(page).response["violations"]
    return [(each["id"], each["nodes"][0]["html"]) for each in found]
