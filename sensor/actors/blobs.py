"""The connected patches in which a picture differs from the empty scene, and what each of them is."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from sensor.actors import grid
from sensor.actors.background import Difference
from sensor.actors.boxes import Corners
from sensor.actors.grid import Mask, Plane

MIN_CELLS = 6  # of area; less is noise
MAX_BLOBS = 32  # the largest, which bounds the work in rain
WEAK_CONTRAST = 0.7  # of the least contrast, that is enough for a cell beside a sure one
COVERED_SHARE = 0.3  # of a blob's cells; when an actor covers so many, the rest may be its shadow
GLINT_SHARE = 0.9  # of a blob's cells, that are brighter than the empty scene
MOVING_SHARE = 0.02  # of a blob's cells, that must have changed since the picture before
MIN_MOVING_CELLS = 2  # since one is noise
MAX_MOVING_CELLS = 12  # since a large body may move only a hand

# A change of light leaves the pattern as it was, or has a soft outline.
SAME_PATTERN = 0.8  # the agreement of edges; unrelated pictures agree at about 0.4
SHARP_EDGE = 0.65  # the least slope of an outline, over the least contrast
SHARP_SHARE = 0.3  # of the blob's side, that must be so sharp

# Leaves are ragged, and only sway.
WIND_CELLS = 15, 60  # stirring nearby, in calm and in wind
MIN_FILL = 0.15, 0.43  # the share of a thing's cells that surely differ, in calm and in wind
SWAY_CELLS = 4  # how far a colour may have come by swaying
SWAY_MARGIN = 2.5  # in wind, a thing's share of new colours is so many times the share of its change that cancels out

# A web before an infrared lens is long, thin and out of focus.
STRAND_CELLS = 40  # the least length
STRAND_BODY = 0.024  # its width over its length, times the share of its change that is fine detail; people have more
INFRARED_LEVELS = 2.0  # of 255; the mean difference between red and blue in a picture that has no colour

GHOST_EDGE = 0.6  # the outline's strength in the picture, over that in the empty scene

# A ghost is the place of something that was taken for part of the empty scene and has left.
Nature = Literal["thing", "light", "rustle", "ghost"]
Bounds = tuple[int, int, int, int]  # left, top, right, bottom, in cells
Window = tuple[slice, slice]


@dataclass(frozen=True)
class Blob:
    nature: Nature
    bounds: Bounds
    cells: Mask  # within the bounds
    area: int
    moving: bool
    glint: bool  # it only brightens the picture, as rain and moths do near a lamp

    @property
    def box(self) -> Corners:
        return np.asarray(np.array(self.bounds) / grid.SIDES)

    def lies_in(self, cells: Mask) -> bool:
        """Enough of it that the rest may be their shadow."""
        covered = np.count_nonzero(cells[window(self.bounds)] & self.cells)
        return bool(covered > COVERED_SHARE * np.count_nonzero(self.cells))


def window(bounds: Bounds, margin: int = 0) -> Window:
    left, top, right, bottom = bounds
    return slice(max(0, top - margin), bottom + margin), slice(max(0, left - margin), right + margin)


def cells_of(blobs: Iterable[Blob]) -> Mask:
    cells = grid.nothing()
    for blob in blobs:
        cells[window(blob.bounds)] |= blob.cells
    return cells


def find_blobs(difference: Difference, moved: Mask) -> list[Blob]:
    if np.count_nonzero(difference.changed) < MIN_CELLS:
        return []
    # Weaker cells beside a sure one belong to it, which keeps a body in one piece.
    likely = grid.grow(difference.changed, 2) & grid.above(difference.excess, WEAK_CONTRAST * difference.floor)
    count, labels = cv2.connectedComponents(grid.grow(likely).view(np.uint8))
    areas = np.bincount(labels[difference.changed], minlength=count)
    blobs = []
    for label in np.argsort(-areas)[: min(MAX_BLOBS, np.count_nonzero(areas >= MIN_CELLS))]:
        whole = labels == int(label)
        left, top, width, height = cv2.boundingRect(whole.view(np.uint8))
        bounds, area = (left, top, left + width, top + height), int(areas[label])
        around = window(bounds, SWAY_CELLS)
        cells = whole[around].copy()
        needed = min(max(MIN_MOVING_CELLS, MOVING_SHARE * area), MAX_MOVING_CELLS)
        moving = bool(np.count_nonzero(moved[around] & cells) >= needed)
        wind = float(np.interp(difference.wind[top + height // 2, left + width // 2], WIND_CELLS, (0, 1)))
        ragged = area / np.count_nonzero(cells) < np.interp(wind, (0, 1), MIN_FILL)
        own = cells & difference.changed[around]
        rustles = ragged or (wind > 0 and _only_sways(difference, around, own, wind))
        rustles = rustles or _is_a_strand(difference, around, cells, math.hypot(width, height))
        nature = "rustle" if rustles else _nature(difference, around, cells, area)
        brighter = grid.grey(difference.picture[around])[own] > grid.grey(difference.expected[around])[own]
        glint = bool(np.count_nonzero(brighter) / area > GLINT_SHARE)
        blobs.append(Blob(nature, bounds, whole[window(bounds)].copy(), area, moving, glint))
    return blobs


def pattern_agreement(now: tuple[Plane, Plane], was: tuple[Plane, Plane]) -> float:
    """Of two pictures' slopes: near 1 if they show the same edges, in whatever light."""
    shared = np.abs(now[0] * was[0] + now[1] * was[1]).sum()
    now_energy, was_energy = (float(np.vdot(x, x) + np.vdot(y, y)) for x, y in (now, was))
    return float(shared / (np.sqrt(now_energy * was_energy) + 1e-6))


