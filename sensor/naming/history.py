"""One camera's recent pictures, from which the frames of every subject are cut."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sensor.actors.boxes import Corners
from sensor.core.steps import Picture, Vector

RECENT_FRAMES = 8  # the newest, which are never thinned: two seconds at the default stride, enough for a wave or a jump
CLIP_SECONDS = 2.2  # from a moment, beyond which a frame does not belong to its movement
KEPT_BYTES = 11_200_000  # of pictures, which is most of what a camera adds to the pipeline's memory
MIN_FRAMES = 14  # are kept however large they are, which takes 22 MB for the largest
MAX_FRAMES = 32  # however small


@dataclass(frozen=True)
class PastFrame:
    time: float
    picture: Picture
    boxes: Mapping[str, Corners] = field(default_factory=dict)  # of the actors in it, by id
    objects: Vector | None = None  # class probabilities, summed over this step and the dropped ones that followed it


class FrameHistory:
    """Holds the last steps in full, and those of an open proposal ever more thinly. No picture is copied."""

    def __init__(self) -> None:
        self.frames: list[PastFrame] = []  # oldest first

    def push(self, frame: PastFrame) -> None:
        self.frames.append(frame)
        while len(self.frames) > self._capacity():
            self._thin()

    def keep_since(self, time: float) -> None:
        """Drops what is older than both that time and the recent frames."""
        older, recent = self.frames[:-RECENT_FRAMES], self.frames[-RECENT_FRAMES:]
        self.frames = [frame for frame in older if frame.time >= time] + recent

    def keep_lead_in(self) -> None:
        """Keeps only the frames that a new proposal could still be dated back to."""
        del self.frames[: -self._unthinned()]

    def keep_newest(self) -> None:
        """Keeps only the picture that the pipeline holds anyway, so that an idle camera pays nothing."""
        del self.frames[:-1]

    def recent(self, count: int) -> list[PastFrame]:
        """Returns the newest frames, oldest first. If there are too few, they are evenly repeated."""
        return _evenly(self.frames[-count:], count)

    def around(self, time: float, count: int) -> list[PastFrame]:
        """Returns the frames of about two seconds that are nearest to a time, repeated evenly to make up a count."""
        near = sorted(self.frames, key=lambda frame: abs(frame.time - time))[:count]
        return _evenly(
            sorted((each for each in near if abs(each.time - time) < CLIP_SECONDS), key=lambda each: each.time), count
        )

    def between(self, start: float, end: float) -> list[PastFrame]:
        return [frame for frame in self.frames if start <= frame.time <= end]

    def spread(self, start: float, end: float, count: int) -> list[PastFrame]:
        """Returns up to `count` frames that are evenly spread between two times."""
        inside = self.between(start, end)
        if len(inside) <= count:
            return inside
        wanted = start + (end - start) * (np.arange(count) + 0.5) / count
        times = np.array([frame.time for frame in inside])
        return [inside[index] for index in np.unique(np.abs(times - wanted[:, None]).argmin(axis=1))]

    def _capacity(self) -> int:
        return min(max(KEPT_BYTES // self.frames[-1].picture.nbytes, MIN_FRAMES), MAX_FRAMES)

    def _unthinned(self) -> int:
        """Returns how many of the newest frames are kept in full, because a boundary may still fall among them."""
        return max((self._capacity() + 1) // 2, RECENT_FRAMES)

    def _thin(self) -> None:
        """Drops the older frame that leaves the smallest gap."""
        older = np.array([kept.time for kept in self.frames[: -self._unthinned()]])
        index = int(np.argmin(older[2:] - older[:-2]))
        kept, dropped = self.frames[index], self.frames.pop(index + 1)
        if dropped.objects is not None:
            objects = dropped.objects if kept.objects is None else kept.objects + dropped.objects
            self.frames[index] = replace(kept, objects=objects)


def _evenly(frames: list[PastFrame], count: int) -> list[PastFrame]:
    return [frames[index * len(frames) // count] for index in range(count)] if frames else []


def mean_objects(frames: Sequence[PastFrame]) -> Vector | None:
    """Returns the class probabilities averaged over every step that the frames stand for, if any has them."""
    if not (sums := [frame.objects for frame in frames if frame.objects is not None]):
        return None
    total = np.sum(sums, axis=0)
    return np.asarray(total / max(total.sum(), 1e-9), np.float32)
