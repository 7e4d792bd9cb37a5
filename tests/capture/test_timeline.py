"""A recording has the times, the track and the shape that a player shows."""

import pytest

from sensor.capture.recording import Recording
from sensor.core.steps import StepFormat
from tests.capture.test_recording import ffmpeg, read
from tests.support.capture import number_of, numbered
from tests.support.video import write_video

SOUND = "-f", "lavfi", "-i", "sine=duration=8"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """8 s at 15 fps, with key frames at 0 and 5 s."""
    path, pictures = tmp_path_factory.mktemp("whole") / "whole.mp4", [numbered(number) for number in range(120)]
    return write_video(path, pictures, 15, preset="veryfast", g="75", sc_threshold="0", crf="5")


def check_times(path, first_number, first_time):
    with Recording(path) as recording:
        shown = [(time, number_of(frame.to_ndarray(format="rgb24"))) for time, frame in recording.frames()]
    assert [number for _, number in shown] == list(range(first_number, 120)) and recording.damage is None
    assert [time for time, _ in shown] == pytest.approx([first_time + n / 15 for n in range(len(shown))], abs=0.08)


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("raw.h264", ["-r", "15", "-crf", "5"]),
        ("raw.h265", ["-c:v", "libx265", "-preset", "ultrafast", "-crf", "5"]),
        ("raw.m4v", ["-c:v", "mpeg4", "-q:v", "1", "-f", "m4v"]),
    ],
)
def test_a_raw_stream_runs_at_the_rate_in_its_header(name, flags, whole, tmp_path):
    check_times(ffmpeg("-i", whole, *flags, tmp_path / name), 0, 0)


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mov"])
def test_a_cut_between_key_frames_begins_at_the_cut(name, whole, tmp_path):
    check_times(ffmpeg("-ss", "3", "-i", whole, "-c", "copy", tmp_path / name), 45, 0)


@pytest.mark.parametrize(
    ("name", "sound", "flags"),
    [("a.mp4", (), ()), ("b.mp4", SOUND, ()), ("c.mp4", (), ["-copyinkf"]), ("d.mkv", SOUND, ()), ("e.ts", SOUND, ())],
)
def test_a_cut_that_has_no_picture_until_its_first_key_frame_keeps_that_wait(name, sound, flags, whole, tmp_path):
    check_times(ffmpeg("-i", whole, *sound, "-ss", "3", "-c:v", "copy", *flags, tmp_path / name), 75, 2)


@pytest.mark.parametrize("name", ["two.mp4", "two.mkv", "two.ts"])
@pytest.mark.parametrize("default", [0, 1])
def test_a_track_of_one_picture_is_passed_over(name, default, whole, tmp_path):
    still = write_video(tmp_path / "still.mp4", [numbered(200, 320, 240)])
    flags = "-map", "0", "-map", "1", "-c", "copy", "-disposition", "0", f"-disposition:v:{default}", "default"
    check_times(ffmpeg("-i", still, "-i", whole, *flags, tmp_path / name), 0, 0)


@pytest.mark.parametrize("name", ["two.mp4", "two.mkv"])
def test_of_two_moving_tracks_the_default_is_read(name, whole, tmp_path):
    other = write_video(tmp_path / "other.mp4", [numbered(200, 320, 240)] * 30)
    flags = "-map", "0", "-map", "1", "-c", "copy", "-disposition:v:0", "0", "-disposition:v:1", "default"
    check_times(ffmpeg("-i", other, "-i", whole, *flags, tmp_path / name), 0, 0)


@pytest.mark.parametrize(
    ("name", "flags", "shape"),
    [
        ("codec.ts", ["-vf", "scale=704:576,setdar=16/9"], (540, 960)),
        ("codec.h264", ["-vf", "scale=352:288,setdar=16/9"], (288, 512)),
        ("half.mp4", ["-vf", "scale=704:288,setdar=4/3"], (528, 704)),
        ("container.mkv", ["-c", "copy", "-aspect", "2"], (96, 192)),
        ("container.mp4", ["-c", "copy", "-aspect", "2"], (96, 192)),
        ("turned.mp4", ["-c", "copy", "-aspect", "2", "-metadata:s:v", "rotate=90"], (192, 96)),
        ("absurd.mkv", ["-c", "copy", "-aspect", "100"], (96, 160)),
    ],
)
def test_pictures_have_the_shape_that_is_declared(name, flags, shape, whole, tmp_path):
    steps, _ = read(ffmpeg("-i", whole, "-t", "0.5", *flags, tmp_path / name))
    assert steps[0].picture.shape[:2] == shape


def test_a_video_backbone_sees_a_square_as_a_square(tmp_path):
    square = "color=black:s=512x288:d=0.3,drawbox=184:72:144:144:white:fill,scale=352:288,setdar=16/9"
    with Recording(ffmpeg("-f", "lavfi", "-i", square, tmp_path / "wide.mp4")) as recording:
        white = next(recording.steps(StepFormat(clip_size=112))).clip[0, ..., 0] > 128
    assert white.any(axis=0).sum() == pytest.approx(white.any(axis=1).sum(), abs=2)
