"""Writes one file of a clip. H.264 that browsers play is copied into it, and all else is converted to that."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import av
from av import Packet, VideoCodecContext, VideoFrame, VideoStream

from sensor.capture.decoding import prepared
from sensor.capture.encoding import TIME_BASE, H264Track, encoded_size
from sensor.capture.grey import GreyScaler
from sensor.capture.packet_buffer import Piece, detached
from sensor.capture.shapes import declare_pixel_aspect, rotated
from sensor.capture.sound import SoundTrack
from sensor.core.steps import FRAME_RATE

# Written in fragments, a part plays while it grows and after a crash. Closing it makes it an ordinary MP4.
MP4_OPTIONS = {"movflags": "hybrid_fragmented+frag_keyframe+delay_moov", "flush_packets": "1"}
PLAYABLE_PROFILES = "Baseline", "Constrained Baseline", "Main", "High"  # of H.264; all are 8 bits and at most 4:2:0
MAX_CONVERTED_PIXELS = 1920 * 1080  # larger video is scaled down, since converting must keep up with the camera
MIN_FRAME_SECONDS = 0.6 / FRAME_RATE  # between converted frames; every second frame of 60 is enough
MIN_BLURRED_SECONDS = 1.6 / FRAME_RATE  # the same for blurred ones, of which 15 a second are enough
MAX_SOUND_DELAY = 2.0  # seconds; the file waits for sound that lags, so silence takes its place after this
_PARAMETERS = re.compile(rb"\0?\0\0\x01[\x27\x47\x67]")  # the start of H.264's sequence parameter set, in a stream

Blur = Callable[[VideoFrame], VideoFrame]


class Part:
    def __init__(self, path: Path, first: Piece, blur: Blur | None = None) -> None:
        """`first` is a key frame, and still has to be written. With `blur`, every frame passes through that."""
        self._blur = blur
        self.path, self.tracks, self.start = path, first.tracks, first.time
        self._file = av.open(f"file:{path}", "w", "mp4", container_options=MP4_OPTIONS)
        self._source = self.tracks.video and detached(self.tracks.video)
        self._parameters = self._source.codec_context.extradata or b"" if self._source else b""
        self._copy = None if blur else self._copied_stream(first)
        self._converted: H264Track | None = None
        self._sound: SoundTrack | None = None
        self._shown_at = -math.inf
        self._grey = GreyScaler()
        if self._source:
            prepared(self._source)
        if self._copy:
            self._add_sound()

    @property
    def is_converted(self) -> bool:
        return self._copy is None

    def write(self, piece: Piece) -> None:
        time = piece.time - self.start
        if isinstance(piece.content, VideoFrame):
            self._convert(time, piece.content)
        elif piece.is_sound:
            if self._sound:
                self._sound.write(time, piece.content)
        else:
            packet = Packet(self._self_contained(piece.content) if piece.is_key and self._copy else piece.content)
            packet.time_base, packet.is_keyframe = TIME_BASE, piece.is_key
            packet.dts, packet.pts = round(time / TIME_BASE), round((time + (piece.show_after or 0)) / TIME_BASE)
            if self._copy:
                packet.stream = self._copy
                self._file.mux(packet)
            else:
                self._decode(packet, time if piece.show_after is None else None)
            if self._sound:
                self._sound.pad_until(time - MAX_SOUND_DELAY)

    def close(self) -> None:
        with suppress(av.FFmpegError, OSError, ValueError):  # the fragments before the failure still play
            try:
                if self._source and self._converted:
                    self._decode(None, None)
                if self._sound:
                    self._sound.finish()
            finally:
                self._file.close()

    def _copied_stream(self, first: Piece) -> VideoStream | None:
        """Returns the track to copy into, or None to convert. Only a key frame tells the format for sure."""
        template = self.tracks.video
        if template is None or template.codec_context.name != "h264" or not isinstance(first.content, bytes):
            return None
        if self.tracks.rotate:  # a tag that turns the copy would be wrong for a converted part joined to it
            return None
        probed = detached(template)
        codec = prepared(probed)
        _decoded(codec, Packet(first.content))
        is_out_of_order = first.show_after is None and codec.has_b_frames
        if codec.profile not in PLAYABLE_PROFILES or codec.pix_fmt not in ("yuv420p", "yuvj420p") or is_out_of_order:
            return None
        stream = self._file.add_stream_from_template(template, opaque=True)
        stream.time_base = TIME_BASE
        stream.codec_context.width, stream.codec_context.height = codec.width, codec.height
        if aspect := self.tracks.pixel_aspect or codec.sample_aspect_ratio:
            stream.codec_context.sample_aspect_ratio = aspect
        return stream

    def _self_contained(self, key_frame: bytes) -> bytes:
        """Puts the codec's parameters before a key frame that lacks them, or joining the parts would lose them."""
        if not _PARAMETERS.match(self._parameters) or _PARAMETERS.search(key_frame):
            self._parameters = b""
        return self._parameters + key_frame

    def _add_sound(self) -> None:
        if self.tracks.sound:
            self._sound = SoundTrack(self._file, detached(self.tracks.sound))

    def _decode(self, packet: "Packet[Any] | None", time: float | None) -> None:
        assert self._source is not None
        codec = self._source.codec_context
        for frame in _decoded(codec, packet):
            declare_pixel_aspect(frame, self.tracks.pixel_aspect or codec.sample_aspect_ratio)
            at = float((frame.pts or 0) * TIME_BASE) if time is None else time
            self._convert(at, rotated(self._grey.scaled(frame, at), self.tracks.rotate))

    def _convert(self, time: float, frame: VideoFrame) -> None:
        if time - self._shown_at < (MIN_BLURRED_SECONDS if self._blur else MIN_FRAME_SECONDS):
            return
        frame, self._shown_at = self._blur(frame) if self._blur else frame, time
        if self._converted is None:
            self._converted = H264Track(self._file, encoded_size(frame, MAX_CONVERTED_PIXELS))
            self._add_sound()
        self._converted.write(time, frame)


def _decoded(codec: VideoCodecContext, packet: "Packet[Any] | None") -> list[VideoFrame]:
    try:
        return codec.decode(packet)
    except av.FFmpegError:
        return []
