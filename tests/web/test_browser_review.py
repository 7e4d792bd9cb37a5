"""Reviewing alerts and episodes in Chromium."""

import re
import time

import numpy as np
import pytest

from sensor.outputs.status import CameraStatus
from tests.support.programs import wait_for
from tests.support.video import read_pictures, write_video
from tests.web.stage import SETTINGS, new_id
from tests.web.test_alerts import listed
from tests.web.test_browser import titles
from tests.web.test_browser_rules import press
from tests.web.test_editing import restart
from tests.web.test_past import NOON
from tests.web.test_periods import sitting

expect = pytest.importorskip("playwright.sync_api").expect

GREY = np.full((90, 160, 3), 90, np.uint8)


def film(stage, folder, start, seconds):
    write_video(stage.media.make_room_for(stage.media.clip(folder, start)), [GREY] * 5 * seconds, fps=5)


def last_night(stage):
    """Three alerts, newest first. In each, someone crosses the picture from 50 s to 66 s of a clip in two parts."""
    restart(stage, f"timezone = 'UTC'\nrules.r.kinds = 'person'\n{SETTINGS}")
    alerts = []
    for number in range(3):
        fired, clip = NOON + 600 * (number - 1), new_id()
        actor = stage.walk(fired - 2, 16, [0.1, 0.9])
        fields = {"actors": [actor["actor"]], "clip": clip, "text": f"Someone {number}", "box": [0.8, 0.7, 0.85, 0.9]}
        alerts.insert(0, stage.alert(fired, at=52.0, held=2, **fields))
        stage.clear(alerts[0], 14)
        stage.store_snapshot({"actor": alerts[0]["alert"]})
        for start in (47, 57):
            film(stage, clip, start, 10)
    return alerts


def test_last_night_is_reviewed_by_keyboard_and_another_operator_sees_it(page, stage):
    first, second, third = last_night(stage)
    other = page.context.new_page()
    for each in (other, page):
        each.goto(f"{stage.url}/#watch")
        expect(titles(each)).to_have_text(["Someone 2", "Someone 1", "Someone 0"])
    page.locator("#feed .card").first.press("Enter")
    for keys, alert in [("w", first), ("ArrowRight r p", second), ("ArrowLeft", first), ("j", second)]:
        for key in keys.split():
            expect(page.locator("#alert-review [aria-pressed=true]").last).to_have_text("Seen")
            page.keyboard.press(key)
        expect(page.locator("#player-title")).to_have_text(alert["text"])
    expect(page.locator("#player-place")).to_have_text("2 of 3")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download clip").click()
    assert download.value.suggested_filename == "door 2026-05-28 20.26.40.mp4"
    assert len(read_pictures(download.value.path())) == 100
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("alert="))
    expect(page.locator("#feed .card").nth(1)).to_be_focused()
    expect(page.locator("#feed [aria-pressed=true]")).to_have_text(["Wrong", "Seen", "Right", "Pin", "Seen"])
    expect(titles(other)).to_have_text(["Someone 0"])

    press(page, "Mark all seen")
    for each in (page, other):
        expect(each.get_by_text("All seen", exact=True)).to_be_visible()
    press(page, "Undo")
    expect(titles(page)).to_have_text(["Someone 0"])
    assert listed(stage, seen=False) == [third["alert"]]
    page.get_by_role("button", name="Pinned").click()
    page.reload()
    expect(titles(page)).to_have_text(["Someone 1"])


def test_a_card_shows_a_distant_actor_whole_and_the_players_box_keeps_step(page, stage):
    alert = last_night(stage)[0]
    page.goto(stage.url)
    frame = page.locator("#feed .frame[style*=scale]").first
    # In one go, since the page may still shift as its other parts load.
    image, card = frame.evaluate("f => [f, f.closest('.picture')].map((each) => each.getBoundingClientRect().toJSON())")
    for axis, size, (low, high) in (("x", "width", alert["box"][::2]), ("y", "height", alert["box"][1::2])):
        assert card[axis] < image[axis] + low * image[size] < image[axis] + high * image[size] < card[axis] + card[size]
    assert image["height"] > 2 * card["height"]
    page.locator("#feed .card").first.click()
    video, box = page.locator("video"), page.locator("#player-film .box")
    expect(video).to_have_attribute("src", re.compile("/47000#t=3.00"))
    expect(box).to_have_text("person")
    for seconds, middle in ((7, 0.3), (9, 0.4)):
        video.evaluate("(video, time) => (video.pause(), video.currentTime = time)", seconds)
        wait_for(lambda at=middle: box.evaluate("box => parseFloat(box.style.left)") == pytest.approx(100 * at - 5))
    video.evaluate("video => (video.currentTime = 1)")
    expect(box).to_have_count(0)


