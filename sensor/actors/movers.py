"""Movers: patches of change that the detector does not explain. Those that last and go somewhere are actors too."""

from dataclasses import dataclass, replace

import numpy as np

from sensor.actors import boxes
from sensor.actors.blobs import Blob, Bounds, cells_of
from sensor.actors.identity import Actor

# A mover acts when it travels, or when it is large and moves. Lengths are in cells of the grid.
LARGE_CELLS = 50  # of area; a clock's digits and a blinking lamp are smaller
LARGE_HEIGHT = 11  # a line of burnt-in text is lower
TRAVEL_CELLS = 3  # since it last acted; an outline flickers by less
MIN_SHIFTS = 2  # pictures in which it moved as a whole, since one jump may be two things

# Whether a blob is the mover of the picture before:
REACH_CELLS = 4  # the least gap that it may have crossed; a wide one may cross its own width
CONTINUED_SHARE = 0.3  # of the larger blob's cells, that both have
MIN_CHAIN = 2  # pictures in a row that must show the same thing
MIN_GLINT_CHAIN = 4  # the same if it is bright: rain and moths are, and are somewhere else in each
GLINT_GROWTH = 1.6  # of area; bright streaks that differ by more are not one thing
REMNANT_SHARE = 0.15  # of its recent largest area; less is something that it has left behind
PEAK_HALF_LIFE_SECONDS = 2.0  # of that area, since whoever walks away gets smaller

# How long something may keep still before it is part of the scene:
PARKED_SECONDS = 45.0  # if it has acted
PROBATION_SECONDS = 4.0  # if it has done no more than appear
PATIENCE_SECONDS = {"ghost": 0.7, "light": 2.0, "rustle": 2.0}  # if it does not look like a thing
FLAPPING_SECONDS = 180.0  # for which something may move in one place, as a flag does
FLAPPING_CELLS = 600  # of area; anything larger may be smoke


@dataclass(eq=False)
class Mover:
    blob: Blob
    before: Blob  # in the picture before
    start: float  # of its unbroken run of pictures, until it has acted
    peak: float  # its recent largest area
    solid_at: float  # when it last looked like a thing
    acted_at: float
    origin: Bounds  # where it was then
    home_since: float
    home: Bounds  # which it has not left since
    first: Bounds  # where it showed
    chain: int = 1  # pictures in a row that showed the same thing
    shifts: int = 0  # pictures since it acted in which it moved as a whole
    acts: int = 0  # pictures in which it acted
    moving: bool = False
    looks: int = 0  # by the detector, since it first acted
    looked_at: float = -np.inf
    actor: Actor | None = None

    @classmethod
    def of(cls, blob: Blob, time: float) -> "Mover":
        return cls(blob, blob, time, blob.area, time, time, blob.bounds, time, blob.bounds, blob.bounds)

    def is_scenery(self, time: float) -> bool:
        if self.blob.nature != "thing" and time - self.solid_at > PATIENCE_SECONDS[self.blob.nature]:
            return True
        return time - self.acted_at > (PARKED_SECONDS if self.acts > 1 else PROBATION_SECONDS)

    def counts(self, time: float) -> bool:
        return self.acts > 0 and self.blob.nature != "light" and time - self.home_since < FLAPPING_SECONDS

    def continues_in(self, blob: Blob) -> bool:
        """It is where it was, or where its last move leads."""
        smaller, larger = sorted((blob.area, self.blob.area))
        if blob.glint and not self.acts and larger > GLINT_GROWTH * smaller:
            return False
        if np.count_nonzero(cells_of([self.blob]) & cells_of([blob])) > CONTINUED_SHARE * larger:
            return True
        expected = 2 * self.blob.box - self.before.box
        return self.blob is not self.before and bool(boxes.overlap(expected, blob.box) > CONTINUED_SHARE)

    def advance(self, blob: Blob, time: float, seconds: float, strictness: float) -> None:
        self.chain = self.chain + 1 if self.continues_in(blob) else 1
        if self.chain == 1 and not self.acts:
            self.start = time - seconds
        self.shifts += _travel(self.blob.bounds, blob.bounds) > 0
        self.before, self.blob = self.blob, blob
        self.peak = max(blob.area, self.peak * 0.5 ** (seconds / PEAK_HALF_LIFE_SECONDS))
        travelled = self.shifts >= MIN_SHIFTS and _travel(self.origin, blob.bounds) >= TRAVEL_CELLS * strictness
        large = blob.area >= LARGE_CELLS * strictness**2 and blob.bounds[3] - blob.bounds[1] >= LARGE_HEIGHT
        # Someone plain before a busy backdrop has a ghost's outline, but ghosts stay put.
        solid = blob.nature == "thing" or (blob.nature == "ghost" and blob.moving and (self.acts > 0 or travelled))
        lasts = self.acts > 0 or self.chain >= (MIN_GLINT_CHAIN if blob.glint else MIN_CHAIN)
        # Something small counts only if it goes somewhere, which a clock's digits and a blinking lamp never do.
        acts = solid and lasts and (travelled or (large and blob.moving))
        self.moving = acts or (solid and blob.moving and self.acts > 0)
        if solid:
            self.solid_at = time
        if acts:
            self.acts, self.acted_at, self.origin, self.shifts = self.acts + 1, time, blob.bounds, 0
        if blob.area > FLAPPING_CELLS or not _near(self.home, blob.bounds):
            self.home, self.home_since = blob.bounds, time


def follow(movers: list[Mover], blobs: list[Blob], time: float, seconds: float, strictness: float) -> list[Mover]:
    """Where a blob breaks up, each part goes on with its history, and the largest with its actor."""
    followed: list[Mover] = []
    for blob in blobs:
        # A cup that was put down is not the visitor.
        near = [old for old in movers if _near(old.blob.bounds, blob.bounds) and blob.area >= REMNANT_SHARE * old.peak]
        if blob.glint:
            near = [old for old in near if not old.acts or old.continues_in(blob) or blob.area > old.peak / 2]
        if not near:
            followed += [Mover.of(blob, time)] if blob.nature != "rustle" else []
            continue
        mover = replace(max(near, key=lambda old: (old.acts > 0, old.continues_in(blob), old.blob.area)))
        if blob.nature != "rustle" or (mover.acts > 1 and blob.area > mover.peak / 2):
            if any(other.actor is mover.actor for other in followed):
                mover.actor = None
            mover.advance(blob, time, seconds, strictness)
            followed.append(mover)
    return followed


def _travel(old: Bounds, new: Bounds) -> int:
    return int(abs(boxes.travel(np.array(old, float), np.array(new, float))).max())


def _near(a: Bounds, b: Bounds) -> bool:
    reach = max(REACH_CELLS, min(a[2] - a[0], b[2] - b[0]))
    return a[0] - reach < b[2] and b[0] - reach < a[2] and a[1] - reach < b[3] and b[1] - reach < a[3]
