"""A camera that sends a frame only every 7 s while the scene is still."""

import itertools

import av
import numpy as np
import pytest

from sensor.capture import sources
from sensor.capture.clock import LiveClock
from sensor.capture.stepper import Stepper
from sensor.core.steps import StepFormat
from sensor.daemon.capture_process import MAX_REPEATS
from sensor.pipeline.camera import MAX_GAP_SECONDS
from tests.capture.test_live_faults import camera, shot, watch
from tests.capture.test_odd_cameras import plays
from tests.capture.test_recording import read
from tests.support.capture import numbered
from tests.support.programs import wait_for
from tests.support.video import write_video

STAMPS = [lap * 16 + time for lap in range(4) for time in (0, 7, *np.arange(14, 16, 0.1))]


@pytest.mark.parametrize("is_held_back", [False, True])
def test_its_pauses_are_no_breaks_and_leave_the_clock_right(is_held_back):
    """With H.264, FFmpeg hands a frame over only when the next one arrives."""
    clock, stepper, frame = LiveClock(), Stepper(StepFormat(), MAX_REPEATS), av.VideoFrame.from_ndarray(numbered(0))
    arrivals = STAMPS[is_held_back:]
    times = [clock.time_of(stamp, now) for stamp, now in zip(STAMPS, arrivals, strict=False)]
    steps = [step for time in times for step in stepper.push(time, frame)]
    assert max(later.start - step.end for step, later in itertools.pairwise(steps)) < MAX_GAP_SECONDS
    assert times[-1] == pytest.approx(arrivals[-1], abs=0.2) and abs(clock.added) < 0.5


def test_its_recording_has_no_break(data):
    steps, damage = read(data / "field" / "few-frames.mp4")
    assert damage is None and [step.start for step in steps[1:]] == [step.end for step in steps[:-1]]


def test_it_stays_online_for_longer_than_a_first_answer_may_take(tmp_path, monkeypatch):
    assert 7 < sources.FROZEN_SECONDS < 10  # a frozen camera is to be offline within 10 s
    monkeypatch.setattr(sources, "TIMEOUT", 0.5)
    chunks = shot(tmp_path, 0, 40, fps=40)
    with camera([(data, 0.8 * (number == 35)) for number, (data, _) in enumerate(chunks)]) as source:
        assert watch(source)[1] == "the stream ended"


def test_it_is_reached_while_the_scene_is_still(rtsp, tmp_path, monkeypatch):
    """Everything runs 20 times as fast."""
    monkeypatch.setattr(sources, "TIMEOUT", sources.TIMEOUT / 20)
    times = [number * 7 / 20 for number in range(100)]
    url = rtsp.publish(write_video(tmp_path / "still.mp4", map(numbered, range(100)), 30, times, g="1"))
    wait_for(lambda: plays(url), 20, "a picture")
