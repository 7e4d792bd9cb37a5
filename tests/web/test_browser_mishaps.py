"""Chromium again: slips of the hand, clashing saves, refusals, and what goes away beneath an open page."""

import json
import re
import time

import pytest

from tests.web.stage import SETTINGS
from tests.web.test_browser_editors import draw, listed, phrase_field
from tests.web.test_browser_rule_form import PHONE_SCREEN, is_above_the_bar, saved
from tests.web.test_browser_rules import field, press
from tests.web.test_cameras import SHED, send
from tests.web.test_editing import TRIANGLE, put_phrases, restart
from tests.web.test_merging import EVENT, ZONES
from tests.web.test_rules import save

expect = pytest.importorskip("playwright.sync_api").expect

HOOKS = "".join(f'[webhooks.{name}]\nurl = "http://127.0.0.1:9/"\nsecret = "s"\n' for name in ("siren", "log"))
KEY = re.compile(r"[a-z]_[a-z]|\w\.\d+:|' is wrong|(^|: )[a-z]+: | = |\[|STATE:|username")
ASKS_BEFORE_LEAVING = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"


def double_click(page, target, then):
    """The page has changed, so that `then` is there, by the time of the second click."""
    target.click()
    expect(then).to_be_visible()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)


def test_a_double_click_does_one_thing_and_a_removed_phrase_comes_back_whole(page, stage):
    put_phrases(stage, "walking", {"text": "digging | delving | 0.4", "examples": [EVENT]}, "running", "waving")
    before = stage.settings.phrases(None)
    stage.web.put(ZONES, json={"zones": dict.fromkeys("abc", TRIANGLE)})
    stage.alert(time.time())
    page.goto(f"{stage.url}/#phrases")
    undo = page.get_by_role("button", name="Undo: remove digging")
    double_click(page, page.get_by_label("Remove digging", exact=True), undo)
    press(page, "Remove waving")
    expect(page.locator("#phrase-list li")).to_contain_text(["walking", "Removed “digging”", "running", "Removed"])
    assert listed(stage) == ["walking", "running"]
    page.get_by_role("button", name="Undo: remove waving").click()
    undo.click()
    expect(page.locator("#phrase-list .entry")).to_have_count(4)
    assert stage.settings.phrases(None) == before

    page.goto(f"{stage.url}/#zones")
    page.get_by_label("Remove a", exact=True).dblclick()
    expect(page.locator("#area-list li")).to_have_count(2)
    page.goto(f"{stage.url}/#watch?show=alerts")
    page.locator("#feed .card").dblclick(position={"x": 2, "y": 2})
    expect(page.locator("#alert-ending")).to_be_visible()


def test_no_unsaved_work_is_dropped_without_a_question(page, exposed):
    asked = []
    page.on("dialog", lambda dialog: [asked.append(dialog.message), dialog.dismiss()])
    page.goto(f"{exposed.url}/#phrases")
    page.get_by_label("Token").fill(exposed.token)
    page.keyboard.press("Enter")
    expect(page.locator("#phrase-list li")).to_have_count(2)
    assert not page.evaluate(ASKS_BEFORE_LEAVING)
    page.get_by_label("Other wordings").fill("hobbling")
    assert page.evaluate(ASKS_BEFORE_LEAVING)
    with page.expect_event("dialog"):
        page.goto(f"{exposed.url}/#phrases?edit=walking")
    expect(page.get_by_label("Other wordings")).to_have_value("hobbling")
    page.goto(f"{exposed.url}/#setup")
    page.get_by_label("Address", exact=True).fill("127.0.0.1")
    page.goto(f"{exposed.url}/#rules?new")
    field(page, "Name").fill("half")
    page.goto(f"{exposed.url}/#zones")
    draw(page, "zone")
    press(page, "Sign out")
    assert {*re.findall(r"\w+", asked[1])} > {"Zones", "Rules", "Phrases", "Cameras"}
    press(page, "Save zones")
    expect(page.locator("#zone-outcome")).to_have_text("Saved, and in use.")
    page.evaluate("window.confirm = () => true")
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()
    assert len(asked) == 2


