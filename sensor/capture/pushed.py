"""Receives the frames that another program pushes over ZeroMQ. docs/robots.md describes the message."""

import errno
import math
import socket
import time

import msgspec
import zmq
from av import VideoFrame

from sensor.capture.clock import LiveClock
from sensor.capture.decoding import Decoder
from sensor.capture.grey import GreyScaler
from sensor.capture.images import COMPRESSED, BadImage, compressed_frame, raw_frame
from sensor.capture.push_log import MAX_ID_BYTES, FrameNote, PushLog
from sensor.capture.sources import TIMEOUT, Frames, PlaceTaken, Silence, SourceError, WallClock
from sensor.client import MAX_FRAME_BYTES
from sensor.config.address import Address
from sensor.core.errors import InputError
from sensor.core.events import FrameId
from sensor.core.sockets import GuardedSockets

QUEUED_FRAMES = 4  # for each pusher
MAX_PASSED_OVER = 256  # in one go, so that a flood cannot keep the newest from being used
TAKE_OVER_SECONDS = 2.0  # of silence, after which another pusher gets the camera


class _Pushed(msgspec.Struct):
    data: memoryview
    encoding: str
    stamp: float
    frame: FrameId | None = None
    width: int = 0
    height: int = 0
    step: int = 0


class PushSource:
    """Its socket stays bound from the first call of `frames` until `close`, so a pusher keeps its connection."""

    decoder: Decoder | None = None

    def __init__(self, address: Address, log: PushLog) -> None:
        self._endpoint, self._access, self._log = address.endpoint, address.access, log
        self._sockets: GuardedSockets | None = None
        self._pusher: int | None = None  # its connection
        self._heard_at = -math.inf  # when its last good frame came
        self._grey = GreyScaler()

    def frames(self, now: WallClock, not_before: float) -> Frames:
        if self._sockets is None:
            self._bind()
        clock = LiveClock(not_before)
        while True:
            pushed, frame = self._next_good()
            at = clock.time_of(pushed.stamp, now())
            self._log.accept(FrameNote(at, pushed.stamp, pushed.frame))
            yield at, self._grey.scaled(frame, at)

    def close(self) -> None:
        if self._sockets is not None:
            self._sockets.close()

    def _bind(self) -> None:
        taken = PlaceTaken(f"{self._endpoint} is already in use; stop what uses it, or choose another")
        if _is_served_path(self._endpoint):
            raise taken
        try:
            self._access.check(self._endpoint)
            sockets = GuardedSockets(self._access)
        except InputError as error:
            raise SourceError(str(error)) from None
        try:
            self._socket = sockets.bind(zmq.PULL, self._endpoint, QUEUED_FRAMES, MAX_FRAME_BYTES)
        except zmq.ZMQError as error:
            sockets.close()
            failed = SourceError(f"cannot bind {self._endpoint}: {zmq.strerror(error.errno or 0)}; correct the source")
            raise (taken if error.errno == errno.EADDRINUSE else failed) from None
        self._sockets = sockets

    def _next_good(self) -> tuple[_Pushed, VideoFrame]:
        deadline, refused = time.monotonic() + TIMEOUT, self._log.refused
        while (left := deadline - time.monotonic()) > 0 and self._socket.poll(math.ceil(left * 1000)):
            for pusher, message in self._newest_of_each().items():
                try:
                    pushed, frame = _read(message)
                except BadImage as error:
                    self._log.refuse(str(error))
                else:
                    self._pusher, self._heard_at = pusher, time.monotonic()
                    return pushed, frame
        if self._log.refused > refused:
            raise Silence(f"no usable frame for {TIMEOUT:.0f} s: {self._log.refusal}")
        keys = ", with a listed key" * bool(self._access.key_file)
        raise Silence(f"no frame for {TIMEOUT:.0f} s; check that a program pushes to {self._endpoint}{keys}")

    def _newest_of_each(self) -> dict[int, list[zmq.Frame]]:
        """Returns the newest waiting message of each pusher that may use the camera now."""
        newest = {}
        is_held = time.monotonic() - self._heard_at < TAKE_OVER_SECONDS
        for _ in range(MAX_PASSED_OVER):
            if not self._socket.poll(0):
                break
            message = self._socket.recv_multipart(copy=False)
            pusher = int(message[0].get(zmq.SRCFD))
            if is_held and pusher != self._pusher:
                self._log.refuse("a second program pushes to this camera; give each camera its own port")
            else:
                newest[pusher] = message
        return newest


def _read(message: list[zmq.Frame]) -> tuple[_Pushed, VideoFrame]:
    if len(message) > 1:
        raise BadImage(f"a frame is a message of one part, not {len(message)}")
    try:
        pushed = msgspec.msgpack.decode(message[0].buffer, type=_Pushed)
    except (ValueError, msgspec.DecodeError, RecursionError) as error:
        raise BadImage(f"a frame is a msgpack map with data, encoding and stamp ({str(error)[:100]})") from None
    if not abs(pushed.stamp) < 1e11:  # which NaN fails too
        raise BadImage(f"the stamp {pushed.stamp:g} is not a time in seconds")
    if len(str(pushed.frame).encode()) > MAX_ID_BYTES:
        raise BadImage(f"a frame's id has at most {MAX_ID_BYTES} bytes")
    if pushed.encoding in COMPRESSED:
        return pushed, compressed_frame(pushed.data)
    return pushed, raw_frame(pushed.data, pushed.encoding, pushed.width, pushed.height, pushed.step)


def _is_served_path(endpoint: str) -> bool:
    """Says whether something listens at this ipc path already, since ZeroMQ would silently take it over."""
    if not endpoint.startswith("ipc://"):
        return False
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(endpoint.removeprefix("ipc://")) == 0
