import av
import numpy as np
import pytest

from sensor.capture.encoding import Mp4Writer
from sensor.capture.recording import Recording
from sensor.core.steps import StepFormat
from tests.capture.test_recording import difference, ffmpeg

COLOUR = 200, 40, 90


@pytest.mark.parametrize(
    ("form", "matrix", "levels"),
    [
        ("rgb24", None, None),
        ("yuv420p", "ITU601", "MPEG"),
        ("yuv420p", "ITU709", "MPEG"),
        ("yuvj422p", "ITU601", "JPEG"),
        ("yuv444p10le", "ITU709", "MPEG"),
    ],
)
def test_any_frames_become_plain_h264_with_their_times_and_colours(form, matrix, levels, tmp_path):
    times = [7.0, 7.1, 7.15, 9.0, 9.5]
    with Mp4Writer(tmp_path / "12:30.mp4") as writer:
        for time, shape in zip(times, [(97, 161), (96, 160), (96, 160), (50, 50), (96, 160)], strict=True):
            frame = av.VideoFrame.from_ndarray(np.full((*shape, 3), COLOUR, np.uint8))
            writer.write(time, frame.reformat(format=form, dst_colorspace=matrix, dst_color_range=levels))
    with av.open(f"file:{tmp_path}/12:30.mp4") as file:
        frames = list(file.decode(video=0))
        assert file.streams.video[0].codec_context.name == "h264"
    assert [7 + frame.time for frame in frames] == pytest.approx(times)
    assert {(frame.format.name, frame.width, frame.height) for frame in frames} == {("yuv420p", 160, 96)}
    assert all(np.abs(frame.to_ndarray(format="rgb24") - np.array(COLOUR)).max() <= 8 for frame in frames)


def test_a_phones_video_is_written_upright(carphone, tmp_path):
    tagged = ffmpeg("-i", carphone, "-t", "0.5", "-c", "copy", "-metadata:s:v", "rotate=90", tmp_path / "tagged.mp4")
    with Recording(tagged) as recording, Mp4Writer(tmp_path / "copy.mp4") as writer:
        for time, frame in recording.frames():
            writer.write(time, frame)
    with Recording(tagged) as one, Recording(tmp_path / "copy.mp4") as other:
        assert difference(next(one.steps(StepFormat())), next(other.steps(StepFormat()))) < 6
