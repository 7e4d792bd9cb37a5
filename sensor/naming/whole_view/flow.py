"""How much moved inside a box between two steps, and which way, with the camera's own movement taken out.

Limbs move without changing the box around them, so this is optical flow.
"""

import functools
import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from sensor.actors.boxes import Corners
from sensor.core.arrays import quantile
from sensor.core.steps import Picture

Grid = NDArray[Any]

WORKING_PIXELS = 160 * 100  # whatever the picture has, so that the cost is the same
MIN_SIDE = 48  # pixels; the optical flow needs room for its patches
MIN_CHANGE_LEVELS = 3.0  # of 255; less change is never movement
FAINT = 0.07  # of the strongest change; what is fainter is nobody's
MIN_PIXELS = 8  # that must change; fewer are noise
CAMERA_SHIFT = 0.004  # of the picture's size; less is shake or noise
CAMERA_FIT_PIXELS = 0.7  # a point that ends further from where the camera takes it has moved by itself
TAIL_ACROSS = 0.04  # of the change, that its box leaves out on the left and on the right
TAIL_DOWN = 0.01  # the same above and below


class Stir(NamedTuple):
    """How much moved inside one box. Distances are in picture heights."""

    amount: float = 0.0  # of change
    travel: float = 0.0  # how far its parts went, on average
    drop: float = 0.0  # how far they went downwards


class Flow:
    def __init__(self, change: Grid, flow: Grid, camera_moved: bool) -> None:
        self.camera_moved = camera_moved
        floor = max(FAINT * quantile(change[::2, ::2], 0.995), MIN_CHANGE_LEVELS + 2 * quantile(change[::4, ::4], 0.5))
        self._weight = np.sqrt(np.maximum(change - floor, 0))
        if cv2.countNonZero(self._weight) < MIN_PIXELS:
            self._weight[:] = 0
        self.amount = float(self._weight.mean())
        across, down = cv2.split(flow)
        moving = self._weight * change
        self._planes = np.stack([self._weight, moving, moving * np.hypot(across, down), moving * down])

    def inside(self, box: Corners) -> Stir:
        height, width = self._weight.shape
        x0, y0, x1, y1 = (round(max(side, 0)) for side in (box * (width, height, width, height)).tolist())
        amount, moving, travel, drop = self._planes[:, y0:y1, x0:x1].sum(axis=(1, 2)).tolist()
        return Stir(amount / self._weight.size, travel / moving / height, drop / moving / height) if amount else Stir()

    def extent(self) -> Corners:
        """Returns the box around nearly all that changed."""
        (x0, x1), (y0, y1) = (
            _extent(self._weight.sum(axis=0), TAIL_ACROSS),
            _extent(self._weight.sum(axis=1), TAIL_DOWN),
        )
        return np.array([x0, y0, x1, y1])


class FlowMeter:
    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        # Small patches let the pyramid go deep enough for what a body does in a quarter of a second.
        self._flow.setPatchSize(4)
        self._flow.setPatchStride(2)
        self._last: tuple[Picture, Grid] | None = None  # with its grey form

    def measure(self, before: Picture, after: Picture) -> Flow:
        size = _working_size(after)
        new = _grey(after, size)
        known = self._last[1] if self._last and self._last[0] is before else None
        old = known if known is not None and known.shape == new.shape else _grey(before, size)
        self._last = after, new
        return Flow(*_compensated(old, new, self._flow.calc(new, old, None)))  # type: ignore[call-overload]


def _working_size(picture: Picture) -> tuple[int, int]:
    height, width = picture.shape[:2]
    scale = math.sqrt(WORKING_PIXELS / (height * width))
    return max(round(width * scale), MIN_SIDE), max(round(height * scale), MIN_SIDE)


def _grey(picture: Picture, size: tuple[int, int]) -> Grid:
    # Area scaling is quick only by a whole factor.
    double = cv2.resize(picture, (2 * size[0], 2 * size[1]), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(cv2.cvtColor(double, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)


@functools.lru_cache(maxsize=16)
def _places(height: int, width: int) -> tuple[Grid, Grid]:
    """Returns each pixel's x and y, and the flat indices of a few that tend to show no subject."""
    edges = np.zeros((height, width), bool)
    edges[2::6, 2::6] = True
    edges[height // 5 :, width // 4 : -width // 4] = False
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32), np.flatnonzero(edges)


def _compensated(old: Grid, new: Grid, backwards: Grid) -> tuple[Grid, Grid, bool]:
    """Returns the change and the flow that the camera does not explain, and whether it moved."""
    height, width = new.shape
    places, edges = _places(height, width)
    points, steps = (field.reshape(-1, 2).take(edges, axis=0) for field in (places, backwards))
    camera, _ = cv2.estimateAffinePartial2D(
        points, points + steps, ransacReprojThreshold=CAMERA_FIT_PIXELS, maxIters=100
    )
    change = cv2.absdiff(old, new)
    if camera is not None:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        aligned = cv2.warpAffine(old, camera, (width, height), new.copy(), flags, cv2.BORDER_TRANSPARENT)
        remaining = cv2.absdiff(aligned, new)
        # A large subject before a plain wall passes for a pan, until the pictures are compared.
        if cv2.sumElems(remaining)[0] < cv2.sumElems(change)[0]:
            shift = cv2.transform(places, camera - np.eye(2, 3))
            moved = cv2.norm(shift, cv2.NORM_L1) / shift.size > CAMERA_SHIFT * height
            return remaining.astype(np.float32), shift - backwards, moved
    return change.astype(np.float32), -backwards, False


def _extent(weights: Grid, tail: float) -> tuple[float, float]:
    """Returns where all but the tails of the weight lies, as fractions."""
    total = np.concatenate([[0], (weights + 1e-9).cumsum(dtype=np.float64)])
    low, high = np.interp([tail * total[-1], (1 - tail) * total[-1]], total, np.arange(len(total))) / len(weights)
    return float(low), float(high)
