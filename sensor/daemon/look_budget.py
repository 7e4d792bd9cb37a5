"""Shares the detector's time among live cameras, so that its looks thin out before any step is skipped."""

import math
from collections import deque
from collections.abc import Collection

LAG_SECONDS = 0.6  # that looks may hold steps up. Two steps, so that under load each turn can choose among all cameras
LEAST_SHARE = 0.3  # of the time, that the detector gets however late the steps are
LEARNING_SHARE = 0.25  # of the usual time for a look, that the last turn makes up
REVIEW_SECONDS = 10.0  # for which looks must be short before it is reported, so that a burst is not
SCARCE_SECONDS = 2.0  # between looks at a busy camera, from which people are found late and mixed up


class LookBudget:
    def __init__(self) -> None:
        self.look_seconds = 0.0  # what one usually takes
        self._due_at = -math.inf  # when its least share gives it another
        self._short_since: float | None = None  # since when it has used every look that it was allowed
        self._served: deque[tuple[float, str]] = deque()

    def allowance(self, lag: float, now: float) -> int:
        """The looks for a turn whose oldest step has waited `lag` seconds."""
        fitting = int(max(0.0, LAG_SECONDS - lag) / self.look_seconds) if self.look_seconds else 0
        return max(fitting, int(now >= self._due_at or lag < LAG_SECONDS / 4))

    def spent(self, allowance: int, cameras: Collection[str], seconds: float, now: float) -> None:
        """After each turn, with the cameras that were looked at."""
        if cameras:
            # One stall must not close the detector's eyes for long.
            took = min(seconds / len(cameras), 2 * self.look_seconds or math.inf)
            self.look_seconds += (took - self.look_seconds) * (LEARNING_SHARE if self.look_seconds else 1)
            self._due_at = now + self.look_seconds * (1 / LEAST_SHARE - 1)
        if len(cameras) < allowance:
            self._short_since = None
        elif self._short_since is None:
            self._short_since = now
        self._served.extend((now, camera) for camera in cameras)
        while self._served and self._served[0][0] < now - REVIEW_SECONDS:
            self._served.popleft()

    def is_scarce(self, now: float) -> bool:
        if self._short_since is None or now - self._short_since < REVIEW_SECONDS:
            return False
        cameras = len({camera for _, camera in self._served})
        return len(self._served) * SCARCE_SECONDS < cameras * REVIEW_SECONDS
