"""What a source's text means, and how to show it without its secrets."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self
from urllib.parse import quote, unquote

from sensor.errors import InputError

SCHEMES = ("rtsp", "rtsps", "http", "https")
NAME_LENGTH = 64

_URL = re.compile(r"([a-z][a-z0-9+.-]*)://(.*)", re.IGNORECASE | re.DOTALL)
# A raw password may hold any of @ # / : ?, so it runs to the last @ that a host follows.
_CREDENTIALS = re.compile(r"([^:/]*)(?::(.*))?@((?:[\w.-]+|\[[^\]]+\])(?::\d+)?(?:[/?].*)?)", re.DOTALL)
_HOST_FIRST = re.compile(r"(?:[\w.-]+|\[[^\]]+\])(?::\d+)?(?:[/?].*)?")
# A mistyped or missing scheme. Taken for a file, it would be printed with its password.
_ALMOST_URL = re.compile(r"(rtsps?|https?)(\b.*@|:|//)|[^/:]+:.*@|\d+(\.\d+){3}(:\d+)?(/|$)|$", re.IGNORECASE)
# Some cameras take the login in the query or the path.
_SECRET_PARAMETER = re.compile(
    r"((?:(?:user|usr|login|account|pas|pw|token|key|secret|auth|sig|cred|session)[\w-]*|\b(?:u|p|pin|code))=)[^&;]*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Address:
    kind: Literal["url", "device", "file"]
    location: str = field(repr=False)  # a URL without its login, a device, or a path
    username: str = field(default="", repr=False)
    passwords: tuple[str, ...] = field(default=(), repr=False)  # readings of what was typed, likeliest first
    decoder: str = "software"  # or the kind of hardware that decodes a stream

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
        if scheme not in SCHEMES:
            raise InputError(f"cannot watch a {scheme}:// address; use one of {', '.join(SCHEMES)}")
        typed_user, typed_password = "", ""
        if login := _CREDENTIALS.fullmatch(rest):
            typed_user, typed_password, rest = login[1], login[2] or "", login[3]
        if not _HOST_FIRST.fullmatch(rest):
            raise InputError(f"an {scheme}:// address has no valid host; write {scheme}://USER:PASSWORD@HOST:PORT/PATH")
        if password is not None and not (username or typed_user):
            raise InputError("a camera's password needs a user name; set its username too")
        # "p%41ss" may be encoded already or meant as typed. Only the camera can tell.
        readings = [password] if password is not None else [unquote(typed_password), typed_password]
        return cls("url", f"{scheme}://{rest}", username or unquote(typed_user), tuple(dict.fromkeys(readings)))

    @property
    def shown(self) -> str:
        """Safe for events and logs."""
        if self.kind == "file":
            return Path(self.location).name.encode(errors="replace").decode()
        return _SECRET_PARAMETER.sub(r"\1***", self.location)

    @property
    def default_name(self) -> str:
        if self.kind == "url":
            text = self.shown.partition("://")[2].partition("?")[0]
        elif self.kind == "device":
            text = f"video{self.location}" if self.location.isdecimal() else Path(self.location).name
        else:
            text = Path(self.shown).stem
        return re.sub(r"[^\w.-]+", "-", text)[:NAME_LENGTH].strip("-.") or "camera"

    def urls(self) -> list[str]:
        """With the login, once for each reading of the password. Never log these."""
        if not self.username:
            return [self.location]
        scheme, _, rest = self.location.partition("://")
        user = quote(self.username, safe="")
        return [f"{scheme}://{user}:{quote(password, safe='')}@{rest}" for password in self.passwords]
