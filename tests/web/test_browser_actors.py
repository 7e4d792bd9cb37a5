"""Actors in Chromium."""

import csv
import re

import numpy as np
import pytest

from sensor.core.events import from_map
from sensor.web.helper_process import HelperProcess
from sensor.web.searcher import Ranking
from tests.support.programs import wait_for
from tests.support.video import write_video
from tests.web.stage import PICTURE, new_id
from tests.web.test_actors import visits
from tests.web.test_browser import MARKUP, titles

expect = pytest.importorskip("playwright.sync_api").expect


def corners(holder):
    """Of its box, as fractions of its picture."""
    image, box = (holder.locator(part).first.bounding_box() for part in (".frame img", ".box"))
    left, top = (box["x"] - image["x"]) / image["width"], (box["y"] - image["y"]) / image["height"]
    found = [left, top, left + box["width"] / image["width"], top + box["height"] / image["height"]]
    return pytest.approx(found, abs=0.02)


def test_a_live_box_follows_its_actor_and_says_what_it_does(page, stage):
    person = stage.appear()
    page.goto(stage.url)
    door, yard = (page.get_by_role("article", name=name) for name in ("door", "yard"))
    expect(door.locator(".box")).to_be_visible()
    assert corners(door) == person["box"]
    stage.appear("vehicle", "yard", word="truck")
    stage.name(person, "walking", MARKUP)
    expect(door.locator(".box")).to_have_text([f"person · walking · {MARKUP}"])
    expect(yard.locator(".box")).to_have_text(["truck"])

    door.locator(".box").evaluate("box => { box.ontransitionrun = (event) => (box.dataset[event.propertyName] = 1) }")
    stage.move(person, there := [0.6, 0.1, 0.9, 0.8])
    expect(door.locator(".box[data-left]")).to_be_attached()  # it glides
    wait_for(lambda: corners(door) == there)
    expect(door.locator(".box")).to_have_css("opacity", "0")
    stage.leave(person, 9.0)
    expect(door.locator(".box")).to_have_count(0)
    stage.stop()
    expect(yard.locator(".box")).to_have_count(0)


def test_a_picture_waits_for_its_boxes_unless_they_are_far_behind(page, stage):
    stage.cameras["door"].lag = 1.5
    page.add_init_script(
        "const make = URL.createObjectURL; window.shownAt = [];"
        "URL.createObjectURL = (picture) => (shownAt.push(performance.now()), make(picture));"
    )
    del stage.cameras["yard"]
    page.goto(stage.url)
    expect(page.locator(".camera img")).to_be_visible()
    asked = page.evaluate("performance.getEntries().find((entry) => entry.name.includes('/picture')).startTime")
    assert page.evaluate("shownAt[0]") - asked > 1400
    stage.appear()
    expect(page.locator(".camera .box")).to_be_visible()
    stage.cameras["door"].lag = 8.0
    expect(page.locator(".camera")).to_contain_text("8 s behind")
    expect(page.locator(".camera .box")).to_be_hidden()


def test_the_feed_shows_who_did_what_and_filters_by_them(page, stage):
    page.goto(stage.url)
    expect(page.get_by_text("Nothing has happened yet")).to_be_visible()
    (person, _), _ = visits(stage)
    stage.store_snapshot(person, np.zeros((300, 100, 3), np.uint8))
    expect(page.locator("#feed .portrait")).to_have_text(["dog", "person"])
    expect(page.locator("#feed .card").last.locator(".chip")).to_have_text(["porch", "falling"])
    face = page.locator("#feed .portrait img")
    expect(face).to_have_js_property("naturalHeight", 300)
    expect(face).to_have_css("object-fit", "contain")

    for label, choice, title, kind in [
        ("Kind", "animal", "running", "animal"),
        ("Zone", "porch", "lying", "person"),
        ("Action", "falling", "falling", "person"),
    ]:
        page.locator("#filters").get_by_role("combobox", name=label).select_option(choice)
        expect(titles(page)).to_have_text([title])
        expect(page.locator("#timeline button")).to_have_accessible_name(re.compile(": 1 event,"))
        with page.expect_download() as download:
            page.get_by_role("link", name="Export CSV").click()
        assert [row["kind"] for row in csv.DictReader(download.value.path().read_text().splitlines())] == [kind]
        page.get_by_role("button", name="Clear filters").click()
        expect(titles(page)).to_have_count(2)


def test_the_player_goes_to_where_an_actor_comes_in(page, stage):
    episode, first = new_id(), stage.appear(start=1.0)
    stage.proposal("walking", episode=episode, start=1.0, actions=[("walking", first), ("waving", first)])
    stage.appear("animal", start=8.0, word="cat")
    stage.proposal(None, episode=episode, start=6.0)
    stage.media.clip(episode, 0).parent.mkdir(parents=True)
    write_video(stage.media.clip(episode, 0), [PICTURE] * 24, fps=2)
    page.goto(stage.url)
    page.locator("#feed .card").click()
    expect(page.locator("#player-proposals .mark > :first-child")).to_have_text(["walking 80%", "waving 80%"])
    expect(page.locator("#player-actors button")).to_have_text(["person", "cat"])
    page.get_by_role("button", name=re.compile("^cat")).click()
    expect(page.locator("video")).to_have_attribute("src", re.compile("#t=7.00"))


def test_a_search_and_the_preview_box_the_actor_that_matched(page, stage, monkeypatch):
    walker, other = stage.appear(), stage.appear(box=[0.6, 0.5, 0.9, 0.8])
    event = stage.proposal("walking", actions=[("walking", walker)])
    for each in (event, other):
        stage.store_snapshot(each)
    hit, asked = (from_map(event), 0.9, other["actor"], other["box"]), []
    monkeypatch.setattr(HelperProcess, "call", lambda *call: asked.append(call[-2].kind) or Ranking([hit], 0.2))
    page.goto(f"{stage.url}/#search?q=kneeling")
    page.locator("#filters").get_by_role("combobox", name="Kind").select_option("person")
    wait_for(lambda: page.title() and "person" in asked)
    for results in (page.locator("#results"), page.locator("#preview")):
        results.locator(".frame[style]").wait_for()
        assert corners(results) == other["box"]
        expect(results.locator(".portrait img")).to_have_attribute("src", re.compile(other["actor"]))
        page.goto(f"{stage.url}/#phrases?add=kneeling")
