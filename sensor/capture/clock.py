"""Gives each frame a stream time, although its timestamp may be missing or wrong."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from sensor.capture.stamp_rate import StampRate

Frame = TypeVar("Frame")

# Seconds. Frames further apart are a break in the video. Some cameras send one only every 7 s while the scene is still.
MAX_FRAME_GAP = 8.0
MAX_DRIFT = 3.0  # seconds that live stream time may stray from the wall clock
MIN_INTERVAL = 0.001  # seconds; no camera is faster, whatever its header claims
USUAL_INTERVAL = 1 / 30  # seconds between frames, where their stamps do not tell
UNIX_TIMES = 1e9, 4e9  # from 2001 to 2096; no uptime or position in a video is that large


def is_unix_time(seconds: float) -> bool:
    return UNIX_TIMES[0] < seconds < UNIX_TIMES[1]


def recorded_times(frames: Iterable[tuple[float | None, Frame]]) -> Iterator[tuple[float, Frame]]:
    """Yields a recording's frames with times that start at 0, never go back, and keep its real pauses."""
    time, interval = 0.0, USUAL_INTERVAL
    offset: float | None = None
    # The next frame is read ahead only at a jump. Each that is held keeps the decoder from reusing warm memory.
    rest, following, is_first = iter(frames), None, True
    while current := following or next(rest, None):
        (stamp, frame), following = current, None
        expected, is_first = 0.0 if is_first else time + interval, False
        if stamp is None:
            time = expected
        elif offset is not None and -1 <= (step := stamp + offset - time) <= MAX_FRAME_GAP:
            if step > 0:
                interval, time = min(step, 1.0), time + step
        # A jump is real if the next frame stays there. Otherwise one frame was stamped wrongly.
        elif not _stays(stamp, following := next(rest, None), None if offset is None else time - offset):
            time = expected
        elif offset is not None and stamp + offset > time:
            time = stamp + offset
        else:  # the first stamp, a reset or a wrap
            offset, time = expected - stamp, expected
        yield time, frame


def _stays(stamp: float, following: tuple[float | None, object] | None, before: float | None) -> bool:
    if following is None or (next_stamp := following[0]) is None:
        return False
    return abs(next_stamp - stamp) <= (MAX_FRAME_GAP if before is None else abs(next_stamp - before))


class BagClock:
    """Follows the headers' stamps while they are plausible, and the recorder's clock where they stand still or jump."""

    def __init__(self) -> None:
        self._time = self._offset = 0.0
        self._last: tuple[float, float] | None = None

    def time_of(self, stamp: float, logged: float) -> float:
        if self._last is None:
            self._offset = -stamp
        elif (moves := stamp != self._last[0]) and -1 <= stamp + self._offset - self._time <= MAX_FRAME_GAP:
            self._time = max(self._time, stamp + self._offset)
        else:
            self._time += logged - self._last[1] if logged > self._last[1] else USUAL_INTERVAL
            self._offset = self._time - stamp if moves else self._offset
        self._last = stamp, logged
        return self._time


class LiveClock:
    """Follows a camera's timestamps while they are plausible, and the wall clock when they are not.

    `now` is the wall clock in seconds since the stream's first frame. One clock serves one connection.
    """

    def __init__(self, not_before: float = 0.0, may_stamp_falsely: bool = True) -> None:
        """Turn `may_stamp_falsely` off for a download, whose stamps are right however fast it arrives."""
        self.added = 0.0  # seconds, to stamps that were too slow
        self.is_stamped = False  # the last frame's time came from its stamp
        self._time = not_before
        self._rate = StampRate() if may_stamp_falsely else None
        self._stamped = 0.0
        self._arrival: float | None = None
        self._stamp: float | None = None

    def time_of(self, stamp: float | None, now: float) -> float:
        before, step, speed = self._time, 0.0, 1.0
        stamped = stamp - self._stamp if stamp is not None and self._stamp is not None else 0.0
        self.is_stamped = MIN_INTERVAL < stamped <= MAX_FRAME_GAP
        if self.is_stamped:
            step, speed = stamped, self._rate.speed if self._rate else 1.0
        elif self._arrival is not None:
            step = now - self._arrival
        time = now if self._arrival is None else before + step * speed
        # FFmpeg holds a frame back until the next begins, so a long pause shows in the arrivals before the stamps.
        is_pause = self._arrival is None or max(step, now - self._arrival) > MAX_DRIFT
        self._time = max(before, now - MAX_DRIFT, min(time, now if is_pause else now + MAX_DRIFT))
        self._stamped += step
        if not is_pause:
            self.added += self._time - before - step
        if self._rate:
            self._rate.note(self._stamped, self._time, now)
        self._stamp, self._arrival = stamp, now
        return self._time
