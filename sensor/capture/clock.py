"""Stream time from timestamps that cannot be trusted."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

Frame = TypeVar("Frame")

MAX_FRAME_GAP = 5.0  # seconds; frames further apart are a break in the video, not a low frame rate
MAX_DRIFT = 3.0  # seconds that live stream time may stray from the wall clock
USUAL_INTERVAL = 1 / 30


def recorded_times(frames: Iterable[tuple[float | None, Frame]]) -> Iterator[tuple[float, Frame]]:
    """Times for a recording: from 0, never backwards, with its real pauses kept."""
    time, interval = 0.0, USUAL_INTERVAL
    offset: float | None = None
    doubtful: tuple[float, Frame] | None = None
    for index, (stamp, frame) in enumerate(frames):
        if doubtful is not None:
            # A jump is real if the next frame stays there. Otherwise one frame was stamped wrongly.
            if stamp is not None and offset is not None and stamp + offset >= doubtful[0]:
                time = doubtful[0]
                yield doubtful
            doubtful = None
        expected = time + interval if index else 0.0
        if stamp is None:
            time = expected
        elif offset is None or stamp + offset < time - 1:  # the first stamp, a reset or a wrap
            offset, time = expected - stamp, expected
        elif stamp + offset > time + MAX_FRAME_GAP:
            doubtful = (stamp + offset, frame)
            continue
        elif stamp + offset > time:
            interval, time = min(stamp + offset - time, 1.0), stamp + offset
        yield time, frame


class LiveClock:
    """Follows a camera's timestamps while they are plausible, and the wall clock when they are not.

    `now` is the wall clock in seconds since the stream's first frame. One clock serves one connection.
    """

    def __init__(self, not_before: float = 0.0) -> None:
        self._time = not_before
        self._arrival: float | None = None
        self._stamp: float | None = None

    def time_of(self, stamp: float | None, now: float) -> float:
        if self._arrival is None:
            time = now
        elif stamp is not None and self._stamp is not None and 0 < stamp - self._stamp <= MAX_FRAME_GAP:
            time = self._time + stamp - self._stamp
        else:
            time = self._time + now - self._arrival
        if time < now - MAX_DRIFT:  # the stamps run slow, so only arrival tells the time
            time = now - MAX_DRIFT
        self._time = max(self._time, min(time, now + MAX_DRIFT))
        self._stamp, self._arrival = stamp, now
        return self._time
