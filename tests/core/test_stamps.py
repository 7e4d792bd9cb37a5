import random

import numpy as np
import pytest
from av import VideoFrame

from sensor.capture.stepper import Stepper
from sensor.core.events import Appeared, Idle, Tracks, as_map
from sensor.core.stamps import KEPT_FRAMES, Stamps
from sensor.core.steps import StepFormat
from sensor.core.unfinished import Unfinished

WHERE = {"camera": "head", "source": "test"}
ACTOR = {"actor": "a", "kind": "person", "word": None, "box": [0, 0, 1, 1], "zones": [], "actions": []}


@pytest.mark.parametrize("seed", range(12))
def test_tracks_name_the_very_frame_that_is_the_steps_picture(seed):
    chance = random.Random(seed)
    stepper, stamps, time = Stepper(StepFormat(chance.choice([1, 3, 8]))), Stamps(), 0.0
    interval, checked = 1 / chance.choice([5, 15, 30, 60]), 0
    for number in range(200):
        stamps.note(time, 1000 + time, number)
        for step in stepper.push(time, VideoFrame.from_ndarray(np.full((8, 8, 3), number, np.uint8), "rgb24")):
            tracks = Tracks(**WHERE, at=round(step.end, 3), start=round(step.time, 3), actors=[])
            assert stamps.onto(tracks).frame == step.picture[0, 0, 0]
            checked += 1
        time += interval * chance.uniform(0.5, 1.5)
    assert checked > 10


def test_a_start_outlives_its_frame():
    stamps = Stamps()
    for number in range(2 * KEPT_FRAMES):
        stamps.note(number / 10, number / 10 + (500.0123 if number < 100 else 7), number)
        if number == 20:
            appeared = stamps.onto(Appeared(**WHERE, **ACTOR, at=2.0, start=1.05))
    assert (appeared.frame, appeared.start_stamp) == (19, 1 + 500.0123)
    told, untold = (stamps.onto(Idle(**WHERE, episode="e", at=1000.0, start=start, end=999.0)) for start in (1.05, 20))
    assert (told.start_stamp, told.end_stamp) == (appeared.start_stamp, 1006)
    assert untold.start_stamp == pytest.approx(27)


def test_an_actor_that_a_crash_ends_keeps_its_stamps():
    unfinished = Unfinished()
    unfinished.note(Appeared(**WHERE, **ACTOR, at=2.0, start=1.0, stamp=52.0, frame="f", start_stamp=51.0))
    gone = unfinished.actor_so_far("a")
    assert (gone.stamp, gone.frame, gone.start_stamp, gone.end_stamp) == (52, "f", 51, 52)


def test_other_sources_have_no_such_fields():
    event = Stamps().onto(Idle(**WHERE, episode="e", at=2.0, start=0.0, end=1.0))
    assert not as_map(event).keys() & {"stamp", "frame", "start_stamp", "end_stamp"}