def test_a_long_episodes_card_shows_its_fall_and_plays_what_it_says(page, stage):
    events = sitting(stage, 300, falls=(4, 150))
    for start in (0, 740):
        film(stage, events[0]["episode"], start, 25)
    page.goto(stage.url)
    card = page.locator("#feed .card")
    expect(card).to_contain_text(
        re.compile("^No snapshotfalling downdoor · 29 May( 2026)?, 0?5:39:10.*falling down ×2")
    )
    card.click()
    for _ in ("opened", "reloaded"):
        expect(page.locator("video")).to_have_attribute("src", re.compile("/740000#t=9.00"))
        page.reload()
    press(page, "falling down ×2")
    expect(page.locator("#player-proposals strong")).to_have_text(["falling down"] * 2)
    page.locator("#player-proposals .card").first.click()
    expect(page.locator("video")).to_have_attribute("src", re.compile("/0#t=19.00"))
    press(page, "falling down ×2")
    page.locator("#player-proposals .card").nth(40).click()  # whose part has expired
    expect(page.locator("#player-note")).to_contain_text("expired")
    page.go_back()
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_the_player_keeps_up_with_an_episode_and_waits_out_a_restart(page, stage):
    episode = stage.proposal("walking", episode=new_id(), start=1.0)["episode"]
    page.goto(stage.url)
    page.locator("#feed .card").click()
    expect(page.locator("#player-note")).to_contain_text("no clip of this yet")
    film(stage, episode, 0, 6)
    stage.proposal("running", episode=episode, start=6.0)
    film(stage, episode, 6, 5)
    expect(page.locator("#player-proposals strong")).to_have_text(["walking", "running"])
    expect(page.locator("video")).to_have_js_property("videoWidth", 160)
    stage.stop()
    page.locator("#player-proposals .card").last.click()
    expect(page.locator("#player-note")).to_contain_text("Waiting for the sensor")
    stage.start()
    wait_for(lambda: page.locator("video").evaluate("video => video.played.length"))
    expect(page.locator("#player-note")).to_be_hidden()


def test_a_period_finds_the_fall_that_was_named_after_it(page, stage):
    stage.proposal("falling down", at_utc=NOON + 31)
    page.goto(f"{stage.url}/#watch?since={NOON + 20}&until={NOON + 29}")
    expect(titles(page)).to_have_text(["falling down"])
    expect(page.locator("#timeline button").first).to_be_visible()


def test_what_was_withheld_is_listed_and_can_be_marked_right(page, stage):
    actor = stage.appear()
    stage.proposal("walking", actions=[("walking", actor)])
    entry = {"name": "falling", "score": 0.7, "actor": actor["actor"], "box": actor["box"]}
    ids = {"id": new_id(), "episode": new_id(), "start": 20.0, "end": 25.0}
    stage.publish("labeled", at=26.0, **ids, actions=[], withheld=[entry])
    page.goto(stage.url)
    expect(page.locator("#feed .doubt")).to_have_text(["withheld: falling"])
    page.get_by_role("button", name="Withheld 1").click()
    expect(titles(page)).to_have_text(["falling?"])
    press(page.locator("#feed"), "Right")
    expect(page.get_by_text("Taught: this is “falling”")).to_be_visible()
    assert [(each["id"], each["right"]) for each in stage.get("marks")["marks"]] == [(ids["id"], True)]
    page.locator("#feed .card").click()
    row = page.get_by_role("dialog").get_by_role("group", name="falling", exact=True)
    expect(row).to_contain_text("withheld")
    row.get_by_role("button", pressed=True).click()
    wait_for(lambda: page.title() and stage.get("marks")["marks"] == [])

    stage.name(actor, "walking")
    page.goto(f"{stage.url}/#watch?action=walking")
    page.locator("#feed .card", has_text="walking").click()
    page.locator("#player-actors button").click()
    press(page.locator("#player-actor"), "Wrong")
    expect(page.locator("#player-actor")).to_contain_text("“walking” is withheld")
    assert [(each["id"], each["right"]) for each in stage.get("marks")["marks"]] == [(actor["actor"], False)]


def test_on_a_phone_the_choosers_are_at_hand_and_the_timeline_fits_a_finger(page, stage):
    now = time.time()
    stage.cameras |= {f"camera{number}": CameraStatus("", "online") for number in range(12)}
    stage.web.put("/api/phrases", json={"phrases": [f"phrase number {'x' * number}" for number in range(1, 60)]})
    for ago, state in ((4000, "online"), (2400, "offline"), (1200, "online")):
        stage.publish("status", at_utc=now - ago, state=state, reason="no answer")
    stage.proposal("walking", at_utc=now - 3000)
    for _ in range(8):
        stage.alert(now - 3000)
    page.set_viewport_size({"width": 360, "height": 700})
    for address, chooser in {"phrases": "#phrase-camera", "zones": "#zone-camera", "watch": "[name=camera]"}.items():
        page.goto(f"{stage.url}/#{address}")
        page.wait_for_function("() => document.querySelectorAll('#phrase-list li').length > 50")
        expect(page.locator(f"select{chooser}:visible")).to_be_in_viewport(ratio=1)
    page.goto(f"{stage.url}/#watch?camera=door&since={now - 3600}&until={now}")
    expect(page.locator(".track")).to_have_count(1)
    expect(page.locator(".track .gap")).to_have_count(1)
    places = "parts => parts.map((part) => document.querySelector(part).getBoundingClientRect().toJSON())"
    track, gap, bar = page.evaluate(places, [".track", ".track .gap", ".track button"])
    assert bar["width"] >= 32 and bar["height"] >= 36
    assert [gap["x"] - track["x"], gap["width"]] == pytest.approx([track["width"] / 3] * 2, abs=3)
    page.get_by_text("1 gap in watching").click()
    expect(page.locator("#gaps li")).to_contain_text("for 20 min 0 s: no answer")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
