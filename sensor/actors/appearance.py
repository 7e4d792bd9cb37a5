"""What an actor looks like: enough to find it in the next picture, and to tell it from its neighbour."""

import functools
import math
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


class Patch(NamedTuple):
    pixels: Picture
    size: Point  # as fractions of the picture


def patch_of(picture: Picture, box: Corners) -> Patch:
    size = boxes.size(box)
    pixels = size * picture.shape[1::-1]
    width, height = (pixels * math.sqrt(PATCH_PIXELS / max(pixels.prod(), 1))).round().clip(*PATCH_SIDES).astype(int)
    return Patch(_cut(picture, box, width, height), size)


def find(patch: Patch, picture: Picture, expected: Point, reach: Point) -> tuple[Point, float]:
    """The centre within `reach` that looks most like the patch, and how alike they are, up to 1."""
    pixel = patch.size / patch.pixels.shape[1::-1]
    margin = np.ceil(reach / pixel).clip(1, MAX_SEARCH_PIXELS)
    half = patch.size / 2 + margin * pixel
    width, height = (patch.pixels.shape[1::-1] + 2 * margin).astype(int)
    region = _cut(picture, np.concatenate([expected - half, expected + half]), width, height)
    likeness = cv2.matchTemplate(region, patch.pixels, cv2.TM_CCOEFF_NORMED)
    across, down = (_distances(side) for side in likeness.shape[::-1])
    row, column = np.unravel_index((likeness - FAR_PENALTY * (across + down[:, None])).argmax(), likeness.shape)
    return expected + (np.array([column, row]) - margin) * pixel, float(likeness[row, column])


def is_unchanged(patch: Patch, picture: Picture, box: Corners) -> bool:
    """Whatever the light does."""
    now = _cut(picture, box, *patch.pixels.shape[1::-1])
    if cv2.norm(now, patch.pixels, cv2.NORM_L1) < NOISE_LEVELS * now.size:
        return True
    return bool(cv2.matchTemplate(now, patch.pixels, cv2.TM_CCOEFF_NORMED).item() > UNCHANGED)


def colours_of(picture: Picture, box: Corners) -> Plane:
    """Histograms of its upper and lower half, without the sides, which show mostly what is behind it."""
    pixels = _cut(picture, box, 20, 32)[2:-2, 4:-4]
    bins = _bins(pixels)
    return np.array(
        [np.bincount(half, minlength=COLOUR_BINS**3) / len(half) for half in bins.reshape(2, -1)], np.float32
    )


def cells_in(colours: Plane, small: Plane, backdrop: Mask) -> Mask:
    """Those of the grid whose colour is commoner in the actor than in the `backdrop` cells around it."""
    bins = _bins(small)
    usual = np.bincount(bins[backdrop], minlength=COLOUR_BINS**3) / max(int(np.count_nonzero(backdrop)), 1)
    return np.asarray((colours.mean(axis=0) >= usual)[bins])


def likeness(first: Plane, others: Plane) -> Plane:
    """From 0 to 1, for each of them."""
    return np.asarray(np.sqrt(first * others).sum(axis=(1, 2)) / 2)


def likeness_in_any_pose(first: Plane, others: Plane) -> Plane:
    """For one other, or each of several."""
    return np.asarray(np.sqrt(first.sum(axis=0) * others.sum(axis=-2)).sum(axis=-1) / 2)


@functools.cache
def _distances(side: int) -> Plane:
    """Squared, from the middle of a search to its ends."""
    return np.linspace(-1, 1, side) ** 2


def _bins(pixels: Plane) -> Plane:
    levels = np.sqrt(pixels / 256) * COLOUR_BINS  # most clothes are dark
    return np.asarray(levels.astype(int) @ (COLOUR_BINS**2, COLOUR_BINS, 1))


def _cut(picture: Picture, box: Corners, width: int, height: int) -> Picture:
    """Beyond the picture's edge, the edge is repeated. It is sampled at twice the size, which hides the steps."""
    x0, y0, x1, y1 = (box * (picture.shape[1::-1] * 2)).tolist()
    across, down = (x1 - x0) / (2 * width), (y1 - y0) / (2 * height)
    to_picture = np.array([[across, 0, x0 + (across - 1) / 2], [0, down, y0 + (down - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    double = cv2.warpAffine(picture, to_picture, (2 * width, 2 * height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(cv2.resize(double, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
