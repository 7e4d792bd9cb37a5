"""Notices a camera whose stamps run at another pace than the wall clock, as when it sends 10 frames a second as 15."""

import itertools
from collections import deque
from typing import NamedTuple

BUCKET_SECONDS, BUCKETS = 0.5, 5  # a pace must hold through all of them, which a stall does not
MIN_STRAY = 0.12  # seconds over all buckets; less is jitter
CLOSE_ENOUGH = 0.05  # seconds from the wall clock
CATCH_UP_SECONDS = 1.5  # over which a lag is made up, so that stream time does not jump
GENTLY, BRISKLY = 0.08, 0.5  # shares of the speed, by which catching up may change it


class _Mark(NamedTuple):
    delay: float  # of its arrival, after its stamp
    stamped: float
    late: float  # how far stream time was behind the wall clock


class Pace:
    """A frame can arrive late but never early, so it goes by the promptest of each half second, and ignores stalls."""

    def __init__(self) -> None:
        self.speed = 1.0  # seconds of stream time for each second of stamps
        self._factor = 1.0
        self._is_misled = False  # stream time has strayed by false stamps, and is not back yet
        self._marks: deque[_Mark] = deque(maxlen=BUCKETS)
        self._best: _Mark | None = None
        self._bucket_ends = 0.0

    def note(self, stamped: float, time: float, now: float) -> None:
        """`stamped` is the sum of the stamps' steps so far."""
        if self._best is not None and now >= self._bucket_ends:
            self._marks.append(self._best)
            self._best = None
            if len(self._marks) == BUCKETS:
                self._adjust()
        mark = _Mark(now - stamped, stamped, now - time)
        if self._best is None:
            self._bucket_ends = now + BUCKET_SECONDS
        self._best = min(self._best or mark, mark)

    def _adjust(self) -> None:
        first, last = self._marks[0], self._marks[-1]
        if abs(last.delay - first.delay) < MIN_STRAY:
            self._factor = 1.0
        elif stray := _stray(first, last):
            # Each bucket strays by the average, give or take half. A stall puts it all into one.
            steady = all(0.5 < _stray(*pair) / stray < 1.5 for pair in itertools.pairwise(self._marks))
            if steady:
                self._factor, self._is_misled = 1 + stray, True
        self._is_misled &= self._factor != 1 or abs(last.late) > CLOSE_ENOUGH
        if self._is_misled:
            catching_up = max(-BRISKLY, min(last.late / CATCH_UP_SECONDS, BRISKLY))
        else:  # stamps that are only a little slow
            late = min(mark.late for mark in self._marks) - MIN_STRAY
            catching_up = max(0.0, min(late / CATCH_UP_SECONDS, GENTLY))
        self.speed = self._factor * (1 + catching_up)


def _stray(earlier: _Mark, later: _Mark) -> float:
    """By how much of itself a second of stamps is too short."""
    stamped = later.stamped - earlier.stamped
    return (later.delay - earlier.delay) / stamped if stamped > 0 else 0.0
