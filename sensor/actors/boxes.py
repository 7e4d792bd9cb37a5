"""Sums on boxes, which are x0, y0, x1, y1 as fractions of the picture.

A single box is worked out in plain floats, since one call of NumPy costs more than the whole sum.
"""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from sensor.core.steps import Box, Picture

Corners = NDArray[np.float64]  # a box, or boxes along the last axis
Point = NDArray[np.float64]

EDGE = 0.015  # of the picture; a box this near to a side may be cut by it
WOBBLE = 0.1  # of a box's size, by which its sides may be off
SAME_BODY = 0.5  # the overlap from which two boxes are on one body
NESTED_SHARE = 0.6  # of the smaller of two boxes
MIN_SQUARE_PIXELS = 40  # across; a smaller cut shows nothing that can be made out


def size(box: Corners) -> Point:
    return box[..., 2:] - box[..., :2]


def centre(box: Corners) -> Point:
    return (box[..., :2] + box[..., 2:]) / 2


def area(box: Corners) -> Corners:
    if box.ndim > 1:
        return _area_of(size(box))
    x0, y0, x1, y1 = box.tolist()
    return np.asarray(max(x1 - x0, 0.0) * max(y1 - y0, 0.0))


def extent(box: Corners, aspect: float) -> float:
    """Its longer side, in picture heights."""
    x0, y0, x1, y1 = box.tolist()
    return float(max((x1 - x0) * aspect, y1 - y0))


def length(way: Point, aspect: float) -> float:
    """In picture heights."""
    return math.hypot(way[0] * aspect, way[1])


def shifted(box: Corners, way: Point) -> Corners:
    (x0, y0, x1, y1), (across, down) = box.tolist(), way.tolist()
    return np.array([x0 + across, y0 + down, x1 + across, y1 + down])


def grown(box: Corners, share: float) -> Corners:
    """By this share of its size on each side."""
    x0, y0, x1, y1 = box.tolist()
    across, down = share * (x1 - x0), share * (y1 - y0)
    return np.array([x0 - across, y0 - down, x1 + across, y1 + down])


def shared(first: Corners, second: Corners) -> Corners:
    if first.ndim > 1 or second.ndim > 1:
        return _area_of(np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2]))
    (x0, y0, x1, y1), (left, top, right, bottom) = first.tolist(), second.tolist()
    return np.asarray(max(min(x1, right) - max(x0, left), 0.0) * max(min(y1, bottom) - max(y0, top), 0.0))


def overlap(first: Corners, second: Corners) -> Corners:
    """Intersection over union."""
    both = shared(first, second)
    return np.asarray(both / (area(first) + area(second) - both + 1e-9))


def inside(inner: Corners, outer: Corners) -> Corners:
    """How much of the one lies in the other."""
    return np.asarray(shared(inner, outer) / (area(inner) + 1e-9))


def are_nested(first: Corners, second: Corners) -> bool:
    """Whether most of either box lies in the other."""
    return bool(shared(first, second) > NESTED_SHARE * min(area(first), area(second)))


def around(boxes: Iterable[Corners]) -> Corners:
    rows = np.array(list(boxes))
    return np.concatenate([rows[:, :2].min(axis=0), rows[:, 2:].max(axis=0)])


def travel(old: Corners, new: Corners) -> Point:
    """How far both opposite sides have moved the same way. Growing on one side is no travel."""
    moved = new - old
    near, far = moved[..., :2], moved[..., 2:]
    return np.where(near * far > 0, np.sign(near) * np.minimum(abs(near), abs(far)), 0.0)


def cut_sides(box: Corners) -> NDArray[np.bool_]:
    """Left, top, right, bottom."""
    x0, y0, x1, y1 = box.tolist()
    return np.array([x0 < EDGE, y0 < EDGE, x1 > 1 - EDGE, y1 > 1 - EDGE])


def plain(box: Corners) -> Box:
    x0, y0, x1, y1 = (round(1000 * min(max(side, 0), 1)) / 1000 for side in box.tolist())
    return x0, y0, x1, y1


def turned(box: Box, turns: int) -> Box:
    """Returns where the box is after the picture is given so many quarter turns anticlockwise, as by `np.rot90`."""
    for _ in range(turns % 4):
        box = box[1], 1 - box[2], box[3], 1 - box[0]
    return box


def square_around(picture: Picture, box: Corners, sides: float) -> Picture:
    """A copy of the square that is so many of the box's longer sides wide, as far as the picture allows."""
    height, width = picture.shape[:2]
    x0, y0, x1, y1 = box.tolist()
    wanted = max(sides * max((x1 - x0) * width, (y1 - y0) * height), MIN_SQUARE_PIXELS)
    return picture[_span((y0 + y1) / 2, wanted, height), _span((x0 + x1) / 2, wanted, width)].copy()


def _span(middle: float, wanted: float, pixels: int) -> slice:
    wanted = min(wanted, pixels)
    start = min(max(middle * pixels - wanted / 2, 0), pixels - wanted)
    return slice(int(start), int(start + wanted))


def _area_of(sides: Point) -> Corners:
    """Written out, since `clip` and `prod` take several times as long for so few numbers."""
    sides = np.maximum(sides, 0.0)
    return np.asarray(sides[..., 0] * sides[..., 1])
