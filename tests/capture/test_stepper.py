import numpy as np
import pytest
from av import VideoFrame

from sensor.capture.ring import MAX_BEHIND
from sensor.capture.stepper import Stepper
from sensor.core.steps import MAX_PICTURE_PIXELS, StepFormat
from sensor.daemon.capture_process import MAX_REPEATS


def steps_of(times, form=None, shape=(36, 64)):
    """Each frame's brightness is its time in fiftieths of a second."""
    stepper, steps = Stepper(form or StepFormat()), []
    for time in times:
        steps += stepper.push(time, VideoFrame.from_ndarray(np.full((*shape, 3), round(time * 50) % 256, np.uint8)))
    return steps + stepper.flush()


@pytest.mark.parametrize("fps", [5, 10, 25, 29.97, 30, 60, 240])
def test_every_frame_rate_gives_the_same_steps(fps):
    steps = steps_of(np.arange(round(4 * fps)) / fps)
    assert [step.end for step in steps] == pytest.approx([*(5 + 8 * np.arange(15)) / 30, 4], abs=0.01)
    assert [step.start for step in steps] == [0, *(step.end for step in steps[:-1])]
    assert [step.picture.mean() / 50 for step in steps] == pytest.approx([s.time for s in steps], abs=1 / fps + 0.03)


def test_a_long_pause_is_not_filled_with_steps():
    steps = steps_of([*(np.arange(30) / 30), *(3600 + np.arange(30) / 30)])
    assert [round(step.end, 2) for step in steps[4::5]] == [1, 3601] and len(steps) == 10


def test_a_picture_is_handed_on_as_soon_as_the_next_frame_comes():
    stepper = Stepper(StepFormat())
    for index in range(30):
        for step in stepper.push(index / 30, VideoFrame.from_ndarray(np.full((36, 64, 3), index, np.uint8))):
            assert step.picture.mean() == index - 1 == round(step.time * 30)
    assert step.picture.mean() == 28


def test_large_pictures_are_scaled_and_clips_hold_every_frame():
    (step,) = steps_of(np.arange(8) / 30, StepFormat(clip_size=112), shape=(1080, 1920))
    assert step.picture.shape == (540, 960, 3) and step.picture.size == 3 * MAX_PICTURE_PIXELS
    assert step.clip.shape == (8, 112, 112, 3)
    assert step.clip.mean(axis=(1, 2, 3)) == pytest.approx(np.arange(8) / 30 * 50, abs=1.5)


def test_the_picture_may_change_size_mid_stream():
    stepper = Stepper(StepFormat())
    frames = [VideoFrame(64, 36, "yuv420p")] * 8 + [VideoFrame(32, 24, "yuv444p")] * 9
    steps = [step for index, frame in enumerate(frames) for step in stepper.push(index / 30, frame)]
    assert [step.picture.shape for step in steps] == [(36, 64, 3), (24, 32, 3)]


@pytest.mark.parametrize("size", [(1920, 1080), (1283, 721)])
@pytest.mark.parametrize(("form", "levels"), [("yuv420p", "MPEG"), ("yuv420p", "JPEG"), ("yuv422p10le", "MPEG")])
def test_shrinking_keeps_the_colours(size, form, levels):
    colour = 200, 40, 90
    rgb = VideoFrame.from_ndarray(np.full((size[1], size[0], 3), colour, np.uint8))
    stepper = Stepper(StepFormat())
    stepper.push(0, rgb.reformat(format=form, dst_colorspace="ITU709", dst_color_range=levels))
    (step,) = stepper.flush()
    assert step.picture.shape[1] < size[0] and np.abs(step.picture - np.array(colour)).max() <= 3


@pytest.mark.parametrize("stride", [1, 8])
@pytest.mark.parametrize("gap", [0.3, 2, 4.2, 4.9])
def test_a_gap_in_a_live_stream_gives_no_burst_that_would_overrun_the_ring(gap, stride):
    stepper, frame = Stepper(StepFormat(stride), MAX_REPEATS), VideoFrame(64, 36, "yuv420p")
    bursts = [stepper.push(time, frame) for time in [*(np.arange(30) / 30), *(1 + gap + np.arange(30) / 30)]]
    steps = [step for burst in bursts for step in burst]
    assert max(map(len, bursts)) <= MAX_BEHIND // 2 and steps[-1].end == pytest.approx(2 + gap, abs=0.3)
    assert [step.end - step.start for step in steps[1:]] == pytest.approx([stride / 30] * (len(steps) - 1))


@pytest.mark.parametrize("size", [(1920, 1080), (2560, 1440), (3840, 2160), (2704, 1524)])
@pytest.mark.parametrize("form", ["yuv420p", "yuvj420p"])
def test_a_halved_picture_is_as_ffmpeg_would_shrink_it(size, form):
    coarse = np.random.default_rng(0).integers(40, 216, (9, 16, 3), np.uint8)
    frame, stepper = VideoFrame.from_ndarray(coarse).reformat(*size, form), Stepper(StepFormat())
    stepper.push(0, frame)
    (step,) = stepper.flush()
    height, width, _ = step.picture.shape
    expected = frame.reformat(width, height).to_ndarray(format="rgb24")
    assert np.abs(step.picture.astype(int) - expected).max() <= 6
