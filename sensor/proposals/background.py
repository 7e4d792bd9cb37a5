"""A camera's empty scene, and where a picture differs from it."""

from dataclasses import dataclass

import numpy as np

from sensor.proposals import grid
from sensor.proposals.grid import Colours, Mask, Plane

MIN_CONTRAST = 0.085  # of the picture's bright level, so that a dim picture is treated like a bright one
MIN_LEVELS = 5.0
NOISE_MARGIN = 3.5  # times the median difference
RUSTLE_MARGIN = 2.0
RUSTLE_CELLS = 13
UNREST_MARGIN = 1.5
LEARN_SECONDS = 4.0
UNREST_RISE_SECONDS = 1.0
UNREST_FALL_SECONDS = 60.0

SAMPLE = np.s_[..., 2::5, 2::5]


@dataclass(frozen=True)
class Difference:
    """Between a picture and a reference, beyond what the light explains."""

    expected: Colours  # the reference in the picture's light
    excess: Plane  # how far each cell lies outside the colours around it in the reference
    floor: float  # the least excess that means anything
    rustle: Plane  # the part of the difference that cancels out nearby
    changed: Mask


def compare(picture: Colours, reference: Colours, caution: float, unrest: Plane, visible: Mask) -> Difference:
    expected = _relit(reference, picture, visible)
    # Matching any neighbour is enough, which forgives a shaking mount and the edges of compressed video.
    excess = excess_over(picture, expected, 1)
    signed = grid.brightness(picture - expected)
    bright = _quantile(picture[1][SAMPLE], 0.9)
    noise = _quantile(np.abs(signed[SAMPLE]), 0.25) * 2
    floor = caution * max(MIN_LEVELS, MIN_CONTRAST * bright, min(NOISE_MARGIN * noise, 0.25 * bright))
    # Leaves, water and digits darken some cells and brighten the next. A body changes its cells the same way.
    rustle = grid.local_mean(np.abs(signed), RUSTLE_CELLS) - np.abs(grid.local_mean(signed, RUSTLE_CELLS))
    limit = np.maximum(floor, caution * np.maximum(RUSTLE_MARGIN * rustle, UNREST_MARGIN * unrest))
    return Difference(expected, excess, floor, rustle, (excess > limit) & visible)


def excess_over(picture: Colours, reference: Colours, cells: int) -> Plane:
    """How far each cell lies outside the colours within `cells` of it in the reference."""
    nearest = np.minimum(
        np.maximum(picture, grid.lowest_nearby(reference, cells)), grid.highest_nearby(reference, cells)
    )
    return np.asarray(np.abs(picture - nearest).max(axis=0), np.float32)


class Background:
    def __init__(self, picture: Colours) -> None:
        self.colours = picture.copy()
        self.unrest: Plane = np.zeros(picture.shape[1:], np.float32)  # the excess that each cell shows when empty

    def learn(self, picture: Colours, difference: Difference, empty: Mask, seconds: float) -> None:
        """Cells that something covers follow only the light."""
        target = difference.expected + (picture - difference.expected) * empty
        self.colours += _share(seconds, LEARN_SECONDS) * (target - self.colours)
        gap = (grid.highest_nearby(difference.excess) - self.unrest) * empty
        self.unrest += np.maximum(
            gap * _share(seconds, UNREST_RISE_SECONDS), gap * _share(seconds, UNREST_FALL_SECONDS)
        )

    def absorb(self, picture: Colours, difference: Difference, cells: Mask) -> None:
        """Takes these cells for empty as they are now."""
        self.colours = np.where(cells, picture, difference.expected)


def _relit(reference: Colours, picture: Colours, visible: Mask) -> Colours:
    """Fits a gain and an offset for each colour, on the cells that agree best."""
    seen = visible[SAMPLE] if visible[SAMPLE].any() else ~visible[SAMPLE]
    old, new = reference[SAMPLE][:, seen], picture[SAMPLE][:, seen]
    middle = old.shape[1] // 2
    ratio = np.partition((new + 8) / (old + 8), middle)[:, middle : middle + 1]
    gain, offset = ratio, 8 * (ratio - 1)
    for _ in range(2):
        best = np.abs(new - gain * old - offset).sum(axis=0).argsort()[: middle + middle // 3 + 1]
        x, y = old[:, best], new[:, best]
        x_mean, y_mean = x.mean(axis=1, keepdims=True), y.mean(axis=1, keepdims=True)
        x, y = x - x_mean, y - y_mean
        prior = 100.0 * len(best)  # a flat scene cannot tell gain from offset
        gain = ((x * y).sum(axis=1, keepdims=True) + prior * ratio) / ((x * x).sum(axis=1, keepdims=True) + prior)
        offset = y_mean - gain * x_mean
    return np.asarray(np.clip(gain[..., None] * reference + offset[..., None], 0, 255), np.float32)


def _quantile(values: Plane, share: float) -> float:
    rank = int(share * values.size)
    return float(np.partition(values.ravel(), rank)[rank])


def _share(seconds: float, time_constant: float) -> float:
    return min(1.0, seconds / time_constant)
