"""When an actor's feet pass over a line."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from sensor.actors import boxes
from sensor.config.zones import Line, Point
from sensor.core.events import Place

Side = Literal["left", "right"]

# How far past the line its feet must be, in its own width and height. Boxes wobble by less than the first pair.
CLEAR_WIDTHS, CLEAR_HEIGHTS = 0.15, 0.06
# Someone who walks along the line strays by less than these, and so does a box that overlaps another.
FAR_WIDTHS, FAR_HEIGHTS = 1.0, 0.25
OVERLAP_SHARE = 0.15  # of its box, within that of another of its kind
PACE_STEPS = 3  # from which a newcomer's pace is known
MAX_UNREPORTED_SECONDS = 1.2  # of its way, from coming into view to its first box


class Crossing(NamedTuple):
    to: Side  # looking from the line's first point to its second
    at: float


@dataclass
class Approach:
    """Follows one actor at one line. After a crossing, it must get far from the line before another one counts."""

    line: Line
    start: float  # when it came into view
    last: Crossing | None = None
    _side: int = 0  # on which it last was beyond doubt
    _feet: Point | None = None
    _passed_between: bool = False  # the line's ends, when it last changed sides
    _lingers: bool = False  # it has crossed, and stayed near the line since
    _height: float = 0.0  # of its box at that crossing
    _first_places: list[tuple[float, list[float]]] = field(default_factory=list)

    def step(self, box: list[float], at: float, overlaps: bool = False) -> None:
        if len(self._first_places) < PACE_STEPS:
            self._first_places.append((at, box))
            if len(self._first_places) == PACE_STEPS and self.last is None:
                self._side, self._feet = 0, None
                self._move(self._box_at_start(), at, overlaps)
        self._move(box, at, overlaps)

    def _box_at_start(self) -> list[float]:
        """Returns where it came into view. It is reported up to a second later, and may be past the line by then."""
        (began, first), *_, (at, box) = self._first_places
        share = min(began - self.start, MAX_UNREPORTED_SECONDS) / (at - began) if at > began else 0.0
        return [old - share * (new - old) for old, new in zip(first, box, strict=True)]

    def _move(self, box: list[float], at: float, overlaps: bool) -> None:
        (x0, y0), (x1, y1) = self.line
        across, down, length = x1 - x0, y1 - y0, math.hypot(x1 - x0, y1 - y0)

        def offset(point: Point) -> float:
            return (across * (point[1] - y0) - down * (point[0] - x0)) / length

        def margin(widths: float, heights: float) -> float:
            return (widths * (box[2] - box[0]) * abs(down) + heights * (box[3] - box[1]) * abs(across)) / length

        before, feet = self._feet, ((box[0] + box[2]) / 2, box[3])
        if before and (offset(before) > 0) != (offset(feet) > 0):
            share = offset(before) / (offset(before) - offset(feet))
            x, y = (old + share * (new - old) for old, new in zip(before, feet, strict=True))
            self._passed_between = 0 <= across * (x - x0) + down * (y - y0) <= length**2
        self._feet, side = feet, 1 if offset(feet) > 0 else -1
        # The head must have moved too, since the box also shrinks whenever something hides the legs.
        below_head = (feet[0], box[1] + self._height) if self._lingers else feet
        is_far = min(side * offset(feet), side * offset(below_head)) > margin(FAR_WIDTHS, FAR_HEIGHTS)
        is_clear = abs(offset(feet)) > margin(CLEAR_WIDTHS, CLEAR_HEIGHTS) and not (self._lingers or overlaps)
        if not self._side:
            self._side = side
        elif side != self._side and (is_far or is_clear):
            self.last = Crossing("right" if side > 0 else "left", at) if self._passed_between else None
            self._side, self._lingers, self._height = side, self._passed_between, box[3] - box[1]
        self._lingers &= not is_far


def overlapping(places: Sequence[Place]) -> set[str]:
    """Returns the actors whose boxes overlap one of the same kind. Such boxes jump, and swap their actors."""
    corners, kinds = np.array([each.box for each in places]).reshape(-1, 4), np.array([each.kind for each in places])
    others = (kinds[:, None] == kinds) & ~np.eye(len(places), dtype=bool)
    covered = (boxes.inside(corners[:, None], corners) > OVERLAP_SHARE) & others
    return {place.actor for place, row in zip(places, covered, strict=True) if row.any()}
