"""Keeps the last seconds of a stream as they came. One thread adds packets, and another writes clips from them."""

import io
import itertools
import math
import threading
from collections import deque
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeVar

import av
from av import AudioStream, Packet, VideoFrame, VideoStream

from sensor.capture.clock import MAX_FRAME_GAP, MIN_INTERVAL
from sensor.capture.encoding import Conformer, encoded_size
from sensor.capture.shapes import container_aspect
from sensor.core.steps import FRAME_RATE, MAX_PICTURE_PIXELS

KEPT_SECONDS, KEPT_BYTES = 12.0, 64 * 2**20  # news of an episode comes a few seconds after its start
MIN_FRAME_SECONDS = 0.75 / FRAME_RATE  # between kept frames; under a whole interval, so that jitter drops none
MAX_UNTIMED = 1000  # packets that wait for a frame
MAX_SOUND_OFFSET = 1.5  # seconds between the stamps of sound and picture that arrive together

Track = TypeVar("Track", VideoStream, AudioStream)


def detached(stream: Track) -> Track:
    """Returns a copy of the stream with a decoder of its own, which outlasts the connection."""
    return av.open(io.BytesIO(), "w", "null").add_stream_from_template(stream, opaque=True)


@dataclass(frozen=True, eq=False)
class SourceTracks:
    """These are the video and sound tracks of one connection."""

    video: VideoStream | None = None  # None where the source gives frames, and no packets
    sound: AudioStream | None = None
    pixel_aspect: Fraction | None = None  # where the container overrules the codec
    rotate: int = 0  # the camera's setting


@dataclass(frozen=True)
class Piece:
    """This is one buffered packet, or one frame of a source that has no packets."""

    number: int
    tracks: SourceTracks
    time: float  # stream time at which it is decoded
    content: bytes | VideoFrame
    size: int
    is_key: bool = True
    show_after: float | None = 0.0  # None if it has no stamp
    is_sound: bool = False


class PacketBuffer:
    def __init__(self, wants_sound: bool = False, keeps_frames: bool = False, rotate: int = 0) -> None:
        self.wants_sound, self._rotate = wants_sound, rotate
        self.tracks: SourceTracks | None = None  # None between connections
        self.time = -math.inf  # of the newest picture
        self.is_in_use = False  # a clip is being written
        self._keeps_frames = keeps_frames
        self._lock = threading.Lock()
        self._runs: deque[list[Piece]] = deque()  # each begins with a key frame
        self._bytes = 0
        self._numbers = itertools.count()
        self._untimed: deque[Packet[Any]] = deque(maxlen=MAX_UNTIMED)
        self._frame_due = -math.inf
        self._conformer = Conformer()

    def begin(self, video: VideoStream, sound: AudioStream | None) -> None:
        self._untimed.clear()
        self.tracks = SourceTracks(detached(video), sound and detached(sound), container_aspect(video), self._rotate)

    def take(self, packet: "Packet[Any]") -> None:
        self._untimed.append(packet)

    def interrupt(self) -> None:
        self._untimed.clear()
        self.tracks = None

    def show(self, time: float, frame: VideoFrame) -> None:
        """Takes each decoded frame with its stream time, which also times the packets that have come so far."""
        if self._keeps_frames:
            self._keep_frame(time, frame)
        else:
            self.settle(time, frame.time)

    def settle(self, time: float, stamp: float | None) -> None:
        """Gives the packets taken so far their stream times, given that this stamp means this time."""
        while self._untimed and self.tracks:
            packet = self._untimed.popleft()
            unit, is_sound = float(packet.time_base or 0), packet.stream.type == "audio"
            ticks = packet.pts if packet.dts is None else packet.dts
            offset = math.nan if ticks is None or stamp is None else ticks * unit - stamp
            at = time + offset if abs(offset) <= (MAX_SOUND_OFFSET if is_sound else MAX_FRAME_GAP) else time
            if offset < -MAX_FRAME_GAP and self._untimed:  # long before the first frame that was shown
                at = time - MAX_FRAME_GAP
            if not is_sound:
                at = self.time = max(at, self.time + MIN_INTERVAL)
            delay = None if packet.pts is None or ticks is None else (packet.pts - ticks) * unit
            delay = delay if delay is None or 0 < delay < 2 else 0.0
            is_key = packet.is_keyframe and not is_sound
            self._add(Piece(next(self._numbers), self.tracks, at, bytes(packet), packet.size, is_key, delay, is_sound))

    def since(self, time: float) -> list[Piece]:
        """Returns all from the key frame before this time, or else from the first one after it."""
        with self._lock:
            runs = list(self._runs)
            first = max((index for index, run in enumerate(runs) if run[0].time <= time), default=0)
            is_over = bool(runs) and runs[first][-1].time < time - MAX_FRAME_GAP  # an outage lies between
            return [piece for run in runs[first + is_over :] for piece in run]

    def after(self, number: int) -> list[Piece]:
        with self._lock:
            return [piece for run in self._runs if run[-1].number > number for piece in run if piece.number > number]

    def _keep_frame(self, time: float, frame: VideoFrame) -> None:
        """Keeps a frame of a source that has no packets. Until a clip is written, it keeps only as many as fit."""
        if time < self._frame_due and not (self.is_in_use and time - self.time >= MIN_FRAME_SECONDS):
            return
        width, height = encoded_size(frame, MAX_PICTURE_PIXELS)
        size, self.tracks = width * height * 3 // 2, self.tracks or SourceTracks()
        interval = max(size * KEPT_SECONDS / KEPT_BYTES, MIN_FRAME_SECONDS)
        self.time, self._frame_due = time, min(max(self._frame_due, time - interval / 2), time) + interval
        self._add(Piece(next(self._numbers), self.tracks, time, self._conformer.conformed(frame, width, height), size))

    def _add(self, piece: Piece) -> None:
        with self._lock:
            runs = self._runs
            if piece.is_key:
                runs.append([])
            elif not runs or runs[-1][0].tracks is not piece.tracks:
                return
            runs[-1].append(piece)
            self._bytes += piece.size
            while self._bytes > KEPT_BYTES or (len(runs) > 1 and runs[1][0].time < piece.time - KEPT_SECONDS):
                self._bytes -= sum(old.size for old in runs.popleft())
