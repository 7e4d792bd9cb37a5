"""Rules, lines and alerts in Chromium."""

import re
import threading
import time

import numpy as np
import pytest

from sensor.config.rules import RuleSettings
from sensor.rules.crossings import Approach
from sensor.web import trial_message
from tests.support.programs import wait_for
from tests.support.video import read_pictures, write_video
from tests.web.stage import PICTURE, SETTINGS, new_id
from tests.web.test_browser import MARKUP
from tests.web.test_editing import TRIANGLE, restart
from tests.web.test_rules import FILED, LINE, PHONE, PLACES, STATES, save

expect = pytest.importorskip("playwright.sync_api").expect


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def field(page, label):
    return page.locator("#rule-form").get_by_label(label, exact=True)


def test_a_rule_is_built_from_menus_and_tried_on_the_past(page, stage):
    restart(stage, PLACES + PHONE + PHONE.replace("phone", "mail"))
    stage.walk(time.time() - 500, 8, [0.1, 0.9], camera="yard")
    stage.walk(time.time() - 300, 8, [0.9, 0.1], "animal", camera="yard")
    page.goto(f"{stage.url}/#rules")
    page.get_by_role("link", name="New rule").click()
    press(page, "Remove person")
    expect(page.locator("#rule-preview .card")).to_have_count(2)
    field(page, "Crossing").select_option("gate")
    field(page, "Direction").select_option("left")
    expect(page.locator("#rule-preview strong")).to_have_text([re.compile("An animal.* gate")])
    for label, choice in {"Cameras": "yard", "Who": "dog", "In zone": "porch", "Tell": "phone", "Unit": "60"}.items():
        field(page, label).select_option(choice)
    typed = {"Name": "Dogs", "For at least": "2", "At least this many at once": "3", "From": "22:00", "Until": "06:00"}
    for label, text in (typed | {"Doing": MARKUP, "Clearly not": "wearing a collar"}).items():
        field(page, label).fill(text)
    field(page, "Sat").check()
    expect(page.locator("#rule-preview-note")).to_contain_text(f"Nothing was named “{MARKUP}”")
    expect(page.locator("#rule-preview-note")).to_contain_text("Nobody was found to be clearly not “wearing a collar”")
    page.get_by_role("link", name="Zones page").click()
    page.get_by_role("link", name="Rules", exact=True).click()
    press(page, "Save rule")
    expect(page.get_by_role("listitem", name="Dogs")).to_contain_text(
        f"3 or more dogs cross “gate” to the left and are seen “{MARKUP}” and are clearly not “wearing a collar”"
    )
    lists = {"cameras": "yard", "kinds": "dog", "zones": "porch", "notify": "phone", "days": "sat", "actions": [MARKUP]}
    lists["not_actions"] = ["wearing a collar"]
    built = RuleSettings(**lists, crosses="gate", direction="left", for_seconds=120, at_least=3, hours="22:00-06:00")
    assert stage.settings.rules == {"Dogs": built}

    page.get_by_role("link", name="Change").click()
    page.reload()
    press(page, "All day")
    press(page, "Save rule")
    expect(page.get_by_text("Saved “Dogs”")).to_be_visible()
    assert stage.settings.rules == {"Dogs": built.model_copy(update={"hours": None})}
    page.get_by_role("link", name="Phrases").click()
    expect(page.locator("#phrase-extras")).to_contain_text(f"“{MARKUP}” (Dogs)")


def test_each_starting_point_is_a_rule_that_saves(page, stage):
    restart(stage, PLACES + STATES)
    page.goto(f"{stage.url}/#rules")
    for index in range(page.locator("#rule-starts button").count()):
        page.get_by_role("link", name="New rule").click()
        page.locator("#rule-starts button").nth(index).click()
        if index == 2:  # still in its field when the button is clicked
            field(page, "Doing").press_sequentially("lying, crawling")
        press(page, "Save rule")
        expect(page.locator("#rule-editor")).to_be_hidden()
    night, stays, fallen, bag, crowd, till, still, left, taken, door, dark, offline = stage.settings.rules.values()
    assert night.hours and stays.for_seconds == 30 and fallen.for_seconds
    assert fallen.actions == ("falling down", "lying on the floor", "lying", "crawling")
    assert bag.unattended and crowd.at_least == 6 and till.at_most == 0 and still.motionless
    assert (left.object, taken.object, door.state) == ("left", "taken", "door:open")
    assert dark.tampered and offline.offline and stage.settings.rules["Camera gone dark"] is dark


def test_nothing_typed_is_lost_to_a_stale_or_slow_save(page, stage, monkeypatch):
    seen = save(stage, "r").json()["revision"]
    page.goto(f"{stage.url}/#rules?edit=r")
    field(page, "For at least").fill("7")
    save(stage, "r", seen, kinds=["cat"])
    press(page, "Save rule")
    expect(page.locator("#rule-outcome")).to_contain_text("Theirs is: A cat is in view")
    assert stage.settings.rules["r"].kinds == ("cat",)
    applied, reload = threading.Event(), stage.reload
    monkeypatch.setattr(stage, "reload", lambda: applied.wait(20) and reload())
    press(page, "Replace theirs with mine")
    field(page, "At least this many at once").fill("4")
    applied.set()
    expect(page.locator("#rule-outcome")).to_contain_text("not what you have changed since")
    assert stage.settings.rules["r"] == RuleSettings(for_seconds=7)
    press(page, "Save rule")
    expect(page.locator("#rule-editor")).to_be_hidden()
    assert stage.settings.rules["r"] == RuleSettings(for_seconds=7, at_least=4)


