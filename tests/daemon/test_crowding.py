"""Steps that come in a burst, and cameras that start together, are no overload."""

import time
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from sensor.capture.ring import MAX_BEHIND, SLOTS
from sensor.config.settings import Settings
from sensor.core.steps import Step
from sensor.daemon import cameras
from sensor.daemon.camera_worker import CameraWorker
from sensor.daemon.features_process import Feed
from sensor.daemon.messages import Ready
from tests.support.capture import Capture, Link, numbered
from tests.support.programs import wait_for
from tests.support.rtsp import RtspServer, encode_like_a_camera

NOWHERE = "rtsp://127.0.0.1:1/never-called"


class Watched(Capture):
    """Read as the features process does, five times as fast as steps come."""

    def _read(self):
        self.feed = Feed(self.ring, Mock(), "", live=True)
        while not self.stopping.wait(0.05):
            if self.ring.behind:
                self.feed.take(0)


@pytest.mark.slow
def test_a_stalled_stream_that_catches_up_loses_no_step(carphone, tmp_path):
    with RtspServer(tmp_path) as server:
        server.publish(encode_like_a_camera(carphone, tmp_path / "cam.mp4", "160:96"))
        with Link(server.port) as link, Watched(tmp_path, source=f"rtsp://127.0.0.1:{link.port}/cam") as capture:
            capture.reach(1)
            link.is_frozen = True
            time.sleep(4.3)
            link.is_frozen = False
            capture.reach(8)
            wait_for(lambda: not capture.ring.behind)
            assert capture.feed.report.skipped == 0


def test_a_burst_waits_for_the_reader_but_not_for_ever(tmp_path, monkeypatch):
    capture, now, waits = Capture(tmp_path, source=NOWHERE), [1.0], []

    def wait(seconds):
        now[0] += seconds
        waits.append(capture.ring.behind)

    monkeypatch.setattr("sensor.capture.ring.time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(capture.stopping, "wait", wait)
    capture.player._write([Step(number, number + 1, numbered(number)) for number in range(2 * SLOTS)])
    assert set(waits) == {MAX_BEHIND} and 1 < now[0] - 1 < 2 and capture.ring.behind == 2 * SLOTS
    capture.ring.close()


def test_cameras_start_a_few_at_a_time_and_not_once_they_are_removed(tmp_path, monkeypatch):
    def start(worker):
        worker._process = Mock()
        started.append(worker)

    def settings(names):
        return Settings(data_dir=tmp_path, cameras={name: {"source": NOWHERE} for name in names})

    monkeypatch.setattr(cameras, "usable_cores", lambda: 3)
    monkeypatch.setattr(CameraWorker, "start", start)
    started, fleet = [], cameras.Cameras(lambda order: CameraWorker(order, None, "text", None))
    fleet.apply(settings("abcde"), Mock())
    fleet.apply(settings("abde"), Mock())
    for expected in ("ab", "abd", "abde", "abde"):
        fleet.tidy()
        assert "".join(worker.order.camera for worker in started) == expected
        next(worker for worker in started if not worker.ready)._handle(Ready("capture"))
    for worker in started:
        worker.ring.close()
