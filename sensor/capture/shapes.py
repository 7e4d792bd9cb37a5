"""Works out the shape in which a frame is meant to be seen. Pixels need not be square: 704 × 576 may be 16:9."""

import math
from fractions import Fraction
from typing import NamedTuple

from av import VideoFrame, VideoStream

MAX_STRETCH = 4  # a header that claims more is wrong
ROUNDING = 0.02  # a scaler that rounds to even sides declares up to so much, which is not worth resampling for


class _Declared(NamedTuple):
    """This is kept in a frame's `opaque` field, since PyAV cannot write FFmpeg's own fields for it."""

    aspect: float = 1.0  # of a pixel
    rotate: int = 0  # degrees clockwise, after any turn that the file asks for


def container_aspect(stream: VideoStream) -> Fraction | None:
    """Returns a pixel's aspect where the container overrules the codec. Ask before decoding, which may change it."""
    declared = stream.sample_aspect_ratio
    return declared if declared != stream.codec_context.sample_aspect_ratio else None


def declare_pixel_aspect(frame: VideoFrame, aspect: Fraction | float | None) -> None:
    if aspect and abs(float(aspect) - 1) > ROUNDING and 1 / MAX_STRETCH <= float(aspect) <= MAX_STRETCH:
        frame.opaque = _declared(frame)._replace(aspect=float(aspect))


def rotated(frame: VideoFrame, rotate: int) -> VideoFrame:
    """Marks the frame with its camera's `rotate`, and returns it. Its pixels are turned only when they are used."""
    if rotate:
        frame.opaque = _declared(frame)._replace(rotate=rotate)
    return frame


def pixel_aspect(frame: VideoFrame) -> float:
    return _declared(frame).aspect


def shown_size(frame: VideoFrame, max_pixels: float = math.inf) -> tuple[int, int]:
    """Returns the width and height in square pixels, before the frame is turned upright."""
    aspect = pixel_aspect(frame)
    width = 2 * round(frame.width * aspect / 2) if aspect > 1 else frame.width
    height = 2 * round(frame.height / aspect / 2) if aspect < 1 else frame.height
    scale = min(1.0, math.sqrt(max_pixels / (width * height)))
    return max(1, int(width * scale)), max(1, int(height * scale))


def quarter_turns(frame: VideoFrame) -> int:
    """Returns how many counter-clockwise quarter turns make the frame upright."""
    return round((frame.rotation - _declared(frame).rotate) / 90) % 4


def _declared(frame: VideoFrame) -> _Declared:
    return frame.opaque if isinstance(frame.opaque, _Declared) else _Declared()
