"""The console in Chromium."""

import functools
import http.server
import json
import re
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest

from sensor.core.events import from_map
from sensor.outputs.status import CameraStatus
from sensor.web.helper_process import HelperProcess
from sensor.web.searcher import Ranking
from tests.support.video import read_pictures, write_video
from tests.web.stage import PICTURE, new_id

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = '<img src=x onerror="document.title=1">'


def titles(page):
    return page.locator("#feed .card strong")


def test_the_feed_is_live_filtered_and_exported(page, stage):
    page.goto(stage.url)
    expect(page.get_by_text("Nothing has happened yet")).to_be_visible()
    expect(page.get_by_role("article", name="door").locator("img")).to_be_visible()
    stage.proposal("walking", at_utc=time.time() - 7200)
    stage.proposal(MARKUP, "yard", zones=[MARKUP])
    expect(titles(page)).to_have_text([MARKUP, "walking"])
    expect(page.locator("#feed img")).to_have_count(0)

    for label, choice, shown in [("Camera", "door", "walking"), ("Action", MARKUP, MARKUP), ("Time", "3600", MARKUP)]:
        page.locator("#filters").get_by_role("combobox", name=label).select_option(choice)
        expect(titles(page)).to_have_text([shown])
        with page.expect_download() as download:
            page.get_by_role("link", name="Export JSON").click()
        assert [event["action"] for event in json.loads(download.value.path().read_text())] == [shown]
        page.get_by_role("button", name="Clear filters").click()
        expect(titles(page)).to_have_count(2)
    # At some times of day the proposal lies across two bins.
    page.get_by_role("toolbar", name="Timeline of door").get_by_role("button").first.press("Enter")
    expect(titles(page)).to_have_text(["walking"])
    page.locator("#filters").get_by_role("combobox", name="Camera").select_option("yard")
    expect(page.get_by_text("No episode matches")).to_be_visible()
    expect(page.locator(".camera h3")).to_have_text(["yard"])


def test_older_episodes_come_on_request(page, stage):
    for number in range(205):
        stage.proposal(f"action {number}")
    page.goto(stage.url)
    for count in (20, 40, 80, 160, 200):
        expect(titles(page)).to_have_count(count)
        page.get_by_role("button", name="Show older episodes").click()
    expect(titles(page)).to_have_text([f"action {number}" for number in (4, 3, 2, 1, 0)])
    page.get_by_role("button", name="Back to the newest").click()
    expect(titles(page).first).to_have_text("action 204")


def test_trouble_shows_and_the_page_recovers(page, stage):
    page.goto(stage.url)
    door = page.get_by_role("article", name="door")
    stage.publish("updated", id=new_id(), episode=new_id(), start=1.0, end=None, action="waving")
    expect(door).to_contain_text("waving")
    stage.cameras["door"] = CameraStatus("rtsp://127.0.0.1:9/door", "offline", "the password is wrong")
    expect(door).to_contain_text("Offline: the password is wrong")
    stage.fill_disk()
    stage.proposal("running", "yard")
    expect(page.get_by_role("alert")).to_contain_text("free some disk space")
    expect(titles(page)).to_have_text(["waving", "running"])
    stage.stop()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    stage.start()
    stage.proposal("jumping")
    expect(titles(page)).to_have_text(["waving", "jumping"])
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_clip_plays_part_after_part_and_a_missing_one_is_explained(page, stage):
    stage.store_snapshot(stage.proposal("running"), np.zeros((360, 180, 3), np.uint8))
    event = stage.proposal("walking", start=4.0)
    stage.store_snapshot(event)
    for start in (2.0, 4.0):
        write_video(stage.media.clip(event["episode"], start), [PICTURE] * 20, fps=10)
    page.goto(stage.url)
    page.get_by_role("button", name=re.compile("^walking")).press("Enter")
    expect(page.locator("video")).to_have_attribute("src", re.compile("clips/2000#t=1.00"))
    expect(page.locator("video")).to_have_attribute("src", re.compile("clips/4000"))
    with page.expect_download() as download:
        page.get_by_role("link", name="Download clip").click()
    assert len(read_pictures(download.value.path())) == 40
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name=re.compile("^walking"))).to_be_focused()

    page.get_by_role("button", name=re.compile("^running")).click()
    expect(page.get_by_role("dialog")).to_contain_text("There is no clip")
    page.locator("#player-still .frame[style]").wait_for()
    image, box = (page.locator(f"#player-still {part}").bounding_box() for part in ("img", ".box"))
    assert image["width"] / image["height"] == pytest.approx(0.5, abs=0.01)
    assert (box["x"] - image["x"]) / image["width"] == pytest.approx(0.25, abs=0.01)
    assert box["height"] / image["height"] == pytest.approx(0.5, abs=0.01)


