"""The shape in which a frame is meant to be seen. Pixels need not be square: 704 × 576 may declare 16:9."""

import math
from fractions import Fraction

from av import VideoFrame

MAX_STRETCH = 4  # a header that claims more is wrong


def declare_pixel_aspect(frame: VideoFrame, aspect: Fraction | None) -> None:
    """PyAV does not show a frame's own, so it travels in the field that FFmpeg leaves to its user."""
    if aspect and aspect != 1 and 1 / MAX_STRETCH <= float(aspect) <= MAX_STRETCH:
        frame.opaque = float(aspect)


def pixel_aspect(frame: VideoFrame) -> float:
    return frame.opaque if isinstance(frame.opaque, float) else 1.0


def shown_size(frame: VideoFrame, max_pixels: float = math.inf) -> tuple[int, int]:
    """Width and height in square pixels, before it is turned upright."""
    aspect = pixel_aspect(frame)
    width, height = round(frame.width * max(aspect, 1)), round(frame.height / min(aspect, 1))
    scale = min(1.0, math.sqrt(max_pixels / (width * height)))
    return max(1, int(width * scale)), max(1, int(height * scale))


def quarter_turns(frame: VideoFrame) -> int:
    """Counter-clockwise, to make it upright."""
    return round(frame.rotation / 90) % 4
