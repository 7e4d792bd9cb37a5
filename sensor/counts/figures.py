"""What is counted. All figures add up, so an hour can be stored in parts, and a day is the sum of its hours."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sensor.config.cameras import CameraSettings

Place = tuple[str, str]  # a zone's name and a line's, of which at most one is not empty
PICTURE: Place = "", ""
MAP_SHAPE = 27, 48  # the rows and columns of a heat map

HeatMap = NDArray[np.float32]  # the seconds for which feet were in each cell


class Figures(Struct, array_like=True, gc=False):
    """Holds the figures of one kind of actor at one place. They are stored in this order."""

    left: int = 0
    right: int = 0
    visits: int = 0  # that began in the period
    peak: int = 0  # the most that were there at once
    seconds: float = 0.0  # spent there in the period, by all together
    dwell: float = 0.0  # the seconds of those visits, however long after the period they ended

    def add(self, other: "Figures") -> None:
        self.left += other.left
        self.right += other.right
        self.visits += other.visits
        self.seconds += other.seconds
        self.dwell += other.dwell
        if other.peak > self.peak:
            self.peak = other.peak


class Tally(Struct, array_like=True, gc=False):
    """Holds the figures of one place in one period, by kind, with the seconds for which it was watched."""

    watched: float = 0.0
    kinds: dict[str, Figures] = {}

    def of(self, kind: str) -> Figures:
        return self.kinds.get(kind) or self.kinds.setdefault(kind, Figures())


Tallies = dict[Place, Tally]


def add_tallies(total: Tallies, more: Tallies) -> Tallies:
    """Adds to `total`, and returns it."""
    for place, tally in more.items():
        own = total.get(place) or total.setdefault(place, Tally())
        own.watched += tally.watched
        for kind, figures in tally.kinds.items():
            own.of(kind).add(figures)
    return total


def empty_map() -> HeatMap:
    return np.zeros(MAP_SHAPE, np.float32)


def places_of(camera: CameraSettings) -> list[Place]:
    return [PICTURE, *((zone, "") for zone in camera.zones), *(("", line) for line in camera.lines)]


@dataclass
class Counts:
    """Holds what is not stored yet: tallies by camera and hour, and heat maps by camera, day and kind."""

    hours: dict[tuple[str, int], Tallies] = field(default_factory=lambda: defaultdict(lambda: defaultdict(Tally)))
    maps: dict[tuple[str, int, str], HeatMap] = field(default_factory=lambda: defaultdict(empty_map))

    def clear(self) -> None:
        self.hours.clear()
        self.maps.clear()
