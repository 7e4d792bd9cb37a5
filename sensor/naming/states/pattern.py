"""Compares two pictures of a zone without a model. A fixed camera shows the same edges in nearly any light."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from sensor.actors.exposure import brightened, gain_for
from sensor.core.arrays import quantile, unit
from sensor.core.steps import Picture, Vector
from sensor.naming.observations import Flags

DARK_LEVEL = 16  # of 255; where the highlights are darker, edges are lost in noise
BLACK_LEVEL = 20  # is added before the logarithm, so that noise in the shadows makes no edges
FAINT_SLOPE = 0.02  # of the brightness in one cell; fainter edges count in proportion, and stronger ones by their root
PLAINNESS = 0.06  # counts as an edge in every cell, so that two plain surfaces agree
SHIFT = 0.03  # of a zone's side, by which an example may be off


class Pattern(NamedTuple):
    edges: Vector  # a unit vector, or one for each shift
    colours: Vector  # of the cells
    is_dark: bool

    @classmethod
    def of(cls, picture: Picture, cells: Flags, shifted: bool = False) -> "Pattern":
        """Takes the picture of a zone's box, and the cells of it that count."""
        colours, grey = _in_cells(picture, cells), cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        lit, steps = brightened(np.asarray(grey, np.uint8), gain_for(picture)), (-SHIFT, 0, SHIFT) if shifted else (0,)
        edges = [_edges(_moved(lit, across, down), cells) for across, down in product(steps, steps)]
        return cls(np.stack(edges), colours[cells], quantile(colours, 0.99) < DARK_LEVEL)

    def agreement(self, other: "Pattern") -> float:
        """Returns 1 for the same edges, and about 0 for unrelated ones."""
        return float((self.edges @ other.edges.T).max())

    def colour_distance(self, other: "Pattern") -> float:
        """Returns the root mean square of the differences, in levels of 255."""
        return float(np.sqrt(np.mean((self.colours - other.colours) ** 2)))


def _in_cells(picture: Picture, cells: Flags) -> Vector:
    return np.asarray(cv2.resize(picture, cells.shape, interpolation=cv2.INTER_AREA), np.float32)


def _moved(picture: Picture, across: float, down: float) -> Picture:
    side = len(picture)
    move = np.array([[1, 0, across * side], [0, 1, down * side]], np.float32)
    return np.asarray(cv2.warpAffine(picture, move, (side, side), borderMode=cv2.BORDER_REPLICATE), np.uint8)


def _edges(grey: Picture, cells: Flags) -> Vector:
    levels = np.log(_in_cells(grey, cells) + BLACK_LEVEL)
    slopes = np.concatenate([cv2.Sobel(levels, cv2.CV_32F, *way, scale=1 / 8)[cells] for way in ((1, 0), (0, 1))])
    evened = slopes / np.sqrt(abs(slopes) + FAINT_SLOPE)
    return unit(np.append(evened, PLAINNESS * np.sqrt(cells.sum())).astype(np.float32))
