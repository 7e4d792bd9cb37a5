"""Each kind of source, played once, in real time. Whoever calls `frames` owns the retries."""

import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import av
from av import VideoFrame
from av.codec.hwaccel import HWAccel

from sensor.capture.clock import USUAL_INTERVAL, LiveClock
from sensor.capture.decoding import Decoder, PacketTap, Undecodable, video_stream
from sensor.capture.pins import CertificateRefused, Pins
from sensor.capture.push_log import PushLog
from sensor.capture.pyav import open_input
from sensor.capture.recording import Recording
from sensor.capture.route import Route
from sensor.config.address import Address
from sensor.core.errors import InputError

TIMEOUT = 5.0  # seconds without data after which a camera counts as frozen
MAX_LEAD = 2.0  # seconds that HTTP video, which comes in bursts, may run ahead of the wall clock

Frames = Iterator[tuple[float, VideoFrame]]
WallClock = Callable[[], float]  # seconds since the source's first frame ever


class SourceError(Exception):
    """Its text is for the user, and holds no secret."""


class LoginRefused(SourceError):
    pass


class Silence(SourceError):
    """Nothing is gained by waiting before the next try."""


class PlaceTaken(SourceError):
    pass


class Source(Protocol):
    decoder: Decoder | None

    def frames(self, now: WallClock, not_before: float) -> Frames:
        """Frames with their stream times. Returns if the source has a real end, and raises SourceError otherwise."""


def open_source(
    address: Address, loop: bool, tap: PacketTap | None = None, pins: Pins | None = None, log: PushLog | None = None
) -> Source:
    """Without `pins`, a certificate is remembered only as long as this source."""
    if address.kind == "file":
        return FileSource(Path(address.location), loop, tap)
    if address.kind == "push":
        from sensor.capture.pushed import PushSource  # only it needs ZeroMQ

        return PushSource(address, log or PushLog())
    if address.kind == "device":
        return DeviceSource(address.location)
    return NetworkSource(address, loop, tap, pins or Pins(None))


class FileSource:
    def __init__(self, path: Path, loop: bool, tap: PacketTap | None) -> None:
        self._tap = tap
        self._path = path
        self._loop = loop
        self.decoder: Decoder | None = None
        self.damage: str | None = None

    def frames(self, now: WallClock, not_before: float) -> Frames:
        """A file's time is its position, so a restarted player takes up where the last one stopped."""
        offset = 0.0
        while True:
            at, interval = 0.0, USUAL_INTERVAL
            try:
                with Recording(self._path, self._tap) as recording:
                    self.decoder = recording.decoder
                    for new_at, frame in recording.frames():
                        at, interval = new_at, new_at - at or interval
                        if offset + at >= not_before:
                            time.sleep(max(0.0, offset + at - now()))
                            yield offset + at, frame
            except InputError as error:
                raise SourceError(str(error)) from None
            self.damage = recording.damage
            if not self._loop:
                return
            offset += at + interval
            offset = max(offset, not_before) if not_before > offset + at else offset  # no need to decode whole laps


class NetworkSource:
    def __init__(self, address: Address, loop: bool, tap: PacketTap | None, pins: Pins) -> None:
        self._tap = tap
        self._address = address
        self._pins = pins
        self._hardware = None if address.decoder == "software" else address.decoder
        self._is_rtsp = address.location.startswith("rtsp")
        self._loop = loop
        self.decoder: Decoder | None = None

    def frames(self, now: WallClock, not_before: float) -> Frames:
        route = Route(self._pins, TIMEOUT)
        try:
            with closing(route), closing(self._connect(route)) as container:
                stream = video_stream(container)
                if stream is None:
                    raise SourceError("there is no video at this address; check its path")
                self.decoder = Decoder(container, stream, self._tap)
                clock = LiveClock(not_before)
                invented_stamps = container.format.name in ("mpjpeg", "mjpeg")  # FFmpeg assumes 25 fps
                for stamp, frame in self.decoder.frames(TIMEOUT):
                    at = clock.time_of(None if invented_stamps else stamp, now())
                    if not self._is_rtsp:
                        time.sleep(max(0.0, at - now() - MAX_LEAD))
                    yield at, frame
                if route.failure:  # HLS skips the parts that it cannot fetch
                    raise route.failure
                # Live MP4 has a duration too, that of its first fragments, but no size.
                is_recording = container.duration and (container.size or container.format.name == "hls")
                if self._loop or self._is_rtsp or not is_recording:
                    raise SourceError("the stream ended")
        except Undecodable:
            raise SourceError("nothing that it sends can be decoded any more; its codec may have changed") from None
        except (av.FFmpegError, OSError) as error:
            raise _explained(route.failure or error) from None  # PyAV's own text holds the whole URL

    def _connect(self, route: Route) -> av.container.InputContainer:
        address, options = route.open(self._address)
        options |= {"analyzeduration": "500000", "fpsprobesize": "0"}
        options["http_persistent"] = "0"  # or FFmpeg 9 aborts when the last parts of HLS cannot be fetched
        if self._is_rtsp:
            options |= {"rtsp_transport": "tcp", "allowed_media_types": "video"}
        *likelier, last = address.urls()
        for url in likelier:
            try:
                return self._open(url, options)
            except av.error.HTTPUnauthorizedError:
                first, *others = self._address.passwords  # the reading of the password that works stays in front
                self._address = replace(self._address, passwords=(*others, first))
        return self._open(last, options)

    def _open(self, url: str, options: dict[str, str]) -> av.container.InputContainer:
        hardware = HWAccel(self._hardware, allow_software_fallback=False) if self._hardware else None
        try:
            return open_input(url, options=options, timeout=TIMEOUT, hwaccel=hardware)
        except (RuntimeError, av.error.PermissionError):
            if hardware is None:
                raise
            raise SourceError(
                f'{self._hardware} cannot decode it; check the driver, or set decoder = "software"'
            ) from None


class DeviceSource:
    decoder: Decoder | None = None

    def __init__(self, device: str) -> None:
        self._device = int(device) if device.isdecimal() else device

    def frames(self, now: WallClock, not_before: float) -> Frames:
        import cv2  # only local cameras need it

        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
        camera = cv2.VideoCapture(self._device)
        try:
            while (grabbed := camera.read())[0]:
                yield max(now(), not_before), VideoFrame.from_ndarray(grabbed[1].astype("u1", copy=False), "bgr24")
        finally:
            camera.release()
        raise SourceError(
            "the local camera gives no picture; check that it is plugged in, free, and readable by this user"
        )


def _explained(error: av.FFmpegError | OSError) -> SourceError:
    if isinstance(error, CertificateRefused):
        return SourceError(str(error))
    if isinstance(error, ssl.SSLError):
        return SourceError(f"TLS failed ({error.reason}); check that this is the camera's port for rtsps or https")
    if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
        return LoginRefused("wrong user name or password; check them")
    if isinstance(error, av.error.HTTPNotFoundError):
        return SourceError("the camera has no stream at this path; check the address")
    if isinstance(error, ConnectionRefusedError):
        return SourceError("Connection refused, so nothing listens at this port; check the address and the camera")
    if isinstance(error, av.error.ExitError | TimeoutError):
        return SourceError(f"no data for {TIMEOUT:.0f} s; check the camera and the network")
    if isinstance(error, av.error.InvalidDataError):  # also how RTSP reports a peer that never answers
        return SourceError("no data that is video came from this address; check it, and the camera")
    return SourceError(f"{error.strerror or 'cannot connect'}; check the address, the camera and the network")
