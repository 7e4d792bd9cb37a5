"""Follows one actor's boxes, to tell when it goes down and when it is up again."""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sensor.actors import boxes
from sensor.actors.cues import height_of, is_flat, is_lower
from sensor.rules.descents import Descent

PLACES_SECONDS = 4.0  # of its boxes: a fall and its naming fit in
SUNK_SHARE = 0.3  # of a box; a later one whose top is in this lowest part has fallen as a whole
UP_SECONDS = 1.0  # for which someone must be seen up, since one box can be wrong
KEPT_DROPS = 8  # of one descent, for names that come late


class Interval(NamedTuple):
    """A stretch of stream time, by when its pictures were taken and not by when their names came."""

    start: float
    end: float = math.inf


class Posture:
    def __init__(self) -> None:
        self.places: deque[tuple[float, list[float]]] = deque()  # its recent boxes, each with its time
        self.drops: deque[Interval] = deque(maxlen=KEPT_DROPS)  # in which it was much lower than a moment before
        self._descent: Descent | None = None  # which it may share with other ids of the same person
        self._up_since = math.inf

    @property
    def descent(self) -> Descent | None:
        """Returns its descent for as long as it is down."""
        return self._descent if self._descent and not self._descent.is_over else None

    def place(self, box: list[float], at: float, is_a_person: bool) -> Descent | None:
        """Takes its next box. Returns the descent from which it has thereby risen, if any."""
        self.places.append((at, box))
        while self.places[0][0] < at - PLACES_SECONDS:
            self.places.popleft()
        if self._descent and self._descent.is_over and not self._descent.is_at(box):
            self._descent = None  # it got up under another id
        if is_a_person:
            self._note_drop(box, at)
        if (descent := self._descent) is None:
            return None
        if not descent.is_up(box):
            descent.note(box, at)
            self._up_since = math.inf
            return None
        self._up_since = min(self._up_since, at)
        if at - self._up_since < UP_SECONDS:
            return None
        descent.is_over, self._descent, self._up_since = True, None, math.inf
        self.drops.clear()
        return descent

    def note_lying(self, box: list[float], named: Interval, others: Iterable[Descent]) -> None:
        """Takes a name that says it is down, if its `box` is flat. It may be a second id on one of the `others`."""
        if not is_flat(box):
            return
        if self.descent is None:
            touched = (each for each in others if not each.is_over and boxes.shared(np.array(box), np.array(each.box)))
            self._descent = next(touched, None) or Descent(named.start, named.end, box, height_of(box), None)
        self.drops.append(Interval(named.start, named.start))

    def join(self, other: Descent) -> None:
        """Makes it the person who is down there, with whatever was named of it under its own id."""
        if own := self.descent:
            other.actions, other.is_named, own.is_over = (
                own.actions | other.actions,
                own.is_named | other.is_named,
                True,
            )
        self._descent = other
        at, box = self.places[-1]
        other.note(box, at)

    def _note_drop(self, box: list[float], at: float) -> None:
        tallest = max((each for _, each in self.places), key=height_of)
        if went_down := is_lower(box, tallest):
            self._descent = self._descent or Descent(at, at, box, height_of(box), tallest)
        # Someone who lies already can still fall, as from a bed.
        has_sunk = (box[1] > each[3] - SUNK_SHARE * height_of(each) for _, each in self.places)
        if went_down or (self._descent and any(has_sunk)):
            goes_on = self.drops and at - self.drops[-1].end < UP_SECONDS
            self.drops.append(Interval(self.drops.pop().start if goes_on else at, at))
