"""A live camera whose picture, codec, timestamps and frame rate change while the connection stays open."""

import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import av
import numpy as np
import pytest

from sensor.capture import sources
from sensor.capture.registry import open_source
from sensor.capture.sources import SourceError
from sensor.capture.stepper import Stepper
from sensor.config.address import Address
from sensor.core.steps import StepFormat
from tests.support.video import write_video

WRAP = 2**33 / 90_000


def shot(folder, first_stamp, count=10, fps=20, size=(96, 160), codec="libx264", claimed_fps=None, picture=None):
    """MPEG-TS, frame by frame, each with the seconds that it lasts."""
    stamps = [first_stamp + index / (claimed_fps or fps) for index in range(count)]
    pictures = [picture(index) if picture else np.full((*size, 3), index, np.uint8) for index in range(count)]
    quiet = {"x265-params": "log-level=none:bframes=0"} if codec == "libx265" else {}
    path = write_video(folder / "shot.ts", pictures, fps, stamps, codec, **quiet)
    with av.open(str(path)) as container:
        ends = [packet.pos for packet in container.demux() if packet.size][1:]
    data = path.read_bytes()
    return [(data[start:end], 1 / fps) for start, end in zip([0, *ends], [*ends, None], strict=True)]


@contextmanager
def camera(chunks, with_length=False):
    class Camera(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.send_response(200)
            self.send_header("Connection", "close")
            if with_length:
                self.send_header("Content-Length", str(sum(len(data) for data, _ in chunks)))
            else:
                self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            due = time.monotonic()
            with suppress(OSError):
                for data, seconds in [*chunks, (b"", 0)]:
                    self.wfile.write(data if with_length else b"%x\r\n%s\r\n" % (len(data), data))
                    due += seconds
                    time.sleep(max(0, due - time.monotonic()))

    with HTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            source = open_source(Address.parse(url := f"http://127.0.0.1:{server.server_port}/live"), False)
            source.url = url
            yield source
        finally:
            server.shutdown()


def watch(source):
    """The steps of one connection, each with the wall clock at its end, and why the connection ended."""
    began, stepper, steps = [], Stepper(StepFormat()), []

    def now():
        began[:] = began or [time.monotonic()]
        return time.monotonic() - began[0]

    try:
        for at, frame in source.frames(now, 0.0):
            steps += [(step, now()) for step in stepper.push(at, frame)]
    except SourceError as error:
        return steps, str(error)
    return steps, None


def test_steps_keep_to_the_wall_clock_through_changes_of_size_stamps_and_rate(tmp_path):
    chunks = [
        *shot(tmp_path, WRAP - 0.6, 20),
        *shot(tmp_path, 100, size=(120, 160)),  # a reset
        *shot(tmp_path, 9000, 1, size=(120, 160)),  # one frame, hours away
        *shot(tmp_path, 100.55, size=(120, 160)),
        *shot(tmp_path, 99, 5, fps=5, size=(720, 1280)),  # a step back, and dim light
        *shot(tmp_path, 100, claimed_fps=90_000),
    ]
    with camera(chunks) as source:
        steps, reason = watch(source)
    assert reason == "the stream ended"
    assert [step.start for step, _ in steps[1:]] == [step.end for step, _ in steps[:-1]]
    assert all(abs(step.end - wall) < 1.5 for step, wall in steps) and steps[-1][0].end > 2.5
    assert {round(step.picture.shape[1] / step.picture.shape[0], 1) for step, _ in steps} == {1.7, 1.3, 1.8}


def test_a_change_of_codec_ends_the_connection_so_that_the_next_can_decode_it(tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "FROZEN_SECONDS", 2.0)
    chunks = [*shot(tmp_path, 0, 20), *shot(tmp_path, 1, 100, codec="libx265")]
    with camera(chunks) as source:
        steps, reason = watch(source)
    assert steps and "can be decoded" in reason


@pytest.mark.parametrize(("with_length", "reason"), [(False, "the stream ended"), (True, None)])
def test_only_a_download_has_a_real_end(with_length, reason, tmp_path):
    """FFmpeg gives live MP4 the duration of its first fragments."""
    plain = write_video(tmp_path / "plain.mp4", [np.zeros((96, 160, 3), np.uint8)] * 20, 20, g="5")
    live = tmp_path / "live.mp4"
    with av.open(str(plain)) as old, av.open(str(live), "w", options={"movflags": "frag_keyframe+empty_moov"}) as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in old.demux():
            packet.stream = stream
            new.mux([packet] if packet.size else [])
    with camera([(live.read_bytes(), 0)], with_length) as source:
        assert watch(source)[1] == reason
