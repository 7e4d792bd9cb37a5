"""Joins the parts of a clip into one ordinary MP4, without encoding them again and without room on any disk.

An MP4 is a head, the packets' bytes as they are, and an index. The head gives the length, so it is known only at the
end. So FFmpeg writes the file to nowhere first, and then the packets are read again from the parts.
"""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from fractions import Fraction
from typing import BinaryIO, NamedTuple

import av
from av import Packet, VideoStream
from av.container import InputContainer, OutputContainer

from sensor.storage.media import ClipPart

HEAD_BYTES = 4096  # more than it has
CHUNK_BYTES = 2**20
SLACK_SECONDS = 0.5  # by which a part's start may differ from the end of the one before


class _Run(NamedTuple):
    file: BinaryIO
    start: int
    end: int


class _Ends(io.RawIOBase):
    """A file that keeps only its head, and once there is a `tail`, all from that position on."""

    def __init__(self) -> None:
        self.head, self.index = io.BytesIO(), io.BytesIO()
        self.tail: int | None = None
        self._position = 0

    def write(self, data: bytes) -> int:  # type: ignore[override]
        if self._position < HEAD_BYTES:
            self.head.seek(self._position)
            self.head.write(data[: HEAD_BYTES - self._position])
        if self.tail is not None and self._position + len(data) > self.tail:
            self.index.seek(max(self._position - self.tail, 0))
            self.index.write(data[max(self.tail - self._position, 0) :])
        self._position += len(data)
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (self._position if whence == os.SEEK_CUR else 0)
        return self._position

    def seekable(self) -> bool:
        return True

    def writable(self) -> bool:
        return True


class Joined:
    """Holds the parts open until it is closed, so they may expire meanwhile. With no picture, its `size` is 0."""

    def __init__(self, parts: Sequence[ClipPart], start: float, end: float) -> None:
        """From the key frame before `start`, in stream time. A part in another format than the first is left out."""
        self._files, self._runs = ExitStack(), list[_Run]()
        self._stream: VideoStream | None = None
        self._written = Fraction(0)  # seconds
        self._head = self._index = b""
        self.size = 0
        ends = _Ends()
        with av.open(ends, "w", "mp4") as output:
            for part in parts:
                with suppress(OSError, av.FFmpegError, IndexError):  # it has expired, or a crash has torn it
                    file = self._files.enter_context(part.path.open("rb"))
                    with av.open(file, "r") as source:
                        start = max(start, self._append(output, source, file, part.start, start, end))
            packets = sum(run.end - run.start for run in self._runs)
            ends.tail = packets  # a little early, since the head's length is not known yet
        if packets:
            head = ends.head.getvalue()
            self._head = head[: head.index(b"mdat") + 4]
            if self._head[-8:-4] == b"\0\0\0\1":  # past 4 GB, the length follows
                self._head = head[: len(self._head) + 8]
            self._index = ends.index.getvalue()[len(self._head) :]
            self.size = len(self._head) + packets + len(self._index)

    def chunks(self) -> Iterator[bytes]:
        yield self._head
        for file, start, end in self._runs:
            for position in range(start, end, CHUNK_BYTES):
                yield os.pread(file.fileno(), min(CHUNK_BYTES, end - position), position)
        yield self._index

    def close(self) -> None:
        self._files.close()

    def _append(
        self, output: OutputContainer, source: InputContainer, file: BinaryIO, began: float, start: float, end: float
    ) -> float:
        """Returns the stream time that it has reached."""
        template = source.streams.video[0]
        if self._stream is not None and _format(self._stream) != _format(template):
            return start
        shift, previous, reached = None, 0, start
        for packet in _between(source, start - began, end - began):
            assert packet.dts is not None and packet.pts is not None and packet.pos is not None
            if self._stream is None:
                self._stream = output.add_stream_from_template(template, opaque=True)
                if template.codec_context.name == "hevc":
                    self._stream.codec_context.codec_tag = "hvc1"  # Safari plays no other
            unit, position, size = packet.time_base, packet.pos, packet.size
            if shift is None:
                shift, previous = round(self._written / unit) - packet.dts, packet.dts
            # The last packet of a part is stored without a length, so each is taken to last as long as the one before.
            after, previous = (packet.dts + max(packet.dts - previous, 1)) * unit, packet.dts
            reached, self._written = began + float(after), after + shift * unit
            packet.stream, packet.dts, packet.pts = self._stream, packet.dts + shift, packet.pts + shift
            output.mux(packet)
            follows = self._runs and self._runs[-1].file is file and self._runs[-1].end == position
            self._runs.append(_Run(file, self._runs.pop().start if follows else position, position + size))
        return reached - SLACK_SECONDS


def _format(stream: VideoStream) -> tuple[object, ...]:
    codec = stream.codec_context
    return codec.codec.id, codec.width, codec.height, codec.extradata


def _between(source: InputContainer, start: float, end: float) -> Iterator["Packet[VideoStream]"]:
    """From key frame to key frame, in seconds of the part. Nothing, if it is over before `start`."""
    held: list[Packet[VideoStream]] = []
    for packet in source.demux(source.streams.video[0]):
        if packet.dts is None or packet.is_corrupt or (packet.is_keyframe and packet.dts * packet.time_base > end):
            return
        if packet.is_keyframe and packet.dts * packet.time_base <= start:
            held.clear()
        held.append(packet)
        if packet.dts * packet.time_base >= start:
            yield from held
            held.clear()
