"""The coarse grid on which a camera's scene is watched. It has one size, whatever the picture's."""

import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from sensor.actors.boxes import EDGE, Corners, area
from sensor.config.zones import Polygon
from sensor.core.steps import Picture

WIDTH, HEIGHT = 160, 90  # cells
CELLS = WIDTH * HEIGHT
SIDES = np.array([WIDTH, HEIGHT, WIDTH, HEIGHT])
TILES_ACROSS, TILES_DOWN = 8, 6  # for telling how widely change is scattered
TILE_SHARE = 0.05  # of a tile's cells, that mark it
ZONE_SHARE = 0.1  # of a footprint or of a zone, whichever is smaller
FOOTLESS_AREA = 0.3  # of the picture; anything larger at its lower edge is at the lens, with its feet out of view
FOOTSTEPS = 5  # between two pictures, so that nobody jumps over a narrow zone

Plane = NDArray[Any]  # a number or a colour for each cell
Mask = NDArray[np.bool_]


def shrink(picture: Picture, width: int = WIDTH, height: int = HEIGHT) -> Plane:
    small: Plane = picture
    # OpenCV averages quickly only when it halves.
    while small.shape[1] >= 2 * width and small.shape[0] >= 2 * height:
        small = cv2.resize(small, (small.shape[1] // 2, small.shape[0] // 2))
    if small.shape[:2] != (height, width):
        small = cv2.resize(small, (width, height))
    return cv2.GaussianBlur(small, (3, 3), 0.6)


def nothing() -> Mask:
    return np.zeros((HEIGHT, WIDTH), np.bool_)


def under(box: Corners) -> tuple[slice, slice]:
    """The cells that a box touches; at least one."""
    x0, y0, x1, y1 = box.tolist()
    left, top = min(max(int(x0 * WIDTH), 0), WIDTH - 1), min(max(int(y0 * HEIGHT), 0), HEIGHT - 1)
    return slice(top, max(math.ceil(y1 * HEIGHT), top + 1)), slice(left, max(math.ceil(x1 * WIDTH), left + 1))


def covered_by(boxes: Iterable[Corners]) -> Mask:
    cells = nothing()
    for box in boxes:
        cells[under(box)] = True
    return cells


def box_of(cells: Mask) -> Corners:
    left, top, width, height = cv2.boundingRect(cells.view(np.uint8))
    return np.asarray(np.array([left, top, left + width, top + height]) / SIDES)


def share(cells: Mask, box: Corners) -> float:
    """How much of the box these cells fill."""
    inside = cells[under(box)]
    return float(np.count_nonzero(inside) / inside.size)


def grow(mask: Mask, cells: int = 1) -> Mask:
    return cv2.dilate(mask.view(np.uint8), square(cells)).view(np.bool_)


def erode(mask: Mask, cells: int = 1) -> Mask:
    return cv2.erode(mask.view(np.uint8), square(cells)).view(np.bool_)


@functools.cache
def square(radius: int) -> Plane:
    return np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)


def grey(colours: Plane) -> Plane:
    return cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)


def slopes(colours: Plane) -> tuple[Plane, Plane]:
    """The change of brightness from cell to cell, across and down."""
    plane = grey(colours)
    return cv2.Sobel(plane, cv2.CV_32F, 1, 0, scale=1 / 8), cv2.Sobel(plane, cv2.CV_32F, 0, 1, scale=1 / 8)


def excess_over(picture: Plane, reference: Plane, cells: int = 1) -> Plane:
    """How far each cell's colour lies outside those within `cells` of it in the reference."""
    above = cv2.subtract(picture, cv2.dilate(reference, square(cells)))
    below = cv2.subtract(cv2.erode(reference, square(cells)), picture)
    return largest_colour(cv2.max(above, below))


def largest_colour(colours: Plane) -> Plane:
    red, green, blue = cv2.split(colours)
    return cv2.max(cv2.max(red, green), blue)


def above(levels: Plane, limit: float) -> Mask:
    """Whole numbers are compared several times as fast."""
    return levels > int(limit)


def lies_within(picture: Plane, lowest: Plane, highest: Plane) -> bool:
    """OpenCV compares rows of single numbers three times as fast as colours."""
    inside = cv2.inRange(picture.reshape(HEIGHT, -1), lowest.reshape(HEIGHT, -1), highest.reshape(HEIGHT, -1))
    return cv2.countNonZero(inside) == inside.size


class Regions:
    """A camera's zones and masks, on the grid."""

    def __init__(self, zones: Mapping[str, Polygon], masks: Sequence[Polygon], only_zones: bool = False) -> None:
        self.only_zones = only_zones  # what happens outside the zones does not count
        self.visible = ~_filled(masks)
        self._masked = np.dstack([~self.visible] * 3).astype(np.uint8) * 255
        self.zones = {name: _filled([polygon]) & self.visible for name, polygon in zones.items()}
        self._areas = {name: int(np.count_nonzero(zone)) for name, zone in self.zones.items()}
        self._visible_tiles = max(1, _marked_tiles(self.visible))

    def zones_at(self, box: Corners, before: Corners | None = None, least: float = ZONE_SHARE) -> frozenset[str]:
        """Those that it stands in, or has crossed on its way from the box `before`."""
        if not self.zones or (area(box) > FOOTLESS_AREA and box[3] > 1 - EDGE):
            return frozenset()
        zones = self._under(box, least)
        if before is not None:
            on_the_way = (self._under(each, least) for each in np.linspace(before, box, FOOTSTEPS)[1:-1])
            zones |= frozenset[str]().union(*on_the_way) - self._under(before, least)
        return zones

    def _under(self, box: Corners, least: float) -> frozenset[str]:
        cells = under(_footprint(box))
        shared = {name: zone[cells] for name, zone in self.zones.items()}
        return frozenset(
            name for name, part in shared.items() if part.sum() > least * min(part.size, self._areas[name])
        )

    def bounds_around(self, reference: Plane, levels: int) -> tuple[Plane, Plane]:
        """The lowest and highest colours whose `excess_over` it is no more than `levels`. A masked cell may be any."""
        margin = self._masked | min(levels, 255)
        return cv2.subtract(cv2.erode(reference, square(1)), margin), cv2.add(cv2.dilate(reference, square(1)), margin)

    def spread(self, cells: Mask) -> float:
        """The share of the unmasked picture over which these cells are scattered."""
        return _marked_tiles(cells & self.visible) / self._visible_tiles


def _footprint(box: Corners) -> Corners:
    """The ground that it takes up: a standing person's feet, and the lower half of a car or of someone lying."""
    x0, y0, x1, y1 = box
    width, height = (x1 - x0) * WIDTH / HEIGHT, y1 - y0
    return np.array([x0, y1 - min(width * width / max(height, 1e-6), height) / 2, x1, y1])


def _marked_tiles(cells: Mask) -> int:
    if np.count_nonzero(cells) < TILE_SHARE * CELLS / (TILES_ACROSS * TILES_DOWN):
        return 0
    shares = cv2.resize(cells.astype(np.float32), (TILES_ACROSS, TILES_DOWN), interpolation=cv2.INTER_AREA)
    return int(np.count_nonzero(shares > TILE_SHARE))


def _filled(polygons: Sequence[Polygon]) -> Mask:
    cells = np.zeros((HEIGHT, WIDTH), np.uint8)
    for polygon in polygons:  # one at a time, or their overlaps would be holes
        corners = np.minimum(np.array(polygon) * (WIDTH, HEIGHT), (WIDTH - 1, HEIGHT - 1))
        cv2.fillPoly(cells, [corners.astype(np.int32)], 1)
    return cells.view(np.bool_)
