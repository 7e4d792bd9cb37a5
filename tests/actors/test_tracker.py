"""Who appears, who stays the same actor, and who never appears."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensor.actors.tracker import MAX_ACTORS
from sensor.pipeline.actor_table import MAX_PATH
from tests.actors.world import BLUE, GREEN, RED, Figure, Street, going
from tests.proposals.world import HEIGHT, ROOM, STEP, WIDTH, near, room

CAR = {"word": "car", "height": 0.2, "width": 0.25}
LEFT_FLOOR = [[0, 0.7], [0.4, 0.7], [0.4, 1], [0, 1]]
RIGHT_FLOOR = [[0.6, 0.7], [1, 0.7], [1, 1], [0.6, 1]]
WALL = [[0, 0], [1, 0], [1, 0.6], [0, 0.6]]


def visit(time, **looks):
    return going(time, (2, -0.04), (8, 1.04), **looks)


def test_a_visitor_appears_soon_is_followed_and_is_gone_once():
    street = Street().watch(visit, 12)
    (appeared,), (gone,) = street.of("appeared"), street.of("gone")
    assert (appeared["kind"], appeared["class"], appeared["actor"]) == ("person", "person", gone["actor"])
    assert appeared["at"] < 3.3 and gone["at"] < 9.8
    assert near(street.spans(), (2.2, 7.8), within=0.6) and near(street.spans("idle"), (2, 8))
    for tracks in street.of("tracks")[1:-3]:
        assert tracks["actors"][0]["box"] == pytest.approx(visit(tracks["start"])[0].box, abs=0.025)


def test_the_snapshot_shows_the_whole_actor():
    street = Street().watch(visit, 12)
    blue = np.abs(street.snapshots[street.of("gone")[0]["actor"]].astype(int) - BLUE).max(axis=2) < 15
    assert blue.any(axis=1).sum() == pytest.approx(0.4 * HEIGHT, abs=3)
    assert blue.any(axis=0).sum() == pytest.approx(0.08 * WIDTH, abs=3)


def test_two_who_meet_and_turn_back_keep_their_identities():
    def script(time):
        red = going(time, (1, 0), (5, 0.49), (9, 0), colour=RED)
        return red + going(time, (1, 1), (5, 0.51), (9, 1), colour=GREEN)

    gone = Street().watch(script, 12).of("gone")
    assert sorted((round(each["path"][0][1]), round(each["path"][-1][1])) for each in gone) == [(0, 0), (1, 1)]


def test_two_alike_who_cross_keep_their_identities():
    street = Street().watch(lambda time: going(time, (1, 0), (9, 1)) + going(time, (1, 1), (9, 0)), 12)
    assert sorted((round(each["path"][0][1]), round(each["path"][-1][1])) for each in street.of("gone")) == [
        (0, 1),
        (1, 0),
    ]


def test_someone_who_passes_behind_a_wall_stays_one_actor():
    street = Street().watch(lambda time: [] if 4.2 < time < 5.8 else visit(time), 12)
    assert near(street.spans(), (2.2, 7.8), within=0.6)


def test_identities_hold_while_the_camera_pans():
    scene = room(2, 900)

    def base(time):
        return scene[:, round(30 * time) :][:, :WIDTH]

    def script(time):
        parked = Figure(1.0 - 30 * time / WIDTH, feet=0.3, colour=GREEN, **CAR)
        return [parked, *going(time, (0, 0.3), (10, 0.7), colour=RED)]

    assert [event["kind"] for event in Street().watch(script, 9, base=base).of("gone")] == ["person"]


def test_someone_whom_the_detector_loses_in_mid_fall_is_followed_down_while_the_camera_pans():
    scene = room(2, 900)

    def base(time):
        return scene[:, round(30 * time) :][:, :WIDTH]

    def script(time):
        upright = Figure(0.5, height=float(np.interp(time, (4, 4.6), (0.5, 0.33))))
        return [upright if time < 4.7 else Figure(0.61, height=0.15, width=0.16, score=0)]

    last = Street().watch(script, 5.1, base=base, flush=False).of("tracks")[-1]
    assert last["start"] > 4.9 and last["actors"][0]["box"] == pytest.approx(script(5)[0].box, abs=0.06)


@pytest.mark.parametrize("score", [0.99, 0], ids=["seen lying", "lost by the detector"])
def test_someone_who_falls_and_lies_still_stays_one_actor_and_costs_little(score):
    def script(time):
        lying = Figure(0.56, height=0.14, width=0.23, score=score)
        return going(time, (1, 0), (4, 0.5), (6, 0.5)) if time < 6 else [lying]

    def base(time):
        return ROOM * (1 - time / 1500)

    street = Street().watch(script, 400, base=base, flush=False)
    assert len(street.of("appeared")) == 1 and street.of("gone") == street.of("idle") == street.of("cancelled") == []
    assert street.of("tracks")[-1]["actors"][0]["box"] == pytest.approx(script(400)[0].box, abs=0.03)
    assert sum(time > 20 for time in street.looks) <= 15
    assert all(picture is not None for picture in street.snapshots.values())


def unseen_fall(time, shift=0.0):
    lying = Figure(0.56 + shift, height=0.14, width=0.23, score=0)
    return going(time, (1, 0), (4, 0.5), (6, 0.5)) if time < 6 else [lying]


@pytest.mark.parametrize(
    ("script", "light"),
    [
        (lambda time: unseen_fall(time) + going(time, (12, 0), (15, 0.5), (22, 0.5), (25, 0), feet=0.9, colour=RED), 1),
        (unseen_fall, 0.02),
        (lambda time: unseen_fall(time, 0.02 * (time > 19)), 0.45),
    ],
    ids=["a helper stands in front", "the light is off", "they stir in a dimmer light"],
)
def test_someone_lying_is_still_there_after(script, light):
    street = Street().watch(script, 36, light=lambda time: light if 14 < time < 24 else 1, flush=False)
    assert [each["actor"] for each in street.of("tracks")[-1]["actors"]] == [street.of("appeared")[0]["actor"]]
    assert street.of("tracks")[-1]["start"] > 35 and len(street.of("started")) == len(street.of("closed")) + 1


def test_a_small_figures_fall_begins_a_proposal():
    def script(time):
        upright = going(time, (1, 0.3), (6, 0.5), height=0.15, width=0.03)
        return upright if time < 6 else [Figure(0.52, height=0.05, width=0.085)]

    started = Street().watch(script, 6.9, flush=False).of("started")[-1]
    assert started["at"] > 6 and started["start"] == pytest.approx(5.5, abs=0.5)


def test_the_shadow_of_someone_who_walked_out_at_the_side_is_not_them():
    def script(time):
        shadow = Figure(0.9, height=0.2, width=0.2, score=0)
        return going(time, (1, 0.5), (6, 1.0)) if time < 6 else [shadow]

    street = Street().watch(script, 30, flush=False)
    assert street.of("gone")[0]["kind"] == "person" and street.of("gone")[0]["at"] < 12


def test_a_bag_is_not_the_one_who_left_it():
    def script(time):
        return going(time, (1, 0), (5, 0.5)) if time < 5 else [Figure(0.5, height=0.16, width=0.08, score=0)]

    assert Street().watch(script, 25).of("gone")[0]["at"] < 18


def test_parked_cars_make_room_for_a_person(monkeypatch):
    monkeypatch.setattr("sensor.actors.tracker.MAX_ACTORS", 1)

    def script(time):
        return going(time, (1, -0.1), (4, 0.5), (60, 0.5), feet=0.3, colour=GREEN, **CAR) + visit(time - 50)

    assert [event["kind"] for event in Street().watch(script, 59).of("appeared")] == ["vehicle", "person"]


def test_someone_who_sways_for_minutes_stays_and_the_path_is_bounded():
    street = Street().watch(lambda time: [Figure(min(time / 6, 0.5) + 0.01 * np.sin(3 * time))], 240)
    (gone,) = street.of("gone")
    assert gone["end"] > 239 and near(street.spans("idle"), (0, 240))
    assert MAX_PATH / 2 <= len(gone["path"]) <= MAX_PATH
    assert np.diff([row[0] for row in gone["path"]]).max() < 3 * 240 / MAX_PATH


def test_an_open_door_is_not_the_one_who_left_through_it():
    door = ROOM.copy()
    door[70:146, 145:175] = BLUE
    street = Street().watch(
        lambda time: going(time, (1, 0), (5, 0.5)), 40, base=lambda time: door if time > 4.5 else ROOM
    )
    assert street.of("gone")[0]["at"] < 17


def test_someone_in_the_first_frame_counts_and_leaves_no_ghost():
    street = Street().watch(lambda time: going(time, (0, 0.4), (5, 0.4), (9, 1.04)), 20)
    assert [event["at"] < 1 for event in street.of("appeared")] == [True]
    assert street.of("gone")[0]["at"] < 11 and street.of("idle")[-1]["at"] < 12


def test_someone_who_is_there_when_the_camera_wakes_appears():
    street = Street().watch(lambda time: [], 5).watch(lambda time: [Figure(0.5, score=0.93)], 66, since=60)
    assert [event["at"] for event in street.of("appeared")] == [pytest.approx(60.5, abs=0.3)]
    assert near(street.spans("idle"), (60, 66))


def test_parked_cars_and_cones_never_appear_though_people_pass_them():
    scenery = [Figure(0.3, colour=GREEN, **CAR), Figure(0.7, height=0.2, colour=RED, score=0.85)]
    street = Street().watch(lambda time: scenery + visit(time, feet=0.9), 20)
    assert near(street.spans(), (2.2, 7.8), within=0.6)


def test_a_cone_that_the_detector_is_fairly_sure_of_gets_no_life_from_those_who_walk_before_it():
    def script(time):
        walks = (going(time, (start, 0), (start + 9, 1), feet=0.9) for start in (2, 14, 26))
        return [Figure(0.5, height=0.2, colour=RED, score=0.93), *(figure for walk in walks for figure in walk)]

    assert [round(end - start) for start, end in Street().watch(script, 40).spans()] == [9, 9, 9]


def test_a_truck_that_was_first_taken_for_a_car_changes_its_class():
    def script(time):
        return going(time, (1, -0.1), (13, 1.1), colour=GREEN, **CAR | {"word": "car" if time < 4 else "truck"})

    street = Street().watch(script, 15)
    assert [event["class"] for event in street.of("appeared") + street.of("changed")] == ["car", "truck"]


def test_a_car_that_parks_appears_once_and_the_episode_ends():
    def script(time):
        car = going(time, (1, -0.1), (4, 0.5), (100, 0.5), (103, 1.1), colour=GREEN, **CAR)
        return car + going(time, (70, 0), (76, 1), feet=0.9)

    street = Street().watch(script, 108)
    assert [(event["class"], round(event["end"])) for event in street.of("gone")] == [("person", 76), ("car", 103)]
    assert near(street.spans("idle"), (1, 4), (70, 76), (100, 103), within=1.3)
    assert street.of("cancelled") == []


@pytest.mark.parametrize("detector", ["detr", "none"])
def test_what_the_detector_does_not_know_is_other(detector):
    street = Street(detector).watch(lambda time: visit(time, height=0.12, width=0.08, score=0), 12)
    assert [(event["kind"], event["class"]) for event in street.of("gone")] == [("other", None)]


def test_it_stays_the_same_actor_when_the_detector_recognises_it():
    street = Street().watch(lambda time: going(time, (1, 0), (13, 1), score=0.99 * (time > 6)), 15)
    told = [(event["type"], event["kind"]) for event in street.events if "actor" in event]
    assert told == [("appeared", "other"), ("changed", "person"), ("gone", "person")]


def test_a_low_shape_that_the_detector_half_takes_for_a_person_is_none():
    street = Street().watch(lambda time: visit(time, height=0.15, width=0.15, score=0.92), 12)
    assert [event["kind"] for event in street.of("gone")] == ["other"]


def test_zones_go_by_each_actors_own_feet():
    def script(time):
        return going(time, (1, 0), (11, 1)) + going(time, (1, 0.9), (11, 0.8), feet=0.66, colour=RED)

    street = Street(zones={"left": LEFT_FLOOR, "right": RIGHT_FLOOR, "wall": WALL}).watch(script, 17)
    walker, other = sorted(street.of("gone"), key=lambda event: event["path"][0][1])
    told = [event["zones"] for event in street.events if event.get("actor") == walker["actor"]]
    assert told == [["left"], [], ["right"], ["left", "right"]] and other["zones"] == []
    assert {zone for event in street.of("closed") for zone in event["zones"]} == {"left", "right"}


def test_someone_on_a_masked_screen_does_not_appear():
    assert Street(masks=[WALL]).watch(lambda time: visit(time, feet=0.5), 12).events == []


def test_a_camera_that_turns_and_comes_back_reports_no_zone():
    scene = room(2, 900)

    def base(time):
        return scene[:, round(np.interp(time, (3, 6, 9, 12), (0, 300, 300, 0))) :][:, :WIDTH]

    assert Street(zones={"left": LEFT_FLOOR, "wall": WALL}).watch(lambda time: [], 20, base=base).events == []


def test_a_lorry_that_fills_the_picture_reports_no_zone_behind_it():
    lorry = {"word": "truck", "height": 1.6, "width": 1.5, "feet": 1.4}
    street = Street(zones={"wall": WALL}).watch(lambda time: going(time, (2, -0.8), (8, 1.8), **lorry), 14)
    assert not any(event.get("zones") for event in street.events)


@pytest.mark.parametrize("detector", ["detr", "none"])
@pytest.mark.parametrize("count", [1, 5])
def test_rain_and_moths_under_infrared_are_no_event(detector, count):
    def base(time):
        random, picture = np.random.default_rng(int(time / STEP)), ROOM * 0.35
        for x, y, slant, long, thick in random.integers(
            (0, 0, -25, 15, 1), (WIDTH, HEIGHT, 25, 70, 7), (count, 5)
        ).tolist():
            cv2.line(picture, (x, y), (x + slant, y + long), (240, 240, 240), thick)
        return picture if time > 2 else ROOM * 0.35

    street = Street(detector).watch(lambda time: [], 120, base=base)
    assert street.events == [] and len(street.looks) < 20


def test_an_empty_scene_gets_a_look_at_first_and_then_every_few_minutes():
    assert [round(time, -1) for time in Street().watch(lambda time: [], 320).looks] == [0, 300]


def test_more_actors_than_are_followed_is_said():
    def script(time):
        rows = range(MAX_ACTORS + 6) if time < 3 else range(5)
        return [Figure(0.05 + row % 14 / 15, 0.2 + row // 14 / 5.5, 0.12, 0.03) for row in rows]

    street = Street().watch(script, 2, flush=False)
    assert len(street.of("appeared")) == MAX_ACTORS and street.pipeline.crowded
    assert not street.watch(script, 10, since=2, flush=False).pipeline.crowded


WALKS = st.tuples(st.floats(0, 6), st.floats(0.5, 6), *[st.floats(-0.1, 1.1)] * 2, st.floats(0.3, 1.2), st.floats(0, 1))


@settings(max_examples=15)
@given(st.lists(WALKS, max_size=5))
def test_whatever_happens_each_actor_appears_once_and_is_gone_once(walks):
    def script(time):
        walking = (
            going(time, (at, a), (at + long, b), feet=feet, score=score) for at, long, a, b, feet, score in walks
        )
        return [figure for figures in walking for figure in figures]

    present, seen = set(), set()
    for event in Street().watch(script, 9).events:
        if event["type"] == "appeared":
            assert event["actor"] not in seen
            present.add(event["actor"])
            seen.add(event["actor"])
        elif event["type"] == "tracks":
            assert {each["actor"] for each in event["actors"]} <= present
        elif "actor" in event:
            assert event["actor"] in present and 0 <= min(event["box"]) <= max(event["box"]) <= 1
            if event["type"] == "gone":
                assert event["start"] <= event["end"] <= event["at"]
                present.remove(event["actor"])
    assert not present


def strolling(time, count):
    return [Figure(0.1 + 0.16 * n + time / 90, feet=0.4 + 0.1 * n, height=0.25, width=0.05) for n in range(count)]


def test_people_who_are_followed_without_doubt_cost_a_look_a_second_however_many():
    street = Street().watch(lambda time: strolling(time, 5) if time > 1 else [], 15)
    assert len(street.of("appeared")) == 5
    assert 8 <= sum(time > 5 for time in street.looks) <= 12


def test_someone_who_straightens_up_appears_at_the_first_look_beyond_doubt():
    def script(time):
        return [Figure(0.5, width=0.06 + 0.04 * (round(time / STEP) % 2), score=0.72 if time < 2 else 0.995)] * (
            time > 1
        )

    street = Street().watch(script, 5)
    assert street.of("appeared")[0]["at"] < next(time for time in street.looks if time > 2) + 0.1


def test_a_bag_that_is_worn_costs_no_looks():
    def walker(time):
        return going(time, (1, 0.1), (15, 0.5), height=0.25, width=0.05)

    def with_a_bag(time):
        bag = going(time, (1, 0.1), (15, 0.5), feet=0.7, height=0.08, width=0.03, colour=RED, word="backpack")
        return walker(time) + bag

    assert len(Street().watch(with_a_bag, 14).looks) <= len(Street().watch(walker, 14).looks) + 1


def test_someone_who_vanishes_in_the_open_is_looked_for_within_half_a_second_in_a_crowd_too():
    def script(time):
        return strolling(time, 5)[time > fallen_at :] if time > 1 else []

    fallen_at = 99
    fallen_at = max(Street().watch(script, 8).looks) + 0.1
    assert next(time for time in Street().watch(script, 10).looks if time > fallen_at) < fallen_at + 0.5


@pytest.mark.parametrize(("rest", "kinds"), [(6, {"person"}), (60, {"other"})])
def test_everyone_appears_however_seldom_the_detector_is_free(rest, kinds):
    cone = Figure(0.5, feet=0.3, height=0.15, colour=RED, score=0.93)

    def script(time):
        return [cone, *(figure for start in (3, 15, 27) for figure in going(time, (start, 0), (start + 7, 1)))]

    street = Street(rest=rest).watch(script, 38)
    assert [start // 12 for start, _ in street.spans()] == [0, 1, 2]
    assert {event["kind"] for event in street.of("gone")} == kinds
    assert len(street.of("idle")) == 3
