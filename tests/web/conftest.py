import pytest

from tests.support.programs import lacking, program
from tests.web.stage import Stage


@pytest.fixture
def stage(tmp_path):
    with Stage(tmp_path) as stage:
        yield stage


@pytest.fixture
def exposed(tmp_path):
    """With the rules for a server that the network can reach."""
    with Stage(tmp_path, bound_to="0.0.0.0") as stage:
        yield stage


@pytest.fixture(scope="module")
def browser():
    try:
        from playwright.sync_api import expect, sync_playwright
    except ImportError:
        lacking("playwright is not installed; it is in the dev extra")
    expect.set_options(timeout=20_000)
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--no-proxy-server"])


@pytest.fixture
def page(browser):
    """Fails the test on an uncaught error, or anything that the Content-Security-Policy had to block."""
    with browser.new_context(viewport={"width": 1280, "height": 800}, locale="en-GB", timezone_id="Asia/Tokyo") as tabs:
        page, faults = tabs.new_page(), []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        yield page
    assert faults == []
