"""The Zones page's panel of states in Chromium."""

import pytest

from tests.web.test_browser_editors import draw
from tests.web.test_browser_rules import press

expect = pytest.importorskip("playwright.sync_api").expect

ODD = "<b>a/b?</b>"


def test_a_state_is_made_taught_followed_and_removed(page, stage):
    def taught():
        return {value: len(each) for value, each in stage.settings.cameras["door"].states[ODD].values.items()}

    def type_in(label, text):
        page.get_by_label(label).fill(text)
        page.keyboard.press("Enter")

    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{stage.url}/#zones")
    expect(page.locator("#state-no-zone")).to_be_visible()
    draw(page, "zone", "gate")
    press(page, "Save zones")
    page.get_by_label("New state").fill(ODD)
    type_in("Its values", "open, unknown")
    expect(page.locator("#state-outcome")).to_contain_text("is reserved")
    type_in("Its values", "open, shut")
    press(page, "This is open")
    expect(page.get_by_alt_text("picture 1 of open")).to_have_js_property("naturalWidth", 192)
    type_in("A phrase for shut", "a shut gate")
    type_in(f"Another value of {ODD}", "ajar")
    expect(page.locator("#state-list .hint")).to_contain_text("Not taught yet: “ajar”.")
    assert taught() == {"open": 1, "shut": 1, "ajar": 0}
    stage.publish("state", start=1.0, name=ODD, value="open")
    expect(page.get_by_label(f"Value of {ODD}", exact=True)).to_have_text("open")
    page.set_viewport_size({"width": 320, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    for name in ("picture 1 of open", "shut"):
        press(page, f"Remove {name}")
    expect(page.get_by_role("button", name="This is shut")).to_have_count(0)
    assert taught() == {"open": 0, "ajar": 0}
    press(page, f"Remove {ODD}")
    expect(page.locator("#state-list > li")).to_have_count(0)
    assert stage.settings.cameras["door"].states == {}
