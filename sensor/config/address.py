"""What a source's text means, and how to show it without its secrets."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Self
from urllib.parse import quote, unquote, unquote_to_bytes

from sensor.core.access import Access
from sensor.core.errors import InputError

PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443, "rtmp": 1935, "rtmps": 443, "srt": 8890}  # by scheme
PUSH_HOST, PUSH_PORT = "127.0.0.1", 5558
MAX_SOCKET_PATH = 107  # bytes, as in Linux
NAME_LENGTH = 64
MAX_URL_LENGTH = 4096  # as in FFmpeg

_SCHEMES = "|".join(PORTS)
_URL = re.compile(r"([a-z][a-z0-9+.-]*)://(.*)", re.IGNORECASE | re.DOTALL)
_PLACE = re.compile(r"(?P<host>[\w.-]+|\[[\w:.%-]+\])(?::(?P<port>[0-9]{1,5}))?(?P<path>[/?].*)?", re.DOTALL)
_LOGIN = re.compile(r"[^:/?\[]*(?::.*)?", re.DOTALL)  # a raw password may hold any of @ # / : ?
# A mistyped or missing scheme. Taken for a file, it would be printed with its password and path.
_ALMOST_URL = re.compile(rf"({_SCHEMES})(\b.*@|:|;?//)|[^/:]+:(.*@|\d*/)|\d+(\.\d+){{3}}(:\d+)?(/|$)|$", re.IGNORECASE)


def is_url(path: Path) -> bool:
    """Says whether a camera's address was given in place of a file. A path keeps only one of its two slashes."""
    return re.match(rf"({_SCHEMES}):/", str(path), re.IGNORECASE) is not None


class SrtOptions(NamedTuple):
    stream_id: bytes
    passphrase: bytes
    latency: int | None  # milliseconds


