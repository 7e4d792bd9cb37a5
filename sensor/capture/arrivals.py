"""Estimates when frames were captured, from when they arrive."""

import time
from collections import deque

WINDOW_SECONDS = 10.0  # of the stream; longer than a stall, and too short for a camera's clock to drift


class Arrivals:
    """This serves one unbroken stream. No frame arrives early, so the promptest recent one sets the delay."""

    def __init__(self) -> None:
        self._delays: deque[tuple[float, float]] = deque()  # with their stream times; the least comes first

    def utc(self, stream_time: float, arrived_at: float) -> float:
        """Returns the Unix time at which a frame was captured. `arrived_at` is on the monotonic clock."""
        return stream_time + self.delay(stream_time, arrived_at) + time.time() - time.monotonic()

    def delay(self, stream_time: float, arrived_at: float) -> float:
        """Returns what to add to a stream time to get the moment at which a prompt frame of that time arrives."""
        delays, delay = self._delays, arrived_at - stream_time
        while delays and delays[-1][1] >= delay:
            delays.pop()
        delays.append((stream_time, delay))
        while delays[0][0] < stream_time - WINDOW_SECONDS:
            delays.popleft()
        return delays[0][1]
