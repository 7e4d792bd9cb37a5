"""Sums on boxes, which are x0, y0, x1, y1 as fractions of the picture."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from sensor.core.steps import Box, Picture

Corners = NDArray[np.float64]  # a box, or boxes along the last axis
Point = NDArray[np.float64]

EDGE = 0.015  # of the picture; a box this near to a side may be cut by it
WOBBLE = 0.1  # of a box's size, by which its sides may be off
SAME_BODY = 0.5  # the overlap from which two boxes are on one body
MIN_SQUARE_PIXELS = 40  # across; a smaller cut shows nothing that can be made out


def size(box: Corners) -> Point:
    return box[..., 2:] - box[..., :2]


def centre(box: Corners) -> Point:
    return (box[..., :2] + box[..., 2:]) / 2


def area(box: Corners) -> Corners:
    return _area_of(size(box))


def extent(box: Corners, aspect: float) -> float:
    """Its longer side, in picture heights."""
    return float(max((box[2] - box[0]) * aspect, box[3] - box[1]))


def length(way: Point, aspect: float) -> float:
    """In picture heights."""
    return float(np.hypot(way[0] * aspect, way[1]))


def shifted(box: Corners, way: Point) -> Corners:
    return np.asarray(box + np.concatenate([way, way]))


def grown(box: Corners, share: float) -> Corners:
    """By this share of its size on each side."""
    margin = share * size(box)
    return np.concatenate([box[..., :2] - margin, box[..., 2:] + margin], axis=-1)


def shared(first: Corners, second: Corners) -> Corners:
    return _area_of(np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2]))


def overlap(first: Corners, second: Corners) -> Corners:
    """Intersection over union."""
    both = shared(first, second)
    return np.asarray(both / (area(first) + area(second) - both + 1e-9))


def inside(inner: Corners, outer: Corners) -> Corners:
    """How much of the one lies in the other."""
    return np.asarray(shared(inner, outer) / (area(inner) + 1e-9))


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
    return np.concatenate([box[:2] < EDGE, box[2:] > 1 - EDGE])


def plain(box: Corners) -> Box:
    x0, y0, x1, y1 = box.clip(0, 1).round(3).tolist()
    return x0, y0, x1, y1


def square_around(picture: Picture, box: Corners, sides: float) -> Picture:
    """A copy of the square that is so many of the box's longer sides wide, as far as the picture allows."""
    pixels = np.array(picture.shape[1::-1])
    wanted = np.minimum(max(sides * (size(box) * pixels).max(), MIN_SQUARE_PIXELS), pixels)
    corner = (centre(box) * pixels - wanted / 2).clip(0, pixels - wanted)
    (left, top), (right, bottom) = corner.astype(int), (corner + wanted).astype(int)
    return picture[top:bottom, left:right].copy()


def _area_of(sides: Point) -> Corners:
    """Written out, since `clip` and `prod` take several times as long for so few numbers."""
    sides = np.maximum(sides, 0.0)
    return np.asarray(sides[..., 0] * sides[..., 1])
