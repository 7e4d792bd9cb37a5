"""Scales grey frames of more than 8 bits down to 8.

A thermal camera uses a narrow band of its 16 bits, and a 10-bit camera only the lowest values, so the highest 8 bits
would be a blank picture. The range is therefore taken from the pictures. It is then held, because a range that followed
each frame would darken the whole scene when someone warm walks in, and that looks like motion everywhere.
"""

import math
import re

import numpy as np
from av import VideoFrame
from numpy.typing import NDArray

from sensor.capture.shapes import declare_pixel_aspect, pixel_aspect, quarter_turns

DEEP_GREY = re.compile(r"gray\d+([lb]e)")  # FFmpeg's names of these formats
SAMPLED_SIDE = 64  # about so many rows and columns are measured
MIN_THERMAL_SPAN = 0.05  # of the scene's level; 15 K if the values are temperatures, which leaves room for a body
MAX_NOISE = 6  # grey levels to which the sensor's noise may be amplified
MAX_CLIPPED = 0.5  # of the picture; with more outside the range, as when the lights come on, it is chosen anew
TOLERANCE = 0.1  # of the range's width, by which its ends may be off
HOLD_SECONDS = 10.0  # for which they may be further off, as while someone passes
LEVELS_PER_SECOND = 0.5  # at which it then follows; as slow as daylight, which is not taken for motion

Pixels = NDArray[np.uint16]
Range = NDArray[np.float64]  # the values that become black and white


class GreyScaler:
    """It holds the range of one stream."""

    def __init__(self) -> None:
        self._range: Range | None = None
        self._time = self._seconds_off = 0.0

    def scaled(self, frame: VideoFrame, time: float) -> VideoFrame:
        """Returns a frame of any other format as it is. `time` is in seconds, on any clock."""
        if (form := DEEP_GREY.fullmatch(frame.format.name)) is None:
            return frame
        plane = np.frombuffer(memoryview(frame.planes[0]), "<u2" if form[1] == "le" else ">u2")
        pixels = plane.reshape(frame.height, -1)[:, : frame.width]
        black, white = self._range = self._next_range(pixels, min(max(time - self._time, 0), 1))
        self._time = time
        levels = (pixels.astype(np.float32) - float(black)) * float(256 / (white - black))
        # A new frame cannot carry the old one's rotation, so it is turned here.
        turns = quarter_turns(frame)
        grey = VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(levels.clip(0, 255), turns), np.uint8), "gray")
        grey.pts, grey.duration = frame.pts, frame.duration
        declare_pixel_aspect(grey, pixel_aspect(frame) ** (-1 if turns % 2 else 1))
        if frame.time_base:
            grey.time_base = frame.time_base
        return grey

    def _next_range(self, pixels: Pixels, seconds: float) -> Range:
        rows = pixels[:: max(1, len(pixels) // SAMPLED_SIDE)].astype(np.float32)
        stride = max(1, pixels.shape[1] // SAMPLED_SIDE)
        sample, neighbours = rows[:, ::stride], np.roll(rows, 1, axis=1)[:, ::stride]
        # A border, a dead pixel or a burnt-out one says nothing about the scene.
        is_measured = (sample > 0) & (sample < 0xFFFF)
        if not is_measured.any():
            return np.array([0.0, 256.0]) if self._range is None else self._range
        values = sample[is_measured]
        wanted, held = _range_of(values, float(np.median(abs(sample - neighbours)[is_measured]))), self._range
        if held is None or np.mean((values < held[0]) | (values > held[1])) > MAX_CLIPPED:
            self._seconds_off = 0.0
            return wanted
        width = held[1] - held[0]
        self._seconds_off = self._seconds_off + seconds if abs(wanted - held).max() > TOLERANCE * width else 0.0
        most = LEVELS_PER_SECOND * seconds * width / 256 if self._seconds_off > HOLD_SECONDS else 0.0
        return np.clip(wanted, held - most, held + most)


def _range_of(values: NDArray[np.float32], noise: float) -> Range:
    """Returns the range that suits one picture. `noise` is the usual difference between neighbouring pixels."""
    least, low, high, most = np.percentile(values, (0.5, 10, 90, 99.5)).tolist()
    # Without a small hot thing such as a stove, or a row of telemetry, which would flatten all the rest.
    bottom, top = max(least, low - (high - low)), min(most, high + (high - low))
    quiet_width = max(256, 256 * noise / MAX_NOISE)
    if bottom < top / 2 or most < 1024:  # visible light, for which black is 0 and white a power of two
        return np.array([0, 2.0 ** min(math.ceil(math.log2(max(most, quiet_width / 2, 256))), 16)])
    spare = max(1.05 * (top - bottom), MIN_THERMAL_SPAN * top, quiet_width) - (top - bottom)
    return np.array([bottom - spare / 4, top + 3 * spare / 4])  # what comes is more often warm than cold