def test_the_buttons_of_a_rule(page, stage, monkeypatch):
    restart(stage, PLACES)
    save(stage, "orphan", zones=["porch"])
    restart(stage, f'{SETTINGS}{PHONE}{FILED}notify = ["phone"]')
    sent = []
    monkeypatch.setattr(trial_message, "send_test", lambda _, *message: sent.append(message[:2]))
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{stage.url}/#rules")
    expect(page.get_by_role("listitem", name="orphan")).to_contain_text("no alert, because there is no zone 'porch'")
    item = page.get_by_role("listitem", name="filed")
    for buttons, state in [(["Snooze…", "1 hour"], "Snoozed until"), (["Arm"], "Armed"), (["Disarm"], "Disarmed")]:
        for name in buttons:
            press(item, name)
        expect(item.locator(".state")).to_contain_text(state)
        assert stage.arming.is_armed("filed") == (state == "Armed")
    press(item, "Send a test")
    expect(item).to_contain_text("Sent to phone.")
    assert sent == [("phone", "filed")]
    press(item, "Remove filed")
    expect(item).to_have_count(0)
    assert not stage.settings.rules
    press(page, "Restore filed")
    expect(item).to_contain_text("A person is in view")


def test_lines_are_drawn_with_their_sides_as_rules_judge_them(page, stage):
    page.goto(f"{stage.url}/#zones")
    press(page, "Draw a line")
    for key in ("Space", "Shift+ArrowRight", "Shift+ArrowRight", "Space"):
        page.keyboard.press(key)
    page.keyboard.type("keyed")
    press(page, "Draw a line")
    frame = page.locator("#drawing .frame").bounding_box()
    corner, size = np.array([frame["x"], frame["y"]]), np.array([frame["width"], frame["height"]])
    for point in [(0.3, 0.9), (0.1, 0.2)]:
        page.mouse.click(*(corner + point * size))
    stage.web.put("/api/cameras/door/zones", json={"zones": {"theirs": TRIANGLE}, "lines": {"keyed": LINE}})
    press(page, "Save zones")
    expect(page.locator("#zone-outcome")).to_contain_text("someone has added the line 'keyed'")
    press(page, "Replace theirs with mine")
    expect(page.get_by_text("Saved, and in use")).to_be_visible()
    door = stage.settings.cameras["door"]
    assert list(door.zones) == ["theirs"] and door.lines["keyed"] == ((0.5, 0.5), (0.7, 0.5))
    assert np.allclose(door.lines["line 1"], [(0.3, 0.9), (0.1, 0.2)], atol=0.005)
    for index, line in enumerate(door.lines.values()):
        walker = Approach(line, 0.0)
        for side in ("left", "right"):
            box = page.locator(".side", has_text=side).nth(index).bounding_box()
            x, y = (np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2]) - corner) / size
            walker.step([x, y, x, y], 0.0)
        assert walker.last.to == "right"


def test_a_link_opens_its_alert_on_a_phone_through_signing_in(page, exposed):
    episode = new_id()
    alert = exposed.alert(1_800_000_000, at=19.0, clip=episode, text=MARKUP)
    exposed.store_snapshot({"actor": alert["alert"]})
    for start in (0, 10):
        write_video(exposed.media.make_room_for(exposed.media.clip(episode, start)), [PICTURE] * (20 + start), fps=2)
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{exposed.url}/#alert={alert['alert']}")
    for token in ("wrong", exposed.token):
        page.get_by_label("Token").fill(token)
        with page.expect_navigation():
            page.keyboard.press("Enter")
    expect(page.locator("#player-title")).to_have_text(MARKUP)
    expect(page.locator("#player-facts")).to_contain_text("15 Jan 2027, 17:00:00")
    expect(page.locator("#alert-picture img")).to_have_js_property("naturalWidth", 640)
    expect(page.locator("#player-video")).to_have_attribute("src", re.compile("/10000#t=7.00"))
    wait_for(lambda: page.locator("#player-video").evaluate("video => video.currentTime") > 7)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert len(read_pictures(download.value.path())) == 28  # from 3 s before it began to hold
    exposed.clear(alert, 5, "camera_lost")
    expect(page.locator("#alert-ending")).to_contain_text("no all-clear")


def test_standing_and_recent_alerts_are_live(page, stage):
    for number in range(25):
        stage.clear(stage.alert(1000 + number, text=f"old {number}"), 1)
    page.goto(stage.url)
    expect(page.locator("#connection")).to_have_text("Live")
    alert = stage.alert(time.time(), text="new")
    expect(page.locator("#standing strong")).to_have_text(["new"])
    page.locator("#standing button").click()
    expect(page.locator("#alert-ending")).to_have_text("It still holds.")
    page.go_back()
    stage.clear(alert, 3)
    expect(page.locator("#standing")).to_be_hidden()
    page.get_by_role("link", name="Rules", exact=True).click()
    press(page, "Show older alerts")
    expect(page.locator("#recent-alerts strong")).to_have_text(["new", *(f"old {n}" for n in range(24, -1, -1))])
    page.goto(f"{stage.url}/#alert={new_id()}")
    expect(page.locator("#player")).to_contain_text("it may have expired")