def test_a_clash_shows_theirs_and_keeps_what_only_they_changed(page, stage):
    restart(stage, SETTINGS + HOOKS)
    seen = save(stage, "r", kinds=["dog"]).json()["revision"]
    page.goto(f"{stage.url}/#rules?edit=r")
    field(page, "For at least").fill("7")
    field(page, "Tell").select_option("log")
    save(stage, "r", seen, kinds=["dog"], for_seconds=9, notify=["siren"], days=["sat"])
    press(page, "Save rule")
    expect(page.locator("#rule-outcome")).to_contain_text("on Saturday. Tells siren.")
    press(page, "Replace theirs with mine")
    expect(page.locator("#rule-editor")).to_be_hidden()
    page.goto(f"{stage.url}/#rules?edit=r")
    assert saved(page, stage, "r") == {"kinds": ["dog"], "for_seconds": 7, "notify": ["siren", "log"], "days": ["sat"]}

    page.goto(f"{stage.url}/#phrases?edit=walking")
    expect(phrase_field(page)).to_have_value("walking")
    phrase_field(page).fill("strolling")
    put_phrases(stage, {"text": "walking | ambling | 0.7", "examples": [EVENT]}, "running")
    press(page, "Save phrase")
    expect(page.locator("#phrase-outcome")).to_contain_text("“walking | ambling” at 70%, with 1 example.")
    press(page, "Replace theirs with mine")
    expect(page.locator("#phrase-outcome")).to_have_text("Watching for “strolling”.")
    assert listed(stage) == ["strolling | ambling | 0.7", "running"]
    assert stage.settings.phrases(None)[0].examples == (EVENT,)

    page.goto(f"{stage.url}/#zones")
    draw(page, "zone", "path")
    stage.web.put(ZONES, json={"zones": {"path": TRIANGLE}})
    press(page, "Save zones")
    expect(page.locator("#drawing .rival")).to_have_attribute("points", "0,0 0.5,0 0.5,1")


def test_shapes_keep_their_names_and_places_through_a_save(page, stage):
    def save_zones(*rows):
        press(page, "Save zones")
        expect(page.locator("#zone-outcome")).to_have_text("Saved, and in use.")
        labels = page.locator("#area-list .remove").evaluate_all("all => all.map((each) => each.ariaLabel)")
        assert labels == [f"Remove {name}" for name in rows]

    masks = [[[x, 0.6], [x + 0.2, 0.6], [x, 0.9]] for x in (0.1, 0.4, 0.7)]
    stage.web.put(ZONES, json={"zones": {"a": TRIANGLE, "b": TRIANGLE[::-1]}, "masks": masks})
    page.goto(f"{stage.url}/#zones")
    page.get_by_label("Name of the zone").first.fill("porch")
    page.get_by_label("Move mask 1", exact=True).press("ArrowUp")
    save_zones("porch", "b", "mask 1", "mask 2", "mask 3")
    door = stage.settings.cameras["door"]
    assert list(door.zones) == ["porch", "b"] and [mask[0] for mask in door.masks] == [
        (0.1, 0.59),
        (0.4, 0.6),
        (0.7, 0.6),
    ]
    press(page, "Remove mask 1")
    page.get_by_label("Name of the zone").last.fill("7")  # which JavaScript sorts first
    save_zones("porch", "7", "mask 2", "mask 3")
    for _ in range(3):
        page.get_by_label("Point 3 of mask 3").press("Shift+ArrowUp")
    press(page, "Save zones")
    expect(page.locator("#zone-outcome")).to_contain_text("mask 3: the shape encloses nothing")
    press(page, "Discard")
    press(page, "Remove mask 2")
    save_zones("porch", "7", "mask 3")
    assert [mask[0] for mask in stage.settings.cameras["door"].masks] == [(0.7, 0.6)]


