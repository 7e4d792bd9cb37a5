"""Compares a zone with an example without a model. A fixed camera shows the same edges in nearly any light."""

from itertools import product

import cv2
import numpy as np

from sensor.actors.exposure import brightened, gain_for
from sensor.core.arrays import quantile
from sensor.core.steps import Picture, Vector
from sensor.naming.observations import Flags

DARK_LEVEL = 16  # of 255; where the highlights are darker, edges are lost in noise
BLACK_LEVEL = 20  # is added before the logarithm, so that noise in the shadows makes no edges
FAINT_SLOPE = 0.02  # of the brightness in one cell; fainter edges count in proportion, and stronger ones by their root
PLAINNESS = 0.06  # counts as an edge in every cell, so that two plain surfaces agree
SHIFT_CELLS = 1  # by which an example may be off
CROP_SHIFT_CELLS = 3  # the same for a crop, which someone has cut by hand
CROP_SIZES = 0.85, 0.92, 1, 1.08, 1.17, 1.25, 1.38, 1.5  # of the zone's width or height, that a crop may have


class Pattern:
    """The edges and colours in a picture of a zone's box. Only the given cells of it count."""

    def __init__(self, picture: Picture, cells: Flags) -> None:
        self.edges = _edges(_lit_grey(picture), cells.shape) * cells[..., None]
        self.colours = _in_cells(picture, cells.shape)[cells]
        self.is_dark = quantile(self.colours, 0.99) < DARK_LEVEL


class ExamplePattern:
    """The same for an example, with its edges at each size that the zone may have in it."""

    def __init__(self, picture: Picture, cells: Flags, is_crop: bool) -> None:
        self._colours, self._plainness = _in_cells(picture, cells.shape)[cells], PLAINNESS**2 * cells.sum()
        sizes, shift = (CROP_SIZES, CROP_SHIFT_CELLS) if is_crop else ((1,), SHIFT_CELLS)
        grey, sides = _lit_grey(picture), [round(size * len(cells)) for size in sizes]
        border = (shift, shift), (shift, shift), (0, 0)
        self._edges = [np.pad(_edges(grey, shape), border) for shape in product(sides, sides)]
        weights = cells.astype(np.float32)
        self._lengths = [np.sqrt(_slid((each**2).sum(axis=2), weights) + self._plainness) for each in self._edges]

    def agreement(self, seen: Pattern) -> float:
        """Returns the cosine where the edges fit best: 1 for the same edges, and about 0 for unrelated ones."""
        places = zip(self._edges, self._lengths, strict=True)
        best = max(((_slid(edges, seen.edges) + self._plainness) / lengths).max() for edges, lengths in places)
        return float(best / np.sqrt((seen.edges**2).sum() + self._plainness))

    def colour_distance(self, seen: Pattern) -> float:
        """Returns the root mean square of the differences, in levels of 255."""
        return float(np.sqrt(np.mean((self._colours - seen.colours) ** 2)))


def _slid(larger: Vector, smaller: Vector) -> Vector:
    """Returns the dot product for each place of the one within the other."""
    return np.asarray(cv2.matchTemplate(larger, smaller, cv2.TM_CCORR), np.float32)


def _lit_grey(picture: Picture) -> Picture:
    return brightened(np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8), gain_for(picture))


def _in_cells(picture: Picture, shape: tuple[int, ...]) -> Vector:
    return np.asarray(cv2.resize(picture, shape, interpolation=cv2.INTER_AREA), np.float32)


def _edges(grey: Picture, shape: tuple[int, ...]) -> Vector:
    levels = np.log(_in_cells(grey, shape) + BLACK_LEVEL)
    slopes = np.dstack([cv2.Sobel(levels, cv2.CV_32F, *way, scale=1 / 8) for way in ((1, 0), (0, 1))])
    return np.asarray(slopes / np.sqrt(abs(slopes) + FAINT_SLOPE), np.float32)
