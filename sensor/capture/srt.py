"""Receives an SRT stream with the system's libsrt, since PyAV's FFmpeg is built without it."""

import ctypes
import errno
import functools
import socket
import struct
from collections.abc import Callable
from contextlib import suppress

from sensor.config.address import Address

LIBRARIES = "libsrt-gnutls.so.1.5", "libsrt.so.1.5", "libsrt-gnutls.so.1.4", "libsrt.so.1.4"
MESSAGE_BYTES = 1500  # more than any has
# From srt.h: options, errors, and the reasons for which a call is turned down.
RCVTIMEO, LATENCY, PASSPHRASE, CONNTIMEO, STREAMID, PEERIDLETIMEO = 14, 23, 26, 36, 46, 55
NO_SERVER, TIMED_OUT = 1001, (6002, 6003)
WRONG_SECRET = 10, 11, 1401, 1403


class SrtFailure(OSError):
    """The text is for the user, and holds no secret."""


class WrongPassphrase(SrtFailure):
    pass


@functools.cache
def _library() -> ctypes.CDLL:
    for name in LIBRARIES:
        with suppress(OSError):
            library = ctypes.CDLL(name)
            library.srt_startup()
            library.srt_setloglevel(0)  # its lines would bypass the log, and may quote the stream id
            return library
    raise SrtFailure("srt:// needs the library libsrt; on Debian or Ubuntu, install libsrt1.5-gnutls")


class SrtStream:
    """Calls a listening peer, and is then read like a file. A failure ends the file, and goes to `report`."""

    def __init__(self, address: Address, timeouts: tuple[float, float], report: Callable[[OSError], None]) -> None:
        """`timeouts` are the seconds to wait for an answer, and for data."""
        self._srt, self._report = _library(), report
        self._buffer, self._unread = ctypes.create_string_buffer(MESSAGE_BYTES), b""
        self._socket: int | None = self._srt.srt_create_socket()
        try:
            self._call(address, *timeouts)
        except OSError:
            self.close()
            raise

    def read(self, size: int) -> bytes:
        if not self._unread and self._socket is not None:
            count = self._srt.srt_recv(self._socket, self._buffer, MESSAGE_BYTES)
            self._unread = self._buffer.raw[: max(count, 0)]
            if count <= 0:
                is_silent = self._srt.srt_getlasterror(None) in TIMED_OUT
                self._report(TimeoutError(errno.ETIMEDOUT, "") if is_silent else SrtFailure("the stream ended"))
                self.close()
        data, self._unread = self._unread[:size], self._unread[size:]
        return data

    def close(self) -> None:
        if self._socket is not None:
            self._srt.srt_close(self._socket)
        self._socket = None

    def _call(self, address: Address, patience: float, timeout: float) -> None:
        asked = address.srt_options()
        milliseconds = {CONNTIMEO: patience * 1000, RCVTIMEO: timeout * 1000, PEERIDLETIMEO: timeout * 2000}
        milliseconds |= {} if asked.latency is None else {LATENCY: asked.latency}
        options = {option: struct.pack("i", round(value)) for option, value in milliseconds.items()}
        options |= {STREAMID: asked.stream_id, PASSPHRASE: asked.passphrase}
        for option, value in options.items():
            if value and self._srt.srt_setsockflag(self._socket, option, value, len(value)) < 0:
                raise SrtFailure("libsrt refuses the address's streamid, passphrase or latency; check them")
        place = _socket_address(address.host, address.port)
        if self._srt.srt_connect(self._socket, place, len(place)) >= 0:
            return
        if self._srt.srt_getlasterror(None) == NO_SERVER:
            raise TimeoutError
        if self._srt.srt_getrejectreason(self._socket) in WRONG_SECRET:
            raise WrongPassphrase("wrong or missing passphrase or login; check the address")
        raise SrtFailure("the server turns the call down; check the address's streamid and passphrase")


def _socket_address(host: str, port: int) -> bytes:
    """Returns a `struct sockaddr`, of IPv4 if the host has that."""
    family, _, _, _, place = min(socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM), key=lambda found: found[0])
    head, packed = struct.pack("H", family) + struct.pack("!H", port), socket.inet_pton(family, str(place[0]))
    return head + (packed + bytes(8) if family == socket.AF_INET else bytes(4) + packed + struct.pack("I", place[-1]))
