"""Things left and taken on a painted street, each beside a twin that must stay quiet."""

import cv2
import numpy as np
import pytest

from sensor.scene import objects
from sensor.scene.still_scene import StillScene
from tests.actors.world import Figure, Street, going
from tests.proposals.test_motion_only import with_clock
from tests.proposals.world import ROOM, near, room
from tests.support.light import LIGHTS

PARCEL = 0.47, 0.69, 0.53, 0.8
WITH_PARCEL = cv2.line(cv2.rectangle(ROOM.copy(), (150, 124), (170, 144), (110, 60, 20), -1), (160, 124), (160, 144), 0)


def parcel(since, until=1e9):
    return lambda time: WITH_PARCEL if since < time < until else ROOM


def passing(*times, **looks):
    """Someone is in the middle of the picture at each of these times."""
    return lambda time: [each for at in times for each in going(time, (at - 2, -0.05), (at + 2, 1.05), **looks)]


def changes(street):
    return [event["change"] for event in street.of("object")]


@pytest.mark.parametrize("detector", ["detr", "none"])
def test_a_parcel_is_left_by_one_visitor_and_taken_by_the_next_in_two_episodes(detector):
    zones = {"mat": [[0.4, 0.7], [0.6, 0.7], [0.6, 0.9], [0.4, 0.9]], "sky": [[0, 0], [1, 0], [1, 0.2]]}

    def visits(time):
        return going(time, (1, -0.05), (4, 0.5), (5, 0.5), (7, 1.05)) + going(time, (12, -0.05), (15, 0.5), (17, 1.05))

    street = Street(detector, zones=zones).watch(visits, 20, base=parcel(4.5, 15))
    left, taken = street.of("object")
    assert changes(street) == ["left", "taken"] and left["object"] == taken["object"]
    assert [left["actors"], taken["actors"]] == [[each["actor"]] for each in street.of("appeared")]
    assert left["box"] == pytest.approx(PARCEL, abs=0.015) and left["zones"] == taken["zones"] == ["mat"]
    assert 4.5 < left["start"] < 6.5 and left["at"] < 8.5 and 14.5 < taken["start"] < taken["at"] < 18
    assert len(street.of("idle")) == 2


@pytest.mark.parametrize("word", ["suitcase", None])
def test_a_thing_at_rest_does_not_join_two_visits(word):
    def script(time):
        """It is thrown in ahead of the first visitor, so that it has moved by itself."""
        case = {"word": word or "suitcase", "score": 0.95 * bool(word), "height": 0.2, "colour": (90, 20, 20)}
        return going(time, (1, -0.05), (3.5, 0.5), (99, 0.5), **case) + passing(5, 14)(time)

    assert near(Street().watch(script, 19).spans("idle"), (1, 7), (12, 16))


def test_a_thing_that_was_there_from_the_first_picture_is_taken():
    street = Street().watch(passing(7), 11, base=parcel(-1, 7))
    assert changes(street) == ["taken"] and len(street.of("object")[0]["actors"]) == 1


def test_a_thing_is_not_left_while_its_owner_stays_beside_it():
    street = Street().watch(lambda t: going(t, (1, -0.05), (4, 0.59), (14, 0.59), (16, 1.05)), 17, base=parcel(3.7))
    assert 13.5 < street.of("object")[0]["start"] < 15


def test_a_thing_that_comes_with_nobody_is_left_by_nobody():
    left, _ = Street().watch(lambda time: [], 13, base=parcel(6)).of("object")
    assert (left["change"], left["actors"]) == ("left", [])


@pytest.mark.parametrize("name", LIGHTS)
def test_a_change_of_light_is_no_thing_and_takes_none_away(name):
    def base(time):
        return LIGHTS[name](parcel(3)(time)) if 8 < time < 16 else parcel(3)(time)

    assert changes(Street().watch(passing(3, 8, 16), 23, base=base, flush=False)) == ["left"]


