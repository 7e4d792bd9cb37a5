"""The Zones, Phrases and Search pages in Chromium: two people at once, slow saves, addresses and phones."""

import re
import threading
from contextlib import contextmanager

import cv2
import numpy as np
import pytest

from sensor.core.events import from_map
from sensor.outputs.status import CameraStatus
from sensor.storage.marks import Mark, Marks
from sensor.web.helper_process import HelperProcess
from sensor.web.searcher import Ranking
from tests.web.stage import PICTURE, SETTINGS, new_id
from tests.web.test_browser_rules import press
from tests.web.test_editing import TRIANGLE, put_phrases, restart
from tests.web.test_merging import TAUGHT
from tests.web.test_rules import save

expect = pytest.importorskip("playwright.sync_api").expect

CORNERS = [(0.6, 0.2), (0.9, 0.2), (0.9, 0.6)]


@pytest.fixture
def hits(monkeypatch):
    """What every search finds, as (event, score)."""
    found = []
    monkeypatch.setattr(
        HelperProcess, "call", lambda *_: Ranking([(from_map(e), m, None, None) for e, m in found], 0.3)
    )
    return found


@contextmanager
def applying(stage):
    """No save ends within it."""
    go_on, reload = threading.Event(), stage.reload
    stage.reload = lambda: go_on.wait(30) and reload()
    yield
    go_on.set()


def draw(page, kind, name=None, corners=CORNERS):
    press(page, f"Draw a {kind}")
    frame = page.locator("#drawing .frame").bounding_box()
    for x, y in corners:
        page.mouse.click(frame["x"] + x * frame["width"], frame["y"] + y * frame["height"])
    press(page, "Finish")
    if name:
        page.keyboard.type(name)


def phrase_field(page):
    return page.get_by_role("textbox", name="Phrase", exact=True)


def listed(stage, camera=None):
    return list(map(str, stage.settings.phrases(camera)))


def test_two_people_draw_at_once(page, browser, stage):
    other = browser.new_page()
    for tab, name in [(page, "porch"), (other, "gate")]:
        tab.goto(f"{stage.url}/#zones")
        draw(tab, "zone", name)
        draw(tab, "mask", corners=[(0.1, 0.1), (0.3, 0.1), (len(name) / 10, 0.5)])
    for tab, told in [(page, "Saved, and in use."), (other, "changes are kept too")]:
        press(tab, "Save zones")
        expect(tab.locator("#zone-outcome")).to_contain_text(told)
    door = stage.settings.cameras["door"]
    assert list(door.zones) == ["porch", "gate"] and len(door.masks) == 2
    expect(page.get_by_label("Name of the zone")).to_have_count(2)
    other.close()

    draw(page, "zone", "path")
    stage.web.put("/api/cameras/door/zones", json={"zones": {"path": TRIANGLE}, "replaces": {"zones": {}}})
    press(page, "Save zones")
    expect(page.locator("#zone-outcome")).to_contain_text("someone has added the zone 'path'")
    expect(page.get_by_role("button", name="Replace theirs with mine")).to_be_visible()
    page.get_by_label("Name of the zone").last.fill("my path")
    press(page, "Save zones")
    expect(page.locator("#zone-outcome")).to_contain_text("Saved")
    zones = stage.settings.cameras["door"].zones
    assert np.allclose([zones["path"], zones["my path"]], [TRIANGLE, CORNERS], atol=0.005) and len(zones) == 4


def test_drawing_goes_on_while_applying_and_waits_for_its_camera(page, stage):
    page.goto(f"{stage.url}/#zones?camera=yard")
    draw(page, "zone", "first")
    with applying(stage):
        press(page, "Save zones")
        draw(page, "zone", "second")
        expect(page.locator("#zone-outcome")).to_have_text("Applying…")
    expect(page.locator("#zone-outcome")).to_contain_text("not what you have changed since")
    page.get_by_label("Zones of").select_option("door")
    expect(page.locator("#zone-outcome")).to_have_text("Not saved yet: yard.")
    page.go_back()
    press(page, "Save zones")
    expect(page.locator("#zone-outcome")).to_have_text("Saved, and in use.")
    assert list(stage.settings.cameras["yard"].zones) == ["first", "second"]


def test_zones_show_no_other_cameras_picture_and_say_when_they_are_ignored(page, stage):
    restart(stage, f'proposer = "paper"{SETTINGS}')
    stage.cameras["yard"] = CameraStatus("rtsp://127.0.0.1:9", "offline", "no answer")
    page.goto(f"{stage.url}/#zones")
    expect(page.locator("#drawing img")).to_be_visible()
    page.get_by_label("Zones of").select_option("yard")
    expect(page.locator("#drawing img")).to_be_hidden()
    expect(page.get_by_text("proposer ignores zones and masks")).to_be_visible()
    draw(page, "zone")
    press(page, "Save zones")
    expect(page.locator("#zone-outcome")).to_have_text("Saved, for actors and rules only.")


