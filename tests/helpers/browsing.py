"""Pages from a folder in Chromium, on a desktop and on a phone."""

from contextlib import contextmanager

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 720}},
    "phone": {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True},
}


@contextmanager
def quiet_page(browser, screen):
    """A page that may log nothing, and ask for nothing but files."""
    noise = []
    page = browser.new_page(offline=True, **SCREENS[screen])
    for event in ("console", "pageerror", "dialog", "requestfailed"):
        page.on(event, lambda each: noise.append(each))
    page.on("request", lambda each: each.url.startswith("file:") or noise.append(each.url))
    yield page
    page.close()
    assert noise == []


def is_in_sight(locator):
    """Whether the element begins on the screen, with nothing over it."""
    return locator.evaluate(
        """element => {
            const box = element.getBoundingClientRect();
            return element.contains(document.elementFromPoint(box.left + 12, box.top + 8));
        }"""
    )


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]
