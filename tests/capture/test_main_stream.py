"""Clips from a camera's main stream while its small one is watched, through a real RTSP server."""

import io
import threading
import time
from contextlib import closing, contextmanager
from functools import partial

import av
import numpy as np
import pytest

from sensor.capture import clips, main_stream
from sensor.capture.joining import Joined
from tests.capture.test_odd_cameras import BOUNDARY, MJPEG, TYPE, picture, web_camera
from tests.capture.test_recording import ffmpeg
from tests.support.capture import EPISODE, NUMBERS, Capture, Link, format_of, number_of, numbered, shown_in
from tests.support.programs import wait_for
from tests.support.video import write_video

FPS = 10
SMALL, LARGE = ("h264", "yuv420p", 160, 96), ("h264", "yuv420p", 320, 192)


@contextmanager
def two_streams(rtsp, folder, *main_codec, **settings):
    """The main stream has sound, a steady 40 kB a second, and a link of its own."""
    pictures = write_video(folder / "numbers.mp4", map(numbered, range(NUMBERS)), FPS, crf="5")
    steady = "-c:v", "libx264", "-x264-params", "nal-hrd=cbr", "-b:v", "320k", "-maxrate", "320k", "-bufsize", "64k"
    large = *(main_codec or steady), "-s", "320x192", "-preset", "ultrafast", "-g", str(FPS), "-bf", "0"
    tone = "-f", "lavfi", "-i", f"sine=440:r=8000:d={NUMBERS / FPS}"
    main = ffmpeg("-i", pictures, *tone, *large, "-c:a", "pcm_mulaw", folder / "main.mov")
    source = rtsp.publish_both(pictures, main)
    with Link(rtsp.port) as link:
        record_source = f"rtsp://127.0.0.1:{link.port}/main"
        with Capture(folder, source=source, record_source=record_source, **settings) as capture:
            buffer = capture.player._main.buffer
            wait_for(lambda: (kept := buffer.since(0)) and kept[0].time < capture.ring.last_end - 0.5)
            wait_for(lambda: not capture.clip_problem)
            yield capture, link


def check_unbroken(capture):
    parts = capture.media.clips(EPISODE)
    times = sorted(at for part in parts for at, _ in shown_in(part))
    assert np.diff(times).max() < 0.35 and [state.online for state in capture.states].count(True) == 1
    assert all(np.median(capture.misalignment(part, FPS)) <= 0.2 for part in parts)
    return [format_of(part.path) for part in parts]


def test_the_main_stream_is_let_go_while_the_watched_one_is_down(tmp_path):
    """A camera may take only one viewer."""
    viewers, is_up = set(), threading.Event()

    def stream(name, request):
        try:
            viewers.add(viewer := (name, request))
            while name == "main" or is_up.is_set():
                yield BOUNDARY + TYPE + picture(0) + b"\r\n"
                time.sleep(0.01)
        finally:
            viewers.remove(viewer)

    with (
        web_camera(MJPEG, partial(stream, "small")) as small,
        web_camera(MJPEG, partial(stream, "main")) as main,
        Capture(tmp_path, source=small, record_source=main) as capture,
    ):
        wait_for(lambda: capture.states)
        assert not any(name == "main" for name, _ in set(viewers))
        for request in range(2):
            is_up.set()
            wait_for(lambda request=request: ("main", request) in viewers)
            is_up.clear()
            wait_for(lambda: not viewers, 20)


@pytest.mark.slow
def test_a_clip_is_copied_from_the_main_stream_and_goes_on_from_the_watched_one_while_that_is_frozen(rtsp, tmp_path):
    with two_streams(rtsp, tmp_path, record_sound=True) as (capture, link):
        capture.begin(capture.ring.last_end + 2.5)
        capture.reach(capture.ring.last_end + 2)
        link.is_frozen = True
        assert "not from record_source: no data" in wait_for(lambda: capture.clip_problem)
        link.is_frozen = False
        wait_for(lambda: not capture.clip_problem and len(capture.media.clips(EPISODE)) == 3)
        capture.reach(capture.ring.last_end + 1)
    assert check_unbroken(capture) == [LARGE, SMALL, LARGE]
    with av.open(str(capture.media.clips(EPISODE)[0].path)) as clip:
        assert clip.streams.video[0].codec_context.bit_rate > 250_000, "it was copied"
        assert max(frame.to_ndarray().max() for frame in clip.decode(audio=0)) > 0.1
    with closing(Joined(capture.media.clips(EPISODE), 0, 100)) as joined:
        content = b"".join(joined.chunks())
    with av.open(io.BytesIO(content)) as download:
        shown = [number_of(frame.to_ndarray(format="rgb24")) for frame in download.decode(video=0)]
    assert set(shown) == set(range(shown[0], shown[-1] + 1)) and len(shown) > 80


@pytest.mark.slow
def test_a_main_stream_that_falls_behind_is_given_up(rtsp, tmp_path):
    with two_streams(rtsp, tmp_path) as (capture, link):
        link.bytes_a_second = 20_000
        assert main_stream.TOO_SLOW in wait_for(lambda: capture.clip_problem)
        capture.begin(capture.ring.last_end)
        capture.reach(capture.ring.last_end + 1)
    assert check_unbroken(capture) == [SMALL]


@pytest.mark.slow
def test_an_h265_main_stream_is_converted_unless_the_machine_is_too_slow_for_that(rtsp, tmp_path, monkeypatch):
    write = clips.Part.write
    with two_streams(rtsp, tmp_path, "-c:v", "libx265", "-crf", "5") as (capture, _):
        capture.begin(capture.ring.last_end + 2.5)
        capture.reach(capture.ring.last_end + 1.5)
        slowly = lambda part, piece: (write(part, piece), time.sleep(0.5 * part.is_converted))  # noqa: E731
        monkeypatch.setattr(clips.Part, "write", slowly)
        assert main_stream.TOO_HEAVY in wait_for(lambda: capture.clip_problem)
    assert check_unbroken(capture) == [LARGE, SMALL]
