"""Trying cameras: MediaMTX and a real ONVIF service on loopback, over the API and in a browser."""

import base64
import re
import socket
import socketserver
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from sensor.capture.pins import Pins
from sensor.config.camera_form import CameraForm
from sensor.core.errors import InputError
from sensor.onvif import discovery
from sensor.web.camera_trial import try_camera
from tests.support.onvif import onvif_camera, served, streams_at
from tests.support.programs import free_port, wait_for
from tests.support.rtsp import RtspServer
from tests.support.video import write_video
from tests.web.stage import Stage

LOGIN = ("admin", "p@ss w/o#r%41d+1")  # MediaMTX takes none with a colon


def tried(folder, address, login=LOGIN):
    form = CameraForm(address=address, username=login[0], password=login[1])
    return try_camera(form, None, Pins(folder, remember=False))


def cause(*arguments):
    try:
        tried(*arguments)
    except InputError as error:
        assert "w/o" not in str(error)
        return str(error)
    return None


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    folder = tmp_path_factory.mktemp("camera")
    with RtspServer(folder, LOGIN) as server, onvif_camera(LOGIN, name="Porch", **streams_at(server)) as camera:
        for path, shape in (("small", (180, 320, 3)), ("large", (360, 640, 3))):
            pictures = [np.full(shape, 90, np.uint8)] * 20
            url = server.publish(write_video(folder / f"{path}.mp4", pictures, fps=10, g="2"), path)
            wait_for(lambda: cause(folder, url) is None, what="the stream")  # noqa: B023
        camera.server = server
        yield camera


def test_each_failure_has_its_own_cause(camera, tmp_path):
    assert "wrong user name or password" in cause(tmp_path, camera.server.url("small"), ("admin", "other"))
    assert "no stream at this path" in cause(tmp_path, camera.server.url("other"))
    assert "nothing listens" in cause(tmp_path, f"rtsp://127.0.0.1:{free_port()}/live")
    with onvif_camera(LOGIN, **streams_at(camera.server) | {"main_stream_name": "other"}) as lame:
        assert "the stream to record gives no picture" in tried(tmp_path, lame.address).notes[0]


def test_a_password_reaches_the_camera_as_it_was_typed(tmp_path):
    typed, logins = " p@ss:w/o#r%41d +é ", []

    class Camera(socketserver.StreamRequestHandler):
        def handle(self):
            for line in self.rfile:
                if line.startswith(b"Authorization"):
                    logins.append(base64.b64decode(line.split()[-1]).decode())
                elif line == b"\r\n":
                    self.wfile.write(b'RTSP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm="a"\r\n\r\n')

    with served(socketserver.TCPServer(("127.0.0.1", 0), Camera)) as port:
        assert "wrong user name" in cause(tmp_path, f"rtsp://127.0.0.1:{port}/live", ("me@home", typed))
    assert set(logins) == {f"me@home:{typed}"}


def test_neither_a_redirect_nor_a_playlist_leads_to_a_file_or_another_scheme(tmp_path):
    clip = write_video(tmp_path / "clip.ts", [np.zeros((48, 64, 3), np.uint8)] * 10)
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n".format
    with socket.create_server(("127.0.0.1", 0)) as other:
        raw = f"tcp://127.0.0.1:{other.getsockname()[1]}/clip.ts"
        redirects = {"/to-file": clip.as_uri(), "/to-tcp": raw, "/to-http": "/clip.ts"}
        pages = {
            "good.m3u8": playlist("clip.ts"),
            "file.m3u8": playlist(clip.as_uri()),
            "tcp.m3u8": playlist(raw),
            "list.ffconcat": f"ffconcat version 1.0\nfile {clip.as_uri()}\n",
            "rtp.sdp": f"v=0\nc=IN IP4 127.0.0.1\nm=video {free_port(2)} RTP/AVP 96\na=rtpmap:96 H264/90000\n",
            "index.html": "<html>Please sign in</html>",
        }
        for name, text in pages.items():
            (tmp_path / name).write_text(text)

        class Handler(SimpleHTTPRequestHandler):
            def log_message(self, *_):
                pass

            def do_GET(self):
                if self.path not in redirects:
                    return super().do_GET()
                self.send_response(302)
                self.send_header("Location", redirects[self.path])
                return self.end_headers()

        with served(ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path))) as port:
            paths = [*redirects, *(f"/{name}" for name in pages)]
            causes = {path: cause(tmp_path, f"http://127.0.0.1:{port}{path}") for path in paths}
        assert [path for path, why in causes.items() if why is None] == ["/to-http", "/good.m3u8"]
        assert "no data that is video" in causes["/index.html"]
        assert "no data for" not in causes["/rtp.sdp"]  # as it would be after listening there
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_from_no_camera_to_a_first_one_and_back(camera, page, tmp_path, monkeypatch):
    from playwright.sync_api import expect

    monkeypatch.setattr(discovery, "LISTEN_SECONDS", 0.5)
    (tmp_path / "sensor.toml").write_text(f'discover_at = ["{camera.discovery}"]')
    button = partial(page.get_by_role, "button", exact=True)
    with Stage(tmp_path) as stage:
        stage.proposal("walking", "Porch")
        page.goto(stage.url)
        page.get_by_role("link", name="Add a camera").click()
        expect(page.locator("#cameras-none")).to_be_visible()
        assert not camera.probes
        button(name="Look for cameras").click()
        page.locator("#camera-found button").click()
        page.get_by_label("User name").fill(LOGIN[0])
        page.get_by_label("Password").fill("other")
        button(name="Try it").click()
        expect(page.locator("#camera-outcome")).to_contain_text("Wrong user name or password")
        page.get_by_label("Password").fill(LOGIN[1])
        button(name="Try it").click()
        expect(page.locator("#camera-picture")).to_have_js_property("naturalWidth", 320)
        expect(page.locator("#camera-facts")).to_contain_text("records 640 × 360")
        button(name="Add camera").click()
        expect(page.locator("#cameras-outcome")).to_have_text("Added Porch.")
        expect(page.get_by_label("Password")).to_have_value("")
        recorded = stage.settings.camera("Porch").record_address()
        assert (stage.settings.address("Porch").path, recorded.path) == ("/small", "/large")
        assert recorded.passwords == LOGIN[1:]

        button(name="Address and login").click()
        page.get_by_label("Record the watched stream instead").check()
        button(name="Save").click()
        expect(page.locator("#cameras-outcome")).to_have_text("Saved Porch.")
        assert (
            stage.settings.address("Porch").passwords == LOGIN[1:] and not stage.settings.camera("Porch").record_source
        )

        stage.cameras = stage.online()
        button(name="Rename").click()
        page.get_by_label("New name").fill("Front door")
        page.keyboard.press("Enter")
        expect(page.locator("#camera-list h3")).to_have_text("Front door")
        page.get_by_role("link", name="Watch", exact=True).click()
        for place in ("#cameras", "#feed", "#timeline", "#filters"):
            expect(page.locator(place)).to_contain_text("Front door")

        page.get_by_role("link", name="Cameras").click()
        page.once("dialog", lambda dialog: dialog.accept())
        button(name="Remove").click()
        expect(page.locator("#cameras-none")).to_be_visible()
        assert not stage.settings.cameras


