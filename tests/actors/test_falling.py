"""Someone who falls keeps one box around their whole body, whatever the detector makes of them."""

import numpy as np
import pytest

from tests.actors.world import RED, Figure, Street, going, painted
from tests.proposals.world import HEIGHT, ROOM, WIDTH, near

DOWN_AT = 6.6
BODY = Figure(0.56, height=0.14, width=0.26, score=0)
TORSO = BODY._replace(x=0.49, width=0.12, score=0.96)
LEGS = BODY._replace(x=0.62, height=0.1, width=0.13, score=0.6)
HEAD = BODY._replace(x=0.5, feet=0.78, height=0.1, width=0.11, score=0.95)
HAND = BODY._replace(x=0.63, feet=0.76, height=0.05, width=0.04, score=0.9)


def falling(*down, walks_in=True):
    def script(time):
        if time >= DOWN_AT:
            return list(down)
        upright = {"height": float(np.interp(time, (6, DOWN_AT), (0.5, 0.3))), "width": 0.1}
        return going(time, (1 if walks_in else 0, 0 if walks_in else 0.5), (4, 0.5), (DOWN_AT, 0.5), **upright)

    return script


def boxes_at(street, time):
    return [each["box"] for each in next(each for each in street.of("tracks") if each["start"] > time)["actors"]]


@pytest.mark.parametrize(
    "seen",
    [[BODY, TORSO, LEGS], [BODY._replace(word="dog", score=0.93)], [BODY, HEAD]],
    ids=["two halves", "a dog", "only a head"],
)
def test_the_box_is_around_the_body_when_the_detector_sees(seen):
    street = Street().watch(falling(*seen), 9, flush=False)
    for time in (DOWN_AT + 0.3, DOWN_AT + 1.2):
        assert boxes_at(street, time) == [pytest.approx(BODY.box, abs=0.04)]
    assert [each["kind"] for each in street.of("appeared")] == ["person"]


def test_a_hand_does_not_take_the_place_of_a_body_that_has_long_been_lying():
    def script(time):
        body = BODY._replace(x=BODY.x + 0.02 * np.sin(4 * time), score=0.99 if time < 12 else 0.65)
        return falling(body, *[HAND] * (time >= 12))(time)

    street = Street().watch(script, 20, flush=False)
    assert street.of("gone") == [] and len(street.of("appeared")) == 1
    assert all(boxes_at(street, time) == [pytest.approx(BODY.box, abs=0.06)] for time in range(13, 19))


def test_a_helper_who_comes_at_once_is_another_actor():
    helper = Figure(0.72, height=0.5, width=0.1, colour=RED)
    street = Street().watch(falling(BODY._replace(score=0.95), helper), 9, flush=False)
    assert boxes_at(street, DOWN_AT + 1.2) == [pytest.approx(each.box, abs=0.04) for each in (BODY, helper)]


def test_the_place_where_someone_stood_from_the_first_frame_is_not_them():
    beside = BODY._replace(x=0.68)
    with_door = painted([Figure(0.5, height=0.5, width=0.1, colour=(250, 120, 10))], ROOM)
    street = Street().watch(falling(beside, walks_in=False), 9, base=lambda time: with_door, flush=False)
    assert boxes_at(street, DOWN_AT + 1.2) == [pytest.approx(beside.box, abs=0.04)]


def test_that_place_counts_again_once_the_scene_has_been_learnt_without_them():
    def script(time):
        away = going(time, (0, 0.5), (2, 0.5), (6, 0.1), (70, 0.12), (74, 0.5), (75, 0.5), height=0.5, width=0.1)
        return away or falling(BODY)(time - 70)

    street = Street().watch(script, 79, flush=False)
    assert boxes_at(street, 70 + DOWN_AT + 1.2) == [pytest.approx(BODY.box, abs=0.04)]


@pytest.mark.parametrize("until", [5, 99], ids=["for a moment", "for good"])
def test_someone_who_changes_the_exposure_by_stepping_before_the_lens_has_an_episode_and_leaves_no_ghost(until):
    def script(time):
        return going(time, (3, 0.75), (4.5, 0.72), (5, 1.2), feet=1.1, height=1.2, width=0.42)

    gains = np.linspace(1.6, 0.8, WIDTH)[:, None]
    street = Street().watch(script, 12, light=lambda time: gains if 3 < time < until else 1, flush=False)
    assert len(street.of("appeared")) == 1 and near(street.spans("idle"), (3, 5), within=0.8)


def test_someone_close_to_the_lens_in_a_bare_room_is_no_other_view():
    bare = np.full((HEIGHT, WIDTH, 3), 170, np.float32) + (ROOM - 150) / 6

    def script(time):
        return going(time, (2, 1.1), (3, 0.6), (6, 0.6), feet=1.1, height=1.2, width=0.55) if time < 6 else [BODY]

    street, views = Street(), []
    for second in range(12):
        street.watch(script, second + 1, since=second, base=lambda time: bare, flush=False)
        views.append(street.pipeline._stage.frame.change.view)
    assert views[7:] == ["usual"] * 5
