"""Gets a camera to send video, whichever way it offers that, and however slowly it answers."""

import errno
import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from functools import partial

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer

from sensor.capture.pins import Pins
from sensor.capture.pyav import open_input
from sensor.capture.route import Route
from sensor.capture.srt import SrtStream
from sensor.capture.tracks import is_still
from sensor.config.address import Address

ATTEMPTS = 4  # one timeout apart, and the first waits for as long as all four
UDP_BUFFER_BYTES = 4 * 2**20  # or as much as the system allows; a key frame comes in one burst
PROBE_BYTES = 2**17  # to tell the format by; a slow camera takes too long over FFmpeg's megabyte
# Later attempts probe only one packet, since a camera that sees a still scene may need a minute to send several.
HASTY = {"probesize": "32"}
JPEGS = "mjpeg"  # as a format, it finds the pictures whatever stands between them
# How servers turn down RTSP over TCP, besides the proper 461.
_REFUSALS = (
    av.error.InvalidDataError,
    av.error.HTTPBadRequestError,
    av.error.HTTPOtherClientError,
    av.error.HTTPServerError,
)


class NoHardware(OSError):
    """The chosen hardware decoder cannot be used. The text is for the user."""


@dataclass
class Connection:
    container: InputContainer
    route: Route
    request: Callable[[], InputContainer]  # asks the same again

    def renew(self) -> None:
        self.container.close()
        self.container = self.request()

    def close(self) -> None:
        self.container.close()
        self.route.close()


class Dialer:
    def __init__(self, address: Address, pins: Pins, with_sound: bool) -> None:
        self._address, self._pins, self._with_sound = address, pins, with_sound

    def connect(self, timeout: float, silence: float, waiting: Callable[[], None]) -> Connection:
        """A slow camera and a dead connection look alike. So an attempt is left to wait while the next begins.

        `waiting` is called after each `timeout` without an answer. A connection waits `silence` seconds for data.
        """
        began, pending = time.monotonic(), list[Future[Connection]]()
        try:
            for number in range(ATTEMPTS):
                pending.append(self._in_background((ATTEMPTS - number) * timeout, silence, HASTY if number else {}))
                while wait(pending, began + (number + 1) * timeout - time.monotonic(), FIRST_COMPLETED).done:
                    attempt = next(attempt for attempt in pending if attempt.done())
                    is_oldest = attempt is pending[0]
                    pending.remove(attempt)
                    if is_oldest or not attempt.exception():  # a busy camera may turn a second caller away
                        return attempt.result()
                waiting()
            raise TimeoutError
        finally:
            for attempt in pending:
                attempt.add_done_callback(_hang_up)

    def _in_background(self, patience: float, timeout: float, probing: dict[str, str]) -> Future[Connection]:
        outcome: Future[Connection] = Future()

        def attempt() -> None:
            route = Route(self._pins, max(timeout, patience / 2))
            try:
                outcome.set_result(self._log_in(route, patience, timeout, probing))
            except Exception as error:
                route.close()
                outcome.set_exception(route.failure or error)

        threading.Thread(target=attempt, daemon=True).start()
        return outcome

    def _log_in(self, route: Route, patience: float, timeout: float, probing: dict[str, str]) -> Connection:
        address, options = route.open(self._address)
        options |= {"analyzeduration": "500000", "fpsprobesize": "0"}
        options |= {} if address.scheme.startswith("http") else probing  # there the format is not known yet
        options["http_persistent"] = "0"  # or FFmpeg 9 aborts when the last parts of HLS cannot be fetched
        askers: dict[str, Callable[[str, dict[str, str], tuple[float, float]], InputContainer]] = {
            "rtsp": self._ask_by_rtsp,
            "http": partial(self._ask_by_http, route),
            "rtmp": self._ask_by_rtmp,
            "srt": partial(self._ask_by_srt, route),
        }
        ask = askers[address.scheme.removesuffix("s")]

        def connection(url: str) -> Connection:
            container = ask(url, options, (patience, timeout))
            form = container.format.name
            return Connection(container, route, lambda: self._open(url, options, (timeout, timeout), form))

        *likelier, last = address.urls()
        for url in likelier:
            try:
                return connection(url)
            except av.error.HTTPUnauthorizedError:
                first, *others = self._address.passwords  # the reading of the password that works stays in front
                self._address = replace(self._address, passwords=(*others, first))
        return connection(last)

    def _ask_by_rtsp(self, url: str, options: dict[str, str], timeouts: tuple[float, float]) -> InputContainer:
        options = options | {"allowed_media_types": "video+audio" if self._with_sound else "video"}
        began = time.monotonic()
        try:
            return self._open(url, options | {"rtsp_transport": "tcp"}, timeouts)
        except av.FFmpegError as error:
            is_refusal = error.errno == errno.EPROTONOSUPPORT or isinstance(error, _REFUSALS)
            # UDP would carry the video of an rtsps camera in the clear.
            if self._address.scheme == "rtsps" or not is_refusal or time.monotonic() - began >= timeouts[0]:
                raise
        return self._open(url, options | {"rtsp_transport": "udp", "buffer_size": str(UDP_BUFFER_BYTES)}, timeouts)

    def _ask_by_rtmp(self, url: str, options: dict[str, str], timeouts: tuple[float, float]) -> InputContainer:
        try:
            return self._open(url, options, timeouts, "flv")
        except av.FFmpegError as error:
            if error.errno == errno.EIO or isinstance(error, av.error.UnknownError):  # RTMP gives no reason
                raise OSError(errno.EIO, "the server refuses this path and login") from None
            raise

    def _ask_by_srt(
        self, route: Route, _: str, options: dict[str, str], timeouts: tuple[float, float]
    ) -> InputContainer:
        return self._open(route.call_srt(self._address, timeouts), options, timeouts, "mpegts")

    def _ask_by_http(
        self, route: Route, url: str, options: dict[str, str], timeouts: tuple[float, float]
    ) -> InputContainer:
        try:
            container = self._open(url, options | {"formatprobesize": str(PROBE_BYTES)}, timeouts)
        except av.FFmpegError as error:
            is_unknown = isinstance(error, av.error.InvalidDataError) or error.errno == errno.EIO
            if route.failure or not is_unknown:
                raise
            form = JPEGS  # perhaps with a boundary missing
        else:
            codecs = [stream.codec_context for stream in container.streams.video if stream.codec_context]
            is_unread = container.format.name == "mpjpeg" and not codecs[0].width
            if not (is_still(container) or is_unread):
                return container
            form = "png_pipe" if codecs and codecs[0].name == "png" else JPEGS
            container.close()
        container = self._open(url, options, timeouts, form)
        if not container.streams.video[0].codec_context.width:
            container.close()
            raise av.error.InvalidDataError(errno.EINVAL, "no picture")
        return container

    def _open(
        self, url: str | SrtStream, options: dict[str, str], timeouts: tuple[float, float], form: str | None = None
    ) -> InputContainer:
        name = self._address.decoder
        hardware = None if name == "software" else HWAccel(name, allow_software_fallback=False)
        try:
            return open_input(url, format=form, options=options, timeout=timeouts, hwaccel=hardware)
        except (RuntimeError, av.error.PermissionError):
            if hardware is None:
                raise
            raise NoHardware(f'{name} cannot decode it; check the driver, or set decoder = "software"') from None


def _hang_up(attempt: Future[Connection]) -> None:
    if not attempt.exception():
        attempt.result().close()