@contextmanager
def recorder(server, *channels):
    """Each channel is the pair of paths of its main and its sub stream. It streams from `server`."""
    with onvif_camera(LOGIN, **streams_at(server)) as device:
        onvif, templates = device.onvif, device.onvif._templates
        profiles = re.search("<trt:Profiles .*</trt:Profiles>", templates["get_profiles"], re.DOTALL)[0]
        numbered = (profiles.replace("VS_1", f"VS_{n}").replace("Profile_", f"Ch{n}_") for n in range(len(channels)))
        templates["get_profiles"] = templates["get_profiles"].replace(profiles, "".join(numbered))

        def stream_uri(request):
            number, kind = re.search(r"Ch(\d+)_(Main|Sub)", request).groups()
            uri = f"rtsp://127.0.0.1:{server.port}/{channels[int(number)][kind == 'Sub']}"
            return onvif._wrap_envelope(onvif._render("get_stream_uri", stream_uri=uri))

        onvif.get_stream_uri = stream_uri
        yield device.address


FIRST, SECOND = ("large?channel=1", "small?channel=1"), ("large?channel=2", "small?channel=2")
CREDENTIALS = {"username": LOGIN[0], "password": LOGIN[1]}


def paths(stage):
    recorded = stage.settings.camera("shed").record_address()
    return recorded and recorded.path[1:], stage.settings.address("shed").path[1:]


def test_a_recorders_camera_keeps_its_channel_at_a_new_address(camera, stage):
    def change(**form):
        return stage.web.put("/api/cameras/shed", json=CREDENTIALS | form)

    with recorder(camera.server, FIRST, SECOND) as address:
        stage.web.post("/api/cameras", json=CREDENTIALS | {"name": "shed", "address": address, "channel": 2})
    with recorder(camera.server, FIRST, ("a", "b"), SECOND) as address:
        assert (change(address=address).status_code, paths(stage)) == (200, SECOND)
        assert (change(channel=1).status_code, paths(stage)) == (200, FIRST)
    with recorder(camera.server, ("a", "b"), SECOND) as address:
        assert "choose the channel" in change(address=address).json()["error"] and paths(stage) == FIRST
        assert (change(address=address, channel=2).status_code, paths(stage)) == (200, SECOND)

    assert (change(address=f"rtsp://127.0.0.2:9/{SECOND[1]}").status_code, paths(stage)) == (200, SECOND)
    assert stage.settings.camera("shed").record_address().shown == "rtsp://127.0.0.2:9"
    assert (change(address="rtsp://127.0.0.2:9/other").status_code, paths(stage)) == (200, (None, "other"))


@pytest.mark.parametrize("tries_it", [False, True])
def test_the_form_keeps_the_channel_too(camera, stage, page, tries_it):
    from playwright.sync_api import expect

    streams = {"address": camera.server.url(SECOND[1]), "record_address": camera.server.url(SECOND[0])}
    stage.web.post("/api/cameras", json=CREDENTIALS | streams | {"name": "shed"}).raise_for_status()
    page.goto(f"{stage.url}/#setup")
    page.get_by_role("button", name="Address and login").click()
    with recorder(camera.server, FIRST, SECOND) as address:
        page.locator("#camera-form [name=address]").fill(address)
        page.get_by_label("Password").fill(LOGIN[1])
        if tries_it:
            page.get_by_role("button", name="Try it").click()
            expect(page.get_by_label("Channel")).to_have_value("2")
        page.get_by_role("button", name="Save", exact=True).click()
        expect(page.locator("#cameras-outcome")).to_have_text("Saved shed.")
    assert paths(stage) == SECOND
