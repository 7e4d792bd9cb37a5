"""Trying cameras: MediaMTX and a real ONVIF service on loopback, over the API and in a browser."""

import base64
import socket
import socketserver
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from sensor.config.camera_form import CameraForm
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.onvif import discovery
from sensor.web.camera_trial import Question, answer
from tests.support.onvif import onvif_camera, served, streams_at
from tests.support.programs import free_port, wait_for
from tests.support.rtsp import RtspServer
from tests.support.video import write_video
from tests.web.stage import Stage

LOGIN = ("admin", "p@ss w/o#r%41d+1")  # MediaMTX takes none with a colon


def tried(folder, address, login=LOGIN):
    camera = CameraForm(address=address, username=login[0], password=login[1]).filled(None)
    return answer(Question(Settings(data_dir=folder), camera, 1, True))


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
