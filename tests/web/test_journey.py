"""From an RTSP address to an alert with its clip, and to a picture on a phone, with nothing but the browser."""

import re

import cv2
import numpy as np
import pytest

from tests.support.daemon import Sensor, is_gone
from tests.support.mqtt import Mosquitto
from tests.support.ntfy import Ntfy
from tests.support.programs import wait_for
from tests.support.rtsp import RtspServer
from tests.support.video import read_pictures, write_video
from tests.support.webhooks import Receiver

expect = pytest.importorskip("playwright.sync_api").expect

PHRASE, ZONE = "riding a bicycle", "cycle lane"
SIZE = 352, 288
SLOW = 120_000  # milliseconds, for what waits on a model
SETTINGS = """
actions = ["swimming"]
mqtt.url = "{broker.url}"
webhooks.guard = {{ url = "{hook.url}", secret = "{hook.secret}", zones = ["{zone}"], actions = ["{phrase}"] }}
"""


def passing_cyclist(bikes):
    """8 s of a fixed camera. The cyclist of one shot crosses a still of another."""
    pictures = read_pictures(bikes)
    street, cyclist = pictures[0], pictures[130][:, 320:560]
    yield from [street] * 45
    for left in range(-240, 640, 25):
        wide = np.pad(street, ((0, 0), (240, 240), (0, 0)))
        wide[:, left + 240 : left + 480] = cyclist
        yield wide[:, 240:-240].copy()


def draw_zone(page):
    page.get_by_role("link", name="Zones").click()
    expect(page.locator("#drawing img")).to_be_visible(timeout=SLOW)
    page.get_by_role("button", name="Draw a zone").click()
    frame = page.locator("#drawing .frame").bounding_box()
    for x, y in [(0.05, 0.05), (0.95, 0.05), (0.95, 0.95), (0.05, 0.95), (0.05, 0.05)]:
        page.mouse.click(frame["x"] + x * frame["width"], frame["y"] + y * frame["height"])
    page.get_by_label("Name of the zone").fill(ZONE)
    page.get_by_role("button", name="Save zones").click()
    expect(page.get_by_text("Saved, and in use")).to_be_visible(timeout=SLOW)


def add_phrase(page):
    page.get_by_role("link", name="Phrases").click()
    page.get_by_label("Phrase", exact=True).fill(PHRASE)
    expect(page.locator("#preview .card").first).to_be_visible(timeout=SLOW)
    page.get_by_label("Threshold").press("End")
    expect(page.get_by_text("Would have fired on 0 past events")).to_be_visible()
    page.get_by_label("Threshold").fill("0.1")
    expect(page.locator("#preview .fires").first).to_be_visible()
    page.get_by_role("button", name="Save phrase").click()
    expect(page.locator("#phrase-list .entry")).to_have_text([f"{PHRASE}10%", "swimming"], timeout=SLOW)


def play(page, card):
    card.click()
    video = page.locator("video")
    wait_for(lambda: video.evaluate("video => video.getVideoPlaybackQuality().totalVideoFrames > 5 && !video.paused"))
    assert video.evaluate("video => video.videoWidth") == 640
    page.keyboard.press("Escape")