def test_the_clip_of_an_episode_under_way_gets_a_second_try(page, stage):
    stage.store_snapshot(event := stage.proposal("walking", episode=new_id()))
    write_video(stage.media.clip(event["episode"], 3.0), [PICTURE] * 20, fps=10)
    page.route("**/clips/*", lambda route: route.fulfill(body=b"torn", content_type="video/mp4"), times=1)
    page.goto(stage.url)
    page.locator("#feed .card").click()
    expect(page.locator("video")).to_have_js_property("videoWidth", 640)


def test_zones_and_masks_by_keyboard_and_by_pointer(page, stage):
    page.goto(f"{stage.url}/#zones")
    expect(page.get_by_role("button", name="Draw a zone")).to_be_enabled()
    page.get_by_role("button", name="Draw a zone").press("Enter")
    for key in ("Space", "Shift+ArrowRight", "Space", "Space", "Backspace", "Shift+ArrowDown", "Space", "Enter"):
        page.keyboard.press(key)
    page.keyboard.type("porch")
    page.get_by_role("button", name="Point 1 of").press("ArrowLeft")

    page.get_by_role("button", name="Draw a mask").click()
    frame = page.locator("#drawing .frame").bounding_box()

    def at(x, y):
        return frame["x"] + x * frame["width"], frame["y"] + y * frame["height"]

    for corner in [(0.1, 0.1), (0.3, 0.1), (0.3, 0.3), (0.1, 0.1)]:
        page.mouse.click(*at(*corner))
    page.mouse.down()
    page.mouse.move(*at(-0.05, 0.2))
    page.mouse.up()
    page.get_by_role("button", name="Save zones").click()
    expect(page.get_by_text("Saved, and in use")).to_be_visible()
    door = stage.settings.cameras["door"]
    assert door.zones == {"porch": ((0.49, 0.5), (0.6, 0.5), (0.6, 0.6))}
    assert np.allclose(door.masks, [[(0, 0.2), (0.3, 0.1), (0.3, 0.3)]], atol=0.005)

    page.reload()
    page.get_by_role("button", name="Remove porch").click()
    page.get_by_role("button", name="Save zones").click()
    expect(page.get_by_text("Saved, and in use")).to_be_visible()
    assert (stage.settings.cameras["door"].zones, stage.settings.cameras["door"].masks) == ({}, door.masks)


def test_a_cameras_phrases_are_changed_without_losing_anothers_change(page, stage):
    page.goto(f"{stage.url}/#phrases")
    page.get_by_label("Phrases of").select_option("yard")
    expect(page.get_by_text("uses the list for all cameras")).to_be_visible()
    stage.web.put("/api/phrases?camera=yard", json={"phrases": ["walking", "running", MARKUP]})
    page.get_by_role("button", name="Remove running").click()
    expect(page.locator("#phrase-list .entry")).to_have_text(["walking", MARKUP])
    assert len(stage.settings.phrases("door")) == 2 and stage.settings.phrases("yard")[1].name == MARKUP
    stage.config.write_text("actions = [")
    page.get_by_role("button", name="Remove walking").click()
    expect(page.locator("#phrase-outcome")).to_contain_text("sensor.toml is not valid TOML")


