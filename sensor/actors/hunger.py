"""How long a camera waits for the detector, which others keep busy, and how it makes do with less."""

import math

STARVED_SECONDS = 1.5  # of waiting, from which it makes do with less
RECOVERY_SECONDS = 6.0  # without such a wait, until it works as usual again
# After a wait of so many seconds, so many lie between its pictures, which leaves the detector more time.
PICTURE_SECONDS = {STARVED_SECONDS: 0.45, 5.0: 0.75}  # every second step, and every third


class Hunger:
    def __init__(self) -> None:
        self._waiting_since = math.inf
        self._until = dict.fromkeys(PICTURE_SECONDS, -math.inf)

    def waits(self, time: float) -> None:
        self._waiting_since = min(self._waiting_since, time)
        self._until |= {wait: time + RECOVERY_SECONDS for wait in self._until if time - self._waiting_since > wait}

    def ends(self) -> None:
        """It has had its look, or wants none."""
        self._waiting_since = math.inf

    def picture_seconds(self, time: float) -> float:
        """0 unless it is starved."""
        return max((PICTURE_SECONDS[wait] for wait, until in self._until.items() if time < until), default=0.0)
