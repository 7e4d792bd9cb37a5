"""A camera's empty scene, and where a picture differs from it."""

from dataclasses import dataclass

import cv2
import numpy as np

from sensor.actors import grid
from sensor.actors.grid import Mask, Plane
from sensor.core.arrays import quantile

# A cell has changed when it differs by more than all of these:
MIN_CONTRAST = 0.085  # of the picture's bright level, so that a dim picture is treated like a bright one
MIN_LEVELS = 5.0  # of 255, however dark the picture is
NOISE_MARGIN = 4.0  # times the picture's noise
RUSTLE_MARGIN = 2.0  # times the change that cancels out around it

RUSTLE_WINDOW = 13, 13  # cells, in which brighter and darker ones cancel out
WIND_WINDOW = 41, 41  # cells, in which those that stir are counted
WIND_RISE_SECONDS = 1.0  # in which a gust is learnt
WIND_FALL_SECONDS = 20.0  # and forgotten, slowly, since the next will follow
LEARN_SECONDS = 4.0  # in which the empty scene takes up most of a change where nothing is

CLIPPED_LEVEL = 250  # of 255; anything brighter has lost its colour
AGREEING_SHARE = 0.67  # of the cells, that the light is fitted to; the rest may show actors
MIN_LIGHT_CELLS = 8  # twice the four terms that are fitted for each colour

SAMPLE = np.s_[2::6, 2::6]  # cells enough to tell the light and the noise
BESIDE_SAMPLE = np.s_[4::6, 2::6]
NO_RUSTLE: Plane = np.zeros((grid.HEIGHT, grid.WIDTH), np.float32)
LIGHT_PRIOR = np.diag([30.0, 30.0, 30.0, 0.001])  # for each cell; a flat or grey scene cannot tell the terms apart
SAME_LIGHT = np.eye(4, 3)


@dataclass(frozen=True)
class Difference:
    """Between a picture and the empty scene, beyond what the light explains."""

    picture: Plane
    expected: Plane  # the empty scene in the picture's light
    excess: Plane  # matching any neighbour is enough, which forgives a shaking mount
    motion: Plane  # the excess over the previous picture
    floor: float  # the least excess that means anything
    rustle: Plane  # the part of the difference that cancels out nearby, if any cell has changed
    wind: Plane  # how many cells stir around each, now or lately
    changed: Mask


class Background:
    def __init__(self, picture: Plane) -> None:
        self._colours: Plane = picture.astype(np.float32)
        self._wind: Plane = np.zeros(picture.shape[:2], np.float32)

    def compare(self, picture: Plane, previous: Plane, visible: Mask, strictness: float) -> Difference:
        expected = in_light_of(picture, cv2.convertScaleAbs(self._colours), visible)
        excess = grid.excess_over(picture, expected)
        signed = cv2.subtract(grid.grey(picture), grid.grey(expected), dtype=cv2.CV_32F)
        floor = strictness * least_contrast(picture, signed)
        motion = grid.excess_over(picture, previous)
        changed, rustle, wind = grid.above(excess, floor) & visible, NO_RUSTLE, self._wind
        stirring = grid.above(cv2.min(excess, motion), floor / 2) & visible
        if np.count_nonzero(changed):
            # Leaves, water and digits darken some cells and brighten the next. A body changes its cells the same way.
            rustle = cv2.blur(np.abs(signed), RUSTLE_WINDOW) - np.abs(cv2.blur(signed, RUSTLE_WINDOW))
            changed &= excess > strictness * RUSTLE_MARGIN * rustle
            stirring &= ~grid.grow(changed)
        if np.count_nonzero(stirring):
            wind = cv2.max(cv2.boxFilter(stirring.view(np.uint8), cv2.CV_32F, WIND_WINDOW, normalize=False), wind)
        return Difference(picture, expected, excess, motion, floor, rustle, wind, changed)

    def learn(self, difference: Difference, empty: Mask, seconds: float) -> None:
        """Cells that something covers follow only the light."""
        cv2.accumulateWeighted(_blend(difference, empty), self._colours, _share(seconds, LEARN_SECONDS))
        risen = self._wind + _share(seconds, WIND_RISE_SECONDS) * (difference.wind - self._wind)
        self._wind = risen * (1 - _share(seconds, WIND_FALL_SECONDS))

    def absorb(self, difference: Difference, cells: Mask) -> None:
        """Takes these cells for empty as they are now."""
        self._colours = _blend(difference, cells).astype(np.float32)


def in_light_of(picture: Plane, reference: Plane, visible: Mask) -> Plane:
    """Returns the reference as it would look in the picture's light, which is judged by the `visible` cells."""
    expected = cv2.transform(reference, _fit_light(reference, picture, visible))
    # What was too bright to see may be anything bright.
    return cv2.copyTo(cv2.max(expected, picture), (reference >= CLIPPED_LEVEL).view(np.uint8), expected)


def least_contrast(picture: Plane, signed: Plane) -> float:
    """Returns the least change that means anything in a picture whose brightness is off by `signed`."""
    noise = quantile(np.abs(signed[SAMPLE] - signed[BESIDE_SAMPLE]), 0.5)
    return max(MIN_LEVELS, MIN_CONTRAST * quantile(picture[SAMPLE], 0.9), NOISE_MARGIN * noise)


def _blend(difference: Difference, from_picture: Mask) -> Plane:
    return cv2.copyTo(difference.picture, from_picture.view(np.uint8), difference.expected.copy())


def _fit_light(reference: Plane, picture: Plane, visible: Mask) -> Plane:
    """The affine map of colours that fits most cells. It covers exposure, white balance and night mode."""
    was, now = reference[SAMPLE].copy(), picture[SAMPLE].copy()
    usable = (visible[SAMPLE] & (grid.grey(cv2.max(was, now)) < CLIPPED_LEVEL)).ravel()
    if np.count_nonzero(usable) < MIN_LIGHT_CELLS:
        return np.eye(3, 4, dtype=np.float32)
    new, colours = (each.reshape(-1, 3).compress(usable, axis=0).astype(np.float64) for each in (now, was))
    old = np.ones((len(new), 4))
    old[:, :3] = colours
    gains = np.partition((new + 1) / (colours + 1), len(new) // 2, axis=0)[len(new) // 2]
    light = guess = SAME_LIGHT * gains
    prior = LIGHT_PRIOR * len(new)
    for _ in range(2):
        best = (np.abs(new - old @ light) @ np.ones(3)).argsort()[: round(AGREEING_SHARE * len(new))]
        agreeing = old.take(best, axis=0)
        light = np.linalg.solve(agreeing.T @ agreeing + prior, agreeing.T @ new.take(best, axis=0) + prior @ guess)
    return np.ascontiguousarray(light.T)


def _share(seconds: float, time_constant: float) -> float:
    return min(1.0, seconds / time_constant)
