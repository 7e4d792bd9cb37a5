"""Keeps the open proposal's latest steps, and searches for its end among them."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from sensor.proposals.history import CAPACITY, History, Matrix
from sensor.proposals.order import order_strength
from sensor.proposals.splits import gains, held_out_error

SCANNED_ROWS = 64  # rows that the scan reads
MIN_ROWS = 4  # two on each side of a split, so that one can be held out
MIN_PROPOSAL_SECONDS = 2.0  # that a split must leave before it
CONFIRM_SECONDS = 1.5  # for which a change must last
MOVING_CAMERA_CONFIRM_SECONDS = 1.3  # as long on average, since a moving camera's rows come half as often
LAST_CONFIRM_SECONDS = 1.0  # when no more will come
JITTER_MARGIN = 3.0  # the scale is at least this many changes from row to row, or noise would fill it
MIN_GAIN = 1.3  # of the rows' scatter, that a split must explain; a row unlike all others has a scatter of 1
# A moving camera changes the features while the action stays the same.
MIN_GAIN_MOVING_CAMERA = 3.5
# For sudden changes that allowance fades as a proposal ages, or a quick run of actions would never be cut.
PATIENT_SECONDS = 12.0  # the age from which it fades
SUDDEN_JITTERS = 1.2  # times the usual change from row to row
MAX_ERROR = 0.2  # the share of held-out rows that the SVC may put on the wrong side
ROW_SECONDS = 8 / 30  # for which the gains hold


@dataclass(frozen=True)
class FeatureRow:
    start: float
    end: float
    feature: int  # its number in the history
    moving: bool
    camera_moves: bool
    zones: frozenset[str]


@dataclass(frozen=True)
class Split:
    time: float
    strength: float  # the gain, over the least that is enough


class OpenSegment:
    def __init__(self, start: float, history: History) -> None:
        self.start = start
        self.rows: deque[FeatureRow] = deque(maxlen=2 * CAPACITY)  # more than fit into the longest proposal
        self._history = history

    def find_split(self, strictness: float, last_chance: bool = False) -> Split | None:
        rows = list(self.rows)[-SCANNED_ROWS:]
        if len(rows) < MIN_ROWS:
            return None
        starts = np.array([row.start for row in rows[1:]])
        allowed = starts - self.start >= MIN_PROPOSAL_SECONDS
        allowed[0] = False
        if not allowed.any():
            return None
        camera_moves = any(row.camera_moves for row in rows)
        distances = self._distances(rows)
        jitter = float(np.median(distances.diagonal(1)))
        scale = max(self._history.scale(), JITTER_MARGIN * jitter)
        kernel = np.exp(-distances / scale)
        gain = np.where(allowed, gains(kernel), -1)
        split = int(gain.argmax()) + 1
        age = rows[-1].end - rows[split].start
        confirm = MOVING_CAMERA_CONFIRM_SECONDS if rows[-1].camera_moves else CONFIRM_SECONDS
        if age < (LAST_CONFIRM_SECONDS if last_chance else confirm) or split == len(rows) - 1:
            return None
        # Longer rows are fewer, but only what exceeds the scatter of a single row grows with their number.
        chance = (len(rows) - kernel.sum() / len(rows) - gain[split - 1]) / (len(rows) - 2)
        length = float(np.median([row.end - row.start for row in rows])) / ROW_SECONDS
        needed = MIN_GAIN_MOVING_CAMERA if camera_moves else MIN_GAIN
        if distances[split - 1, split] > SUDDEN_JITTERS * jitter:
            needed = max(MIN_GAIN, needed * min(1.0, PATIENT_SECONDS / (rows[-1].end - self.start)) ** 2)
        strength = (chance + (gain[split - 1] - chance) * length) / (needed * strictness)
        if strength < 1 or held_out_error(kernel, split) > MAX_ERROR:
            return None
        return Split(rows[split].start, float(strength))

    def order(self) -> float:
        rows = [row for row in self.rows if row.feature >= self._history.count - CAPACITY]
        rows = list({row.feature: row for row in rows}.values())
        return order_strength(self._distances(rows)) if rows else 0.0

    def cut(self, time: float) -> "OpenSegment":
        """Keeps what lies before `time`, and returns the rest."""
        rest = OpenSegment(time, self._history)
        while self.rows and self.rows[-1].start + self.rows[-1].end > 2 * time:
            rest.rows.appendleft(self.rows.pop())
        return rest

    def _distances(self, rows: list[FeatureRow]) -> Matrix:
        return self._history.distances([row.feature for row in rows])
