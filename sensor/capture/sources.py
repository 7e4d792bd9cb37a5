"""Plays a file, a network camera or a local camera once, in real time. Whoever calls `frames` does the retrying."""

import errno
import itertools
import ssl
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import Protocol, TypeVar

import av
from av import VideoFrame, VideoStream
from av.container import InputContainer

from sensor.capture.clock import MAX_FRAME_GAP, USUAL_INTERVAL, LiveClock
from sensor.capture.connection import Connection, Dialer, NoHardware
from sensor.capture.decoding import Decoder, PacketTap, Undecodable, video_packets
from sensor.capture.grey import GreyScaler
from sensor.capture.pins import CertificateRefused, Pins
from sensor.capture.read_batching import ReadBatching
from sensor.capture.recording import Recording
from sensor.capture.srt import SrtFailure, WrongPassphrase
from sensor.capture.tracks import video_stream
from sensor.config.address import Address
from sensor.core.errors import InputError

TIMEOUT = 5.0  # seconds without an answer after which a camera counts as offline
FROZEN_SECONDS = MAX_FRAME_GAP  # without a frame, once it has answered
MAX_LEAD = 2.0  # seconds that HTTP video, which comes in bursts, may run ahead of the wall clock
POLL_SECONDS = 0.2  # between requests to an address that gives one picture each time
PICTURE_FORMATS = "mpjpeg", "mjpeg", "png_pipe"

Item = TypeVar("Item")
Stamped = Iterator[tuple[float | None, Item]]
Reader = Callable[[InputContainer, VideoStream, bool], Stamped[Item]]
Frames = Iterator[tuple[float, VideoFrame]]
WallClock = Callable[[], float]  # seconds since the source's first frame ever


class SourceError(Exception):
    """The source has failed. The text is for the user, and holds no secret."""


class LoginRefused(SourceError):
    pass


class Silence(SourceError):
    """The source was silent for a while already, so the next try can begin at once."""


class PlaceTaken(SourceError):
    pass


class Source(Protocol):
    decoder: Decoder | None

    def frames(self, now: WallClock, not_before: float) -> Frames:
        """Yields frames with their stream times. It returns at a real end, and otherwise raises SourceError."""


