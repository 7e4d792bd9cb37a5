"""Devices as Dahua and Hikvision make them: H.265, Media2, HTTP digest alone, and incomplete profiles."""

import hashlib
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sensor.core.errors import InputError
from sensor.onvif import xml
from sensor.onvif.device import DEVICE, MEDIA, MEDIA2
from tests.onvif.test_streams import ask
from tests.support.onvif import served

LOGIN = "admin", "secret"
MAIN, SUB = ("main", "H265", 3840, 2160), ("sub", "H265", 640, 360)
INCOMPLETE = "spare", None, 0, 0


def fault(code):
    return f"<Fault><Code><Subcode><Value>ter:{code}</Value></Subcode></Code></Fault>"


def profile(version, token, codec, width, height, source="1"):
    ending = "Configuration" * (version == MEDIA)
    parts = f"<VideoSource{ending}><SourceToken>{source}</SourceToken></VideoSource{ending}>" * bool(source)
    if codec and (version, codec) != (MEDIA, "H265"):
        size = f"<Resolution><Width>{width}</Width><Height>{height}</Height></Resolution>"
        parts += f"<VideoEncoder{ending}><Encoding>{codec}</Encoding>{size}</VideoEncoder{ending}>"
    return f'<Profiles token="{token}">{parts if ending else f"<Configurations>{parts}</Configurations>"}</Profiles>'


def answer_to(action, version, body, profiles, services):
    if action == "GetServices" and MEDIA2 in services:
        place = "<Service><Namespace>{}</Namespace><XAddr>http://127.0.0.9/onvif/any</XAddr></Service>"
        return "".join(map(place.format, [DEVICE, *services]))
    if action == "GetCapabilities":
        return "<Media><XAddr>http://127.0.0.9/onvif/any</XAddr></Media>" * (MEDIA in services)
    if action == "GetProfiles" and services.get(version) and (version == MEDIA or "<Type>All" in body):
        return "".join(profile(version, *each) for each in profiles)
    if action == "GetStreamUri" and ("<StreamSetup>" in body) == (version == MEDIA):
        token = re.search("<ProfileToken>(.*)</ProfileToken>", body)[1]
        return None if token == INCOMPLETE[0] else f"<Uri>rtsp://127.0.0.9/{token}</Uri>"
    return None


@contextmanager
def device(profiles, services, token_refusal=None):
    """`services` says of each whether it works. With `token_refusal`, a status, it takes HTTP digest alone."""

    def md5(*parts):
        return hashlib.md5(":".join(parts).encode()).hexdigest()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            action, version = re.search(r'<s:Body><(\w+) xmlns="(.*?)"', body).groups()
            content = answer_to(action, version, body, profiles, services)
            status, text = 200, f"<{action}Response>{content}</{action}Response>"
            proof = md5(md5(LOGIN[0], "camera", LOGIN[1]), "once", md5("POST", self.path))
            if token_refusal and "UsernameToken" in body:
                status, text = token_refusal, fault("NotAuthorized")
            elif token_refusal and proof not in self.headers.get("Authorization", ""):
                status, text = 401, ""
            elif content is None:
                status, text = 400, fault("ActionNotSupported")
            self.send_response(status)
            self.send_header("WWW-Authenticate", 'Digest realm="camera", nonce="once"')
            self.end_headers()
            self.wfile.write(xml.envelope("", text))

    with served(HTTPServer(("127.0.0.1", 0), Handler)) as port:
        yield f"127.0.0.1:{port}"


def paths(address, login=LOGIN, channel=1):
    streams = ask(address, login, channel)
    return streams.watched.path, streams.recorded and streams.recorded.path, streams.channels


@pytest.mark.parametrize(
    "services",
    [{MEDIA: True}, {MEDIA2: True}, {MEDIA: True, MEDIA2: True}, {MEDIA: True, MEDIA2: False}],
    ids=["Media1", "Media2", "both", "Media2 is broken"],
)
@pytest.mark.parametrize(
    "profiles",
    [
        [MAIN, SUB],
        [("main", "H264", 3840, 2160), SUB],
        [MAIN, ("sub", "H264", 640, 360)],
        [INCOMPLETE, MAIN, SUB],
        [("main", "H264", 3840, 2160), INCOMPLETE, ("sub", "H264", 1280, 720, "")],
    ],
    ids=["both H.265", "small H.265", "large H.265", "the first is incomplete", "one lacks its source"],
)
def test_the_small_stream_is_watched_and_the_large_one_recorded(profiles, services):
    with device(profiles, services) as address:
        assert paths(address) == ("/sub", "/main", 1)


def test_media2_tells_the_sizes_and_the_channels_of_a_recorder():
    second = [(f"{token}2", *rest, "2") for token, *rest in (SUB, MAIN)]
    with device([MAIN, SUB, *second], {MEDIA: True, MEDIA2: True}) as address:
        assert paths(address, channel=2) == ("/sub2", "/main2", 2)


@pytest.mark.parametrize("status", [400, 401])
def test_a_device_may_refuse_any_token(status):
    with device([MAIN, SUB], {MEDIA2: True}, status) as address:
        assert paths(address) == ("/sub", "/main", 1)
        with pytest.raises(InputError, match="wrong user name or password"):
            paths(address, ("admin", "other"))


@pytest.mark.parametrize(
    ("profiles", "cause"), [([], "offers no video"), ([INCOMPLETE], "refuses ONVIF's GetStreamUri")]
)
def test_a_device_without_a_usable_profile_says_so(profiles, cause):
    with device(profiles, {MEDIA: True}) as address, pytest.raises(InputError, match=cause):
        paths(address)
