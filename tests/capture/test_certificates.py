"""Cameras behind TLS: pinned at first, and refused once they show another certificate."""

import base64
import itertools
import socket
import ssl
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from sensor.capture.pins import Pins
from sensor.capture.registry import open_source
from sensor.capture.sources import LoginRefused, SourceError
from sensor.config.address import Address
from tests.support.certificates import certificate, fingerprint
from tests.support.programs import program, wait_for
from tests.support.rtsp import RtspServer, encode_like_a_camera

LOGIN = "admin:hunter2"
HERE = "IP:127.0.0.1,DNS:localhost"


@pytest.fixture(scope="module")
def footage(carphone, tmp_path_factory):
    """120 frames, as a file and as HLS in four parts."""
    folder = tmp_path_factory.mktemp("footage")
    video = encode_like_a_camera(carphone, folder / "video.mp4", "160:96")
    hls = ["-c", "copy", "-hls_time", "1", "-hls_list_size", "0", folder / "live.m3u8"]
    subprocess.run([program("ffmpeg"), "-v", "error", "-i", video, *hls], check=True)
    return folder


@pytest.fixture
def authority(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(file := certificate(tmp_path, None)))
    return file


@contextmanager
def https_camera(folder, *certificates, login=LOGIN, newest=ssl.TLSVersion.MAXIMUM_SUPPORTED):
    """Each request is answered under the next of `certificates`, and the last stays."""

    class Camera(BaseHTTPRequestHandler):
        def setup(self):
            self.shown = server.certificates[0]
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.minimum_version, context.maximum_version = ssl.TLSVersion.MINIMUM_SUPPORTED, newest
            context.set_ciphers("DEFAULT:@SECLEVEL=0")
            context.load_cert_chain(self.shown)
            self.request = context.wrap_socket(self.request, server_side=True)
            super().setup()

        def finish(self):
            super().finish()
            with suppress(OSError):
                self.request.unwrap()
            self.request.close()

        def do_GET(self):
            server.requests.append((self.shown, self.headers))
            server.certificates = server.certificates[1:] or server.certificates
            body = b""
            if login and self.headers["Authorization"] != f"Basic {base64.b64encode(login.encode()).decode()}":
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            elif self.path.startswith("/to/"):
                self.send_response(302)
                self.send_header("Location", self.path.removeprefix("/to/"))
            else:
                whole = (folder / self.path[1:]).read_bytes()
                start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").partition("-")[0])
                body = whole[start:]
                self.send_response(206)
                self.send_header("Content-Range", f"bytes {start}-{len(whole) - 1}/{len(whole)}")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Set-Cookie", "session=1; Domain=localhost; Path=/")
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        server.certificates, server.requests, server.handle_error = certificates, [], lambda *_: None
        server.url = f"https://{f'{login}@' if login else ''}localhost:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def hurried():
    """A clock that never makes a download wait."""
    return itertools.count().__next__


def frames(url, data_dir, count=None, remember=True):
    """As after a restart: only the data folder knows the camera."""
    source = open_source(Address.parse(url), False, pins=Pins(data_dir, remember))
    with closing(source.frames(hurried(), 0.0)) as played:
        return len(list(itertools.islice(played, count)))


def published(server, data_dir):
    def plays():
        try:
            return frames(server.url(login=f"{LOGIN}@"), data_dir, 5) == 5
        except SourceError as error:
            if "no stream at this path" not in str(error):
                raise
            time.sleep(0.2)

    return wait_for(plays, 20)


def test_an_rtsps_camera_is_pinned_then_refused_and_the_remedy_works(footage, tmp_path):
    first, second = certificate(tmp_path, expired=True), certificate(tmp_path, HERE)
    with RtspServer(tmp_path, LOGIN.split(":"), first) as server:
        server.publish(footage / "video.mp4")
        assert published(server, tmp_path) and published(server, tmp_path)
        with pytest.raises(LoginRefused):
            frames(server.url(login="admin:wrong@"), tmp_path)
        server.stop()
        server.show(second)
        server.start()
        with pytest.raises(SourceError, match=f"changed, to SHA-256 {fingerprint(second)}") as refusal:
            frames(server.url(login=f"{LOGIN}@"), tmp_path, 1)
        (tmp_path / str(refusal.value).partition("delete ")[2].split()[0]).unlink()
        assert published(server, tmp_path)