@pytest.mark.usefixtures("store")
@pytest.mark.slow
def test_the_operators_journey(page, bikes, tmp_path):
    with (
        RtspServer(tmp_path, login=("admin", "hunter2")) as rtsp,
        Mosquitto(tmp_path) as broker,
        broker.subscriber() as mqtt,
        Receiver() as hook,
    ):
        rtsp.publish(write_video(tmp_path / "street.mp4", passing_cyclist(bikes), fps=10, bf="0"))
        config = tmp_path / "sensor.toml"
        config.write_text(SETTINGS.format(broker=broker, hook=hook, zone=ZONE, phrase=PHRASE))
        with Sensor(tmp_path, f"street={rtsp.url(login='admin:hunter2@')}", "--config", config) as sensor:
            wait_for(sensor.health, 120, "the console")
            page.goto(sensor.http)
            draw_zone(page)
            sensor.expect("labeled", id=sensor.expect("started", after=sensor.seq, zones=[ZONE])["id"], action=None)
            add_phrase(page)

            page.get_by_role("link", name="Watch", exact=True).click()
            named = sensor.expect("labeled", action=PHRASE, zones=[ZONE])
            card = page.locator("#feed .card", has=page.locator("strong", has_text=PHRASE)).first
            expect(card).to_contain_text(ZONE)
            expect(card.locator(".box")).to_be_visible()
            play(page, card)

            page.keyboard.press("/")
            page.keyboard.type("a cyclist\n")
            expect(page.get_by_text(re.compile("match(es)?, best first"))).to_be_visible(timeout=SLOW)
            expect(page.locator("#results .card", has_text=PHRASE).first).to_be_visible()
            play(page, page.locator("#results li:not(.weak) .card").first)  # which may be from before the phrase

            mqtt.expect("labeled", id=named["id"], action=PHRASE, zones=[ZONE])
            hook.expect(action=PHRASE, zones=[ZONE])
            assert "hunter2" not in sensor.get("/api/state").text + sensor.get("/api/events.json?type=all").text

            children = sensor.children()
            assert any(child.cmdline()[-1:] == ["search"] for child in children)
            sensor.process.kill()
            sensor.process.wait()
            wait_for(lambda: all(map(is_gone, children)), 30, "the end of its helpers")
            expect(page.get_by_role("alert")).to_contain_text("does not answer")
            seq = sensor.seq
            sensor.start()
            sensor.expect("labeled", after=seq, action=PHRASE, zones=[ZONE])
            expect(page.get_by_role("alert")).to_be_hidden()
            assert sensor.stop() == 0
    assert "Traceback" not in sensor.log


def shows(jpeg, frames):
    """Says whether the JPEG is one of those frames, at any size and with any box drawn on it."""
    picture = cv2.resize(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)[..., ::-1], SIZE)
    return any(np.median(cv2.absdiff(picture, frame)) < 6 for frame in frames)


@pytest.mark.usefixtures("store")
@pytest.mark.slow
def test_from_an_empty_folder_to_a_picture_on_a_phone(page, carphone, tmp_path):
    scene = [cv2.resize(each, SIZE) for each in read_pictures(carphone)[:12]]
    wall = [np.full_like(scene[0], (150, 120, 60))]
    page.set_viewport_size({"width": 390, "height": 780})
    with RtspServer(tmp_path) as rtsp, Ntfy() as ntfy, Sensor(tmp_path / "empty") as sensor:
        address = rtsp.publish(write_video(tmp_path / "wall.mp4", wall * 30, fps=10))
        wait_for(sensor.health, 120, "the console")
        page.goto(sensor.http)

        def take_next_step(words):
            expect(step := page.locator("#guide [aria-current]")).to_have_text(words, timeout=SLOW)
            step.click()

        take_next_step("Connect a camera")
        page.locator("#camera-address").fill(address)
        page.locator("#camera-name input").fill("Car")
        page.get_by_role("button", name="Add camera").click()

        take_next_step("Make a rule")
        page.locator("#rule-form").get_by_label("Name", exact=True).fill("Visitor")
        page.get_by_role("button", name="Save rule").click()

        take_next_step("Add a phone")
        page.get_by_label("Server").fill(f"http://127.0.0.1:{ntfy.port}")
        page.get_by_label("Topic").fill("T0KEN")
        expect(page.get_by_role("checkbox", name="Visitor")).to_be_checked()
        page.get_by_role("button", name="Add destination").click()
        expect(page.locator("#link-closed")).to_contain_text("--http 0.0.0.0:")

        take_next_step("Send a test")
        sensor.expect("status", state="online")
        page.get_by_role("button", name="Send a test").click()
        page.get_by_role("button", name="Done").click()
        (test,) = ntfy.messages
        assert test["title"].startswith("Test from") and shows(test["picture"], wall)

        rtsp.publish(write_video(tmp_path / "visit.mp4", (scene + scene[::-1]) * 2, fps=10))
        sensor.expect("alert", rule="Visitor")
        ntfy.expect(2)
        alert = ntfy.messages[1]
        assert "person" in alert["title"] and "rule Visitor" in alert["message"]
        assert shows(alert["picture"], scene) and not shows(alert["picture"], wall)
        assert not any("http" in each["message"] or each["headers"]["x-click"] for each in ntfy.messages)
        assert sensor.stop() == 0
    assert "Traceback" not in sensor.log and "T0KEN" not in sensor.log