def test_a_small_zone_is_drawn_with_a_finger(browser, stage):
    with browser.new_context(viewport={"width": 375, "height": 667}, has_touch=True, is_mobile=True) as phone:
        page = phone.new_page()
        page.goto(f"{stage.url}/#zones")
        expect(page.get_by_label("Zones of")).to_be_in_viewport()
        wanted = {}
        for name, side, zooms in [("zone 1", 0.04, 0), ("zone 2", 0.015, 2)]:
            page.wait_for_timeout(600)  # "Finish" was in this place, and the second of two quick taps is ignored
            page.get_by_role("button", name="Draw a zone").tap()
            for _ in range(zooms):
                page.get_by_role("button", name="Zoom in").tap()
            frame = page.locator("#drawing .frame").bounding_box()
            wanted[name] = 0.5 + side * np.array([(0, 0), (1, 0), (1, 2), (0, 2)])
            for x, y in wanted[name]:
                page.touchscreen.tap(frame["x"] + x * frame["width"], frame["y"] + y * frame["height"])
            page.get_by_role("button", name="Finish").tap()
        page.get_by_role("button", name="Save zones").tap()
        expect(page.get_by_text("Saved, and in use")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 375
    zones = stage.settings.cameras["door"].zones
    assert np.allclose(zones["zone 1"], wanted["zone 1"], atol=0.006)
    assert np.allclose(zones["zone 2"], wanted["zone 2"], atol=0.002)


def test_two_people_change_one_phrase(page, stage, hits):
    page.goto(f"{stage.url}/#phrases?edit=walking")
    expect(phrase_field(page)).to_have_value("walking")
    page.get_by_label("Other wordings").fill("strolling")
    put_phrases(stage, "walking | 0.6", "running", "digging")
    press(page, "Save phrase")
    expect(page.locator("#phrase-outcome")).to_have_text("Watching for “walking”.")
    assert listed(stage) == ["walking | strolling | 0.6", "running", "digging"]

    page.get_by_role("button", name=re.compile("^walking")).click()
    page.get_by_label("Threshold").fill("0.4")
    put_phrases(stage, "walking | ambling | 0.7", "running")
    press(page, "Save phrase")
    expect(page.locator("#phrase-outcome")).to_contain_text("Theirs is “walking | ambling” at 70%")
    assert listed(stage)[0] == "walking | ambling | 0.7"
    press(page, "Replace theirs with mine")
    expect(page.locator("#phrase-outcome")).to_have_text("Watching for “walking”.")
    assert listed(stage) == ["walking | ambling | 0.4", "running"]

    phrase_field(page).fill("Walking")
    page.keyboard.press("Enter")
    expect(page.locator("#phrase-outcome")).to_contain_text("“walking” is in the list already")
    assert len(listed(stage)) == 2


def test_clicks_and_typing_while_phrases_apply_are_kept(page, stage, hits):
    page.goto(f"{stage.url}/#phrases")
    expect(page.locator("#phrase-list li")).to_have_count(2)
    with applying(stage):
        for text in ("ladder", "crate, 0.4", "rope"):
            phrase_field(page).fill(text)
            page.keyboard.press("Enter")
        press(page, "Remove running")
        phrase_field(page).fill("half a thou")
    expect(page.locator("#phrase-outcome")).to_contain_text("'crate, 0.4' seems to end in a threshold")
    assert listed(stage) == ["rope", "ladder", "walking"]
    expect(phrase_field(page)).to_have_value("half a thou")


def test_a_cameras_phrases_by_link_and_keyboard_and_back_to_the_general_ones(page, exposed, hits):
    settings = f"{SETTINGS}actions = {[f'digging hole {number}' for number in range(40)]}"
    restart(exposed, settings)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{exposed.url}/#phrases?camera=yard&add=limping")
    page.get_by_label("Token").fill(exposed.token)
    page.keyboard.press("Enter")
    expect(page.locator("#phrase-list li")).to_have_count(40)
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    for _ in range(page.locator("nav a").count() + 6):
        page.keyboard.press("Tab")
    expect(phrase_field(page)).to_be_focused()
    page.keyboard.type("hobbling")
    expect(page).to_have_url(re.compile("camera=yard&add=hobbling"))
    page.reload()
    expect(phrase_field(page)).to_have_value("hobbling")

    press(page, "Use the list for all cameras")
    expect(page.locator("#phrase-list .entry")).to_have_text(["walking", "running"])
    restart(exposed, settings)
    assert exposed.settings.cameras["yard"].actions is None
    press(page, "Go back to the settings file")
    expect(page.locator("#phrase-list li")).to_have_count(40)


def test_the_preview_follows_new_events_and_search_does_not_praise_weak_matches(page, stage, hits):
    page.goto(f"{stage.url}/#phrases?add=limping")
    expect(page.get_by_text("No past events to try it on")).to_be_visible()
    expect(page.locator("#connection")).to_have_text("Live")
    hits.append((stage.proposal("walking"), 0.31))
    stage.proposal("walking")
    expect(page.locator("#preview .match")).to_have_text(["Fires · 31%"])

    page.goto(f"{stage.url}/#search?q=limping")
    expect(page.locator("#search-note")).to_contain_text("no strong match and 1 weak match")
    hits[:] = [(stage.proposal("walking"), 0.9), *hits, (stage.proposal("walking"), 0.1)]
    press(page, "Search")
    expect(page.locator("#results .match")).to_have_text(["Strong · 90%", "Weak · 31%", "Unlikely · 10%"])
    page.get_by_role("link", name="Watch for this phrase").click()
    expect(page.locator("#preview .match")).to_have_count(3)
    page.get_by_label("Other wordings").fill("hobbling")
    page.keyboard.press("Tab")
    page.locator("#preview .card").first.click()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.get_by_label("Other wordings")).to_have_value("hobbling")
    page.goto(f"{stage.url}/#search?q=!")
    expect(page.locator("#search-note p")).to_have_text("'!' is not a phrase; write it in words.")