@dataclass(frozen=True)
class Address:
    kind: Literal["url", "device", "file", "push"]
    location: str = field(repr=False)  # a URL without its login, a device, or a file; never shown
    username: str = field(default="", repr=False)
    passwords: tuple[str, ...] = field(default=(), repr=False)  # readings of what was typed, likeliest first
    decoder: str = "software"  # or the kind of hardware that decodes a stream
    access: Access = field(default_factory=Access)  # who may push

    @classmethod
    def parse(cls, text: str, username: str | None = None, password: str | None = None, folder: Path = Path()) -> Self:
        """A file's path is relative to `folder`."""
        if text.isdecimal() or text.startswith(("/dev/video", "/dev/v4l/")):
            return cls("device", text)
        url = _URL.fullmatch(text.strip())
        if url is None:
            path = folder / os.path.expanduser(text)  # noqa: PTH111  # Path's own fails on a name like ~draft.mp4
            if _ALMOST_URL.match(text.strip()) and not os.path.isfile(path):  # noqa: PTH113  # and on long ones
                raise InputError("a camera's address is missing or mistyped; write rtsp://USER:PASSWORD@HOST:PORT/PATH")
            return cls("file", str(path))
        scheme, rest = url[1].lower(), url[2]
        if scheme == "push":
            if username or password:
                raise InputError("pushed frames need no username or password; admit a pusher by zeromq.client_keys")
            return cls("push", f"push://{_push_place(rest)}")
        if scheme not in PORTS:
            raise InputError(f"cannot watch a {scheme}:// address; use one of {', '.join(PORTS)}, push")
        login, place = _login_and_place(scheme, rest, has_own_login=bool(username or password))
        typed_user, _, typed_password = login.partition(":")
        if password is not None and not (username or typed_user):
            raise InputError("a camera's password needs a user name; set its username too")
        # "p%41ss" may be encoded already or meant as typed. Only the camera can tell.
        readings = [password] if password is not None else [unquote(typed_password), typed_password]
        address = cls("url", f"{scheme}://{place}", username or unquote(typed_user), tuple(dict.fromkeys(readings)))
        if scheme == "srt":
            if address.username:
                raise InputError(
                    "SRT has no user name or password; write srt://HOST:PORT?streamid=ID&passphrase=SECRET"
                )
            address.srt_options()
        return address

    @property
    def scheme(self) -> str:
        return self.location.partition("://")[0]

    @property
    def host(self) -> str:
        return self._place()["host"].strip("[]")

    @property
    def port(self) -> int:
        return int(self._place()["port"] or PORTS[self.scheme])

    @property
    def path(self) -> str:
        """With the query. Many cameras take a token or the login there, so it is as secret as a password."""
        return self._place()["path"] or ""

    @property
    def endpoint(self) -> str:
        """Where frames are pushed to, as ZeroMQ writes it."""
        place = self.location.removeprefix("push://")
        return f"ipc://{place}" if place.startswith("/") else f"tcp://{place}"

    @property
    def shown(self) -> str:
        """Safe for events and logs."""
        if self.kind == "file":
            return Path(self.location).name.encode(errors="replace").decode()
        return self.location.removesuffix(self.path) if self.kind == "url" else self.location

    @property
    def default_name(self) -> str:
        if self.kind == "url":
            text = self.shown.partition("://")[2]
        elif self.kind == "push":
            text = "push"
        elif self.kind == "device":
            text = f"video{self.location}" if self.location.isdecimal() else Path(self.location).name
        else:
            text = Path(self.shown).stem
        return re.sub(r"[^\w.-]+", "-", text)[:NAME_LENGTH].strip("-.") or "camera"

    def srt_options(self) -> SrtOptions:
        """Reads the query of an srt:// address, and ignores the options that are only for a sender."""
        query = dict(part.partition("=")[::2] for part in self.path.partition("?")[2].split("&"))
        stream_id, passphrase = (unquote_to_bytes(query.get(key, "")) for key in ("streamid", "passphrase"))
        if query.get("mode", "caller") != "caller":
            raise InputError(
                "the sensor only calls an srt:// address; make the camera listen, or let it send to MediaMTX"
            )
        if len(stream_id) > 512 or not 10 <= (len(passphrase) or 10) <= 79:
            raise InputError("SRT's passphrase has 10 to 79 bytes, and its streamid up to 512; check the address")
        latency = int(query["latency"]) if re.fullmatch("[0-9]{1,8}", query.get("latency", "")) else None
        # FFmpeg's addresses give it in microseconds, and all others in milliseconds.
        return SrtOptions(stream_id, passphrase, latency // 1000 if latency and latency >= 20_000 else latency)

    def urls(self) -> list[str]:
        """With the login, once for each reading of the password. Never log these."""
        if not self.username:
            return [self.location]
        scheme, _, rest = self.location.partition("://")
        user = quote(self.username, safe="")
        return [f"{scheme}://{user}:{quote(password, safe='')}@{rest}" for password in self.passwords]

    def _place(self) -> re.Match[str]:
        place = _PLACE.fullmatch(self.location.partition("://")[2])
        assert place is not None
        return place


def _push_place(text: str) -> str:
    if text.startswith("/") and text.isprintable() and len(text.encode()) <= MAX_SOCKET_PATH:
        return text
    place = re.fullmatch(r"(\[[0-9a-fA-F:.]+\]|[\w.*-]*)(?::([0-9]{1,5}))?/?", text, re.ASCII)
    if place is None or text == "/" or not 0 < int(place[2] or PUSH_PORT) < 2**16 or place[1].isdecimal():
        raise InputError(
            f"write push://, push://:PORT, push://HOST:PORT, or push:///PATH with up to {MAX_SOCKET_PATH} bytes of path"
        )
    return f"{PUSH_HOST if place[1] in ('', 'localhost') else place[1]}:{int(place[2] or PUSH_PORT)}"


def _login_and_place(scheme: str, text: str, has_own_login: bool) -> tuple[str, str]:
    """Any @ may end the login, or none. A wrong guess would send the password to another host, so none is made."""
    if len(text) > MAX_URL_LENGTH:
        raise InputError(f"an {scheme}:// address is longer than {MAX_URL_LENGTH} characters; check it")
    splits = [("", text), *((text[: at.start()], text[at.end() :]) for at in re.finditer("@", text))]
    readings = [(login, place) for login, place in splits if _LOGIN.fullmatch(login) and _is_place(place)]
    if not readings:
        raise InputError(f"an {scheme}:// address has no valid host; write {scheme}://USER:PASSWORD@HOST:PORT/PATH")
    # After a typo in the real host, the only reading left has that host and its path inside the login.
    swallowed_path = re.search(r"[/?]" if has_own_login else r"@.*[/?].*=", readings[0][0])
    if len(readings) > 1 or swallowed_path:
        raise InputError(
            f"it is unclear which host an {scheme}:// address means; "
            "write an @ after the host as %40, and a / or ? in the password as %2F or %3F"
        )
    return readings[0]


def _is_place(text: str) -> bool:
    place = _PLACE.fullmatch(text)
    return place is not None and int(place["port"] or 0) < 2**16