def _only_sways(difference: Difference, around: Window, changed: Mask, wind: float) -> bool:
    picture, expected = difference.picture[around], difference.expected[around]
    # What only sways shows no colour that was not close by, and its differences cancel out.
    # So do two people who wrestle, but nothing stirs around them.
    novel = grid.excess_over(picture, expected, SWAY_CELLS)[changed] > difference.floor / 2
    cancelled = difference.rustle[around][changed].sum() / difference.excess[around][changed].sum()
    return bool(np.count_nonzero(novel) / novel.size < SWAY_MARGIN * wind * cancelled)


def _is_a_strand(difference: Difference, around: Window, cells: Mask, length: float) -> bool:
    picture, expected = difference.picture[around], difference.expected[around]
    if length < STRAND_CELLS or cv2.absdiff(picture[..., 0], picture[..., 2]).mean() > INFRARED_LEVELS:
        return False
    change = cv2.subtract(grid.grey(picture), grid.grey(expected), dtype=cv2.CV_32F)
    detail = change - cv2.GaussianBlur(change, (0, 0), 1)
    fine = np.linalg.norm(detail[cells]) / max(float(np.linalg.norm(change[cells])), 1)
    return bool(np.count_nonzero(cells) / length**2 * fine < STRAND_BODY)


def _nature(difference: Difference, around: Window, cells: Mask, area: int) -> Nature:
    picture, expected = difference.picture[around], difference.expected[around]
    now_x, now_y, was_x, was_y = (slope[cells] for colours in (picture, expected) for slope in grid.slopes(colours))
    sharp = np.count_nonzero(_length(now_x - was_x, now_y - was_y) > SHARP_EDGE * difference.floor)
    if sharp < SHARP_SHARE * area**0.5 or pattern_agreement((now_x, now_y), (was_x, was_y)) > SAME_PATTERN:
        return "light"
    outline = (~grid.erode(cells, 2))[cells]
    return "ghost" if _length(now_x, now_y) @ outline < GHOST_EDGE * (_length(was_x, was_y) @ outline) else "thing"


def _length(x: Plane, y: Plane) -> Plane:
    return np.asarray(np.sqrt(x * x + y * y))
