"""Keeps an actor's latest boxes, and measures its cues from them."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.actors.camera_motion import carried
from sensor.actors.cues import BODY_LENGTH, LYING_RATIO, STOOPED_RATIO, SUDDEN_DROP, Cues

MEMORY_SECONDS = 2.2  # of its boxes: a drop is measured from the height that it had in that time
PACE_SECONDS = 1.1  # over which its pace is measured, which evens out the wobble of its box
PLUNGE_SECONDS = 0.85  # a fall is over in that time, and sitting down is not
FEET_SECONDS = 3.0  # without its feet in view, after which its box is only an upper body

# A body that the picture's edge cuts, against itself before:
AS_WIDE = 0.8  # of its width; whoever walks out gets narrower than that
WIDER = 1.15  # times its width; more than its box wobbles
SPRAWLED = 1.3  # times its width or height: it has stretched out
SHORTER = 0.75  # of its height: it is sinking out of the picture
STRIDING = 0.7  # of its full height: a width that swinging limbs do not reach
MOST_OF_A_BODY = 0.45  # of the picture's height; less of someone at its lower edge may be only their head and arms

# Someone who walks out below a high camera:
LOWER_EDGE = 0.94  # of the picture's height; the detector ends a body that is cut there a little early
LEAVING_SECONDS = 3.0  # from their feet to their head
QUICKENING = 2.0  # times their last speed down the picture, that they may reach as they come nearer


class _Place(NamedTuple):
    """Where an actor was at one time. Its sizes are plain floats, which are quicker than arrays for so few."""

    time: float
    box: Corners
    whole: bool  # its head was in view
    top: float
    width: float  # in picture heights
    height: float
    below: float  # of that, what has walked out of the picture

    @classmethod
    def of(cls, time: float, box: Corners, whole: bool, aspect: float, below: float) -> "_Place":
        x0, y0, x1, y1 = box.tolist()
        return cls(time, box, whole, y0, (x1 - x0) * aspect + 1e-6, y1 - y0 + below + 1e-6, below)


class Trail:
    def __init__(self) -> None:
        self._places: deque[_Place] = deque()
        self.flailing = math.nan
        self.lies = False  # the search has found the whole body, whatever the picture's edge cuts off
        self._aspect, self._feet_at = 1.0, -math.inf
        self._left_at, self._approach = -math.inf, 0.0  # when its feet reached the lower edge, and at what speed
        self._measured: Cues | None = None  # several stages ask in each step

    def add(self, time: float, box: Corners | None, camera: Corners | None, aspect: float) -> None:
        """Takes the actor's box in the next picture, or None if it is hidden there."""
        self._aspect, self._measured = aspect, None
        if camera is not None:
            self._places = deque(
                _Place.of(old.time, carried(old.box, camera), old.whole, aspect, old.below) for old in self._places
            )
        if box is not None:
            cut_left, _, cut_right, cut_below = boxes.cut_sides(box).tolist()
            below = self._walked_out(time, box)
            # At the side of the picture the head often goes out first, and what is left seems to sink.
            self._places.append(_Place.of(time, box, not (cut_left or cut_right), aspect, below))
            self._feet_at = self._feet_at if cut_below else time
        while len(self._places) > 1 and self._places[0].time < time - MEMORY_SECONDS:
            self._places.popleft()

    def movement(self) -> Cues:
        """Returns its cues as of the latest picture."""
        self._measured = self._measured or self._measure()
        return self._measured

    @property
    def is_going_down(self) -> bool:
        """Whether it is dropping and has not stopped. The drop itself is remembered for two seconds."""
        if not (cues := self.movement()).is_dropping:
            return False
        now = self._places[-1]
        return cues.is_going_down(max(_down(old, now) for old in self._places if now.time - old.time <= PLUNGE_SECONDS))

    def _speed_down(self) -> float:
        """Returns how fast it walks down the picture, in picture heights a second. It is 0 if it has got shorter."""
        first, now = self._places[0], self._places[-1]
        if max(_down(old, now) for old in self._places) > SUDDEN_DROP / 2:
            return 0.0
        sunk = now.top - first.top
        return max(0.0, min(sunk, sunk + now.height - first.height)) / max(now.time - first.time, PACE_SECONDS)

    def _walked_out(self, time: float, box: Corners) -> float:
        """Returns how much of its height has walked out past the lower edge, which would otherwise pass for a fall."""
        if not self._places or box[3] < LOWER_EDGE:
            return 0.0
        last = self._places[-1]
        if last.box[3] < LOWER_EDGE:
            self._left_at, self._approach = last.time, self._speed_down()
        most = QUICKENING * self._approach * (time - last.time) if time - self._left_at < LEAVING_SECONDS else 0.0
        return float(max(0.0, last.below + min(box[1] - last.top - (box[3] - last.box[3]), most)))

    def _measure(self) -> Cues:
        if not self._places:
            return Cues()
        now = self._places[-1]
        # Someone who leaves gets narrower, and someone who falls across the edge does not.
        widest = max((place.width for place in self._places if place.whole), default=math.inf)
        whole = [
            place
            for place in self._places
            if place.whole or place.width > min(WIDER * widest, max(AS_WIDE * widest, STOOPED_RATIO * place.height))
        ]
        ratio = now.width / now.height if self.lies or self._shows_its_shape() else math.nan
        drop, plunge, before = _descent(whole) if whole and whole[-1] is now else (0.0, 0.0, math.nan)
        return Cues(drop, self._pace(), plunge, ratio, self.flailing, _bounce(whole), _growth(whole), before)

    def _shows_its_shape(self) -> bool:
        """Whether its box has the shape of its body. What is left of someone who walks out can be wide too."""
        now, tallest = self._places[-1], max(self._places, key=lambda place: place.height)
        width, height, was_wide, was_high = now.width, now.height, tallest.width, tallest.height
        cut = boxes.cut_sides(now.box).tolist()
        if not any(cut):
            return max(width, height) > BODY_LENGTH * was_high
        if now.time - self._feet_at >= FEET_SECONDS:  # an arm that is stretched out would pass for a body
            sinking_out = height < SHORTER * was_high and (width < SPRAWLED * was_wide or was_high < MOST_OF_A_BODY)
            return (width > SPRAWLED * was_high or height < BODY_LENGTH * was_high) and not sinking_out
        at_the_side = not any(cut[1::2]) and width > max(STOOPED_RATIO * height, AS_WIDE * was_wide)
        sprawled = width > SPRAWLED * min(was_wide, was_high, LYING_RATIO * height)
        return at_the_side or (sprawled and width > min(WIDER * height, STRIDING * was_high))

    def _pace(self) -> float:
        now = self._places[-1]
        first = next(place for place in self._places if place.time >= now.time - PACE_SECONDS)
        if now.time - first.time < PACE_SECONDS / 5:
            return math.nan
        old, new = first.box, now.box
        size = max(boxes.extent(old, self._aspect), boxes.extent(new, self._aspect), 1e-3)
        way = boxes.travel(old, new)
        if _down(first, now) > -SUDDEN_DROP:  # the centre of someone who straightens up moves, but they go nowhere
            way = (way + boxes.centre(new) - boxes.centre(old)) / 2
        return boxes.length(way, self._aspect) / size / (now.time - first.time)


