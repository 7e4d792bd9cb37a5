"""Decodes a container's packets, and lets through only the frames that are undamaged."""

import errno
import math
import time
from collections.abc import Iterator
from typing import Any, Protocol

import av
from av import AudioStream, VideoCodecContext, VideoFrame, VideoStream
from av.container import InputContainer

from sensor.capture.h264 import LossDetector
from sensor.capture.shapes import container_aspect, declare_pixel_aspect
from sensor.capture.tracks import sound_stream

# Some encoders refresh the picture gradually and never send a key frame.
MAX_PACKETS_WITHOUT_KEY_FRAME = 300
MAX_FRAME_PIXELS = 8192 * 4608  # 8K fits; a false header cannot ask for more memory than that


def prepared(stream: VideoStream) -> VideoCodecContext:
    """Sets up the stream's decoder, and returns it."""
    stream.codec_context.thread_count = 1  # threads cost CPU and add frames of delay
    stream.codec_context.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
    return stream.codec_context


class Undecodable(Exception):
    """Packets still come, but give no frames any more, as after a change of codec."""


class PacketTap(Protocol):
    wants_sound: bool

    def begin(self, video: VideoStream, sound: AudioStream | None) -> None:
        """The packets that follow are of another container."""

    def take(self, packet: "av.Packet[Any]") -> None: ...


def video_packets(
    container: InputContainer, stream: VideoStream, tap: PacketTap | None, timeout: float, goes_on: bool = False
) -> Iterator["av.Packet[VideoStream]"]:
    """Yields the video packets, after giving them and the sound to the tap. `goes_on` continues the tap's stream."""
    sound = sound_stream(container) if tap and tap.wants_sound else None
    if tap and not goes_on:
        tap.begin(stream, sound)
    asked_at = time.monotonic()
    packets: Iterator[av.Packet[Any]] = container.demux(*filter(None, (stream, sound)))
    for packet in packets:
        # Sound may go on while the picture is frozen. And when an RTSP read times out, FFmpeg hands over
        # what it had left, and would then wait all over again.
        if time.monotonic() - asked_at >= timeout:
            raise av.error.TimeoutError(errno.ETIMEDOUT, "timed out")
        if tap and packet.size:
            tap.take(packet)
        if packet.stream is stream:
            yield packet
            asked_at = time.monotonic()


class Decoder:
    """After damage it drops frames until the next key frame, because smears would look like motion."""

    def __init__(self, container: InputContainer, stream: VideoStream, tap: PacketTap | None = None) -> None:
        self._tap = tap
        self._container = container
        self._stream = stream
        self._codec, self._aspect = prepared(stream), container_aspect(stream)
        self.packets = self.received = 0  # the second in bytes
        self.broken_frames = 0

    def frames(self, timeout: float = math.inf, goes_on: bool = False) -> Iterator[tuple[float | None, VideoFrame]]:
        """Yields each frame with its own timestamp, if it has one."""
        damaged_at: int | None = 0  # joining between key frames is damage too
        decoded_at = math.inf  # the wait for the first key frame may be long
        balance = 0  # since the last whole frame: packets that gave a frame, less those that gave none
        losses = LossDetector(self._stream)
        for packet in video_packets(self._container, self._stream, self._tap, timeout, goes_on):
            if time.monotonic() - decoded_at > timeout:
                raise Undecodable
            self.packets, self.received = self.packets + (packet.size > 0), self.received + packet.size
            if packet.is_keyframe and packet.is_discard:  # it lies before a cut, so it is decoded and never shown
                damaged_at = None
            if losses.follows_a_loss(packet):
                damaged_at = self.packets
            try:
                frames = packet.decode()
            except av.FFmpegError:
                self.broken_frames += 1
                damaged_at = self.packets
                frames = []
            balance += 1 if frames else -1
            for frame in frames:
                assert isinstance(frame, VideoFrame)
                if frame.is_corrupt:
                    damaged_at = self.packets
                elif damaged_at is None or frame.key_frame or self.packets - damaged_at > MAX_PACKETS_WITHOUT_KEY_FRAME:
                    damaged_at, balance = None, 0
                    declare_pixel_aspect(frame, self._aspect or self._codec.sample_aspect_ratio)
                    yield frame.time, frame
                    continue
                self.broken_frames += 1
            if frames and balance >= 0:  # now and then, a packet of another codec passes for a frame
                decoded_at = time.monotonic()
