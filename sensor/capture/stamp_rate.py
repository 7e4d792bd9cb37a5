"""Corrects a camera whose timestamps run too fast or too slow, as when it stamps 10 frames a second as 15."""

import itertools
from collections import deque
from typing import NamedTuple

BUCKET_SECONDS, BUCKETS = 0.5, 5  # a pace must hold through all of them, which a stall does not
MIN_STRAY = 0.12  # seconds over all buckets; less is jitter
CLOSE_ENOUGH = 0.05  # seconds from the wall clock
CATCH_UP_SECONDS = 1.5  # over which a lag is made up, so that stream time does not jump
GENTLY, BRISKLY = 0.08, 0.5  # shares of the speed, by which catching up may change it


class _Arrival(NamedTuple):
    delay: float  # of its arrival, after its stamp
    stamped: float
    late: float  # how far stream time was behind the wall clock


class StampRate:
    """A frame can arrive late but never early, so only the promptest of each half second is measured."""

    def __init__(self) -> None:
        self.speed = 1.0  # seconds of stream time for each second of stamps
        self._factor = 1.0
        self._is_misled = False  # stream time has strayed by false stamps, and is not back yet
        self._arrivals: deque[_Arrival] = deque(maxlen=BUCKETS)
        self._best: _Arrival | None = None
        self._bucket_ends = 0.0

    def note(self, stamped: float, time: float, now: float) -> None:
        """Notes a frame and updates `speed`. `stamped` is the sum of the intervals between all stamps so far."""
        if self._best is not None and now >= self._bucket_ends:
            self._arrivals.append(self._best)
            self._best = None
            if len(self._arrivals) == BUCKETS:
                self._adjust()
        arrival = _Arrival(now - stamped, stamped, now - time)
        if self._best is None:
            self._bucket_ends = now + BUCKET_SECONDS
        self._best = min(self._best or arrival, arrival)

    def _adjust(self) -> None:
        first, last = self._arrivals[0], self._arrivals[-1]
        if abs(last.delay - first.delay) < MIN_STRAY:
            self._factor = 1.0
        elif stray := _stray(first, last):
            # Each bucket strays by the average, give or take half. A stall puts it all into one.
            steady = all(0.5 < _stray(*pair) / stray < 1.5 for pair in itertools.pairwise(self._arrivals))
            if steady:
                self._factor, self._is_misled = 1 + stray, True
        self._is_misled &= self._factor != 1 or abs(last.late) > CLOSE_ENOUGH
        if self._is_misled:
            catching_up = max(-BRISKLY, min(last.late / CATCH_UP_SECONDS, BRISKLY))
        else:  # stamps that are only a little slow
            late = min(arrival.late for arrival in self._arrivals) - MIN_STRAY
            catching_up = max(0.0, min(late / CATCH_UP_SECONDS, GENTLY))
        self.speed = self._factor * (1 + catching_up)


def _stray(earlier: _Arrival, later: _Arrival) -> float:
    """Returns by how much a second of stamps is shorter than a real one, as a share of itself."""
    stamped = later.stamped - earlier.stamped
    return (later.delay - earlier.delay) / stamped if stamped > 0 else 0.0
