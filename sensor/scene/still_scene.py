"""Keeps a camera's scene as it was when it last kept still, and finds the patches that have changed and come to rest.

It is finer than the grid on which motion is watched, since things are smaller than those who carry them.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from sensor.actors import grid
from sensor.actors.background import in_light_of, least_contrast
from sensor.actors.blobs import Bounds, Window, window
from sensor.actors.boxes import Corners
from sensor.actors.grid import Mask, Plane
from sensor.core.arrays import quantile
from sensor.core.steps import Picture

WIDTH, HEIGHT = 320, 240  # pixels, whatever the picture's
SIDES = np.array([WIDTH, HEIGHT, WIDTH, HEIGHT])
CONTRAST = 1.5  # times the least that is motion, since a codec repaints edges at this size
STILL_SECONDS = 1.0  # without change, after which a pixel is at rest
LEARN_SECONDS = 8.0  # in which the scene takes up most of a change that is too faint to count
WIDE_SHARE = 0.25  # of the picture; when so much has changed for good, the scene is learnt again

MIN_PIXELS = 6  # of a patch; fewer are noise
MAX_PATCHES = 16  # the largest, which bounds the work in rain
MARGIN = 6  # pixels around a patch, that show its backdrop
CORE_SHARE = 0.4  # of a change's contrast; what is fainter is its shadow or its reflection
STILL_SHARE = 0.85  # of a patch's pixels and of those around it, that must be at rest
KNOWN_SHARE = 0.85  # of those around it, that must have been learnt


@dataclass(frozen=True)
class Patch:
    """A connected part of the picture that differs from the still scene, and is at rest."""

    bounds: Bounds
    # These three are of its bounds with MARGIN around them.
    cells: Mask
    before: Plane  # in the light of now
    after: Plane
    floor: float  # the least difference that means anything
    seen_for: float  # seconds in all for which it was seen as before
    changed_at: float  # when it last was
    rested_at: float
    whole: bool  # the scene around it is known, so it is not just a part of something

    @property
    def box(self) -> Corners:
        return np.asarray(np.array(self.bounds) / SIDES)

    @property
    def window(self) -> Window:
        return window(self.bounds, MARGIN)


def covered_by(boxes: Iterable[Corners]) -> Mask:
    pixels = np.zeros((HEIGHT, WIDTH), np.bool_)
    for box in boxes:
        left, top, right, bottom = (box.clip(0, 1) * SIDES).round().astype(int).tolist()
        pixels[top:bottom, left:right] = True
    return pixels


def enlarged(cells: Mask, size: tuple[int, ...] = (WIDTH, HEIGHT)) -> Mask:
    return cv2.resize(cells.view(np.uint8), size, interpolation=cv2.INTER_NEAREST).view(np.bool_)


class StillScene:
    def __init__(self, picture: Picture, time: float) -> None:
        self.picture = grid.shrink(picture, WIDTH, HEIGHT)  # the newest
        self.photo = picture.copy()  # the still scene at the picture's own size, for people to look at
        self.known = covered_by([])  # it has been seen at rest, with nobody in front
        self.seen_for: Plane = np.zeros((HEIGHT, WIDTH), np.float32)  # seconds in all, as it is known
        self._colours: Plane = self.picture.astype(np.float32)
        self.resume(time)

    def resume(self, time: float) -> None:
        """Goes on after a break, with times that have nothing to do with those before."""
        self.time = time
        self._moved_at, self._same_at = np.full((2, HEIGHT, WIDTH), time)

    def look(self, full: Picture, time: float, hidden: Mask, strictness: float) -> list[Patch]:
        """Takes a picture whose `hidden` pixels do not show the scene. A patch returns until it is accepted."""
        previous, picture, seconds = self.picture, grid.shrink(full, WIDTH, HEIGHT), time - self.time
        self.picture, self.time = picture, time
        expected = in_light_of(picture, cv2.convertScaleAbs(self._colours), self.known & ~hidden)
        signed = cv2.subtract(grid.grey(picture), grid.grey(expected), dtype=cv2.CV_32F)
        floor = strictness * CONTRAST * least_contrast(picture, signed)
        np.putmask(self._moved_at, grid.above(_excess(picture, previous), floor), time)
        still = self._moved_at <= time - STILL_SECONDS
        shown, sure = still & ~hidden, grid.above(_excess(picture, expected), floor) & self.known
        if np.count_nonzero(sure & shown) > WIDE_SHARE * sure.size:
            self.known[:] = sure[:] = False
        contrast = grid.largest_colour(cv2.absdiff(picture, expected))
        differs = grid.grow(sure, 2) & grid.above(contrast, floor) & self.known
        known, calm = self.known.copy(), still | hidden
        self._learn(full, expected, shown, ~grid.grow(differs), seconds)
        patches = []
        for bounds, cells in _parts(_cores(contrast, differs)):
            around = window(bounds, MARGIN)
            ring = grid.grow(cells, 3) & ~cells
            at_rest = still[around][cells].mean() >= STILL_SHARE and calm[around][ring].mean() >= STILL_SHARE
            if at_rest and not hidden[around][cells].any():
                seen_for, changed_at = (quantile(each[around][cells], 0.5) for each in (self.seen_for, self._same_at))
                rested_at = quantile(self._moved_at[around][cells], STILL_SHARE)
                whole = bool(known[around][ring].mean() >= KNOWN_SHARE)
                before, after = expected[around], picture[around]
                patches.append(Patch(bounds, cells, before, after, floor, seen_for, changed_at, rested_at, whole))
        return patches

    def accept(self, patch: Patch, full: Picture, seen_for: float) -> None:
        """Makes a patch of the newest picture part of the still scene."""
        pixels = covered_by([])
        pixels[patch.window] = grid.grow(patch.cells, 2)
        self._colours[pixels], self.seen_for[pixels] = self.picture[pixels], seen_for
        self._photograph(full, pixels)

    def _learn(self, full: Picture, expected: Plane, shown: Mask, same: Mask, seconds: float) -> None:
        """Pixels that differ or are hidden follow only the light."""
        new, confirmed = shown & ~self.known, shown & grid.erode(same, 2)
        self._colours = cv2.copyTo(self.picture, new.view(np.uint8), expected.copy()).astype(np.float32)
        cv2.accumulateWeighted(self.picture, self._colours, min(1.0, seconds / LEARN_SECONDS), confirmed.view(np.uint8))
        np.putmask(self._same_at, same, self.time)
        np.add(self.seen_for, seconds, out=self.seen_for, where=confirmed)
        np.putmask(self.seen_for, new, STILL_SECONDS)
        self._photograph(full, new | confirmed)
        self.known |= new

    def _photograph(self, full: Picture, pixels: Mask) -> None:
        size = full.shape[1::-1]
        if self.photo.shape != full.shape:
            self.photo = np.asarray(cv2.resize(self.photo, size), np.uint8)
        cv2.copyTo(full, enlarged(pixels, size).view(np.uint8), self.photo)


def _parts(pixels: Mask) -> Iterator[tuple[Bounds, Mask]]:
    """Yields the largest connected parts, each with its pixels in its bounds and the margin around them."""
    if np.count_nonzero(pixels) < MIN_PIXELS:
        return
    count, labels, stats, _ = cv2.connectedComponentsWithStats(grid.grow(pixels).view(np.uint8))
    areas = np.bincount(labels[pixels], minlength=count)
    for label in np.argsort(-areas)[: min(MAX_PATCHES, np.count_nonzero(areas >= MIN_PIXELS))]:
        left, top, width, height = stats[label, :4].tolist()
        around = window(bounds := (left, top, left + width, top + height), MARGIN)
        yield bounds, (labels[around] == label) & pixels[around]


def _cores(contrast: Plane, differs: Mask) -> Mask:
    """Returns the stronger pixels of each change."""
    cores = covered_by([])
    for bounds, cells in _parts(differs):
        levels = contrast[around := window(bounds, MARGIN)]
        cores[around] |= cells & (levels > CORE_SHARE * quantile(levels[cells], 0.9))
    return cores


def _excess(first: Plane, second: Plane) -> Plane:
    """Returns how far two pictures differ beyond a shift of one pixel, whichever of them has the detail."""
    return cv2.max(grid.excess_over(first, second), grid.excess_over(second, first))
