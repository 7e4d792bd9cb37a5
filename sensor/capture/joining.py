"""Joins the parts of a clip into one ordinary MP4, without encoding them again and without room on any disk.

An MP4 is a head, the packets' bytes as they are, and an index. The head gives the length, so it is known only at the
end. So FFmpeg writes the file to nowhere first, and then the packets are read again from the parts.
"""

import io
import math
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from fractions import Fraction
from itertools import takewhile
from typing import Any, BinaryIO, NamedTuple

import av
from av import AudioStream, Packet, VideoStream
from av.container import InputContainer, OutputContainer
from av.packet import PacketSideData, packet_sidedata_type_from_literal
from av.stream import Stream

from sensor.capture.packet_buffer import detached
from sensor.storage.media import ClipPart

HEAD_BYTES = 4096  # more than it has
CHUNK_BYTES = 2**20
SLACK_SECONDS = 0.5  # by which a part's start may differ from the end of the one before
_UNREADABLE = OSError, av.FFmpegError, IndexError  # a part has expired, or a crash has torn it


class _Run(NamedTuple):
    file: BinaryIO
    start: int
    end: int


class _Ends(io.RawIOBase):
    """This file keeps only its head and, once `tail` is set, everything from that position on."""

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
        """Joins from the key frame before the stream time `start`. A part in another codec is left out."""
        self._files, self._runs = ExitStack(), list[_Run]()
        self._video: VideoStream | None = None
        self._sound: AudioStream | None = None
        self._parameters: bytes | None = None  # of the latest part's codec
        self._written = Fraction(0)  # seconds
        self._head = self._index = b""
        self.size = 0
        ends = _Ends()
        with av.open(ends, "w", "mp4") as output:
            sound = next(_sound_tracks(parts), None)
            for part in parts:
                with suppress(*_UNREADABLE):
                    file = self._files.enter_context(part.path.open("rb"))
                    with av.open(file, "r") as source:
                        if self._video is None:
                            self._add_tracks(output, source.streams.video[0], sound)
                        start = max(start, self._append(output, source, file, part, start, end))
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

    def _add_tracks(self, output: OutputContainer, video: VideoStream, sound: AudioStream | None) -> None:
        self._video = output.add_stream_from_template(video, opaque=True)
        self._parameters = video.codec_context.extradata
        if video.codec_context.name == "hevc":
            self._video.codec_context.codec_tag = "hvc1"  # Safari plays no other
        if sound:
            self._sound = output.add_stream_from_template(sound, opaque=True)

    def _append(
        self, output: OutputContainer, source: InputContainer, file: BinaryIO, part: ClipPart, start: float, end: float
    ) -> float:
        """Appends a part in the order of time, as FFmpeg stores it, and returns the stream time that is reached."""
        assert self._video is not None
        codec = source.streams.video[0].codec_context
        if codec.codec.id != self._video.codec_context.codec.id:
            return start
        shift, previous, reached = None, 0, start
        with closing(_sound_of(part)) as sounds:
            sound = next(sounds, None) if self._sound and source.streams.audio else None
            for packet in _between(source, start - part.start, end - part.start):
                assert packet.dts is not None
                unit, ticks = packet.time_base, packet.dts
                if shift is None:
                    shift, previous, first = round(self._written / unit) - ticks, ticks, ticks * unit
                    self._announce(codec.extradata, packet)
                while sound and self._sound:
                    assert sound.dts is not None
                    sound_shift = math.ceil(shift * unit / sound.time_base)
                    if (sound.dts + sound_shift) * sound.time_base >= (ticks + shift) * unit:
                        break
                    if sound.dts * sound.time_base >= first:
                        self._mux(output, self._sound, sound, sound_shift, file)
                    sound = next(sounds, None)
                # A part's last packet is stored without a length, so each is taken to last as long as the one before.
                after, previous = (ticks + max(ticks - previous, 1)) * unit, ticks
                reached, self._written = part.start + float(after), after + shift * unit
                self._mux(output, self._video, packet, shift, file)
        return reached - SLACK_SECONDS

    def _announce(self, parameters: bytes | None, packet: "Packet[VideoStream]") -> None:
        """Marks the packet if the codec's parameters change, as where a clip goes over to the other stream."""
        if parameters and parameters != self._parameters:
            note = PacketSideData(packet_sidedata_type_from_literal("new_extradata"), len(parameters))  # type: ignore[call-arg]
            note.update(parameters)
            packet.set_sidedata(note)
            self._parameters = parameters

    def _mux(self, output: OutputContainer, stream: Stream, packet: "Packet[Any]", shift: int, file: BinaryIO) -> None:
        assert packet.dts is not None and packet.pts is not None and packet.pos is not None
        position, size = packet.pos, packet.size
        packet.stream, packet.dts, packet.pts = stream, packet.dts + shift, packet.pts + shift
        output.mux(packet)
        follows = self._runs and self._runs[-1].file is file and self._runs[-1].end == position
        self._runs.append(_Run(file, self._runs.pop().start if follows else position, position + size))


def _sound_tracks(parts: Sequence[ClipPart]) -> Iterator[AudioStream]:
    for part in parts:
        with suppress(*_UNREADABLE), av.open(f"file:{part.path}") as source:
            yield detached(source.streams.audio[0])


def _sound_of(part: ClipPart) -> Generator["Packet[AudioStream]"]:
    with suppress(*_UNREADABLE), av.open(f"file:{part.path}") as source:
        yield from takewhile(
            lambda packet: packet.size and not packet.is_corrupt, source.demux(source.streams.audio[0])
        )


def _between(source: InputContainer, start: float, end: float) -> Iterator["Packet[VideoStream]"]:
    """Yields the packets from key frame to key frame around this span, which is in seconds of the part."""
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
