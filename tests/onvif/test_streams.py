import hashlib
import re
import ssl
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensor.capture.pins import Pins
from sensor.config.address import PORTS, Address
from sensor.core.errors import InputError
from sensor.onvif.device import Device
from sensor.onvif.reported import at_host
from sensor.onvif.streams import Profile, chosen, streams_of
from tests.support.certificates import certificate
from tests.support.onvif import ipycam, onvif_camera, served
from tests.support.programs import free_port

LOGIN = ("admin", "p@ss:w/o#r%41d é&")


def ask(address, login=LOGIN, channel=1, scheme="http", pins=None):
    device = Device(Address.parse(f"{scheme}://{address}/onvif/device_service", *login), pins or Pins(None))
    return streams_of(device, channel)


def locations(streams):
    return streams.watched.location, streams.recorded and streams.recorded.location


USUAL = ("rtsp://127.0.0.1:8554/video_sub", "rtsp://127.0.0.1:8554/video_main")


def test_the_smaller_stream_is_watched_whatever_the_camera_calls_it():
    with onvif_camera(LOGIN) as camera:
        assert locations(ask(camera.address)) == USUAL
        camera.config.sub_width, camera.config.sub_height = 3840, 2160
        assert locations(ask(camera.address)) == USUAL[::-1]


@pytest.mark.parametrize(
    ("sizes", "watched", "recorded"),
    [
        ([(1920, 1080)], 0, 0),
        ([(1920, 1080), (176, 144), (704, 576)], 2, 0),
        ([(0, 0), (640, 360)], 1, 0),
        ([(1920, 1080), (640, 360), (320, 240, True)], 1, 0),
        ([(320, 240, True), (1280, 720, True)], 0, 1),
    ],
)
def test_thumbnails_and_jpeg_are_passed_over(sizes, watched, recorded):
    profiles = [Profile(str(index), *size) for index, size in enumerate(sizes)]
    assert chosen(profiles) == (profiles[watched], profiles[recorded])


def test_another_channel_is_never_taken_for_the_larger_stream():
    with onvif_camera() as camera:
        templates = camera.onvif._templates
        templates["get_profiles"] = templates["get_profiles"].replace("VS_1", "VS_0", 1)
        assert (ask(camera.address).channels, locations(ask(camera.address))) == (2, (USUAL[1], None))
        assert locations(ask(camera.address, channel=2)) == (USUAL[0], None)
        with pytest.raises(InputError, match="no channel 3"):
            ask(camera.address, channel=3)


def test_a_camera_is_used_where_it_was_reached_and_not_where_it_says_it_is():
    with onvif_camera(LOGIN, local_ip="127.0.0.9", onvif_port=free_port()) as camera:
        assert locations(ask(camera.address)) == USUAL


@pytest.mark.parametrize("tells_the_time", [True, False])
def test_a_camera_with_a_wrong_clock_takes_the_login(tells_the_time, monkeypatch):
    error, module = timedelta(days=-9000), ipycam("onvif")

    class Clock(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + error

    def with_clock(handler):
        class Handler(handler):
            def date_time_string(self):
                return "" if tells_the_time else super().date_time_string((datetime.now() + error).timestamp())

        return Handler

    monkeypatch.setattr(module, "datetime", Clock)
    monkeypatch.setattr(module, "time", SimpleNamespace(gmtime=lambda: Clock.now(module.timezone.utc).timetuple()))
    with onvif_camera(LOGIN, with_clock) as camera:
        verify = camera.onvif.verify_usernametoken
        camera.onvif.verify_usernametoken = lambda body: (tells_the_time and "GetSystemDate" in body) or verify(body)
        assert locations(ask(camera.address)) == USUAL


def test_a_camera_may_want_its_login_as_http_digest():
    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    def with_digest(handler):
        class Handler(handler):
            def handle_onvif(self):
                proof = md5(md5("admin", "camera", LOGIN[1]), "once", md5("POST", self.path))
                if proof in self.headers.get("Authorization", ""):
                    return super().handle_onvif()
                self.rfile.read(int(self.headers["Content-Length"]))
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Digest realm="camera", nonce="once"')
                return self.end_headers()

        return Handler

    with onvif_camera(wrap=with_digest) as camera:
        assert locations(ask(camera.address, ("admin", LOGIN[1]))) == USUAL
        with pytest.raises(InputError, match="wrong user name or password"):
            ask(camera.address, ("admin", "other"))


def test_https_goes_by_the_pinned_certificate(tmp_path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate(tmp_path))
    with onvif_camera(LOGIN, tls=context) as camera:
        assert locations(ask(camera.address, scheme="https", pins=Pins(tmp_path))) == USUAL
        next((tmp_path / "certificates").iterdir()).write_text("00")
        with pytest.raises(InputError, match="certificate has changed"):
            ask(camera.address, scheme="https", pins=Pins(tmp_path))


def test_failures_have_plain_causes():
    with onvif_camera(LOGIN) as camera:
        for login in (("admin", "other"), (None, None)):
            with pytest.raises(InputError, match="wrong user name or password"):
                ask(camera.address, login)
        for stream in ("file:///clip.mp4", "udp://127.0.0.1:9", "push://", "clip.mp4", ""):
            camera.onvif._templates["get_stream_uri"] = (
                f"<GetStreamUriResponse><Uri>{stream}</Uri></GetStreamUriResponse>"
            )
            with pytest.raises(InputError, match="no camera's address"):
                ask(camera.address)
    with pytest.raises(InputError, match="nothing listens"):
        ask(f"127.0.0.1:{free_port()}")
    with served(HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler)) as port, pytest.raises(InputError) as refusal:
        ask(f"127.0.0.1:{port}")
    assert re.search("does not speak ONVIF|cannot reach", str(refusal.value))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from([*PORTS, "file", "push"]), st.text("ab1@:/?#%[]. \r\n\\", max_size=20))
def test_whatever_is_reported_leads_to_the_same_host_without_a_login(scheme, rest):
    if address := at_host(f"{scheme}://{rest}", "127.0.0.1"):
        again = Address.parse(address.location, "admin", "secret")
        assert (again.host, address.username) == ("127.0.0.1", "") and again.scheme in PORTS
        assert address.location.isprintable() and " " not in address.location
