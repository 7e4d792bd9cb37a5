"""The step: the unit of video that every stage after capture works on."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FRAME_RATE = 30  # frames a second, to which every source is resampled
DEFAULT_STRIDE = 8  # frames in a step
MAX_PROPOSAL_SECONDS = 60.0  # this bounds the pictures and features that are kept for an open one
# Sharp enough to crop a distant person, and small enough to keep a sample for each open proposal.
MAX_PICTURE_PIXELS = 960 * 540

Picture = NDArray[np.uint8]  # height × width × RGB
Vector = NDArray[np.float32]
Box = tuple[float, float, float, float]  # x0, y0, x1, y1 as fractions of the picture
Utc = Callable[[float], float | None]  # from stream time to when it was captured, if that is known


def nearest_tick(time: float) -> int:
    """The 30th of a second from which a frame of this time is shown."""
    return math.floor(time * FRAME_RATE + 0.499)  # not 0.5, where rounding errors would decide at 60 fps


@dataclass(frozen=True)
class StepFormat:
    """What capture puts into each step."""

    stride: int = DEFAULT_STRIDE
    clip_size: int | None = None  # side of the square frames that a video backbone reads
    clip_short_side: int = 128  # frames are scaled to this before the central square is cut

    @property
    def seconds(self) -> float:
        return self.stride / FRAME_RATE

    @property
    def lead(self) -> int:
        """Frames after a step that its picture stands for too: it is the newest frame, and the nearest to them."""
        return 0 if self.clip_size else (self.stride - 1) // 2

    def is_remnant(self, step: "Step") -> bool:
        """It only ends a stream: the picture before stands for all of it."""
        return step.start > 0 and round((step.end - step.start) * FRAME_RATE) <= self.lead


@dataclass(frozen=True)
class Step:
    """`stride` frames of the stream resampled to 30 fps."""

    start: float
    end: float
    picture: Picture  # its newest frame, so that nothing waits for the rest of a step
    clip: NDArray[np.uint8] | None = None  # every frame, small, if the format asks for them

    @property
    def time(self) -> float:
        """Of its picture."""
        return self.end - 1 / FRAME_RATE


@dataclass(frozen=True)
class Snapshot:
    """It replaces an earlier one of the same id."""

    folder: str  # a proposal's episode, or the actor itself
    id: str
    picture: Picture | None  # None removes it
