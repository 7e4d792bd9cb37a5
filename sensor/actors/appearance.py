"""What an actor looks like: enough to find it in the next picture, and to tell it from its neighbour."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from sensor.actors import boxes
from sensor.actors.boxes import Corners, Point
from sensor.actors.grid import Mask, Plane
from sensor.core.steps import Picture

PATCH_PIXELS = 400  # whatever the actor's size, so that each costs the same to follow
PATCH_SIDES = 4, 60  # pixels; the least and the most, for a very thin box
MAX_SEARCH_PIXELS = 40  # of the patch's, on each side of it, which bounds the cost
FAR_PENALTY = 0.6  # of likeness, for a match at the end of the search, against one where it was expected
UNCHANGED = 0.85  # the likeness from which a patch is as it was
NOISE_LEVELS = 2.0  # of 255; a plain patch that differs by less is unchanged, though it has no pattern to compare
COLOUR_BINS = 6  # for each of red, green and blue
COLOUR_LEVELS = (np.sqrt(np.arange(256) / 256) * COLOUR_BINS).astype(np.uint8)  # most clothes are dark
BIN_OF_LEVELS = np.array([[COLOUR_BINS**2, COLOUR_BINS, 1]], np.float32)


class Patch(NamedTuple):
    pixels: Picture
    size: Point  # as fractions of the picture


def patch_of(picture: Picture, box: Corners) -> Patch:
    size, (least, most) = boxes.size(box), PATCH_SIDES
    across, down = size.item(0) * picture.shape[1], size.item(1) * picture.shape[0]
    scale = math.sqrt(PATCH_PIXELS / max(across * down, 1))
    width, height = (min(max(round(side * scale), least), most) for side in (across, down))
    return Patch(_cut(picture, box.tolist(), width, height), size)


def find(patch: Patch, picture: Picture, expected: Corners, reach: tuple[float, float]) -> tuple[Point, float]:
    """The way from the `expected` box to the best match within `reach`, and how alike that is, up to 1."""
    height, width = patch.pixels.shape[:2]
    pixel_x, pixel_y = patch.size.item(0) / width, patch.size.item(1) / height
    margin_x, margin_y = _margin(reach[0], pixel_x), _margin(reach[1], pixel_y)
    x, y = boxes.centre(expected).tolist()
    half_x, half_y = (width / 2 + margin_x) * pixel_x, (height / 2 + margin_y) * pixel_y
    region = _cut(
        picture, (x - half_x, y - half_y, x + half_x, y + half_y), width + 2 * margin_x, height + 2 * margin_y
    )
    likeness = cv2.matchTemplate(region, patch.pixels, cv2.TM_CCOEFF_NORMED)
    row, column = divmod(int((likeness - _penalty(margin_x) - _penalty(margin_y)[:, None]).argmax()), 2 * margin_x + 1)
    return np.array([(column - margin_x) * pixel_x, (row - margin_y) * pixel_y]), likeness.item(row, column)


def is_unchanged(patch: Patch, picture: Picture, box: Corners) -> bool:
    """Whatever the light does."""
    now = _cut(picture, box.tolist(), *patch.pixels.shape[1::-1])
    if cv2.norm(now, patch.pixels, cv2.NORM_L1) < NOISE_LEVELS * now.size:
        return True
    return bool(cv2.matchTemplate(now, patch.pixels, cv2.TM_CCOEFF_NORMED).item() > UNCHANGED)


def colours_of(picture: Picture, box: Corners) -> Plane:
    """Histograms of its upper and lower half, without the sides, which show mostly what is behind it."""
    halves = _bins(_cut(picture, box.tolist(), 20, 32)[2:-2, 4:-4]).reshape(2, -1)
    return np.array([np.bincount(half, minlength=COLOUR_BINS**3) for half in halves], np.float32) / halves.shape[1]


def cells_in(colours: Plane, small: Plane, backdrop: Mask) -> Mask:
    """Those of the grid whose colour is commoner in the actor than in the `backdrop` cells around it."""
    bins = _bins(small)
    usual = np.bincount(bins[backdrop], minlength=COLOUR_BINS**3) / max(int(np.count_nonzero(backdrop)), 1)
    return np.asarray((colours.mean(axis=0) >= usual)[bins])


def likeness(first: Plane, second: Plane) -> Plane:
    """From 0 to 1, for each of the first with each of the second."""
    return np.asarray(np.inner(np.sqrt(first).reshape(len(first), -1), np.sqrt(second).reshape(len(second), -1)) / 2)


def likeness_in_any_pose(first: Plane, second: Plane) -> Plane:
    """The same, or for one with one."""
    return np.asarray(np.inner(np.sqrt(first.sum(axis=-2)), np.sqrt(second.sum(axis=-2))) / 2)


def _margin(reach: float, pixel: float) -> int:
    return max(math.ceil(reach / pixel), 1) if reach < MAX_SEARCH_PIXELS * pixel else MAX_SEARCH_PIXELS


@functools.cache
def _penalty(margin: int) -> Plane:
    """From one end of a search to the other."""
    return FAR_PENALTY * np.linspace(-1, 1, 2 * margin + 1) ** 2


def _bins(pixels: Plane) -> Plane:
    return np.asarray(cv2.transform(cv2.LUT(pixels, COLOUR_LEVELS), BIN_OF_LEVELS))


def _cut(picture: Picture, box: Sequence[float], width: int, height: int) -> Picture:
    """Beyond the picture's edge, the edge is repeated. It is sampled at twice the size, which hides the steps."""
    rows, columns = picture.shape[:2]
    x0, y0, x1, y1 = box[0] * columns, box[1] * rows, box[2] * columns, box[3] * rows
    across, down = (x1 - x0) / (2 * width), (y1 - y0) / (2 * height)
    to_picture = np.array([[across, 0, x0 + (across - 1) / 2], [0, down, y0 + (down - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    double = cv2.warpAffine(picture, to_picture, (2 * width, 2 * height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(double, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
