"""Decodes single pictures, raw or compressed, without trusting the size that their sender claims."""

import struct

import av
import numpy as np
from av import VideoFrame

MIN_SIDE, MAX_SIDE, MAX_PIXELS = 16, 8192, 4096 * 2304
# By their names in ROS: FFmpeg's name, and the bytes of a pixel.
RAW = {
    **{"rgb8": ("rgb24", 3), "bgr8": ("bgr24", 3), "8UC3": ("bgr24", 3), "rgba8": ("rgba", 4), "bgra8": ("bgra", 4)},
    **{"mono8": ("gray", 1), "8UC1": ("gray", 1), "mono16": ("gray16le", 2)},
    **dict.fromkeys(("uyvy", "yuv422"), ("uyvy422", 2)),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), ("yuyv422", 2)),
    **{f"bayer_{order}8": (f"bayer_{order}8", 1) for order in ("rggb", "bggr", "gbrg", "grbg")},
    **{name: (name, 1) for name in ("nv12", "nv21", "nv24")},  # in the first plane; the colours follow in a second
}
COMPRESSED = ("jpeg", "png")
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
MAX_PNG_CHUNKS = 20_000  # they are walked in Python, so a flood of tiny ones would stall the camera


class BadImage(ValueError):
    """The picture cannot be used. The text is for the user."""


def raw_frame(data: bytes | memoryview, encoding: str, width: int, height: int, step: int = 0) -> VideoFrame:
    """`step` is the bytes from one row to the next, or 0 if rows have no padding."""
    if encoding not in RAW:
        raise BadImage(f"the encoding {encoding[:40]!r} is not one of {', '.join([*COMPRESSED, *RAW])}")
    _check_size(width, height)
    name, pixel_bytes = RAW[encoding]
    in_blocks = name.startswith(("bayer", "nv12", "nv21"))
    if (name.endswith("422") and width % 2) or (in_blocks and (width % 2 or height % 2)):
        raise BadImage(f"{encoding} needs an even size, not {width}×{height}")
    row = width * pixel_bytes
    step = step or row
    # Each plane has so many rows, of so many times the bytes of a row of the first.
    shapes = [
        (height, 1),
        *{"nv12": [(height // 2, 1)], "nv21": [(height // 2, 1)], "nv24": [(height, 2)]}.get(name, []),
    ]
    steps = sum(rows * wide for rows, wide in shapes)
    if len(shapes) > 1 and len(data) == row * steps:  # some drivers count both planes in the step
        step = row
    if step < row or len(data) != step * steps:
        raise BadImage(f"{len(data)} bytes are not {width}×{height} of {encoding} with a step of {step}")
    frame = VideoFrame(width, height, name)
    sent = np.split(np.frombuffer(data, np.uint8), [step * height])
    for plane, pixels, (rows, wide) in zip(frame.planes, sent, shapes, strict=False):
        target = np.frombuffer(memoryview(plane), np.uint8).reshape(rows, -1)
        target[:, : row * wide] = pixels.reshape(rows, -1)[:, : row * wide]
    return frame


def compressed_frame(data: bytes | memoryview) -> VideoFrame:
    """Decodes a JPEG or a PNG as its pixels are stored, and ignores any tag that would turn it."""
    if data[:8] == PNG_SIGNATURE:
        codec, data = "png", _only_pixels(memoryview(data))
    elif data[:2] == b"\xff\xd8":
        codec = "mjpeg"
    else:
        raise BadImage("the data is neither a JPEG nor a PNG")
    decoder = av.CodecContext.create(codec, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.thread_count = 1
    # FFmpeg checks this before it allocates, with the width rounded up.
    decoder.options = {"max_pixels": str(MAX_PIXELS + 64 * MAX_SIDE), "err_detect": "explode"}
    try:
        frame, *_ = decoder.decode(av.Packet(bytes(data))) or decoder.decode(None)
    except (av.FFmpegError, ValueError):
        raise BadImage(f"the picture is damaged, or has more than {MAX_PIXELS:,} pixels") from None
    _check_size(frame.width, frame.height)
    return VideoFrame.from_ndarray(frame.to_ndarray(format="rgb24"), "rgb24") if frame.rotation else frame


def _only_pixels(png: memoryview) -> bytes:
    """Strips a PNG of texts and colour profiles, which FFmpeg would unpack whatever their size."""
    kept, at = [png[:8]], 8
    for _ in range(MAX_PNG_CHUNKS):
        if at + 12 > len(png):
            break
        length, kind = struct.unpack_from(">I4s", png, at)
        if kind in (b"IHDR", b"PLTE", b"IDAT", b"IEND"):
            kept.append(png[at : at + length + 12])
        if kind == b"IEND":
            return b"".join(kept)
        at += length + 12
    raise BadImage(f"the PNG is cut short, or has more than {MAX_PNG_CHUNKS:,} chunks")


def _check_size(width: int, height: int) -> None:
    if min(width, height) < MIN_SIDE or max(width, height) > MAX_SIDE or width * height > MAX_PIXELS:
        raise BadImage(
            f"the size is {width}×{height}, but a side has {MIN_SIDE} to {MAX_SIDE} pixels "
            f"and a picture at most {MAX_PIXELS:,}"
        )
