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
    assert (fall.drop, fall.plunge, fall.wide) == pytest.approx((0.75, 0.75, 3.5), abs=1e-3)
    assert slow.plunge < 0.2


def test_walking_towards_a_high_camera_is_no_drop():
    assert movement(lambda time: (0.4, 0.1 + 0.15 * time, 0.5 + 0.02 * time, 0.4 + 0.25 * time)).drop == 0


def test_walking_out_under_the_camera_is_not_sprawling():
    assert math.isnan(movement(lambda time: (0.4, 0.6 + 0.17 * time, 0.55, 1.1 + 0.2 * time)).wide)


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
    assert fall.drop == pytest.approx(0.7, abs=1e-3) and fall.wide > 1


def test_a_head_that_sinks_out_under_the_camera_is_not_sprawling():
    assert math.isnan(movement(lambda time: (0.3, 0.65 + 0.1 * time, 0.8, 1.1)).wide)
