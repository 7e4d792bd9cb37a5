"""Tells whether two pictures of one place differ by a thing or by light, and in which of them the thing is."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from sensor.actors import grid
from sensor.actors.blobs import Bounds, Window, window
from sensor.actors.grid import Mask, Plane
from sensor.core.arrays import quantile
from sensor.scene.still_scene import MARGIN, Patch

DARK_LEVEL = 12  # of 255, added before a logarithm, or the noise of dark pixels would outweigh all else

# A thing is all of these:
MIN_CONTRAST = 1.5  # times the least difference that counts
MIN_WEIGHT = 50  # its pixels times that, so a small thing must stand out more
MIN_FILL = 0.4  # of its bounds; what a codec repaints is ragged
MIN_SHARPNESS = 0.17  # of its contrast, by which its outline changes from one pixel to the next
QUIET_AROUND = 0.4  # of that sharpness, the most by which the edges around it change
OWN_OUTLINE = 0.66, 1.2  # its outline's strength, over the change there; with more, both pictures have that edge

# Light leaves the pattern of a surface as it was, and so is any of these:
SAME_PATTERN = 0.5  # the agreement of edges before and after
MIN_INNER_PIXELS = 30  # that it takes to tell a pattern inside the outline
PLAIN_SLOPE = 0.025  # in logarithms; where no more of a pattern has come or gone, only the colour can tell
PLAIN_PIXELS = 150  # inside the outline; a smaller thing need not show a pattern
LIGHT_GAIN, LIGHT_TINT = 1.0, 0.35  # in logarithms: the most that light changes brightness, and one colour over another

# Of the edges that a thing has added to its place:
THERE = 0.35  # so many of them show that it is still there
BARE = 0.6  # the place is bare if it has gained less, of any shape


def change_in(patch: Patch) -> Literal["left", "taken"] | None:
    """Returns what has happened to a thing in this patch, or None if it shows no thing."""
    cells, (left, top, right, bottom) = patch.cells, patch.bounds
    pixels, contrast = (
        np.count_nonzero(cells),
        quantile(cv2.absdiff(patch.after, patch.before)[cells].max(axis=1), 0.75),
    )
    if pixels < MIN_FILL * (right - left - 2) * (bottom - top - 2):
        return None
    if contrast < max(MIN_CONTRAST, MIN_WEIGHT / pixels) * patch.floor or is_light(patch):
        return None
    filled, after = _filled(cells), _slopes(patch.after)
    outline, change = grid.grow(filled) & ~grid.erode(filled), after - _slopes(patch.before)
    steepest = cv2.dilate(np.hypot(change[..., :3], change[..., 3:]).max(axis=2), grid.square(1))
    edge, around = quantile(steepest[outline], 0.5), ~grid.grow(filled, 3)
    if edge < MIN_SHARPNESS * contrast or (around.any() and quantile(steepest[around], 0.75) > QUIET_AROUND * edge):
        return None
    across = _across_hull(cells)
    new = _share(*((each * across).reshape(-1, 2, 3).sum(axis=1) for each in (after, change)))
    least, most = OWN_OUTLINE
    return "left" if least < new < most else "taken" if least < 1 - new < most else None


@dataclass(frozen=True)
class Appearance:
    """The edges that a thing has added to its place, in a form that does not depend on the light."""

    bounds: Bounds
    near: Mask
    backdrop: Plane
    added: Plane

    @classmethod
    def of(cls, patch: Patch) -> "Appearance":
        near = grid.grow(patch.cells)
        backdrop, after = (_slopes(_logarithm(each))[near] for each in (patch.before, patch.after))
        return cls(patch.bounds, near, backdrop, after - backdrop)

    @property
    def window(self) -> Window:
        return window(self.bounds, MARGIN)

    def is_in(self, picture: Plane) -> bool:
        return _share(self._added_in(picture), self.added) > THERE

    def has_left(self, picture: Plane) -> bool:
        """Whether its place shows the backdrop again, and not something that hides it."""
        bare = np.linalg.norm(self._added_in(picture)) < BARE * np.linalg.norm(self.added)
        return bool(bare) and not self.is_in(picture)

    def _added_in(self, picture: Plane) -> Plane:
        return np.asarray(_slopes(_logarithm(picture[self.window]))[self.near] - self.backdrop)


def is_light(patch: Patch) -> bool:
    """Whether the patch shows the same surface, brighter or darker."""
    after, before = _logarithm(patch.after), _logarithm(patch.before)
    now, was, inner = _slopes(after), _slopes(before), grid.erode(patch.cells, 2)
    inner_pixels = np.count_nonzero(inner)
    part = inner if inner_pixels >= MIN_INNER_PIXELS else patch.cells
    if np.vdot(now[part], was[part]) > SAME_PATTERN * np.linalg.norm(now[part]) * np.linalg.norm(was[part]):
        return True
    if inner_pixels < PLAIN_PIXELS or np.abs(now - was)[inner].mean() > PLAIN_SLOPE:
        return False
    gains = np.median((after - before)[inner], axis=0)
    return bool(abs(gains.mean()) < LIGHT_GAIN and np.ptp(gains) < LIGHT_TINT)


def _slopes(colours: Plane) -> Plane:
    """Returns each colour's change from pixel to pixel, across and down, as six numbers a pixel."""
    return np.dstack([cv2.Sobel(colours, cv2.CV_32F, across, 1 - across, scale=1 / 8) for across in (1, 0)])


def _logarithm(colours: Plane) -> Plane:
    """In logarithms a change of light only adds a number, and leaves the slopes as they were."""
    return np.asarray(np.log(colours.astype(np.float32) + DARK_LEVEL))


def _filled(cells: Mask) -> Mask:
    closed = grid.erode(grid.grow(cells)).view(np.uint8)
    contours, _ = cv2.findContours(closed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(closed, contours, -1, 1, cv2.FILLED).view(np.bool_)


def _across_hull(cells: Mask) -> Plane:
    """Returns weights for slopes, that keep only those which cross the hull around these cells.

    Where a thing has its backdrop's colour, the cells have notches, whose edges are the backdrop's.
    """
    hull = cv2.fillConvexPoly(
        np.zeros(cells.shape, np.uint8), cv2.convexHull(cv2.findNonZero(cells.view(np.uint8))), 255
    )
    return np.repeat(_slopes(cv2.blur(hull, (3, 3))), 3, axis=2)


def _share(part: Plane, whole: Plane) -> float:
    """Returns how much of the slopes `whole` is found in the slopes `part`."""
    return float(np.vdot(part, whole) / (np.vdot(whole, whole) + 1e-9))
