"""The console's main jobs in Firefox. The other browser tests use Chromium."""

import numpy as np
import pytest

from sensor.config.rules import RuleSettings
from tests.support.programs import lacking
from tests.support.video import read_pictures, write_video
from tests.web.stage import PICTURE
from tests.web.test_browser_clips import PLAY, check_playing
from tests.web.test_browser_review import last_night


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    try:
        from tests.web.firefox import running_firefox
    except ImportError:
        lacking("selenium is not installed; it is in the dev extra")
    with running_firefox(tmp_path_factory.mktemp("downloads")) as browser:
        yield browser


def test_a_link_leads_through_signing_in_and_one_can_sign_out(firefox, exposed):
    firefox.goto(f"{exposed.url}/#zones")
    firefox.type("#token", "wrong\n")
    firefox.find("[role=alert]", "That is not the token.")
    firefox.type("#token", f"{exposed.token}\n")
    firefox.wait_until("#drawing img", "node.naturalWidth > 0")
    firefox.press("Sign out")
    firefox.find("#token")
    assert firefox.driver.get_cookies() == []


def test_a_clip_plays_and_downloads(firefox, stage):
    stage.store_snapshot(event := stage.proposal("walking", start=4.0))
    write_video(stage.media.clip(event["episode"], 3.0), [PICTURE] * 30, fps=5)
    firefox.goto(stage.url)
    firefox.find("#feed .card", "walking").click()
    firefox.wait_until("video", "node.videoWidth === 640 && node.played.length && node.currentTime > 0.5")
    saved = firefox.download("Download")
    assert saved.name.startswith("door") and saved.suffix == ".mp4"
    pictures = read_pictures(saved)
    assert len(pictures) == 30 and np.abs(pictures[-1].astype(int) - PICTURE).mean() < 5


def test_every_cameras_clip_plays(firefox, stage, tmp_path):
    firefox.goto(stage.url)
    check_playing(stage, tmp_path, lambda url: firefox.driver.execute_script(f"return ({PLAY})(arguments[0])", url))


def test_alerts_are_reviewed_by_keyboard_and_one_is_downloaded(firefox, stage):
    newer, older = last_night(stage)[:2]
    firefox.goto(stage.url)
    firefox.find("#feed .card", newer["text"]).click()
    firefox.wait_until("video", "node.currentTime > 2")
    firefox.find("#player .box", "person")
    firefox.driver.switch_to.active_element.send_keys("wj")
    firefox.find("#player-title", older["text"])
    firefox.driver.refresh()
    firefox.wait_until("video", "node.played.length")
    saved = firefox.download("Download")
    assert saved.name == "door 2026-05-28 20.26.40.mp4" and len(read_pictures(saved)) == 100
    firefox.driver.back()
    firefox.wait_until("#feed", "!document.querySelector('dialog').open && node.children.length === 1")
    assert stage.get(f"alerts/{newer['alert']}")["verdict"] == "wrong"


def test_a_zone_is_drawn_and_saved(firefox, stage):
    corners = [(0.2, 0.2), (0.7, 0.2), (0.7, 0.8)]
    firefox.goto(f"{stage.url}/#zones")
    firefox.press("Draw a zone")
    for corner in [*corners, corners[0]]:
        firefox.click_at("#drawing .frame", *corner)
    firefox.driver.switch_to.active_element.send_keys("porch")
    firefox.press("Save zones")
    firefox.find("#zone-outcome", "Saved")
    assert np.allclose(stage.settings.cameras["door"].zones["porch"], corners, atol=0.005)


def test_a_phrase_is_saved(firefox, stage):
    firefox.goto(f"{stage.url}/#phrases")
    firefox.find("#phrase-list", "walking")
    firefox.type("[name=phrase]", "ladder | 0.4\n")
    firefox.find("#phrase-outcome", "Watching for “ladder”")
    assert list(map(str, stage.settings.phrases("door"))) == ["ladder | 0.4", "walking", "running"]


def test_a_rule_is_made(firefox, stage):
    firefox.goto(f"{stage.url}/#rules")
    firefox.press("New rule")
    firefox.press("Person at night")
    firefox.choose("#rule-cameras", "yard")
    firefox.press("Save rule")
    firefox.find("#rule-list", "between 22:00 and 06:00")
    assert stage.settings.rules == {
        "Person at night": RuleSettings(cameras="yard", kinds="person", hours="22:00-06:00")
    }
