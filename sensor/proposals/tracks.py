"""Follows blobs from look to look, to tell who is there from what only flickers or was left behind."""

from dataclasses import dataclass, replace

from sensor.proposals.blobs import Blob, Bounds

LARGE_CELLS = 50
LARGE_HEIGHT = 11  # a line of burnt-in text is lower
TRAVEL_CELLS = 3
MIN_SHIFTS = 2
REACH_CELLS = 4
# How long something may keep still before it is part of the scene:
STILL_SECONDS = 45.0
PROBATION_SECONDS = 4.0  # if it has done no more than appear
PATIENCE = {"ghost": 0.7, "light": 2.0, "rustle": 2.0}  # if it does not look like a thing
RESTLESS_SECONDS = 180.0  # for which something may move in one place, as a flag does
RESTLESS_CELLS = 600  # anything larger may be a crowd, or someone at work
REMNANT_SHARE = 0.15
PEAK_HALF_LIFE = 2.0


@dataclass
class Track:
    blob: Blob
    peak: float  # its recent largest area
    solid_at: float  # when it last looked like a thing
    acted_at: float
    origin: Bounds  # where it was then
    home_since: float
    home: Bounds  # which it has not left since
    shifts: int = 0  # looks since it acted in which it moved as a whole
    acts: int = 0
    moving: bool = False

    def is_scenery(self, time: float) -> bool:
        if self.blob.kind != "thing" and time - self.solid_at > PATIENCE[self.blob.kind]:
            return True
        return time - self.acted_at > (STILL_SECONDS if self.acts > 1 else PROBATION_SECONDS)

    def is_restless(self, time: float) -> bool:
        return time - self.home_since > RESTLESS_SECONDS

    def advance(self, blob: Blob, time: float, seconds: float, caution: float) -> None:
        self.shifts += _travel(self.blob.bounds, blob.bounds) > 0
        self.blob, self.peak = blob, max(blob.area, self.peak * 0.5 ** (seconds / PEAK_HALF_LIFE))
        travelled = self.shifts >= MIN_SHIFTS and _travel(self.origin, blob.bounds) >= TRAVEL_CELLS * caution
        large = blob.area >= LARGE_CELLS * caution**2 and blob.bounds[3] - blob.bounds[1] >= LARGE_HEIGHT
        # Someone plain before a busy backdrop has a ghost's outline, but ghosts stay put.
        solid = blob.kind == "thing" or (blob.kind == "ghost" and blob.moving and (self.acts > 0 or travelled))
        # Something small counts only if it goes somewhere, which a clock's digits and a blinking lamp never do.
        acts = solid and (travelled or (large and blob.moving))
        self.moving = acts or (solid and blob.moving and self.acts > 0)
        if solid:
            self.solid_at = time
        if acts:
            self.acts, self.acted_at, self.origin, self.shifts = self.acts + 1, time, blob.bounds, 0
        if blob.area > RESTLESS_CELLS or not _near(self.home, blob.bounds):
            self.home, self.home_since = blob.bounds, time


def follow(tracks: list[Track], blobs: list[Blob], time: float, seconds: float, caution: float) -> list[Track]:
    followed = []
    for blob in blobs:
        # A cup that was put down is not the visitor.
        near = [old for old in tracks if _near(old.blob.bounds, blob.bounds) and blob.area >= REMNANT_SHARE * old.peak]
        new = Track(blob, blob.area, time, time, blob.bounds, time, blob.bounds)
        track = replace(max(near, key=lambda old: (old.acts > 0, old.blob.area), default=new))
        if blob.kind != "rustle" or (track.acts > 1 and blob.area > track.peak / 2):
            track.advance(blob, time, seconds, caution)
            followed.append(track)
    return followed


def _travel(old: Bounds, new: Bounds) -> int:
    """How far both opposite sides have moved the same way. Growing on one side is no travel."""
    left, top, right, bottom = (b - a for a, b in zip(old, new, strict=True))
    return max(min(left, right), min(-left, -right), min(top, bottom), min(-top, -bottom), 0)


def _near(a: Bounds, b: Bounds) -> bool:
    reach = max(REACH_CELLS, min(a[2] - a[0], b[2] - b[0]))
    return a[0] - reach < b[2] and b[0] - reach < a[2] and a[1] - reach < b[3] and b[1] - reach < a[3]
