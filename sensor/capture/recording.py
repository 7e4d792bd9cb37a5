"""Reads a video file, as frames or as steps."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import av
from av import VideoFrame

from sensor.capture.clock import MIN_INTERVAL, USUAL_INTERVAL, recorded_times
from sensor.capture.decoding import Decoder, PacketTap
from sensor.capture.grey import GreyScaler
from sensor.capture.pyav import open_input
from sensor.capture.shapes import rotated
from sensor.capture.stepper import steps_of
from sensor.capture.tracks import declared_end, lead, video_stream
from sensor.config.address import is_url
from sensor.core.errors import InputError
from sensor.core.steps import Step, StepFormat

MAX_BOXES = 64  # of an MP4, among which its index is looked for
NO_INDEX = (
    "it is an MP4 with no index (moov), as after a power cut or while it is still being written; "
    "copy it again once it is finished, or repair it with a tool such as untrunc"
)


class Recording:
    """Read it once, inside `with`. Afterwards `damage` says what could not be read, if anything."""

    def __init__(self, path: Path, tap: PacketTap | None = None, rotate: int = 0) -> None:
        self.path, self._rotate = path, rotate
        self.damage: str | None = None
        if is_url(path):  # not repeated, since it may hold a secret
            raise InputError("this reads files; watch an address with 'action-sensor run'")
        if not path.exists():
            raise InputError(f"{path} does not exist; check the path")
        if path.is_dir():
            raise InputError(f"{path} is a folder; name the files in it, as in {path / '*.mp4'}")
        try:
            # Without "file:", FFmpeg reads a name such as "12:30.mp4" as a protocol.
            self._container = open_input(f"file:{path}")
        except av.FFmpegError as error:
            raise self._unreadable(error.strerror or "unknown format") from None
        stream = video_stream(self._container)
        if stream is None:
            self._container.close()
            raise self._unreadable("it has no video track")
        self._stream = stream
        self.decoder = Decoder(self._container, stream, tap)
        self.duration = declared_end(self._container, stream)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._container.close()

    def frames(self) -> Iterator[tuple[float, VideoFrame]]:
        """Yields the frames with the times that a player shows."""
        time, gap, first = None, 0.0, 0.0
        grey = GreyScaler()
        for elapsed, frame in recorded_times(self._readable_frames()):
            if time is None:
                time = first = 0.0 if frame.time is None else lead(self._container, frame.time)
            time, gap = first + elapsed, first + elapsed - time
            yield time, rotated(grey.scaled(frame, time), self._rotate)
        if time is None:
            raise self._unreadable("no frame could be decoded")
        declared = self.duration or 0.0
        if time + gap < declared - 1:
            self.damage = f"{self.path} is cut short: read {time:.1f} s of {declared:.1f} s"
        elif self.decoder.broken_frames:
            self.damage = f"{self.path} is damaged: left out {self.decoder.broken_frames} broken frames"

    def steps(self, form: StepFormat) -> Iterator[Step]:
        return steps_of(self.frames(), form)

    def _readable_frames(self) -> Iterator[tuple[float | None, VideoFrame]]:
        is_raw, counted = self._container.format.name in ("h264", "hevc"), 0.0  # it has a frame rate, and no stamps
        try:
            for stamp, frame in self.decoder.frames():
                yield counted if is_raw else stamp, frame
                if is_raw:
                    seconds = float(frame.duration * (self._stream.time_base or 0))
                    counted += seconds if seconds > MIN_INTERVAL else USUAL_INTERVAL
        except av.FFmpegError as error:
            self.damage = f"{self.path} is cut short: {error.strerror}"

    def _unreadable(self, cause: str) -> InputError:
        if _lacks_index(self.path):
            return InputError(f"cannot read {self.path}: {NO_INDEX}")
        return InputError(f"cannot read {self.path} as video ({cause}); give a video file, such as an MP4 or MKV")


def _lacks_index(path: Path) -> bool:
    """Says whether the file is an MP4 or MOV whose boxes include no whole `moov`."""
    with suppress(OSError), path.open("rb") as file:
        at, size = 0, path.stat().st_size
        for _ in range(MAX_BOXES):
            file.seek(at)
            length, kind, long_length = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
            length = long_length if length == 1 else length
            if kind == b"meta":  # a still picture, such as HEIC, has this in place of an index
                return False
            if (at == 0 and kind not in (b"ftyp", b"wide", b"mdat")) or (kind == b"moov" and at + length <= size):
                return False
            at += length
            if length < 8 or at >= size:
                return True
    return False
