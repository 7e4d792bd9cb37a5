"""The connected patches in which a picture differs from the empty scene, and what each of them is."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from sensor.proposals import grid
from sensor.proposals.background import Difference, excess_over
from sensor.proposals.grid import Colours, Mask

MIN_CELLS = 6
MAX_BLOBS = 24
MIN_MOVING_SHARE = 0.02
SAME_PATTERN = 0.8  # unrelated pictures agree at about 0.4
SHARP_EDGE = 0.65  # the least slope of an outline, over the least contrast
SHARP_SHARE = 0.3  # of the blob's side, that must be so sharp
SWAY_CELLS = 4
GHOST_EDGE = 0.6  # the outline's strength in the picture, over that in the empty scene

# A ghost is the place of something that was taken for background and has left.
Kind = Literal["thing", "light", "rustle", "ghost"]
Bounds = tuple[int, int, int, int]  # left, top, right, bottom, in cells


@dataclass(frozen=True)
class Blob:
    kind: Kind
    bounds: Bounds
    cells: Mask
    area: int
    moving: bool


def find_blobs(picture: Colours, difference: Difference, moved: Mask) -> list[Blob]:
    if np.count_nonzero(difference.changed) < MIN_CELLS:
        return []
    # Weaker cells beside a sure one belong to it, which keeps a body in one piece.
    likely = difference.changed | (grid.grow(difference.changed, 2) & (difference.excess > 0.7 * difference.floor))
    joined = grid.grow(likely)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(joined.view(np.uint8))
    areas = np.bincount(labels[difference.changed], minlength=count)
    largest = [label for label in np.argsort(-areas)[:MAX_BLOBS] if areas[label] >= MIN_CELLS]
    if not largest:
        return []
    inside = np.flatnonzero(joined)
    owner = labels.ravel()[inside]

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(owner, values, count) + 1e-6

    now_x, now_y, was_x, was_y = (
        slope.ravel()[inside]
        for colours in (picture, difference.expected)
        for slope in grid.slopes(grid.brightness(colours))
    )
    now, was = now_x**2 + now_y**2, was_x**2 + was_y**2
    pattern = total(np.abs(now_x * was_x + now_y * was_y)) / np.sqrt(total(now) * total(was))
    rim = ~grid.erode(joined, 2).ravel()[inside]
    outline = total(np.sqrt(now) * rim) / total(np.sqrt(was) * rim)
    sharp = total(np.hypot(now_x - was_x, now_y - was_y) > SHARP_EDGE * difference.floor)
    # What only sways shows no colour that was not close by, and its differences cancel out.
    changed = difference.changed.ravel()[inside]
    novel = excess_over(picture, difference.expected, SWAY_CELLS).ravel()[inside] > difference.floor / 2
    novelty = total(novel & changed) / total(changed)
    contrast = total(difference.excess.ravel()[inside] * changed) / total(changed)
    rustle = total(difference.rustle.ravel()[inside] * changed) / total(changed) / contrast
    motion = total(moved.ravel()[inside])

    blobs = []
    for label in largest:
        left, top, width, height = map(int, stats[label, :4])
        moving = bool(motion[label] >= max(2, min(MIN_MOVING_SHARE * areas[label], 12)))
        kind: Kind = "thing"
        if novelty[label] < rustle[label]:
            kind = "rustle"
        elif pattern[label] > SAME_PATTERN or sharp[label] < SHARP_SHARE * areas[label] ** 0.5:
            kind = "light"
        elif outline[label] < GHOST_EDGE:
            kind = "ghost"
        bounds = left, top, left + width, top + height
        blobs.append(Blob(kind, bounds, labels == label, int(areas[label]), moving))
    return blobs
