"""Reads a small stream's packets a step at a time, since waking for each frame costs a third more CPU."""

import math

EARLY_SECONDS = 0.06  # before the frame that ends the step can come, so that no step is late for it
MAX_GATHERED_BYTES = 80_000  # in any one step so far; every socket's buffer holds so many, and more might be lost
FORGETTING = 0.0001  # seconds a frame, by which the promptest arrival ages, since clocks drift


class ReadBatching:
    """This works out how long the reader of one connection may sleep without making a step late."""

    def __init__(self) -> None:
        self._delay = math.inf  # of the promptest frame, after its stream time
        self._is_stamped = False
        self._received = self._most = 0

    def note(self, time: float, now: float, is_stamped: bool) -> None:
        """Notes a frame's arrival. One that is not `is_stamped` is timed by that, which batching would falsify."""
        self._delay, self._is_stamped = min(self._delay + FORGETTING, now - time), is_stamped

    def seconds(self, until: float, now: float, received: int) -> float:
        """Returns how long to sleep, given the next step's end and the bytes so far. It is 0 for a late reader."""
        self._most, self._received = max(self._most, received - self._received), received
        if not self._is_stamped or self._most > MAX_GATHERED_BYTES:
            return 0.0
        return max(0.0, until + self._delay - EARLY_SECONDS - now)