def test_the_rules_page_warns_before_a_webhook_loses_its_only_rule(page, stage):
    hook = '[webhooks.{}]\nurl = "http://127.0.0.1:9/"\nsecret = "s"\n'
    restart(stage, f'{SETTINGS}{hook.format("siren")}{hook.format("log")}cameras = ["door"]')
    for name in ("one", "two"):
        save(stage, name, notify=["siren", "log"])
    asked = []
    page.on("dialog", lambda dialog: [asked.append(dialog.message), (dialog.dismiss if asked[1:] else dialog.accept)()])
    page.goto(f"{stage.url}/#rules")
    press(page, "Remove one")
    expect(page.get_by_role("listitem", name="one")).to_have_count(0)
    press(page, "Remove two")
    page.get_by_role("link", name="Change").click()
    press(page, "Remove siren")
    press(page, "Save rule")
    expect(page.locator("#rule-outcome")).to_have_text("Not saved.")
    assert ["“siren”, so it will then get nothing" in each for each in asked] == [False, True, True]
    assert stage.settings.rules["two"].notify == ("siren", "log")


def test_marks_suggest_a_threshold_and_can_be_undone(page, stage, hits):
    for right, score in [(False, 0.35), (False, 0.4), (False, 0.45), (True, 0.8), (True, 0.9)]:
        mark = Mark(new_id(), new_id(), "door", "walking", right, score, 1e9, [None], 0.0, 1.0, has_picture=True)
        Marks(stage.data_dir).add(mark, [], cv2.imencode(".jpg", PICTURE)[1].tobytes())
    suggested = stage.get("marks/records")["records"][0]["suggestion"]["threshold"]
    page.goto(f"{stage.url}/#phrases")
    row = page.locator("#phrase-list li").first
    expect(row).to_contain_text("2 right, 3 wrong")
    expect(row).to_contain_text("drops 3 wrong ones and no right one")
    row.get_by_role("button", name="Use").click()
    expect(page.locator("#phrase-outcome")).to_contain_text("now fires from")
    assert 0.45 < stage.settings.phrases("door")[0].threshold == suggested < 0.8
    expect(page.locator("#mark-list img").first).to_have_js_property("naturalWidth", 640)
    page.get_by_role("button", name="Undo: walking was wrong").first.click()
    expect(row).to_contain_text("2 right, 2 wrong")
    assert [mark.score for mark in Marks(stage.data_dir).listed()] == [0.9, 0.8, 0.4, 0.35]
    put_phrases(stage, "walking", camera="door")
    put_phrases(stage, "walking")
    assert [bool(stage.get("marks/records", camera=each)["records"][0]["suggestion"]) for each in ("", "door")] == [
        0,
        1,
    ]


def test_past_events_become_examples_beside_the_files(page, stage, hits):
    restart(stage, TAUGHT)
    hits += [(stage.proposal(None), match) for match in (0.2, 0.1)]
    stage.store_snapshot(hits[0][0])
    page.goto(f"{stage.url}/#search?q=Running")
    page.get_by_role("button", name="Use as example").first.click()
    page.get_by_role("link", name="Watch for it with 1 example").click()
    expect(page.locator("#example-list .thumbnail")).to_have_text(["1.jpg", "1.jpg (2)", ""])
    expect(page.locator("#example-list img")).to_have_js_property("naturalWidth", 640)
    page.locator("#preview").get_by_role("button", name="Use as example").click()
    press(page, "Remove example 1")
    page.get_by_label("Other wordings").fill("sprinting")
    press(page, "Save phrase")
    expect(page.locator("#phrase-list")).to_contain_text("3 examples")
    file, *events = stage.settings.phrases("door")[1].examples
    assert file.endswith("private/b/1.jpg") and events == [f"event:{event['id']}" for event, _ in hits]
