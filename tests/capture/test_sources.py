import base64
import itertools
import socket
import threading
import time
from contextlib import closing, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import pytest

from sensor.capture import sources
from sensor.capture.registry import open_source
from sensor.capture.sources import DeviceSource, LoginRefused, SourceError
from sensor.config.address import Address
from tests.support.video import read_pictures

PASSWORD = "p@ss#w/o:r%d"


def play(source, count=None, not_before=0.0):
    began = []

    def now():
        began.append(time.monotonic())
        return began[-1] - began[0]

    with closing(source.frames(now, not_before)) as frames:
        return list(itertools.islice(frames, count))


@pytest.fixture
def mjpeg_camera(carphone):
    """10 frames a second over HTTP, behind a password."""
    jpegs = [cv2.imencode(".jpg", picture)[1].tobytes() for picture in read_pictures(carphone)]

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] != f"Basic {base64.b64encode(f'admin:{PASSWORD}'.encode()).decode()}":
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                self.end_headers()
                return
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace;boundary=frame")
            self.end_headers()
            with suppress(OSError):
                for jpeg in jpegs:
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                    self.wfile.write(head.encode() + jpeg + b"\r\n")
                    time.sleep(0.1)

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"127.0.0.1:{server.server_port}/video"
        server.shutdown()


def test_mjpeg_over_http_is_timed_by_arrival(mjpeg_camera):
    frames = play(open_source(Address.parse(f"http://admin:{PASSWORD}@{mjpeg_camera}"), False), 26)
    assert frames[-1][0] > 1.5, "at FFmpeg's assumed 25 fps these would span 1 s"
    assert frames[0][1].width == 176


def test_an_at_sign_in_the_query_leaves_the_login_with_the_first_host(monkeypatch):
    """Where an address has only one reading, FFmpeg must read it so too."""
    monkeypatch.setattr(sources, "TIMEOUT", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as other:
        other.setblocking(False)
        with socket.create_server(("127.0.0.1", 0)) as camera:
            place = f"127.0.0.1:{camera.getsockname()[1]}/live?user=me@127.0.0.1:{other.getsockname()[1]}"
            address = Address("url", f"rtsp://{place}", "admin", ("pw",))
            threading.Thread(target=lambda: camera.accept()[0].close(), daemon=True).start()
            with pytest.raises(SourceError):
                play(open_source(address, False))
        with pytest.raises(BlockingIOError):
            other.accept()


def test_a_wrong_password_says_so_and_no_more(mjpeg_camera):
    with pytest.raises(LoginRefused, match=r"^wrong user name or password; check them$"):
        play(open_source(Address.parse(f"http://admin:hunter2@{mjpeg_camera}"), False))


@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="this machine has a GPU")
def test_hardware_decoding_that_cannot_start_says_so(mjpeg_camera):
    address = replace(Address.parse(f"http://admin:{PASSWORD}@{mjpeg_camera}"), decoder="cuda")
    with pytest.raises(SourceError, match="cuda cannot decode"):
        play(open_source(address, False), 1)


def test_a_camera_that_accepts_and_sends_nothing_times_out(monkeypatch):
    monkeypatch.setattr(sources, "TIMEOUT", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(SourceError, match="no data"):
        play(open_source(Address.parse(f"rtsp://127.0.0.1:{mute.getsockname()[1]}/cam"), False))


def test_a_looped_file_keeps_time_and_resumes_after_a_restart(carphone):
    source = open_source(Address.parse(str(carphone)), loop=True)
    times = [at for at, _ in itertools.islice(source.frames(lambda: 1e9, 0.0), 300)]
    assert times == pytest.approx([index / 29.97 for index in range(300)], abs=0.01)
    assert next(source.frames(lambda: 1e9, 5000.0))[0] == pytest.approx(5000, abs=0.04)


def test_a_local_camera_goes_through_opencv(carphone):
    frames = play(DeviceSource(str(carphone)), 3)  # OpenCV opens a file as it opens a device
    assert abs(frames[0][1].to_ndarray(format="rgb24").astype(float) - read_pictures(carphone)[0]).mean() < 2
    with pytest.raises(SourceError, match="plugged in"):
        play(DeviceSource("/dev/video-absent"))