def _descent(places: Sequence[_Place]) -> tuple[float, float, float]:
    """Returns the drop and the plunge that end at the last of these places, and the ratio from which the drop began."""
    first = max(places, key=lambda old: abs(_down(old, places[-1])))
    quick = (_down(old, new) for old, new in combinations(places, 2) if 0 < new.time - old.time <= PLUNGE_SECONDS)
    return _down(first, places[-1]), max([0.0, *quick]), first.width / first.height


def _bounce(places: Sequence[_Place]) -> float:
    """Returns the lesser of how far head and feet together have gone up and down, in the body's heights."""
    steps = [_agreed(new.top - old.top, new.top + new.height - old.top - old.height) for old, new in pairwise(places)]
    if not steps:
        return math.nan
    up, down = (sum(max(way * step, 0.0) for step in steps) for way in (-1, 1))
    return min(up, down) / max(place.height for place in places)


def _growth(places: Sequence[_Place]) -> float:
    """Returns how fast both width and height grow. Someone who stands up or spreads their arms gains only one."""
    half = len(places) // 2
    if not places or places[-1].time - places[0].time < PLUNGE_SECONDS or not half:
        return math.nan
    old, new = places[:half], places[-half:]
    wider = math.log(sum(each.width for each in new) / sum(each.width for each in old))
    taller = math.log(sum(each.height for each in new) / sum(each.height for each in old))
    return _agreed(wider, taller) / (new[0].time - old[0].time)


def _agreed(one: float, other: float) -> float:
    """Returns the smaller of two changes that go the same way, and otherwise 0."""
    return min(one, other, key=abs) if one * other > 0 else 0.0


def _down(old: _Place, new: _Place) -> float:
    """Returns how far the head has come down between two places, as a share of the actor's height.

    Whoever walks towards a high camera goes down the picture too, but without getting shorter, so that does not count.
    """
    sunk, shrunk = new.top - old.top, old.height - new.height
    lying = old.width > LYING_RATIO * old.height and new.width > LYING_RATIO * new.height
    if lying:  # it can only fall as a whole
        down = max(min(sunk, sunk - shrunk), 0.0)
    elif sunk * shrunk > 0:
        down = math.copysign(math.sqrt(sunk * shrunk), sunk)
    else:
        return 0.0
    return down / max(old.height, new.height, old.width / LYING_RATIO)
