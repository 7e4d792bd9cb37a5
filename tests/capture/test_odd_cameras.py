"""Cameras that offer their video in unusual ways."""

import itertools
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from sensor.capture import sources
from sensor.capture.registry import open_source
from sensor.capture.sources import SourceError
from sensor.config.address import Address
from tests.capture.test_live_faults import camera, shot
from tests.capture.test_sources import play
from tests.support.capture import EPISODE, Capture, Link, number_of, numbered, shown_in
from tests.support.programs import wait_for
from tests.support.rtsp import RtspServer
from tests.support.video import write_video

BOUNDARY, TYPE = b"--frame\r\n", b"Content-Type: image/jpeg\r\n\r\n"
MJPEG = "multipart/x-mixed-replace;boundary=frame"


def picture(number, kind=".jpg"):
    return cv2.imencode(kind, numbered(number))[1].tobytes()


def numbers(frames):
    return [number_of(frame.to_ndarray(format="rgb24")) for _, frame in frames]


@contextmanager
def web_camera(content_type, answer, with_length=False):
    """`answer` gives the chunks for the request of this number."""
    requests = itertools.count()

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.headers["Authorization"] == "Basic bWU6cHc=" else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.send_header("Content-Type", content_type)
            chunks = answer(next(requests)) if self.headers["Authorization"] else []
            if with_length:
                self.send_header("Content-Length", str(sum(map(len, chunks))))
            self.end_headers()
            with suppress(OSError):
                for chunk in chunks:
                    self.wfile.write(chunk)

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://me:pw@127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def source_at(url):
    return open_source(Address.parse(url), False)


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("footage") / "a.mp4", map(numbered, range(256)), 20, g="5")


@pytest.mark.parametrize("with_length", [True, False])
@pytest.mark.parametrize(("path", "kind"), [("snapshot.jpg", ".jpg"), ("image.cgi?n=1", ".jpg"), ("still", ".png")])
def test_an_address_that_gives_one_picture_is_asked_again_and_again(path, kind, with_length, monkeypatch):
    monkeypatch.setattr(sources, "POLL_SECONDS", 0.04)
    with web_camera("image/jpeg", lambda number: [picture(number, kind)], with_length) as url:
        frames = play(source_at(f"{url}/{path}"), 4)
    assert np.diff(numbers(frames)).tolist() == [1, 1, 1] and frames[-1][0] >= 0.06


def test_a_broken_picture_is_passed_over_and_an_address_that_stops_answering_is_noticed(monkeypatch):
    monkeypatch.setattr(sources, "POLL_SECONDS", 0.0)
    monkeypatch.setattr(sources, "FROZEN_SECONDS", 1.0)

    def answer(number):
        time.sleep(1.2 * (number == 6))
        return [b"busy" if number == 3 else picture(number)]

    seen = []
    with web_camera("image/jpeg", answer, True) as url, pytest.raises(SourceError, match="no data"):
        seen.extend(source_at(url).frames(time.monotonic, 0.0))
    assert numbers(seen) == [1, 2, 4, 5]


@pytest.mark.parametrize(
    ("first", "between"),
    [
        (TYPE, BOUNDARY + TYPE),
        (b"", BOUNDARY + TYPE),
        (b"", b""),
        (BOUNDARY + b"\r\n",) * 2,
        (b"frame\r\n" + TYPE,) * 2,
    ],
    ids=["no first boundary", "no first header", "only pictures", "no type", "no dashes"],
)
@pytest.mark.parametrize("path", ["video", "video.jpg"])
def test_mjpeg_is_read_whatever_stands_between_its_pictures(first, between, path):
    chunks = [(between if number else first) + picture(number) + b"\r\n" for number in range(30)]
    with web_camera(MJPEG, lambda _: chunks) as url:
        assert numbers(play(source_at(f"{url}/{path}"), 20)) == list(range(20))


def test_a_web_page_is_no_camera():
    with (
        web_camera("text/html", lambda _: [b"<html>Log in</html>"], True) as url,
        pytest.raises(SourceError, match="no data that is video"),
    ):
        play(source_at(url))


def test_a_server_that_offers_only_udp_is_watched_and_its_freeze_is_noticed(footage, tmp_path, monkeypatch):
    with RtspServer(tmp_path, transport="udp") as server, Capture(tmp_path, source=server.publish(footage)) as capture:
        monkeypatch.setattr(sources, "FROZEN_SECONDS", 1.0)
        capture.reach(0.5)
        server.freeze()
        wait_for(lambda: not capture.states[-1].online)
        assert "no data" in capture.states[-1].reason
        server.thaw()
        wait_for(lambda: capture.states[-1].online)


def test_a_slow_answer_is_waited_for_and_a_freeze_is_not(footage, rtsp, monkeypatch):
    rtsp.publish(footage)
    wait_for(lambda: plays(rtsp.url()))
    monkeypatch.setattr(sources, "TIMEOUT", 1.0)
    monkeypatch.setattr(sources, "FROZEN_SECONDS", 1.0)
    with Link(rtsp.port, describe_seconds=1.6) as link:
        source, told = source_at(f"rtsp://127.0.0.1:{link.port}/cam"), []
        source.waiting = told.append
        with closing(source.frames(time.monotonic, 0.0)) as frames:
            next(frames)
            assert "no data for 1 s" in str(told[0])
            link.is_frozen = True
            with pytest.raises(SourceError, match="no data for 1 s"):
                list(frames)


def plays(url):
    with suppress(SourceError):
        return play(source_at(url), 1)


def test_a_connection_that_stays_dead_does_not_hold_up_the_next(monkeypatch):
    monkeypatch.setattr(sources, "TIMEOUT", 0.5)
    released = threading.Event()

    def answer(number):
        released.wait(None if number == 0 else 0)
        return [BOUNDARY + TYPE + picture(number) + b"\r\n"] * 30

    with web_camera(MJPEG, answer) as url:
        try:
            assert numbers(play(source_at(url), 1)) >= [1]
        finally:
            released.set()


@pytest.mark.slow
def test_frames_that_are_stamped_too_close_give_steps_and_clips_in_real_time(tmp_path):
    with (
        camera(shot(tmp_path, 0, 130, fps=10, claimed_fps=15, picture=numbered)) as source,
        Capture(tmp_path, source=source.url) as capture,
    ):
        capture.reach(8)
        capture.begin(8)
        capture.reach(11)
    (part,) = capture.media.clips(EPISODE)
    times, shown = np.array(shown_in(part)).T
    assert np.polyfit(times, shown, 1)[0] == pytest.approx(10, rel=0.1) and capture.misalignment(part, 10).max() < 0.25
    assert capture.steps[-1].time == pytest.approx(number_of(capture.steps[-1].picture) / 10, abs=1)
