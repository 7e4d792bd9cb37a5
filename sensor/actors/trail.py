"""Where an actor has just been, and how it is moving, in its own heights."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.actors.camera_motion import carried

MEMORY_SECONDS = 2.2  # of its boxes: a drop is measured from the height that it had in that time
PACE_SECONDS = 1.1  # over which its pace is measured, which evens out the wobble of its box
PLUNGE_SECONDS = 0.85  # a fall is over in that time, and sitting down is not
FEET_SECONDS = 3.0  # without its feet in view, after which its box is only an upper body
SUDDEN_DROP = 0.15  # of its height; from so much it may be falling, and gets the models' attention

# Width over height:
FLAT_SHAPE = 1.5  # someone lying
STOOPED_SHAPE = 0.85  # someone who is no longer upright

# A body that the picture's edge cuts, against itself before:
AS_WIDE = 0.8  # of its width; whoever walks out gets narrower than that
WIDER = 1.15  # times its width; more than its box wobbles
SPRAWLED = 1.3  # times its width or height: it has stretched out
SHORTER = 0.75  # of its height: it is sinking out of the picture
STRIDING = 0.7  # of its full height: a width that swinging limbs do not reach
MOST_OF_A_BODY = 0.45  # of the picture's height; less of someone at its lower edge may be only their head and arms

BODY_LENGTH = 0.45  # of its full height; a box that is shorter both ways has lost most of its body behind something


class Movement(NamedTuple):
    """The camera's own movement is taken out. What cannot be told is NaN."""

    drop: float = 0.0  # how much lower its head is than a moment ago; negative for higher
    pace: float = math.nan  # in a second
    plunge: float = 0.0  # the most that its head has just gone down in under a second
    wide: float = math.nan  # its width over its height
    flailing: float = math.nan  # how much its outline changes from picture to picture, from 0 to 1

    @property
    def is_dropping(self) -> bool:
        return min(self.drop, self.plunge) > SUDDEN_DROP


class Trail:
    def __init__(self) -> None:
        self._places: deque[tuple[float, Corners, bool]] = deque()  # a time, a box, and whether its head was in view
        self.flailing = math.nan
        self._aspect, self._feet_at = 1.0, -math.inf
        self._measured: Movement | None = None  # several stages ask in each step

    def add(self, time: float, box: Corners | None, camera: Corners | None, aspect: float) -> None:
        """With no box, it is hidden."""
        self._aspect, self._measured = aspect, None
        if camera is not None:
            self._places = deque((when, carried(old, camera), whole) for when, old, whole in self._places)
        if box is not None:
            self._feet_at = self._feet_at if boxes.cut_sides(box)[3] else time
            # At the side of the picture the head often goes out first, and what is left seems to sink.
            self._places.append((time, box, not boxes.cut_sides(box)[[0, 2]].any()))
        while len(self._places) > 1 and self._places[0][0] < time - MEMORY_SECONDS:
            self._places.popleft()

    def movement(self) -> Movement:
        self._measured = self._measured or self._measure()
        return self._measured

    def _measure(self) -> Movement:
        if not self._places:
            return Movement()
        times, corners, whole = map(np.array, zip(*self._places, strict=True))
        widths, heights = (boxes.size(corners) * (self._aspect, 1) + 1e-6).T
        if whole.any():  # someone who leaves gets narrower, and someone who falls across the edge does not
            widest = widths[whole].max()
            whole |= (widths > WIDER * widest) | ((widths > AS_WIDE * widest) & (widths > STOOPED_SHAPE * heights))
        wide = float(widths[-1] / heights[-1]) if self._shows_its_shape(widths, heights) else math.nan
        drop, plunge = _descent(times[whole], corners[whole], self._aspect) if whole[-1] else (0.0, 0.0)
        return Movement(drop, self._pace(times, corners), plunge, wide, self.flailing)

    def _shows_its_shape(self, widths: Corners, heights: Corners) -> bool:
        """What is left of someone who walks out can be wide too, but is no wider than it was."""
        time, box, _ = self._places[-1]
        cut, width, height = boxes.cut_sides(box), widths[-1], heights[-1]
        was_wide, was_high = widths[heights.argmax()], heights.max()
        if not cut.any():
            return bool(max(width, height) > BODY_LENGTH * was_high)
        if time - self._feet_at >= FEET_SECONDS:  # an arm that is stretched out would pass for a body
            sinking_out = height < SHORTER * was_high and (width < SPRAWLED * was_wide or was_high < MOST_OF_A_BODY)
            return bool(width > SPRAWLED * was_high and not sinking_out)
        at_the_side = not cut[[1, 3]].any() and width > max(STOOPED_SHAPE * height, AS_WIDE * was_wide)
        sprawled = width > SPRAWLED * min(was_wide, was_high, FLAT_SHAPE * height)
        return bool(at_the_side or (sprawled and width > min(WIDER * height, STRIDING * was_high)))

    def _pace(self, times: Corners, corners: Corners) -> float:
        first = int(np.searchsorted(times, times[-1] - PACE_SECONDS))
        if times[-1] - times[first] < PACE_SECONDS / 5:
            return math.nan
        old, new = corners[first], corners[-1]
        size = max(boxes.extent(old, self._aspect), boxes.extent(new, self._aspect), 1e-3)
        way = (boxes.centre(new) - boxes.centre(old) + boxes.travel(old, new)) / 2
        return boxes.length(way, self._aspect) / size / float(times[-1] - times[first])


def _descent(times: Corners, corners: Corners, aspect: float) -> tuple[float, float]:
    """Whoever walks towards a high camera goes down the picture too, but feet first, and without getting shorter."""
    tops, heights = corners[:, 1], corners[:, 3] - corners[:, 1] + 1e-6
    sunk, shrunk = tops - tops[:, None], heights[:, None] - heights  # from the row's time to the column's
    widths = (corners[:, 2] - corners[:, 0]) * aspect
    down = np.where(sunk * shrunk > 0, np.sign(sunk) * np.sqrt(abs(sunk * shrunk)), 0)
    flat = widths > FLAT_SHAPE * heights  # someone lying can only fall as a whole
    down = np.where(flat & flat[:, None], np.minimum(sunk, sunk - shrunk).clip(0), down)
    down /= np.maximum(np.maximum(heights, heights[:, None]), (widths * flat / FLAT_SHAPE)[:, None])
    since = down[:, -1]
    apart = times - times[:, None]
    plunge = np.where((apart > 0) & (apart <= PLUNGE_SECONDS), down, 0).max()
    return float(since[abs(since).argmax()]), float(plunge)
