"""Follows blobs from look to look, to tell who is there from what only flickers or was left behind."""

from dataclasses import dataclass, replace

from sensor.proposals.blobs import Blob, Bounds

LARGE_CELLS = 50
LARGE_HEIGHT = 11  # a line of burnt-in text is lower
TRAVEL_CELLS = 3
MIN_SHIFTS = 2
PROBATION_SECONDS = 4.0
STILL_SECONDS = 45.0  # after which a thing is part of the scene
PATIENCE = {"ghost": 0.7, "light": 2.0, "rustle": 2.0}  # seconds
REMNANT_SHARE = 0.15
PEAK_HALF_LIFE = 2.0


@dataclass(frozen=True)
class Track:
    blob: Blob
    solid_at: float  # when it last looked like a thing
    origin: Bounds  # where it was when it had last travelled
    moved_at: float
    peak: float  # its recent largest area
    shifts: int = 0  # looks since `origin` in which it moved as a whole
    acts: int = 0  # looks in which it did something
    moving: bool = False

    @property
    def real(self) -> bool:
        return self.acts > 0

    def is_scenery(self, time: float) -> bool:
        still = time - self.moved_at
        if self.blob.kind != "thing" and time - self.solid_at > PATIENCE[self.blob.kind]:
            return True
        return still > (STILL_SECONDS if self.acts > 1 else PROBATION_SECONDS)


def follow(tracks: list[Track], blobs: list[Blob], time: float, seconds: float, caution: float) -> list[Track]:
    followed = []
    for blob in blobs:
        near = [track for track in tracks if _near(track.blob.bounds, blob.bounds)]
        parent = max(near, key=lambda track: (track.real, track.blob.area), default=None)
        if parent is None or blob.area < REMNANT_SHARE * parent.peak:  # a cup that was put down is not the visitor
            if blob.kind == "rustle":
                continue
            parent = Track(blob, time, blob.bounds, time, blob.area)
        elif blob.kind == "rustle" and parent.acts < 2:
            continue
        followed.append(_advance(parent, blob, time, seconds, caution))
    return followed


def _advance(track: Track, blob: Blob, time: float, seconds: float, caution: float) -> Track:
    shifts = track.shifts + (blob.moving and _travel(track.blob.bounds, blob.bounds) > 0)
    travelled = shifts >= MIN_SHIFTS and _travel(track.origin, blob.bounds) >= TRAVEL_CELLS * caution
    large = blob.area >= LARGE_CELLS * caution**2 and blob.bounds[3] - blob.bounds[1] >= LARGE_HEIGHT
    # Something small counts only if it goes somewhere, which a clock's digits and a blinking lamp never do.
    solid = blob.kind == "thing" or (blob.kind == "ghost" and blob.moving and (track.real or travelled))
    acts = solid and (travelled or (large and blob.moving))
    moving = solid and blob.moving and (track.real or acts)
    peak = track.peak * 0.5 ** (seconds / PEAK_HALF_LIFE)
    track = replace(track, blob=blob, peak=max(peak, blob.area), shifts=shifts, moving=moving)
    if solid:
        track = replace(track, solid_at=time)
    return replace(track, origin=blob.bounds, shifts=0, moved_at=time, acts=track.acts + 1) if acts else track


def _travel(old: Bounds, new: Bounds) -> int:
    """How far both opposite sides have moved the same way. Growing on one side is no travel."""
    left, top, right, bottom = (b - a for a, b in zip(old, new, strict=True))
    return max(min(left, right), min(-left, -right), min(top, bottom), min(-top, -bottom), 0)


def _near(a: Bounds, b: Bounds) -> bool:
    reach = max(4, min(a[2] - a[0], b[2] - b[0]))
    return a[0] - reach < b[2] and b[0] - reach < a[2] and a[1] - reach < b[3] and b[1] - reach < a[3]