def test_a_signed_rtsps_camera_outlasts_a_renewal(footage, authority, tmp_path):
    with RtspServer(tmp_path, LOGIN.split(":"), certificate(tmp_path, HERE, authority)) as server:
        server.publish(footage / "video.mp4")
        assert published(server, tmp_path)
        server.stop()
        server.show(certificate(tmp_path, HERE, authority))
        server.start()
        assert published(server, tmp_path)


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion")
@pytest.mark.parametrize("newest", [ssl.TLSVersion.TLSv1, ssl.TLSVersion.TLSv1_3])
def test_an_https_camera_with_another_certificate_gets_no_request(newest, footage, tmp_path, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    monkeypatch.delenv("no_proxy", raising=False)
    first = certificate(tmp_path, expired=True)
    with https_camera(footage, first, newest=newest) as camera:
        assert frames(f"{camera.url}/live.m3u8", tmp_path) == 120
        assert camera.requests[-1][1]["Cookie"] == "session=1"
        assert {headers["Host"] for _, headers in camera.requests} == {f"localhost:{camera.server_port}"}
        camera.certificates, camera.requests = [certificate(tmp_path)], []
        with pytest.raises(SourceError, match="certificate has changed"):
            frames(f"{camera.url}/live.m3u8", tmp_path)
        assert camera.requests == []
        camera.certificates = [first]
        assert frames(f"{camera.url}/live.m3u8", tmp_path) == 120


@pytest.mark.parametrize("honest_requests", [1, 2, 4], ids=["the login", "the first part", "a later part"])
@pytest.mark.parametrize("signed", [False, True])
def test_every_connection_is_checked_and_not_just_the_first(honest_requests, signed, footage, authority, tmp_path):
    own, other = certificate(tmp_path, HERE, authority if signed else None), certificate(tmp_path, HERE)
    with https_camera(footage, *[own] * honest_requests, other) as camera:
        with pytest.raises(SourceError, match="certificate has changed"):
            frames(f"{camera.url}/live.m3u8", tmp_path)
        assert {shown for shown, _ in camera.requests} == {own}


def test_ffmpeg_checks_a_signed_rtsps_camera_again_on_its_own_connection(footage, authority, tmp_path):
    class Swapping(Pins):
        def connect(self, *arguments):
            checked = super().connect(*arguments)
            camera.certificates = [certificate(tmp_path, HERE)]
            return checked

    with https_camera(footage, certificate(tmp_path, HERE, authority), login=None) as camera:
        heard = []
        camera.RequestHandlerClass.parse_request = lambda request: heard.append(request.raw_requestline)
        source = open_source(
            Address.parse(f"rtsps://localhost:{camera.server_port}/T0KEN"), False, None, Swapping(None)
        )
        with pytest.raises(SourceError):
            next(source.frames(lambda: 0.0, 0.0))
        assert heard == []


@pytest.mark.parametrize("login", [LOGIN, None])
def test_a_signed_certificate_may_be_renewed_but_not_replaced_by_any_other(login, footage, authority, tmp_path):
    with https_camera(footage, certificate(tmp_path, HERE, authority), login=login) as camera:
        assert frames(f"{camera.url}/live.m3u8", tmp_path) == 120
        camera.certificates = [certificate(tmp_path, HERE, authority)]
        assert frames(f"{camera.url}/live.m3u8", tmp_path) == 120
        for other in (certificate(tmp_path, HERE), certificate(tmp_path, "DNS:other.invalid", authority)):
            camera.certificates, camera.requests = [other], []
            with pytest.raises(SourceError, match="certificate has changed"):
                frames(f"{camera.url}/live.m3u8", tmp_path)
            assert camera.requests == []


@pytest.mark.parametrize("way", ["redirect", "playlist", "playlist without a scheme"])
def test_a_server_that_the_camera_leads_to_is_pinned_too_and_gets_no_login(way, footage, tmp_path):
    with (
        https_camera(footage, certificate(tmp_path)) as camera,
        https_camera(footage, certificate(tmp_path), login=None) as other,
    ):
        start = other.url if way == "playlist" else other.url.removeprefix("https:")
        (footage / "far.m3u8").write_text((footage / "live.m3u8").read_text().replace("\nlive", f"\n{start}/live"))
        url = f"{camera.url}/to/{other.url}/live.m3u8" if way == "redirect" else f"{camera.url}/far.m3u8"
        assert frames(url, tmp_path) == 120
        assert {headers["Authorization"] for _, headers in other.requests} == {None}
        other.certificates, other.requests = [certificate(tmp_path)], []
        with pytest.raises(SourceError, match=f"delete certificates/localhost-{other.server_port} "):
            frames(url, tmp_path)
        assert other.requests == []


@pytest.mark.parametrize("path", ["video.mp4", "locked.m3u8"], ids=["index at the end", "encrypted parts"])
def test_what_plays_over_http_plays_over_https(path, footage, tmp_path):
    with https_camera(footage, certificate(tmp_path), login=None) as camera:
        (footage / "key").write_bytes(b"k" * 16)
        (tmp_path / "keys").write_text(f"{camera.url}/key\n{footage / 'key'}\n")
        hls = ["-c", "copy", "-hls_key_info_file", tmp_path / "keys", footage / "locked.m3u8"]
        subprocess.run([program("ffmpeg"), "-v", "error", "-y", "-i", footage / "video.mp4", *hls], check=True)
        assert frames(f"{camera.url}/{path}", tmp_path) == 120


def test_an_endless_answer_in_chunks_is_passed_on_as_it_comes(footage, tmp_path):
    played, video = threading.Event(), b"".join(part.read_bytes() for part in sorted(footage.glob("live?.ts")))

    def do_GET(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        for start in range(0, len(video), 1000):
            request.wfile.write(b"%x\r\n%s\r\n" % (len(chunk := video[start : start + 1000]), chunk))
        played.wait(20)

    with https_camera(footage, certificate(tmp_path)) as camera:
        camera.RequestHandlerClass.do_GET = do_GET
        assert frames(f"{camera.url}/live", tmp_path, 110) == 110
        played.set()


def test_a_check_up_obeys_pins_and_writes_none(footage, tmp_path):
    (data_dir := tmp_path / "data").mkdir()
    with https_camera(footage, certificate(tmp_path)) as camera:
        url = f"{camera.url}/live.m3u8"
        assert frames(url, data_dir, 1, remember=False) and not any(data_dir.iterdir())
        frames(url, data_dir, 1)
        camera.certificates = [certificate(tmp_path)]
        with pytest.raises(SourceError, match="certificate has changed"):
            frames(url, data_dir, 1, remember=False)


def test_a_pin_that_cannot_be_written_holds_until_a_restart(footage, tmp_path, caplog):
    (tmp_path / "certificates").touch()
    with https_camera(footage, certificate(tmp_path)) as camera:
        source = open_source(Address.parse(f"{camera.url}/live.m3u8"), False, pins=Pins(tmp_path))
        assert len(list(source.frames(hurried(), 0.0))) == 120 and "cannot write" in caplog.text
        camera.certificates = [certificate(tmp_path)]
        with pytest.raises(SourceError, match="certificate has changed"):
            next(source.frames(hurried(), 0.0))


def test_reconnecting_leaves_no_thread_or_socket_behind(footage, tmp_path):
    with https_camera(footage, certificate(tmp_path)) as camera:
        threads, files = threading.active_count(), psutil.Process().num_fds()
        for _ in range(3):
            frames(f"{camera.url}/live.m3u8", tmp_path, 1)
        wait_for(lambda: threading.active_count() <= threads and psutil.Process().num_fds() <= files, 10)


def test_a_port_without_tls_is_named_as_the_cause(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as plain, pytest.raises(SourceError, match="TLS failed"):

        def refuse():
            for _ in ("strict", "lenient"):
                with plain.accept()[0] as connection:
                    connection.recv(65536)
                    connection.sendall(b"RTSP/1.0 400 Bad Request\r\n\r\n")

        threading.Thread(target=refuse, daemon=True).start()
        frames(f"rtsps://127.0.0.1:{plain.getsockname()[1]}/live", tmp_path)
