"""Translates stream time back to the timestamps and ids that a caller gave its frames."""

import bisect
import math
from collections import OrderedDict, deque
from operator import itemgetter
from typing import Any

from msgspec.structs import replace

from sensor.core.events import E, FrameId, TimedEvent, Tracks
from sensor.core.steps import FRAME_RATE, nearest_tick

KEPT_FRAMES = 180 * FRAME_RATE  # longer than a proposal and its wait for a name
KEPT_OFFSETS = KEPT_STARTS = 1024
SAME_OFFSET = 0.05  # seconds


class Stamps:
    """This serves one camera. `note` each frame with its stream time, and pass each event through `onto`."""

    def __init__(self) -> None:
        self._frames: deque[tuple[int, float, FrameId | None]] = deque(maxlen=KEPT_FRAMES)  # by the tick that shows it
        # An actor may stay for days. Its start is remembered once told, and else worked out from the clocks' offset.
        self._starts: OrderedDict[float, float] = OrderedDict()
        self._offsets: deque[tuple[int, float]] = deque(maxlen=KEPT_OFFSETS)

    def note(self, time: float, stamp: float, frame: FrameId | None = None) -> None:
        """`time` is stream time, and never goes back."""
        tick, offset = nearest_tick(time), stamp - time
        if self._frames and self._frames[-1][0] == tick:  # the stepper too keeps the later one
            self._frames.pop()
        self._frames.append((tick, stamp, frame))
        if not self._offsets or abs(offset - self._offsets[-1][1]) > SAME_OFFSET:
            self._offsets.append((tick, offset))

    def onto(self, event: E) -> E:
        """Returns the event with the caller's stamps and frame id, or unchanged if no frame has been noted."""
        if not self._frames:
            return event
        last = _tick_at(event.start) if isinstance(event, Tracks) else _tick_at(event.at) - 1
        stamp, frame = self._shown_at(last)
        fields: dict[str, Any] = {"stamp": stamp, "frame": frame}
        if isinstance(event, Tracks):
            fields["start_stamp"] = stamp
        elif isinstance(event, TimedEvent):
            fields["start_stamp"] = self._start(event.start, last)
        if (end := getattr(event, "end", None)) is not None:
            fields["end_stamp"] = self._shown_at(min(_tick_at(end), last))[0]
        return replace(event, **fields)

    def _start(self, time: float, last: int) -> float:
        if time not in self._starts:
            self._starts[time] = self._shown_at(min(_tick_at(time), last))[0]
        self._starts.move_to_end(time)
        if len(self._starts) > KEPT_STARTS:
            self._starts.popitem(last=False)
        return self._starts[time]

    def _shown_at(self, tick: int) -> tuple[float, FrameId | None]:
        index = bisect.bisect(self._frames, tick, key=itemgetter(0))
        if index or len(self._frames) < KEPT_FRAMES:
            return self._frames[max(0, index - 1)][1:]
        _, offset = self._offsets[max(0, bisect.bisect(self._offsets, tick, key=itemgetter(0)) - 1)]
        return tick / FRAME_RATE + offset, None


def _tick_at(time: float) -> int:
    return math.floor(time * FRAME_RATE + 0.1)  # events round their times to milliseconds