def test_a_thing_that_was_left_by_day_is_taken_in_night_mode():
    def base(time):
        return (LIGHTS["night_mode"] if time > 7 else np.asarray)(parcel(3, 15)(time))

    left, taken = Street().watch(passing(3, 15), 19, base=base).of("object")
    assert (taken["change"], taken["object"]) == ("taken", left["object"])


QUIET = {
    "someone who stands still": lambda time: going(time, (1, -0.05), (3, 0.5), (12, 0.5), (14, 1.05)),
    "someone who was there from the first": lambda time: going(time, (0, 0.5), (8, 0.5), (10, 1.05)),
    "someone whom the detector finds only as they leave": lambda time: going(
        time, (0, 0.5), (8, 0.5), (11, 1.05), score=0.99 * (time > 8)
    ),
    "a car that parks and leaves": lambda time: going(
        time, (1, -0.1), (3, 0.5), (11, 0.5), (13, 1.1), word="car", width=0.25, height=0.2
    ),
}


@pytest.mark.parametrize("name", QUIET)
def test_it_is_no_thing(name):
    assert changes(Street().watch(QUIET[name], 19)) == []


def test_someone_who_stands_before_a_thing_does_not_take_it():
    def script(time):
        return passing(3)(time) + going(time, (6, -0.05), (8, 0.5), (16, 0.5), (18, 1.05), width=0.14, feet=0.9)

    assert changes(Street().watch(script, 21, base=parcel(3), flush=False)) == ["left"]


def test_a_mask_hides_a_thing():
    masks = [[[0.4, 0.6], [0.6, 0.6], [0.6, 0.9], [0.4, 0.9]]]
    assert changes(Street(masks=masks).watch(passing(3), 9, base=parcel(3))) == []


def test_a_break_loses_a_thing_and_it_is_left_again_only_if_it_is_still_there():
    street = Street().watch(passing(3), 7, base=parcel(3)).watch(lambda time: [], 3, base=parcel(-1))
    assert changes(street) == ["left", "lost", "left", "lost"]
    assert changes(street.watch(lambda time: [], 3))[4:] == []


def test_a_thing_outlasts_the_dark_and_is_then_taken():
    street = Street().watch(passing(3, 50), 54, base=parcel(3, 50), light=lambda time: 0 if 7 < time < 25 else 1)
    assert changes(street) == ["left", "taken"] and len({each["object"] for each in street.of("object")}) == 1


def test_a_thing_that_is_picked_up_again_at_once_is_taken():
    street = Street().watch(
        lambda time: going(time, (1, -0.05), (3, 0.5), (4.5, 0.75), (6, 0.75), (7.5, 0.2), (9, -0.05)),
        12,
        base=parcel(3, 6.7),
    )
    assert changes(street) == ["left", "taken"]


def test_a_thing_is_lost_when_the_camera_is_turned(monkeypatch):
    monkeypatch.setattr(objects, "LOST_SECONDS", 2)
    elsewhere = room(7)
    street = Street().watch(passing(3), 27, base=lambda time: parcel(3)(time) if time < 7 else elsewhere, flush=False)
    assert changes(street) == ["left", "lost"]


def test_a_thing_that_is_walled_in_is_lost(monkeypatch):
    monkeypatch.setattr(objects, "LOST_SECONDS", 5)
    wall = Figure(0.5, feet=0.95, height=0.6, width=0.4, score=0)
    street = Street().watch(lambda time: passing(3)(time) + [wall] * (time > 7), 20, base=parcel(3), flush=False)
    assert changes(street) == ["left", "lost"]


@pytest.mark.parametrize("base", [lambda time: ROOM, lambda time: with_clock(time, 0.4)])
def test_an_empty_room_is_silent_and_seldom_looked_at(base, monkeypatch):
    looks, look = [], StillScene.look
    monkeypatch.setattr(StillScene, "look", lambda self, *arguments: looks.append(1) or look(self, *arguments))
    assert Street().watch(lambda time: [], 40, base=base).events == []
    assert len(looks) < 20  # of 150 steps
