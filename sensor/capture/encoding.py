"""Encodes frames of any format as the H.264 that every browser plays: 8 bits, 4:2:0, upright, with square pixels."""

import math
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import numpy as np
from av import VideoFrame
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from sensor.capture.shapes import quarter_turns, shown_size

TIME_BASE = Fraction(1, 90_000)
KEY_SECONDS = 1.0  # from one key frame to the next, so that seeking is quick and a growing file soon plays
FIRST_FRAME_SECONDS = 0.04  # a guess of 25 a second, since no earlier frame tells its length
BT709 = 1  # as FFmpeg numbers colour matrices
# Without B-frames or looking ahead, each frame comes out at once.
X264_OPTIONS = {"preset": "superfast", "tune": "zerolatency", "crf": "23", "x264-params": "repeat-headers=1"}


class Conformer:
    """Brings frames into the form that is encoded. It keeps its tables from one frame to the next."""

    def __init__(self) -> None:
        self._turner, self._converter = VideoReformatter(), VideoReformatter()

    def conformed(self, frame: VideoFrame, width: int, height: int) -> VideoFrame:
        if turns := quarter_turns(frame):
            size = (height, width) if turns % 2 else (width, height)
            rgb = self._turner.reformat(frame, *size, "rgb24", threads=1).to_ndarray()
            frame = VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(rgb, turns), np.uint8), "rgb24")
        return self._converter.reformat(
            frame,
            width,
            height,
            "yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )


def encoded_size(frame: VideoFrame, max_pixels: float = math.inf) -> tuple[int, int]:
    """Returns the upright width and height, made even as 4:2:0 needs."""
    width, height = (max(2, side - side % 2) for side in shown_size(frame, max_pixels))
    return (height, width) if quarter_turns(frame) % 2 else (width, height)


class H264Track:
    """Encodes the video track of a file that is being written. Frames of another size are scaled to fit."""

    def __init__(self, container: OutputContainer, size: tuple[int, int]) -> None:
        self._container, self._size = container, size
        self._stream = container.add_stream("libx264", options=dict(X264_OPTIONS), time_base=TIME_BASE)
        codec = self._stream.codec_context
        codec.width, codec.height, codec.pix_fmt, codec.thread_count = *size, "yuv420p", 1
        codec.colorspace, codec.color_range = BT709, ColorRange.MPEG
        self._conformer = Conformer()
        self._last: int | None = None
        self._key_at = -math.inf

    def write(self, time: float, frame: VideoFrame) -> None:
        """`time` counts from the start of the file. A frame that is no later than the last is left out."""
        stamp = round(time / TIME_BASE)
        if stamp < 0 or (self._last is not None and stamp <= self._last):
            return
        plain = self._conformer.conformed(frame, *self._size)
        own = plain.pts, plain.time_base, plain.pict_type  # it may be the caller's frame itself
        is_key = time - self._key_at >= KEY_SECONDS
        plain.pts, plain.time_base, plain.pict_type = stamp, TIME_BASE, PictureType.I if is_key else PictureType.NONE
        for packet in self._stream.encode(plain):
            packet.duration = stamp - self._last if self._last is not None else round(FIRST_FRAME_SECONDS / TIME_BASE)
            self._container.mux(packet)
        plain.pts, plain.time_base, plain.pict_type = own[0], own[1] or TIME_BASE, own[2]
        self._last, self._key_at = stamp, time if is_key else self._key_at


class Mp4Writer:
    """Use it inside `with`. The file begins at the first frame, which also sets its size; with no frame there is none.

    It raises OSError or av.FFmpegError.
    """

    def __init__(self, path: Path, max_pixels: float = math.inf, comment: str | None = None) -> None:
        self._max_pixels = max_pixels
        self._file = av.open(f"file:{path}", "w", "mp4", container_options={"movflags": "faststart"})
        if comment:
            self._file.metadata["comment"] = comment
        self._track: H264Track | None = None
        self._start = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, time: float, frame: VideoFrame) -> None:
        if self._track is None:
            self._track, self._start = H264Track(self._file, encoded_size(frame, self._max_pixels)), time
        self._track.write(time - self._start, frame)

    def close(self) -> None:
        self._file.close()
