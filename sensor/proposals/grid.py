"""The coarse grid on which a camera's scene is watched. It has one size, whatever the picture's."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from sensor.config.zones import Polygon
from sensor.steps import Picture

WIDTH, HEIGHT = 160, 90
CELLS = WIDTH * HEIGHT

Colours = NDArray[np.float32]  # RGB × HEIGHT × WIDTH
Plane = NDArray[np.float32]  # HEIGHT × WIDTH
Mask = NDArray[np.bool_]


def shrink(picture: Picture) -> Colours:
    small: cv2.typing.MatLike = picture
    # OpenCV averages quickly only when it halves.
    while small.shape[1] >= 2 * WIDTH and small.shape[0] >= 2 * HEIGHT:
        small = cv2.resize(small, (small.shape[1] // 2, small.shape[0] // 2), interpolation=cv2.INTER_LINEAR)
    small = cv2.GaussianBlur(cv2.resize(small, (WIDTH, HEIGHT)), (3, 3), 0.6)
    return np.array(cv2.split(small), np.float32)


def grow(mask: Mask, cells: int = 1) -> Mask:
    return np.asarray(cv2.dilate(mask.view(np.uint8), _square(cells))).view(np.bool_)


def erode(mask: Mask, cells: int = 1) -> Mask:
    return np.asarray(cv2.erode(mask.view(np.uint8), _square(cells))).view(np.bool_)


def highest_nearby(values: Plane, cells: int = 1) -> Plane:
    """Of a plane, or of each of several."""
    return np.asarray(cv2.dilate(values.reshape(-1, WIDTH), _square(cells)), np.float32).reshape(values.shape)


def lowest_nearby(values: Plane, cells: int = 1) -> Plane:
    return np.asarray(cv2.erode(values.reshape(-1, WIDTH), _square(cells)), np.float32).reshape(values.shape)


def local_mean(plane: Plane, side: int) -> Plane:
    return np.asarray(cv2.blur(plane, (side, side)), np.float32)


def brightness(colours: Colours) -> Plane:
    return np.asarray(0.3 * colours[0] + 0.59 * colours[1] + 0.11 * colours[2], np.float32)


def slopes(plane: Plane) -> tuple[Plane, Plane]:
    """Change a cell, across and down."""
    across, down = (cv2.Sobel(plane, cv2.CV_32F, dx, 1 - dx, scale=1 / 8) for dx in (1, 0))
    return np.asarray(across, np.float32), np.asarray(down, np.float32)


class Regions:
    """A camera's zones and masks, on the grid."""

    def __init__(self, zones: Mapping[str, Polygon], masks: Sequence[Polygon]) -> None:
        self.visible = ~_filled(masks)
        self.zones = {name: _filled([polygon]) & self.visible for name, polygon in zones.items()}


def _filled(polygons: Sequence[Polygon]) -> Mask:
    cells = np.zeros((HEIGHT, WIDTH), np.uint8)
    for polygon in polygons:  # one at a time, or their overlaps would be holes
        corners = np.minimum(np.array(polygon) * (WIDTH, HEIGHT), (WIDTH - 1, HEIGHT - 1))
        cv2.fillPoly(cells, [corners.astype(np.int32)], 1)
    return cells.view(np.bool_)


def _square(radius: int) -> NDArray[np.uint8]:
    return np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)
