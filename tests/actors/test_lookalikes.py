"""Televisions, posters and cobwebs, which look like actors, and the real people beside them."""

import cv2
import numpy as np
import pytest

from tests.actors.world import GREEN, RED, Figure, Street, going
from tests.support.command import json_output, of_type
from tests.support.video import read_pictures, write_video

TELEVISION = Figure(0.5, feet=0.6, height=0.5, width=0.4, colour=GREEN, word="tv")
RULES = 'actions = []\nrules.fall.actions = ["falling down"]\nrules.someone.kinds = ["person"]'


def programme(time):
    return [TELEVISION, Figure(0.5 + 0.1 * np.sin(time), feet=0.5, height=0.3, width=0.05, colour=RED)]


@pytest.fixture
def analyze(store, tmp_path):
    (config := tmp_path / "sensor.toml").write_text(RULES)
    return lambda *videos: json_output("analyze", *videos, "--config", config)


def test_only_the_visitor_in_front_of_a_television_appears():
    def visit(time):
        return going(time, (5, 0), (13, 1), feet=0.8, height=0.6)

    street, plain = Street().watch(lambda time: programme(time) + visit(time), 20), Street().watch(visit, 20)
    assert len(street.spans()) == 1 and (street.spans(), street.spans("idle")) == (plain.spans(), plain.spans("idle"))


def test_someone_who_walks_into_what_was_taken_for_a_screen_is_still_followed():
    def script(time):
        return [TELEVISION, *going(time, (2, 0), (7, 0.5), (20, 0.55), feet=0.5, height=0.3)]

    assert [round(end) for _, end in Street().watch(script, 19).spans()] == [19]


def test_a_picture_between_black_bars_is_no_screen():
    whole = TELEVISION._replace(feet=0.95, height=0.9, width=0.75)
    assert len(Street().watch(lambda time: [whole, programme(time)[1]], 8).of("appeared")) == 1


def test_a_television_and_a_web_are_quiet_and_a_poster_alerts_at_most_once(analyze, data):
    events = analyze(*(data / "field" / f"{name}.mp4" for name in ("television", "web", "poster")))
    assert {each["source"] for each in events} <= {"poster.mp4"}
    # The detector is all but certain of the poster, so the processor's rounding decides whether it appears.
    assert len(of_type(events, "alert")) <= 1 and not of_type(events, "started")


@pytest.mark.slow
def test_a_lifelike_poster_does_not_appear_again_after_darkness(analyze, data, tmp_path):
    poster, random = read_pictures(data / "falls" / "fall-01.mp4")[75], np.random.default_rng(0)
    lights = [1.0] * 20 + [0.02] * 40 + [1.0] * 20
    noisy = (poster * light + random.normal(0, 1.5, (*poster.shape[:2], 1)) for light in lights)
    events = analyze(write_video(tmp_path / "poster.mp4", (each.clip(0, 255).astype(np.uint8) for each in noisy), 5))
    assert len(of_type(events, "alert")) == len(of_type(events, "appeared")) == 1


def behind_a_web(picture, time, blur):
    height, width, _ = picture.shape
    web, down = np.zeros((height, width), np.float32), np.linspace(0, 1, 20)
    for top, bottom in (0.05, 0.3), (0.95, 0.8):
        across = top + (bottom - top) * down + 0.04 * np.sin(2 * time + 3 * top) * np.sin(np.pi * down)
        cv2.polylines(web, [np.column_stack([across * width, down * height]).astype(np.int32)], False, 1, 2)
    web = cv2.GaussianBlur(web, (0, 0), blur * width)
    return (picture + (255 - picture) * (0.7 * web / web.max())[..., None]).astype(np.uint8)


@pytest.mark.slow
def test_other_webs_open_no_lasting_episode_and_hide_no_fall(analyze, data, tmp_path):
    empty = [read_pictures(data / "field" / "web.mp4")[0][:, :240]] * 150
    fall = [
        cv2.cvtColor(each[..., 1], cv2.COLOR_GRAY2RGB) for each in read_pictures(data / "falls" / "fall-01.mp4")[::3]
    ]
    videos = [
        write_video(
            tmp_path / f"{name}{blur}.mp4", (behind_a_web(each, n / 10, blur) for n, each in enumerate(film)), 10
        )
        for name, film in (("empty", empty), ("fall", fall + fall[-1:] * 20))
        for blur in (0.004, 0.012)
    ]
    events = analyze(*videos)
    assert [each for each in events if "empty" in each["source"] and (each["at"] > 3 or "actor" in each)] == []
    assert [each["source"] for each in of_type(events, "alert") if each["rule"] == "fall"] == [
        v.name for v in videos[2:]
    ]
