"""Blurs a picture, and puts the camera's empty scene back where the picture still matches it.

No pixel of the picture itself stays sharp. So nobody needs to be found in it, and a scene of any age is safe to use.
"""

import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from sensor.actors import grid
from sensor.actors.boxes import Corners
from sensor.actors.grid import Mask, Plane
from sensor.core.arrays import quantile
from sensor.core.steps import Picture

CELLS_ALONG = 160  # a picture's longer side; pictures are compared and blurred in square cells
MIN_CONTRAST, MIN_LEVELS = 0.07, 6  # a cell differs by more than this share of the bright level, and these of 255
MAX_GAIN = 1.15  # light that has changed by more makes another scene
SAMPLE = np.s_[::4, ::4]  # cells enough to tell the light
MARGIN_CELLS = 2  # that are blurred around each that differs
JOINED_CELLS = 3  # half the widest gap within a patch
SIGMAS_ACROSS = 8  # a blurred patch's thickness, so that a face at the lens loses as much as a distant one
MIN_SIGMA, MAX_SIGMA = 1.2, 5.0  # in cells


@dataclass(frozen=True, eq=False)
class EmptyScene:
    """The parts of a camera's view that have been seen with nobody in them."""

    picture: Picture
    cells: Plane  # its colours
    known: Mask  # the cells that are filled in

    @classmethod
    def unknown(cls, like: Picture) -> Self:
        height, width = (max(1, round(side * CELLS_ALONG / max(like.shape[:2]))) for side in like.shape[:2])
        return cls(np.zeros_like(like), np.zeros((height, width, 3), np.uint8), np.zeros((height, width), np.bool_))

    def cells_of(self, picture: Picture) -> Plane:
        return grid.shrink(picture, *self.known.shape[::-1])

    def under(self, box: Corners) -> tuple[slice, slice]:
        """Returns the cells that a box touches, and at least one."""
        height, width = self.known.shape
        x0, y0, x1, y1 = (box.clip(0, 1) * (width, height, width, height)).tolist()
        left, top = min(int(x0), width - 1), min(int(y0), height - 1)
        return slice(top, max(math.ceil(y1), top + 1)), slice(left, max(math.ceil(x1), left + 1))


def differing(cells: Plane, other: Plane, strictness: float = 1.0) -> Mask:
    """Returns the cells that differ by more than a flickering lamp, the exposure or a shaking mount explain."""
    ratios = (cells[SAMPLE] + 1.0) / (other[SAMPLE] + 1.0)
    gains = np.clip([quantile(ratios[..., colour], 0.5) for colour in range(3)], 1 / MAX_GAIN, MAX_GAIN)
    return grid.above(grid.excess_over(cells, cv2.transform(other, np.diag(gains))), least_change(cells) / strictness)


def least_change(cells: Plane) -> float:
    return max(MIN_LEVELS, MIN_CONTRAST * quantile(cells[SAMPLE], 0.9))


def hidden_cells(cells: Plane, scene: EmptyScene) -> Mask:
    """Returns the cells that are blurred in a picture with these colours."""
    return grid.grow(differing(cells, scene.cells) | ~scene.known, MARGIN_CELLS)


def blurred(picture: Picture, scene: EmptyScene | None = None) -> Picture:
    """Returns a new picture. Without a scene, all of it is blurred."""
    scene, size = scene or EmptyScene.unknown(picture), picture.shape[1::-1]
    cells = scene.cells_of(picture)
    hidden = hidden_cells(cells, scene)
    result = cv2.resize(_smoothed(cells, hidden), size)
    sharp = scene.picture if scene.picture.shape == picture.shape else cv2.resize(scene.picture, size)
    weights = cv2.resize(cv2.blur(hidden.astype(np.float32), (3, 3)), size)  # the soft edge lies within the margin
    return np.asarray(cv2.blendLinear(result, sharp, weights, 1 - weights), np.uint8)


def _smoothed(cells: Plane, hidden: Mask) -> Plane:
    """Blurs each patch of hidden cells by its own thickness."""
    result = cv2.GaussianBlur(cells, (0, 0), MIN_SIGMA)
    # A face with the colour of the wall behind it differs only at its eyes, mouth and outline. Those are one patch.
    solid = cv2.morphologyEx(hidden.view(np.uint8), cv2.MORPH_CLOSE, grid.square(JOINED_CELLS))
    cv2.drawContours(solid, cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, 1, cv2.FILLED)
    depths = cv2.distanceTransform(solid, cv2.DIST_L2, 3)
    count, patches, places, _ = cv2.connectedComponentsWithStats(solid)
    for index in range(1, count):
        left, top, width, height = places[index, :4].tolist()
        box = np.s_[top : top + height, left : left + width]
        own = patches[box] == index
        sigma = min(float(depths[box][own].max()) / (SIGMAS_ACROSS / 2), MAX_SIGMA)
        if sigma > MIN_SIGMA:
            result[box][own] = cv2.GaussianBlur(cells[box], (0, 0), sigma)[own]
    return result