class FileSource:
    def __init__(self, path: Path, loop: bool, tap: PacketTap | None) -> None:
        self._tap = tap
        self._path = path
        self._loop = loop
        self.decoder: Decoder | None = None
        self.damage: str | None = None

    def frames(self, now: WallClock, not_before: float) -> Frames:
        """Plays the file from `not_before`, so that a restarted capture process goes on where the last stopped."""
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
        self._dialer = Dialer(address, pins, bool(tap and tap.wants_sound))
        self._is_rtsp, self._is_http = address.scheme.startswith("rtsp"), address.scheme.startswith("http")
        self._loop = loop
        self.decoder: Decoder | None = None
        self._batching, self._grey = ReadBatching(), GreyScaler()
        self.added = 0.0  # seconds, to stamps that were too slow, over all connections
        # Told why it is offline so far, while a camera that may only be slow is given more time.
        self.waiting: Callable[[SourceError], None] = lambda _: None

    def frames(self, now: WallClock, not_before: float) -> Frames:
        def decode(container: InputContainer, stream: VideoStream, goes_on: bool) -> Stamped[VideoFrame]:
            self.decoder = Decoder(container, stream, self._tap)
            return self.decoder.frames(FROZEN_SECONDS, goes_on)

        with closing(self._play(decode, now, not_before)) as frames:
            for at, frame in frames:
                yield at, self._grey.scaled(frame, at)

    def wait_for_batch(self, until: float, now: float) -> None:
        """Sleeps while packets gather, given that no frame is needed before the stream time `until`."""
        if self._is_rtsp and self.decoder:
            time.sleep(self._batching.seconds(until, now, self.decoder.received))

    def stamps(self, now: WallClock) -> Generator[tuple[float, float | None]]:
        """Yields each packet's stream time and its own stamp, without decoding. The packet goes to the tap."""

        def demux(container: InputContainer, stream: VideoStream, goes_on: bool) -> Stamped[float | None]:
            for packet in video_packets(container, stream, self._tap, FROZEN_SECONDS, goes_on):
                if packet.size:
                    stamp = None if packet.dts is None else float(packet.dts * packet.time_base)
                    yield stamp, stamp

        return self._play(demux, now, 0.0)

    def _play(self, read: Reader[Item], now: WallClock, not_before: float) -> Generator[tuple[float, Item]]:
        connection = None
        try:
            connection = self._dialer.connect(TIMEOUT, FROZEN_SECONDS, lambda: self.waiting(_no_data(TIMEOUT)))
            with closing(connection):
                container = connection.container
                is_hls, has_pictures = container.format.name == "hls", container.format.name in PICTURE_FORMATS
                # Live MP4 has a duration too, that of its first fragments, but no size.
                is_recording = self._is_http and not has_pictures and container.duration and (container.size or is_hls)
                stream = container.streams.video[0] if has_pictures else video_stream(container)
                if stream is None:
                    raise SourceError("there is no video at this address; check its path")
                clock, added = LiveClock(not_before, may_stamp_falsely=not (is_recording or is_hls)), self.added
                self._batching = ReadBatching()
                for stamp, item in _pictures(connection, read) if has_pictures else read(container, stream, False):
                    at = clock.time_of(stamp, arrival := now())
                    self._batching.note(at, arrival, clock.is_stamped)
                    self.added = added + clock.added
                    if self._is_http:
                        time.sleep(max(0.0, at - now() - MAX_LEAD))
                    yield at, item
                if connection.route.failure:  # HLS skips the parts that it cannot fetch
                    raise connection.route.failure
                if self._loop or not is_recording:
                    raise SourceError("the stream ended")
        except Undecodable:
            raise SourceError("nothing that it sends can be decoded any more; its codec may have changed") from None
        except (av.FFmpegError, OSError) as error:
            failure = connection.route.failure if connection else None
            raise _explained(
                failure or error, FROZEN_SECONDS if connection else TIMEOUT
            ) from None  # PyAV's own text holds the whole URL


def _pictures(connection: Connection, read: Reader[Item]) -> Stamped[Item]:
    """Yields the pictures of MJPEG, or of an address that gives one for each request. They have no real stamps."""
    shown_at = time.monotonic()
    for request in itertools.count():
        count, due = 0, time.monotonic() + POLL_SECONDS
        try:
            for _, item in read(connection.container, connection.container.streams.video[0], request > 0):
                yield None, item
                count, shown_at = count + 1, time.monotonic()
        except av.error.OSError as error:
            if error.errno != errno.EIO:  # how an answer of no stated length ends
                raise
        if count > 1:
            return
        if time.monotonic() - shown_at > FROZEN_SECONDS:
            raise Undecodable
        time.sleep(max(0.0, due - time.monotonic()))
        connection.renew()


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


def _no_data(seconds: float) -> SourceError:
    return SourceError(f"no data for {seconds:.0f} s; check the camera and the network")


def _explained(error: av.FFmpegError | OSError, waited: float) -> SourceError:
    if isinstance(error, WrongPassphrase):
        return LoginRefused(str(error))
    if isinstance(error, CertificateRefused | NoHardware | SrtFailure):
        return SourceError(str(error))
    if isinstance(error, ssl.SSLError):
        return SourceError(f"TLS failed ({error.reason}); check that this is the camera's port for TLS")
    if isinstance(error, av.error.HTTPUnauthorizedError | av.error.HTTPForbiddenError):
        return LoginRefused("wrong user name or password; check them")
    if isinstance(error, av.error.HTTPNotFoundError):
        return SourceError("the camera has no stream at this path; check the address")
    if isinstance(error, ConnectionRefusedError):
        return SourceError("Connection refused, so nothing listens at this port; check the address and the camera")
    if isinstance(error, av.error.ExitError | TimeoutError):
        return _no_data(waited)
    if isinstance(error, av.error.InvalidDataError):  # also how RTSP reports a peer that never answers
        return SourceError("no data that is video came from this address; check it, and the camera")
    return SourceError(f"{error.strerror or 'cannot connect'}; check the address, the camera and the network")
