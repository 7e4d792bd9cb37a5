"""When an actor's feet pass over a line."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sensor.config.zones import Line, Point

Side = Literal["left", "right"]

# How far past the line its feet must be, in its own width and height. Boxes wobble by less.
CLEAR_WIDTHS = 0.25
CLEAR_HEIGHTS = 0.06


class Crossing(NamedTuple):
    to: Side  # looking from the line's first point to its second
    at: float


@dataclass
class Approach:
    """One actor at one line."""

    line: Line
    last: Crossing | None = None
    _side: int = 0  # on which it last was beyond doubt
    _feet: Point | None = None
    _passed_between: bool = False  # the line's ends, when it last changed sides

    def step(self, box: list[float], at: float) -> None:
        (x0, y0), (x1, y1) = self.line
        across, down, length = x1 - x0, y1 - y0, math.hypot(x1 - x0, y1 - y0)

        def offset(point: Point) -> float:
            return (across * (point[1] - y0) - down * (point[0] - x0)) / length

        before, feet = self._feet, ((box[0] + box[2]) / 2, box[3])
        if before and (offset(before) > 0) != (offset(feet) > 0):
            share = offset(before) / (offset(before) - offset(feet))
            x, y = (old + share * (new - old) for old, new in zip(before, feet, strict=True))
            self._passed_between = 0 <= across * (x - x0) + down * (y - y0) <= length**2
        self._feet = feet
        clear = CLEAR_WIDTHS * (box[2] - box[0]) * abs(down) + CLEAR_HEIGHTS * (box[3] - box[1]) * abs(across)
        side = 1 if offset(feet) > 0 else -1
        if side != self._side and (abs(offset(feet)) > clear / length or not self._side):
            if self._side:
                self.last = Crossing("right" if side > 0 else "left", at) if self._passed_between else None
            self._side = side
