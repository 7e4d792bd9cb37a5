"""Turns decoded frames into upright RGB pictures of a given size."""

import numpy as np
from av import VideoFrame
from av.video.plane import VideoPlane
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from sensor.capture.shapes import quarter_turns
from sensor.core.steps import Picture

HALVED_FORMATS = "yuv420p", "yuvj420p"  # what nearly all cameras send


class Scaler:
    """Scales frames to one size. Each size has its own, since a reformatter keeps its tables between frames."""

    def __init__(self) -> None:
        self._shrinker, self._converter = VideoReformatter(), VideoReformatter()

    def upright(self, frame: VideoFrame, width: int, height: int) -> Picture:
        turns = quarter_turns(frame)
        while frame.width >= 2 * width and frame.height >= 2 * height and _can_be_halved(frame):
            frame = _halved(frame)
        if width < frame.width and frame.format.name.startswith("yuv"):  # two passes take a quarter of the time of one
            frame = self._shrinker.reformat(frame, width, height, interpolation="BILINEAR", threads=1)
        rgb = self._converter.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1).to_ndarray()
        return np.ascontiguousarray(np.rot90(rgb, turns) if turns else rgb, np.uint8)


def _can_be_halved(frame: VideoFrame) -> bool:
    """The planes of colour have half the size already, and must have even sides too."""
    return frame.format.name in HALVED_FORMATS and frame.width % 4 == frame.height % 4 == 0 and not _is_flipped(frame)


def _is_flipped(frame: VideoFrame) -> bool:
    """Some codecs keep their rows from the bottom up."""
    return frame.planes[0].line_size < 0


def _halved(frame: VideoFrame) -> VideoFrame:
    """Averages each four pixels, in a quarter of the time that FFmpeg's scaler takes."""
    import cv2  # the process of a small camera does without it

    half = VideoFrame(frame.width // 2, frame.height // 2, frame.format.name)
    half.colorspace, half.color_range = frame.colorspace, frame.color_range
    for source, target in zip(frame.planes, half.planes, strict=True):
        cv2.resize(_pixels(source), (target.width, target.height), _pixels(target), interpolation=cv2.INTER_AREA)
    return half


def _pixels(plane: VideoPlane) -> NDArray[np.uint8]:
    return np.ndarray((plane.height, plane.width), np.uint8, memoryview(plane), strides=(plane.line_size, 1))
