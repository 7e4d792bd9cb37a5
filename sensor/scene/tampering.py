"""Tells when a camera is covered, blurred or turned.

Each picture that is checked gives a reading. The state `view` changes only once the readings have agreed for a while.
"""

import math
from collections import Counter, deque
from typing import NamedTuple

import numpy as np

from sensor.actors import boxes, grid
from sensor.actors.boxes import Corners
from sensor.actors.grid import Mask
from sensor.actors.motion import SceneChange
from sensor.core.events import CLEAR, TAMPERED, UNKNOWN
from sensor.core.steps import Picture
from sensor.scene.detail import AverageView, Detail

COVERED, BLURRED, TURNED = TAMPERED

CALM_SECONDS = 2.0  # between checks of a clear view; the motion stage does not see a blur
CHECK_SECONDS = 0.5  # between checks otherwise
WIDE_CELLS = 0.1 * grid.CELLS  # when so many move, the next check does not wait

UNKNOWN_SECONDS = 1.5  # of next to nothing to see
TAMPERED_SECONDS = 10.0  # which a lorry does not take to pass
TAMPERED_SHARE = 0.85  # of the readings in that time
CLEAR_SECONDS = 2.0
REAIMED_SECONDS = 600.0  # after which a turned camera's new view is its usual one

TURN_SHIFT = 0.08  # of the picture; less is a knock or the wind
STEADY_SHIFT = 0.035  # a new view that shifts further is still moving
NEAR_AREA = 0.3  # of the picture; a larger person may hide all of the usual view

# Seconds in the usual view count for a fixed camera, and seconds in views that did not last count against.
FIXED_SECONDS, MAX_BALANCE_SECONDS = 2.0, 60.0


class Reading(NamedTuple):
    time: float
    value: str  # of the state `view`; UNKNOWN while something passes, or the camera is on its way


class TamperingStage:
    def __init__(self) -> None:
        self._value = CLEAR
        self._readings: deque[Reading] = deque()  # of this stream, as far back as a verdict looks
        self._usual: AverageView | None = None
        self._other: AverageView | None = None  # what it shows in place of the usual view
        self._balance = 0.0
        self._stirred = False  # there is a reason to check soon
        self._framing: tuple[float, bytes] | None = None

    def interrupt(self) -> None:
        """Notes a break in the stream. The usual view is kept, since a camera may be unplugged and then turned."""
        self._readings.clear()

    def push(
        self, time: float, picture: Picture, visible: Mask, change: SceneChange, people: list[Corners]
    ) -> Reading | None:
        """Returns the new value of `view`, with the time since which it has held, if there is one to tell.

        After a break it tells again unless the view was clear.
        """
        resumed = not self._readings
        seconds = 0.0 if resumed else time - self._readings[-1].time
        self._stirred |= change.view != "usual" or int(np.count_nonzero(change.moved)) > WIDE_CELLS
        if not resumed and seconds < (CHECK_SECONDS if self._stirred else CALM_SECONDS):
            return None
        framing = round(picture.shape[1] / picture.shape[0], 1), visible.tobytes()
        if framing != self._framing:
            self._framing, self._usual, self._other = framing, None, None
        someone_near = any(boxes.area(box) > NEAR_AREA for box in people)
        reading = Reading(time, self._read(Detail(grid.shrink(picture), visible), seconds, someone_near))
        if self._usual and reading.value != CLEAR:
            self._usual.doubt()
        self._readings.append(reading)
        while len(self._readings) > 1 and self._readings[1].time <= time - TAMPERED_SECONDS:
            self._readings.popleft()
        if resumed and self._value != CLEAR:
            news: Reading | None = reading if reading.value == CLEAR else Reading(time, self._value)
        else:
            news = self._verdict()
        self._value = news.value if news else self._value
        self._stirred = reading.value != CLEAR or self._value != CLEAR
        return news

    def _read(self, detail: Detail, seconds: float, someone_near: bool) -> str:
        if detail.is_blank:
            return COVERED
        if self._usual and self._usual.shows_in(detail, TURN_SHIFT):
            if self._usual.is_blurred_in(detail):
                return BLURRED
            self._usual.confirm(detail, seconds)
            self._other, self._balance = None, min(self._balance + seconds, MAX_BALANCE_SECONDS)
            return CLEAR
        return self._read_other_view(detail, seconds, someone_near)

    def _read_other_view(self, detail: Detail, seconds: float, someone_near: bool) -> str:
        if self._other and not self._other.shows_in(detail, STEADY_SHIFT):
            self._balance -= seconds + min(self._other.seconds, TAMPERED_SECONDS)
            self._other = None
        is_fixed = self._usual is not None and self._balance >= FIXED_SECONDS
        if detail.is_featureless or (is_fixed and detail.is_plain):
            return COVERED
        if not is_fixed:
            self._balance = max(self._balance - (TAMPERED_SECONDS if self._usual else 0), -MAX_BALANCE_SECONDS)
            self._usual = AverageView(detail)
            return CLEAR
        if someone_near:
            return UNKNOWN
        if self._other is None:
            self._other = AverageView(detail)
            return UNKNOWN
        self._other.confirm(detail, seconds)
        if self._other.seconds >= REAIMED_SECONDS:
            self._usual, self._other = self._other, None
        return TURNED

    def _verdict(self) -> Reading | None:
        first, last = self._readings[0], self._readings[-1]
        if first.value in TAMPERED and last.value in TAMPERED and last.time - first.time >= TAMPERED_SECONDS:
            counts = Counter(each.value for each in self._readings if each.value in TAMPERED)
            value, count = counts.most_common(1)[0]
            # Any mixture raises the first verdict. Only a clear majority changes it, or a smear would flicker.
            support = count if self._value in TAMPERED else counts.total()
            if value != self._value and support >= TAMPERED_SHARE * len(self._readings):
                return Reading(first.time, value)
        if self._value == CLEAR:
            since = self._since(COVERED)
            return Reading(since, UNKNOWN) if last.time - since >= UNKNOWN_SECONDS else None
        since = self._since(CLEAR)
        return Reading(since, CLEAR) if last.time - since >= CLEAR_SECONDS else None

    def _since(self, value: str) -> float:
        """Returns the time from which every reading has had this value."""
        since = math.inf
        for each in reversed(self._readings):
            if each.value != value:
                break
            since = each.time
        return since
