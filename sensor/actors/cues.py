"""The cues of an actor: named measurements of how it moves and what posture it has. Each is defined here, once.

Going down is an event, and `Cues` tells it from the last two seconds of an actor's boxes. Being down is a state that
can last for hours, and the functions below tell it from one box and the size that the actor had before.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

# How far a head has come down, as a share of the actor's height:
SUDDEN_DROP = 0.15  # from so much the actor may be falling
DEEP_DROP = 0.3  # from so much it has reached the ground, if it is also wider than tall
CLEAR_RISE = 0.2  # upwards; from so much it has got up or straightened

FALL_SECONDS = 1.0  # that a fall takes, so it began so long before someone went down

# A body's width over its height:
UPRIGHT_RATIO = 0.7  # the most for someone upright, even in a long stride
STOOPED_RATIO = 0.85  # the least for someone who is no longer upright
SPRAWLED_RATIO = 1.0  # the least for someone who is on the ground
LYING_RATIO = 1.5  # the least for someone who lies stretched out

# A body against its full height:
LOW_HEIGHT = 0.75  # someone lower is not standing
BODY_LENGTH = 0.45  # a box that is shorter both ways has lost most of its body behind something

# Events give boxes as fractions of a picture whose own shape they do not give. For such a box:
FLAT_BOX_RATIO = 0.75  # the least width over height of someone lying; that is 1 to 1.33 in the usual pictures
LOWER_BOX_HEIGHT = 0.7  # of their height before; someone who has gone down is lower
WIDER_BOX_TIMES = 1.4  # their width over height before; someone who only walks away keeps their shape


class Cues(NamedTuple):
    """How an actor moves, measured in its own heights and without the camera's movement. What is unknown is NaN.

    Records store these numbers in this order.
    """

    drop: float = 0.0  # how much lower its head is than a moment ago; negative for higher
    pace: float = math.nan  # how far it goes in a second
    plunge: float = 0.0  # the most that its head has just gone down in under a second
    width_ratio: float = math.nan  # its width over its height
    flailing: float = math.nan  # how much its outline changes from picture to picture, from 0 to 1
    bounce: float = math.nan  # how far its whole body has just gone both up and down
    growth: float = math.nan  # the share by which it gets larger in a second, as it comes nearer; negative for smaller
    ratio_before: float = math.nan  # its width over its height where its drop began
    crowd: float = math.nan  # how many people are in view

    @property
    def is_dropping(self) -> bool:
        """Whether its head has just come down quickly, as at the start of a fall."""
        return min(self.drop, self.plunge) > SUDDEN_DROP

    @property
    def has_risen(self) -> bool:
        """Whether its head has just gone up, as when someone gets up."""
        return -self.drop > CLEAR_RISE

    @property
    def went_down(self) -> bool:
        """Whether it has just dropped all the way to the ground."""
        return min(self.drop, self.plunge) > DEEP_DROP and self.width_ratio > SPRAWLED_RATIO

    def is_going_down(self, latest_drop: float) -> bool:
        """Whether its drop goes on. It is over for someone upright whose head has hardly sunk in the last second."""
        return self.is_dropping and not (self.width_ratio < UPRIGHT_RATIO and latest_drop <= SUDDEN_DROP / 2)


def is_low(height: float, full_height: float) -> bool:
    """Whether a body of this height is too low to be standing."""
    return height < LOW_HEIGHT * full_height


def is_down(width: float, height: float, full_height: float) -> bool:
    """Whether a body is low or sprawled, and still too long to be merely half hidden. All three have one unit."""
    low = is_low(height, full_height) or width > SPRAWLED_RATIO * height
    return low and max(width, height) > BODY_LENGTH * full_height


def is_flat(box: Sequence[float]) -> bool:
    """Whether the box of an event has the shape of someone lying."""
    return _ratio(box) > FLAT_BOX_RATIO


def is_wider(box: Sequence[float], upright: Sequence[float]) -> bool:
    """Whether the box of an event is much wider for its height than the `upright` one."""
    return _ratio(box) > WIDER_BOX_TIMES * _ratio(upright)


def is_lower(box: Sequence[float], upright: Sequence[float]) -> bool:
    """Whether the box of an event shows someone who has gone down since they had the `upright` one."""
    return height_of(box) < LOWER_BOX_HEIGHT * height_of(upright) and is_wider(box, upright)


def height_of(box: Sequence[float]) -> float:
    return box[3] - box[1]


def _ratio(box: Sequence[float]) -> float:
    return (box[2] - box[0]) / max(height_of(box), 1e-6)
