"""Cameras that speak RTMP and SRT, through a real MediaMTX."""

import json
from contextlib import closing, suppress
from types import SimpleNamespace

import numpy as np
import pytest

from sensor.capture import sources, srt
from sensor.capture.sources import SourceError
from sensor.config.address import Address
from sensor.core.errors import InputError
from tests.capture.test_odd_cameras import numbers, source_at
from tests.capture.test_sources import play
from tests.support.capture import EPISODE, NUMBERS, Capture, numbered
from tests.support.certificates import certificate
from tests.support.programs import free_port, wait_for
from tests.support.rtsp import RtspServer
from tests.support.video import write_video

SECRET, FPS = "hunter2hunter2", 20


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("protocols"), free_port(3)
    server, pem = RtspServer(folder, ("me", SECRET)), str(certificate(folder))
    config = json.loads(server._config.read_text()) | {"rtmp": True, "srt": True, "rtmpEncryption": "optional"}
    config |= {f"{name}Address": f"127.0.0.1:{port + n}" for n, name in enumerate(("rtmp", "rtmps", "srt"))}
    config |= {"rtmpServerCert": pem, "rtmpServerKey": pem, "paths": {"all_others": {"srtReadPassphrase": SECRET}}}
    server._config.write_text(json.dumps(config))
    urls = {
        "rtmp": f"rtmp://127.0.0.1:{port}/live/cam?user=me&pass={SECRET}",
        "rtmps": f"rtmps://127.0.0.1:{port + 1}/live/cam?user=me&pass={SECRET}",
        "srt": f"srt://127.0.0.1:{port + 2}?streamid=read:live/cam:me:{SECRET}&passphrase={SECRET}&latency=40",
    }

    def plays():
        with suppress(SourceError):
            return play(source_at(urls["rtmp"]), 1)

    with server:
        server.publish(write_video(folder / "a.mp4", map(numbered, range(NUMBERS)), FPS, g="5"), "live/cam")
        wait_for(plays)
        yield SimpleNamespace(server=server, urls=urls)


@pytest.mark.parametrize("scheme", ["rtmp", "rtmps", "srt"])
def test_it_gives_steps_and_a_clip(scheme, camera, tmp_path):
    with Capture(tmp_path, source=camera.urls[scheme]) as capture:
        capture.begin(0)
        capture.reach(1)
    (part,) = capture.media.clips(EPISODE)
    assert [state.online for state in capture.states] == [True] and capture.misalignment(part, FPS).max() <= 0.2
    assert (tmp_path / "certificates").exists() == (scheme == "rtmps")


@pytest.mark.parametrize("scheme", ["rtmp", "srt"])
def test_a_freeze_is_noticed(scheme, camera, monkeypatch):
    monkeypatch.setattr(sources, "FROZEN_SECONDS", 0.6)
    with closing(source_at(camera.urls[scheme]).frames(lambda: 0.0, 0.0)) as frames:
        assert set(np.diff(numbers([next(frames), next(frames)])) % NUMBERS) == {1}
        camera.server.freeze()
        try:
            with pytest.raises(SourceError, match="no data"):
                list(frames)
        finally:
            camera.server.thaw()


def test_refusals_name_their_cause_and_no_secret(camera, capfd):
    for scheme, right, wrong, cause in [
        ("srt", f"passphrase={SECRET}", f"passphrase={SECRET}x", "passphrase"),
        ("srt", "live/cam", "live/other", "streamid"),
        ("rtmp", "live/cam", "live/other", "path and login"),
    ]:
        with pytest.raises(SourceError, match=cause) as refusal:
            play(source_at(url := camera.urls[scheme].replace(right, wrong)), 1)
        address = Address.parse(url)
        assert (
            "hunter2" not in f"{refusal.value} {address!r} {address.shown} {address.default_name} {capfd.readouterr()}"
        )


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("srt://127.0.0.1:9?mode=listener&passphrase=hunter2hunter2", "only calls"),
        ("srt://127.0.0.1:9?passphrase=hunter2", "10 to 79"),
        ("srt://me:hunter2@127.0.0.1:9", "no user name"),
        ("srt:/127.0.0.1?passphrase=hunter2", "mistyped"),
        ("rtmp:/127.0.0.1/hunter2", "mistyped"),
    ],
)
def test_an_address_that_cannot_work_is_refused(url, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        Address.parse(url)
    assert "hunter2" not in str(refusal.value)


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setattr(srt, "LIBRARIES", ())
    monkeypatch.setattr(srt, "_library", srt._library.__wrapped__)
    with pytest.raises(SourceError, match="install libsrt"):
        play(source_at("srt://127.0.0.1:9"))