def test_the_preview_follows_the_slider_and_no_other_phrase_silences_it(page, stage, monkeypatch):
    stage.web.put("/api/phrases?camera=yard", json={"phrases": ["digging"]})
    seen = [
        (None, "yard", 0.9),
        ("walking", "door", 0.7),
        (None, "door", 0.6),
        (None, "door", 0.3),
        (None, "door", 0.1),
    ]
    hits = [(from_map(stage.proposal(action, camera)), match, None, None) for action, camera, match in seen]
    monkeypatch.setattr(HelperProcess, "call", lambda *_: Ranking(hits, 0.2))
    page.goto(f"{stage.url}/#search?q=limping")
    page.get_by_role("link", name="Watch for this phrase").click()
    verdicts = page.locator("#preview .match")
    expect(verdicts).to_have_text(["Fires · 70%", "Fires · 60%", "Fires · 30%", "Silent · 10%"])
    page.get_by_label("Threshold").fill("0.5")
    expect(page.get_by_text("Would have fired on 2 past events.")).to_be_visible()
    page.get_by_label("Other wordings").fill("hobbling")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Watching for “limping”")).to_be_visible()
    assert str(stage.settings.phrases("door")[0]) == "limping | hobbling | 0.5"

    page.get_by_role("button", name=re.compile("^limping")).click()
    page.get_by_role("button", name="Use the default").click()
    page.get_by_role("button", name="Save phrase").click()
    expect(page.locator("#phrase-list .entry")).to_have_text(["limpinghobbling", "walking", "running"])


def test_a_phrase_may_be_typed_as_in_a_file(page, stage):
    page.goto(f"{stage.url}/#phrases")
    field, outcome = page.get_by_role("textbox", name="Phrase", exact=True), page.locator("#phrase-outcome")
    field.fill("ladder | 0.4")
    page.keyboard.press("Enter")
    expect(outcome).to_contain_text("Watching for “ladder”")
    field.fill("rope")
    page.get_by_label("Other wordings").fill("12,5 % | cord")
    page.get_by_role("button", name="Save phrase").click()
    expect(outcome).to_contain_text("Watching for “rope”")
    for text, cause in [
        ("crate | 40", "must be at most 1"),
        ("crate | 0.2 | 0.3", "several thresholds"),
        ("crate, 0.4", "put | before it"),
        ("carrying a box, climbing a fence", "several phrases"),
    ]:
        field.fill(text)
        page.keyboard.press("Enter")
        expect(outcome).to_contain_text(cause)
    saved = [(phrase.wordings, phrase.threshold) for phrase in stage.settings.phrases(None)]
    assert saved == [(("rope", "cord"), 0.125), (("ladder",), 0.4), (("walking",), None), (("running",), None)]


def test_every_page_fits_a_phone(page, stage):
    long = "w" * 64
    stage.cameras[long] = CameraStatus(long * 3, "offline", long * 2)
    stage.proposal(long * 3, long, zones=[long])
    stage.web.put("/api/phrases", json={"phrases": [long * 3]})
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(stage.url)
    for name, content in [("Watch", "#feed .card"), ("Phrases", "#phrase-list .entry"), ("Zones", "#drawing img")]:
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.locator(content)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_signing_in(page, exposed):
    page.goto(exposed.url)
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    page.get_by_label("Token").fill(exposed.token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("article", name="door").locator("img")).to_be_visible()
    exposed.stop()
    (exposed.data_dir / "console.token").unlink()
    exposed.start()
    expect(page.get_by_label("Token")).to_be_visible()


@contextmanager
def another_website(folder, html):
    """Gives its port."""
    (site := folder / "site").mkdir()
    (site / "index.html").write_text(html)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def test_a_link_from_a_mail_needs_no_second_sign_in_until_signing_out(page, exposed, tmp_path):
    links = f'<a href="{exposed.url}/#rules">page</a> <a href="{exposed.url}/api/state">data</a>'
    page.goto(exposed.url)
    page.get_by_label("Token").fill(exposed.token)
    page.keyboard.press("Enter")
    expect(page.locator("#connection")).to_have_text("Live")
    with another_website(tmp_path, links) as port:
        for link, result in [("data", "another website may not"), ("page", "No rules yet")]:
            page.goto(f"http://localhost:{port}")
            page.get_by_role("link", name=link).click()
            expect(page.get_by_text(result)).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Token")).to_be_visible()
    assert page.context.cookies() == [] and page.goto(f"{exposed.url}/api/state").status == 401


def test_another_website_gets_no_picture(page, stage, tmp_path):
    with another_website(tmp_path, f'<img src="{stage.url}/api/cameras/door/picture">') as port:
        page.goto(f"http://127.0.0.1:{port}")
    assert page.locator("img").evaluate("image => [image.complete, image.naturalWidth]") == [True, 0]
    assert stage.web.get("/api/cameras/door/picture").status_code == 200
