"""Lets a small stream's packets gather until a step is nearly complete. Waking for each frame costs a third more."""

import math

EARLY_SECONDS = 0.06  # before the frame that ends the step can come, so that no step is late for it
MAX_GATHERED_BYTES = 80_000  # in any one step so far; every socket's buffer holds so many, and more might be lost
FORGETTING = 0.0001  # seconds a frame, by which the promptest arrival ages, since clocks drift


class Naps:
    """For one connection."""

    def __init__(self) -> None:
        self._delay = math.inf  # of the promptest frame, after its stream time
        self._is_stamped = False
        self._received = self._most = 0

    def note(self, time: float, now: float, is_stamped: bool) -> None:
        """A frame that is not `is_stamped` got its time from its arrival, which a nap would falsify."""
        self._delay, self._is_stamped = min(self._delay + FORGETTING, now - time), is_stamped

    def seconds(self, until: float, now: float, received: int) -> float:
        """After a step, with the next one's end and all bytes so far. A reader that is behind gets none."""
        self._most, self._received = max(self._most, received - self._received), received
        if not self._is_stamped or self._most > MAX_GATHERED_BYTES:
            return 0.0
        return max(0.0, until + self._delay - EARLY_SECONDS - now)
