"""One headless Chromium for all the views' tests. Any error on a page fails its test."""

import os
import shutil
import time
from pathlib import Path

import pytest

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")


def _missing(reason):
    if os.environ.get("CUDASIM_LAB_REQUIRE_BROWSER") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


# A running Playwright owns the thread's event loop, which other tests need for their kernels.
@pytest.fixture(scope="module")
def browser():
    try:
        from playwright.sync_api import expect, sync_playwright
    except ImportError:
        _missing("Playwright is not installed")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        found = [*map(shutil.which, _NAMES), playwright.chromium.executable_path]
        path = next((path for path in found if path and Path(path).exists()), None)
        if path is None:
            _missing("no Chromium was found: install it, or run `playwright install chromium`")
        browser = playwright.chromium.launch(executable_path=path)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def _tab(browser):
    page = browser.new_page(viewport={"width": 700, "height": 1200})
    page.set_default_timeout(60_000)
    problems = []
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda r: r.url.startswith(("file:", "data:")) or problems.append(r.url))
    return page, problems


@pytest.fixture
def show(_tab, tmp_path):
    """Opens a view's saved page, by default in a 700-pixel column."""
    page, problems = _tab

    def show(view, width=700, **media):
        page.set_viewport_size({"width": width, "height": 1200})
        view.save(path := tmp_path / "view.html")
        page.emulate_media(**{"color_scheme": "light", "reduced_motion": "no-preference"} | media)
        page.goto(path.as_uri())
        page.locator(".csl").focus()
        return page

    problems.clear()
    yield show
    assert not problems


# What in a widget cannot be read: chart text under 9 pixels, and whatever overflows its box.
_UNREADABLE = """(root) => {
  const small = [...root.querySelectorAll(".csl-chart text")].filter(
    (text) => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a < 9);
  const boxes = [root, ...root.querySelectorAll(".csl-value, .csl-cells i, button, .csl-line")];
  const clipped = boxes.filter((box) => box.scrollWidth > box.clientWidth + 1);
  return [...small, ...clipped].slice(0, 5).map((each) => each.outerHTML.slice(0, 200));
}"""


@pytest.fixture
def settles():
    """Waits until all of a widget can be read, since it is drawn again after a change of width."""

    def settles(widget):
        deadline = time.monotonic() + 60
        while (unreadable := widget.evaluate(_UNREADABLE)) and time.monotonic() < deadline:
            widget.evaluate("() => new Promise(requestAnimationFrame)")
        assert unreadable == []

    return settles
