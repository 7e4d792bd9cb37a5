"""Measures how much a picture shows, and whether its edges are those of earlier pictures, in whatever light."""

from typing import NamedTuple

import cv2
import numpy as np

from sensor.actors import grid
from sensor.actors.grid import Mask, Plane
from sensor.core.arrays import quantile

INNER = np.s_[10:80]  # rows of the grid; a camera burns its clock and its name in above and below them
MIN_UNMASKED = 0.25  # of those rows; less may be one plain wall, so then the masked parts count too
TILES = 16, 7  # across and down
SCALES = 3, 7, 21  # cells, that divide a picture into its fine detail, its edges and its outlines
CONTRAST_WINDOW = 11, 11  # cells, in which edges are brought to one strength

FAINT_LEVELS = 0.4  # of 255; fainter edges come from rounding
NOISE_LEVELS = 2.5  # edges up to this strength may be noise, or the grain of paper
EVEN_RATIO = 1.6  # of strong tiles to weak ones, below which a picture is one texture all over
SOFT = 0.28  # fine detail over outlines; scenes in focus have 0.3 to 0.9
VERY_SOFT = 0.15
MIN_CONTRAST = 0.01  # of the strong edges to the brightness; scenes have 0.02 to 0.2

SURE_AGREEMENT = 0.5  # from which no shift can fit better
CHANCE_AGREEMENT = 0.11  # that unrelated pictures reach at their best shift
EDGES_SECONDS = 30.0  # over which a view's edges are averaged
FOCUS_SECONDS = 600.0  # and its sharpness, so that a lens which mists over slowly is noticed
LEARN_AFTER_SECONDS = 4.0
BLURRED_SHARPNESS, BLURRED_FOCUS = 0.42, 0.7  # of the usual; night mode is a little out of focus too


class Detail:
    """The edges of one picture."""

    def __init__(self, cells: Plane, visible: Mask) -> None:
        """Takes a picture on the grid, and the cells that no mask hides."""
        grey = grid.grey(cells[INNER]).astype(np.float32)
        seen = visible[INNER] | (np.count_nonzero(visible[INNER]) < MIN_UNMASKED * grey.size)
        weights = seen.astype(np.float32)
        fine, middle, coarse = (cv2.blur(cv2.blur(grey, (side, side)), (3, 3)) for side in SCALES)
        edges = (fine - middle) * weights
        self.pattern: Plane = edges / cv2.sqrt(cv2.blur(edges * edges, CONTRAST_WINDOW) + FAINT_LEVELS**2)
        # Noise hides a heavy blur from `focus`, and uneven light looks like a slight one to `sharpness`.
        finest = cv2.norm((grey - fine) * weights)
        self.sharpness, self.focus = (finest / (cv2.norm(each) + 1e-6) for each in ((middle - coarse) * weights, edges))
        power, shares = (cv2.resize(each, TILES, interpolation=cv2.INTER_AREA) for each in (edges * edges, weights))
        tiles = np.sqrt(power / (shares + 1e-6))[shares >= shares.max() / 2]
        self._strength = quantile(tiles, 0.9)
        self._is_even = self._strength < EVEN_RATIO * quantile(tiles, 0.25)
        self._brightness = cv2.mean(grey, seen.view(np.uint8))[0]

    @property
    def is_blank(self) -> bool:
        """Whether there is nothing to see but noise."""
        return self._strength < (NOISE_LEVELS if self._is_even else FAINT_LEVELS)

    @property
    def is_featureless(self) -> bool:
        """Whether it is softer or flatter than any scene, like something that touches the lens."""
        return self.sharpness < VERY_SOFT or self._strength < MIN_CONTRAST * self._brightness

    @property
    def is_plain(self) -> bool:
        """Whether it could be a hand, a cloth or paint. A lawn or a dark room could look the same."""
        return self._is_even or self._strength < NOISE_LEVELS or self.sharpness < SOFT


class Edges(NamedTuple):
    """What an `AverageView` has learnt."""

    pattern: Plane
    sharpness: float
    focus: float


class AverageView:
    """The edges that a camera has lately shown from one position. Whatever passes by averages out."""

    def __init__(self, first: Detail | Edges, seconds: float = 0.0) -> None:
        self._pattern, self._sharpness, self._focus = first.pattern.copy(), first.sharpness, first.focus
        self.seconds = seconds  # for which it has been seen
        self._waiting: tuple[Detail, float] | None = None  # with `seconds` when it came

    def edges(self) -> Edges:
        return Edges(self._pattern.copy(), self._sharpness, self._focus)

    def confirm(self, detail: Detail, seconds: float) -> None:
        """Takes a picture that shows this view. It is learnt later, since a cover may be on its way in."""
        self.seconds += seconds
        waiting, since = self._waiting = self._waiting or (detail, self.seconds)
        if self.seconds - since <= min(self.seconds / 4, LEARN_AFTER_SECONDS):
            return
        self._waiting = detail, self.seconds
        passed = self.seconds - since
        weight, slow_weight = min(passed / min(self.seconds, EDGES_SECONDS), 0.5), passed / FOCUS_SECONDS
        cv2.accumulateWeighted(waiting.pattern, self._pattern, weight)
        self._sharpness += slow_weight * (waiting.sharpness - self._sharpness)
        self._focus += slow_weight * (waiting.focus - self._focus)

    def doubt(self) -> None:
        """Drops the picture that waits to be learnt."""
        self._waiting = None

    def shows_in(self, detail: Detail, max_shift: float) -> bool:
        """Whether some of this view is in the picture, no further from its place than that share of a side."""
        full = cv2.norm(self._pattern) * np.count_nonzero(self._pattern) ** 0.5
        if np.vdot(detail.pattern, self._pattern) > SURE_AGREEMENT * full:
            return True
        spectrum = cv2.mulSpectrums(cv2.dft(detail.pattern), cv2.dft(self._pattern), 0, conjB=True)
        by_shift = cv2.idft(spectrum, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)
        _, best, _, (x, y) = cv2.minMaxLoc(by_shift)
        height, width = by_shift.shape
        shift = max(min(x, width - x) / grid.WIDTH, min(y, height - y) / grid.HEIGHT)
        return bool(best > CHANCE_AGREEMENT * full and shift <= max_shift)

    def is_blurred_in(self, detail: Detail) -> bool:
        return detail.sharpness < SOFT and (
            detail.sharpness < max(VERY_SOFT, BLURRED_SHARPNESS * self._sharpness)
            or detail.focus < BLURRED_FOCUS * self._focus
        )
