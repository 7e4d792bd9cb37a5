"""Carries FFmpeg's plain RTSP and HTTP over a TLS connection, and the answers back."""

import http.client
import re
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress

from sensor.capture.tls_proxy import readable

CHUNK_BYTES = 65536
PLAYLIST = b"#EXTM3U"
MAX_PLAYLIST_BYTES = 16_000_000  # a day of one-second parts takes about half

# The start of an https URL, where a redirect or an HLS playlist has one.
_ORIGIN = re.compile(
    r'(?:^|(?<=URI="))(?:https:)?//(?P<login>[^/?#\s"]*@)?(?P<host>[\w.-]+|\[[\w:.]+\])(?::(?P<port>\d{1,5}))?',
    re.IGNORECASE | re.MULTILINE | re.ASCII,
)


def relay_bytes(client: socket.socket, server: ssl.SSLSocket) -> None:
    """Copies bytes both ways until one side closes. One thread does it, since TLS sockets are not safe for two."""
    timeout = server.gettimeout()
    with suppress(EOFError):
        while True:
            if not _pass_on(client, server, timeout) + _pass_on(server, client, None):
                readable(client, server)


def _pass_on(source: socket.socket, target: socket.socket, timeout: float | None) -> int:
    source.setblocking(False)
    try:
        data = source.recv(CHUNK_BYTES)
    except (BlockingIOError, ssl.SSLWantReadError):
        return 0
    if not data:
        raise EOFError
    target.settimeout(timeout)
    target.sendall(data)
    return len(data)


def relay_request(
    host: str, port: int, proxy_for: Callable[[str, int], str], client: socket.socket, server: ssl.SSLSocket
) -> None:
    """Relays one HTTP request. Each https address that its answer leads on to is replaced by that of a proxy."""

    def through_proxy(url: re.Match[str]) -> str:
        return f"http://{url['login'] or ''}{proxy_for(url['host'].strip('[]'), int(url['port'] or 443))}"

    with suppress(http.client.HTTPException), client.makefile("rb") as asked:
        request, headers = asked.readline(CHUNK_BYTES).decode("latin-1").strip(), http.client.parse_headers(asked)
        name = f"[{host}]" if ":" in host else host.encode("idna").decode()
        server.sendall(_head(request, headers, {"Host": name if port == 443 else f"{name}:{port}"}))
        with http.client.HTTPResponse(server) as answer:
            answer.begin()
            changes: dict[str, str | None] = {"Transfer-Encoding": None}  # the chunks are joined here
            if location := answer.headers["Location"]:
                changes["Location"] = _ORIGIN.sub(through_proxy, location)
            cookies = answer.headers.get_all("Set-Cookie", [])
            del answer.headers["Set-Cookie"]
            for cookie in cookies:  # FFmpeg would keep one that names a domain from the loopback address
                answer.headers["Set-Cookie"] = re.sub(r"(?i);\s*domain=[^;]*", "", cookie)
            body = b"" if answer.status >= 300 else answer.read(len(PLAYLIST))
            if body == PLAYLIST:
                playlist = (body + answer.read(MAX_PLAYLIST_BYTES)).decode("latin-1")
                if answer.read(1):
                    return
                body = _ORIGIN.sub(through_proxy, playlist).encode("latin-1")
                changes |= {"Content-Length": str(len(body)), "Content-Range": None}
            client.sendall(_head(f"HTTP/1.1 {answer.status} {answer.reason}", answer.headers, changes) + body)
            while data := answer.read1(CHUNK_BYTES):
                client.sendall(data)


def _head(first_line: str, headers: http.client.HTTPMessage, changes: dict[str, str | None]) -> bytes:
    for name, value in (changes | {"Connection": "close"}).items():
        del headers[name]
        if value is not None:
            headers[name] = value
    lines = [first_line, *(f"{name}: {value}" for name, value in headers.items()), "", ""]
    return "\r\n".join(lines).encode("latin-1")