def test_no_refusal_shows_a_key(page, stage):
    """The requests are those that the forms can make, and they go the forms' way."""
    many, half, states = [f"w{n}" for n in range(300)], "a\ud800", "cameras/door/states"
    stage.web.put(ZONES, json={"zones": {"z": TRIANGLE}})
    stage.web.post(f"/api/{states}", json={"state": "s", "zone": "z", "values": ["v"]})
    cameras = [{"name": "a/b"}, {"username": ""}, {"username": half}, {"password": half}, {"address": half}]
    cameras += [{"address": "rtsp://"}, {"record_address": "rtsp://"}, {"record_address": "x y"}]
    phrases = [{"text": text} for text in ("crate | 40", "|".join(many[:12]), "a | ?", "no hat", "a | " + "b" * 300)]
    phrases += [{"name": "a", "examples": [f"event:{n:016}" for n in range(21)]}, {"name": "a", "also": ["?"]}]
    zones = [{"zones": dict.fromkeys(many, TRIANGLE)}, {"zones": {"\t": TRIANGLE}}, {"masks": [TRIANGLE] * 40}]
    rules = [{"actions": many}, {"not_actions": ["?"]}, {"for_seconds": 1e9}, {"notify": ["x"]}, {"ask": "Who?"}]
    rules += [{"zones": [half]}, {"at_least": 99}, {"actions": ["no hat"]}, {"hours": "09:00-09:00"}]
    requests = [
        *(("POST", "cameras", {}, SHED | each) for each in cameras),
        *(("PUT", "cameras/door/title", {}, {"title": each}) for each in ("", "a/b")),
        *(("PUT", "phrases", {}, {"phrases": [each], "replaces": []}) for each in phrases),
        *(("GET", "search", each, None) for each in ({"q": "no hat"}, {"q": "a", "also": many[:12]})),
        *(("PUT", "cameras/door/zones", {}, each) for each in zones),
        *(("POST", states, {}, {"state": each, "zone": "z", "values": ["v"]}) for each in ("a:b", "", "view")),
        *(("POST", f"{states}/examples", {}, {"state": "s", "value": "v", "phrase": each}) for each in ("?", "no car")),
        *(("PUT", "rules/r", {}, {"rule": each}) for each in rules),
        *(("POST", "rules/preview", {}, each) for each in rules),
        ("PUT", "rules/a+b", {}, {"rule": {}}),
    ]
    page.set_viewport_size(PHONE_SCREEN)
    page.goto(f"{stage.url}/#setup")
    refusals = page.evaluate(
        """async (all) => {
            const { request } = await import("./static/js/api.js");
            const said = [];
            for (const each of JSON.parse(all))
                said.push(await request(...each).then(() => "", (error) => error.message));
            return said;
        }""",
        json.dumps(requests),
    )
    assert all(refusals) and [each for each in refusals if KEY.search(each)] == []
    press(page.get_by_role("listitem", name="yard"), "Rename")
    page.keyboard.type("a/b\n")
    expect(page.locator("#cameras-outcome")).to_contain_text("“Name”: a camera's name is up to 64")
    assert is_above_the_bar(page, "#cameras-outcome")


def test_a_removed_camera_keeps_its_title_and_leaves_no_work_to_the_next(page, stage):
    def change(method, path, body=None):
        send(stage, method, path, body)
        stage.cameras = stage.online()

    change("POST", "cameras", SHED)
    change("PUT", "cameras/shed/title", {"title": "Workshop"})
    alert = stage.alert(time.time(), camera="shed")
    page.goto(f"{stage.url}/#zones?camera=shed")
    draw(page, "zone")
    change("DELETE", "cameras/shed")
    stage.clear(alert, 1, "stopped")
    page.wait_for_function(f"() => !{ASKS_BEFORE_LEAVING}")
    page.goto(f"{stage.url}/#watch?show=alerts")
    expect(page.locator("#feed .card")).to_contain_text(re.compile("Workshop.*Watching stopped"))
    change("POST", "cameras", SHED)
    expect(page.locator("#feed .card")).to_contain_text("shed")
    page.goto(f"{stage.url}/#zones?camera=shed")
    expect(page.get_by_role("button", name="Draw a zone")).to_be_enabled()
    expect(page.locator("#area-list li")).to_have_count(0)


def test_without_the_sensor_nothing_claims_to_be_so_now(page, stage):
    save(stage, "r")
    page.goto(f"{stage.url}/#rules?alert={stage.alert(time.time())['alert']}")
    expect(page.locator("#alert-ending")).to_have_text("It still holds.")
    expect(page.locator(".rule .state")).to_be_visible()
    stage.stop()
    expect(page.locator("#alert-ending")).to_contain_text("not known whether this is over")
    expect(page.locator(".rule .state")).to_be_hidden()
    stage.start()
    expect(page.locator("#alert-ending")).not_to_contain_text("not known")
