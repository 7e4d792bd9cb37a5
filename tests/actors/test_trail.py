import math

import numpy as np
import pytest

from sensor.actors.trail import Trail

STEP = 8 / 30


def movement(box_at, seconds=2.0, camera=None):
    trail = Trail()
    for time in np.arange(0, seconds, STEP):
        trail.add(time, np.array(box_at(time), float).clip(0, 1), camera, aspect=1.0)
    return trail.movement()


@pytest.mark.parametrize("height", [0.08, 0.2])
def test_pace_is_in_its_own_heights(height):
    def running(time):
        return 0.1 + 1.5 * height * time, 0.3, 0.1 + (1.5 * time + 0.3) * height, 0.3 + height

    assert movement(running).pace == pytest.approx(1.5)


def test_the_cameras_movement_is_taken_out():
    pan = np.array([[1, 0, 0.1 * STEP], [0, 1, 0]])
    assert movement(lambda time: (0.2 + 0.1 * time, 0.3, 0.3 + 0.1 * time, 0.6), camera=pan).pace == pytest.approx(0)


def test_a_fall_is_a_sudden_drop_and_lying_down_a_slow_one():
    def sinking(seconds):
        def box(time):
            down = min(time / seconds, 1)
            return 0.4, 0.3 + 0.3 * down, 0.5 + 0.25 * down, 0.7

        return movement(box)

    fall, slow = sinking(0.7), sinking(5)
    assert (fall.drop, fall.plunge, fall.width_ratio) == pytest.approx((0.75, 0.75, 3.5), abs=1e-3)
    assert slow.plunge < 0.2


def test_walking_towards_a_high_camera_is_no_drop():
    assert movement(lambda time: (0.4, 0.1 + 0.15 * time, 0.5 + 0.02 * time, 0.4 + 0.25 * time)).drop == 0


def test_walking_out_under_the_camera_is_not_sprawling():
    assert math.isnan(movement(lambda time: (0.4, 0.6 + 0.17 * time, 0.55, 1.1 + 0.2 * time)).width_ratio)


def test_a_fall_across_the_side_counts_and_leaving_there_does_not():
    def falling(time):
        return (0.8, 0.3, 0.9, 0.7) if time < 1.3 else (0.75, 0.58, 1.1, 0.7)

    def leaving(time):
        return (0.8, 0.3, 0.9, 0.7) if time < 1.3 else (0.95, 0.58, 1.1, 0.7)

    assert (movement(falling).drop, movement(leaving).drop) == pytest.approx((0.7, 0), abs=1e-3)


def test_a_body_that_slides_on_out_of_the_side_keeps_its_drop():
    def falling(time):
        return (0.7, 0.3, 0.8, 0.7) if time < 0.7 else (0.7, 0.5, 0.95, 0.7) if time < 1.3 else (0.78, 0.58, 1.1, 0.7)

    fall = movement(falling)
    assert fall.drop == pytest.approx(0.7, abs=1e-3) and fall.width_ratio > 1


def test_a_head_that_sinks_out_under_the_camera_is_not_sprawling():
    assert math.isnan(movement(lambda time: (0.3, 0.65 + 0.1 * time, 0.8, 1.1)).width_ratio)


@pytest.mark.parametrize("last_row", [1.0, 0.97])
def test_walking_on_out_under_a_high_camera_is_no_drop(last_row):
    def walking(time):
        return 0.4, 0.3 + 0.14 * time, 0.55, min(0.7 + 0.14 * time, last_row)

    assert not any(movement(walking, seconds).is_dropping for seconds in np.arange(1, 4.6, STEP))


@pytest.mark.parametrize("speed", [0, 0.14])
def test_a_fall_out_of_the_lower_edge_is_one(speed):
    def falling(time):
        down, feet = np.clip((time - 2) / 0.7, 0, 1), 0.9 + speed * (min(time, 2) - 2)
        return 0.4, feet - 0.4 + 0.35 * down, 0.5 + 0.25 * down, feet + 0.2 * down

    assert movement(falling, 3).drop > 0.5


@pytest.mark.parametrize(("width", "still_going"), [(0.1, False), (0.3, True)])
def test_a_drop_is_soon_over_for_someone_who_stays_upright(width, still_going):
    trail, going = Trail(), []
    for time in np.arange(0, 2.2, STEP):
        trail.add(time, np.array((0.4, 0.3, 0.5, 0.7) if time < 0.7 else (0.4, 0.45, 0.4 + width, 0.7)), None, 1.0)
        going.append(trail.is_going_down)
    assert trail.movement().is_dropping and going[2:4] == [False, True] and going[-1] == still_going


def test_straightening_up_is_no_travel():
    assert movement(lambda time: (0.4, 0.6 - 0.15 * time, 0.55, 0.9)).pace == 0
