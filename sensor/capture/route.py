"""Routes FFmpeg to a camera, so that the login and the video pass only connections whose certificate was checked.

FFmpeg checks a certificate against authorities only, never takes an expired one, and forgets its TLS options for the
parts of HLS. So Python does the TLS, and FFmpeg speaks plainly to a port on loopback.
"""

import errno
import ssl
import threading
from dataclasses import replace
from functools import partial

from sensor.capture.pins import Pins, authorities_file
from sensor.capture.srt import SrtStream
from sensor.capture.tls_proxy import TlsProxy
from sensor.config.address import Address

MAX_SERVERS = 32  # that redirects and playlists may name during one connection
WEB_PROTOCOLS = "http,https,tcp,tls,httpproxy,crypto,data"  # FFmpeg's own list lets an answer lead on to RTP and UDP


class Route:
    def __init__(self, pins: Pins, timeout: float) -> None:
        self.failure: OSError | None = None  # of the latest connection; FFmpeg sees only that it was hung up on
        self._pins = pins
        self._timeout = timeout
        self._proxies: dict[tuple[str, int], TlsProxy] = {}
        self._checked: dict[tuple[str, int], ssl.SSLSocket] = {}  # made ahead, and not used yet
        self._srt: SrtStream | None = None
        self._lock = threading.Lock()
        self._is_closed = False

    def open(self, address: Address) -> tuple[Address, dict[str, str]]:
        """Returns the address that FFmpeg is to open in place of this one, and the options for it."""
        if address.scheme in ("rtmp", "srt"):
            return address, {}
        if address.scheme in ("rtsp", "http"):
            # Whoever could forge the target of a redirect could as well forge the redirect. No login follows it.
            return address, {"tls_verify": "0"} | (
                {"protocol_whitelist": WEB_PROTOCOLS} if address.scheme == "http" else {}
            )
        server = address.host.lower(), address.port
        self._checked[server], signed = self._pins.connect(*server, self._timeout)
        if signed and address.scheme == "rtsps":  # a service may need its own name in each request
            self._checked.pop(server).close()
            return address, {"tls_verify": "1", "ca_file": authorities_file()}
        plain = address.scheme.removesuffix("s")
        location = f"{plain}://{self._proxy_for(plain, *server)}{address.path}"
        # FFmpeg may do no TLS of its own, and the environment's proxy would get the login in the clear.
        protocols = "tcp,rtmp" if plain == "rtmp" else "tcp,http,crypto,data"
        return replace(address, location=location), {"protocol_whitelist": protocols, "http_proxy": "none"}

    def call_srt(self, address: Address, timeouts: tuple[float, float]) -> SrtStream:
        self._srt = SrtStream(address, timeouts, self._report)
        return self._srt

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for proxy in self._proxies.values():
            proxy.close()
        if self._srt:
            self._srt.close()
        while self._checked:
            self._checked.popitem()[1].close()

    def _proxy_for(self, scheme: str, host: str, port: int) -> str:
        from sensor.capture.relays import relay_bytes, relay_request  # they would cost each plain camera memory

        server = host.lower(), port
        with self._lock:
            if server not in self._proxies:
                if self._is_closed or len(self._proxies) >= MAX_SERVERS:
                    self.failure = OSError(errno.ELOOP, f"it leads on to more than {MAX_SERVERS} servers")
                    raise self.failure
                http = partial(relay_request, *server, partial(self._proxy_for, scheme))
                carry = http if scheme == "http" else relay_bytes
                self._proxies[server] = TlsProxy(partial(self._connect, server), carry, self._report)
            return self._proxies[server].place

    def _connect(self, server: tuple[str, int]) -> ssl.SSLSocket:
        connection = self._checked.pop(server, None) or self._pins.connect(*server, self._timeout)[0]
        connection.settimeout(2 * self._timeout)  # FFmpeg is the one to notice a silence
        return connection

    def _report(self, failure: OSError | None) -> None:
        self.failure = failure
