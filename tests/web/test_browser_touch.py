"""Changing shapes with a finger, in Chromium."""

import time

import numpy as np
import pytest

from tests.web.test_browser_rule_form import is_above_the_bar
from tests.web.test_merging import ZONES

expect = pytest.importorskip("playwright.sync_api").expect

WHOLE = [[0, 0], [1, 0], [1, 1], [0, 1]]


def test_a_shape_is_moved_and_gains_and_loses_corners(browser, stage):
    def at(x, y):
        frame = page.locator("#drawing .frame").bounding_box()
        return {"x": frame["x"] + x * frame["width"], "y": frame["y"] + y * frame["height"]}

    def tap(x, y):
        page.touchscreen.tap(**at(x, y))

    def drag(start, end, ending="touchEnd"):
        """It is quick enough for a fling, however busy the machine is."""
        places, began = [[at(*point)] for point in np.linspace(start, end, 4)], time.time()
        for step, kind in enumerate(["touchStart", *["touchMove"] * 3, ending]):
            touch = {"type": kind, "touchPoints": [*places, []][step], "timestamp": began + step / 60}
            touches.send("Input.dispatchTouchEvent", touch)

    porch = [[0.1, 0.2], [0.5, 0.2], [0.5, 0.7], [0.1, 0.7]]
    stage.web.put(ZONES, json={"zones": {"porch": porch, "all": WHOLE}, "lines": {"gate": [[0.8, 0.2], [0.8, 0.8]]}})
    with browser.new_context(viewport={"width": 375, "height": 667}, has_touch=True, is_mobile=True) as phone:
        page = phone.new_page()
        touches, remove = phone.new_cdp_session(page), page.get_by_role("button", name="Remove corner")
        page.goto(f"{stage.url}/#zones")
        expect(remove).to_be_disabled()
        drag((0.3, 0.5), (0.5, 0.5), "touchCancel")  # as if to scroll
        expect(page.get_by_role("button", name="Save zones")).to_be_disabled()
        tap(0.3, 0.45)
        drag((0.3, 0.45), (0.1, 0.55))  # it stops at the edge
        drag((0.4, 0.55), (0.6, 0.55))  # the + on its right side
        tap(0.2, 0.3)  # the + on its top
        tap(0, 0.8)
        remove.tap()
        drag((0.8, 0.5), (0.9, 0.5))
        page.locator("#zone-save").evaluate("button => button.scrollIntoView({ block: 'end' })")
        page.get_by_role("button", name="Save zones").tap()
        expect(page.locator("#zone-outcome")).to_have_text("Saved, and in use.")
        assert is_above_the_bar(page, "#zone-outcome")
    door = stage.settings.cameras["door"]
    assert np.allclose(door.zones["porch"], [(0, 0.3), (0.2, 0.3), (0.4, 0.3), (0.6, 0.55), (0.4, 0.8)], atol=0.01)
    assert np.allclose(door.lines["gate"], [(0.9, 0.2), (0.9, 0.8)], atol=0.01)
    assert np.array_equal(door.zones["all"], WHOLE)
