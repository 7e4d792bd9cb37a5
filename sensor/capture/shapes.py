"""Works out the shape in which a frame is meant to be seen. Pixels need not be square: 704 × 576 may be 16:9."""

import math
from fractions import Fraction

from av import VideoFrame, VideoStream

MAX_STRETCH = 4  # a header that claims more is wrong
ROUNDING = 0.02  # a scaler that rounds to even sides declares up to so much, which is not worth resampling for


def container_aspect(stream: VideoStream) -> Fraction | None:
    """Returns a pixel's aspect where the container overrules the codec. Ask before decoding, which may change it."""
    declared = stream.sample_aspect_ratio
    return declared if declared != stream.codec_context.sample_aspect_ratio else None


def declare_pixel_aspect(frame: VideoFrame, aspect: Fraction | None) -> None:
    """Stores the pixel aspect in the frame's `opaque` field, since PyAV does not expose FFmpeg's own."""
    if aspect and abs(aspect - 1) > ROUNDING and 1 / MAX_STRETCH <= float(aspect) <= MAX_STRETCH:
        frame.opaque = float(aspect)


def pixel_aspect(frame: VideoFrame) -> float:
    return frame.opaque if isinstance(frame.opaque, float) else 1.0


def shown_size(frame: VideoFrame, max_pixels: float = math.inf) -> tuple[int, int]:
    """Returns the width and height in square pixels, before the frame is turned upright."""
    aspect = pixel_aspect(frame)
    width = 2 * round(frame.width * aspect / 2) if aspect > 1 else frame.width
    height = 2 * round(frame.height / aspect / 2) if aspect < 1 else frame.height
    scale = min(1.0, math.sqrt(max_pixels / (width * height)))
    return max(1, int(width * scale)), max(1, int(height * scale))


def quarter_turns(frame: VideoFrame) -> int:
    """Returns how many counter-clockwise quarter turns make the frame upright."""
    return round(frame.rotation / 90) % 4
