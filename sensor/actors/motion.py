"""Compares a camera's pictures with its empty scene, and notices when the light or the whole view changes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import cv2

from sensor.actors import grid
from sensor.actors.background import Background, Difference
from sensor.actors.blobs import Blob, find_blobs, pattern_agreement
from sensor.actors.boxes import Corners
from sensor.actors.exposure import gain_for
from sensor.actors.grid import CELLS, Mask, Plane, Regions
from sensor.core.steps import Picture

WIDE_SHARE = 0.6  # of the picture; when so much differs, the view itself may have changed
SAME_VIEW = 0.7  # the least agreement of its edges
PAN_CELLS = 2.5  # a view that has shifted further is another, and not a shaking mount
SETTLE_SECONDS = 15.0  # that a new view must hold before it is learnt
RELIT_SHARE = 0.2  # of the picture; light that changes so much is learnt at once
SWITCH_SHARE = 0.8  # when so much of the same view changes at once, it is the light
UNEVEN_SHARE = 0.02  # of the picture; where more is lit unlike the rest, a shadow may have hidden someone
MAX_LEARN_SECONDS = 1.0  # that one picture counts for, so that the first after a gap does not replace the scene
GLANCE_SECONDS = 1.0  # between close looks at an unchanged scene

# The usual view; the same in another light; a view that is not the empty scene's; one just taken for the empty scene.
View = Literal["usual", "relit", "elsewhere", "new"]


@dataclass(frozen=True)
class SceneChange:
    view: View
    moved: Mask = field(default_factory=grid.nothing)  # since the picture before
    foreground: Mask = field(default_factory=grid.nothing)  # what differs from the empty scene
    blobs: list[Blob] = field(default_factory=list)
    only_light: bool = False  # it is relit, and shows nothing that could not be seen before


class MotionDetector:
    def __init__(self) -> None:
        self.regions = Regions({}, [])
        self.strictness = 1.0  # scales every threshold
        self._background: Background | None = None
        self._new_view: tuple[Plane, float] | None = None  # and since when it has held
        self._previous: Plane
        self._to_learn: tuple[Difference, float] | None = None  # of the last close look, and the seconds that it covers
        self._calm: tuple[Plane, Plane] | None = None  # after a close look that found nothing: what passes for the same
        self._glanced = 0.0  # seconds of glances since
        self._shape: tuple[int, ...] = ()
        self._time: float | None = None

    def interrupt(self) -> None:
        """Notes a break in the stream, after which times have nothing to do with those before."""
        self._time = self._new_view = None

    def look(self, time: float, full: Picture, people: Sequence[Corners]) -> SceneChange | None:
        """Returns how this picture differs, or None if it is as it was. Unless it is None, call `learn` next.

        `people` are the boxes of those who were in the last picture.
        """
        picture = grid.shrink(full)
        resumed = self._time is None or full.shape != self._shape
        seconds = 0.0 if self._time is None else min(time - self._time, MAX_LEARN_SECONDS)
        self._time, self._shape = time, full.shape
        if not resumed and self._is_unchanged(picture):  # as for most of the day; a glance can tell
            seconds = self._glanced = self._glanced + seconds
            if seconds < GLANCE_SECONDS:
                return None
        was_calm = not resumed and self._calm is not None
        self._calm, self._to_learn, self._glanced = None, None, 0.0
        if self._background is None:
            return self._start_afresh(picture)
        difference = self._background.compare(picture, self._previous, self.regions.visible, self.strictness)
        moved = self._over(difference.motion, difference)
        previous, self._previous = self._previous, picture
        if self._is_elsewhere(difference, people):
            return self._start_afresh(picture) if resumed else self._wait_for_view(time, difference, moved)
        self._new_view, self._to_learn = None, (difference, seconds)
        blobs = find_blobs(difference, moved)
        if self._is_relit(blobs, moved):
            return SceneChange("relit", only_light=was_calm and self._shows_the_same(previous, picture))
        return SceneChange("usual", moved, difference.changed, blobs)

    def learn(self, occupied: Mask, settled: Mask | None, calm: bool) -> None:
        """Updates the empty scene. The `settled` cells belong to it from now on, and the `occupied` ones never do."""
        if self._to_learn is None or self._background is None:
            return
        difference, seconds = self._to_learn
        if settled is None:
            self._background.learn(difference, ~occupied, seconds)
        else:
            self._background.absorb(difference, settled & ~occupied)
        self._calm = self.regions.bounds_around(self._previous, int(difference.floor / 2)) if calm else None

    def _is_unchanged(self, picture: Plane) -> bool:
        return self._calm is not None and grid.lies_within(picture, *self._calm)

    def _start_afresh(self, picture: Plane) -> SceneChange:
        self._background, self._previous, self._new_view = Background(picture), picture, None
        return SceneChange("new")

    def _over(self, excess: Plane, difference: Difference) -> Mask:
        return grid.above(excess, difference.floor) & self.regions.visible

    def _is_elsewhere(self, difference: Difference, people: Sequence[Corners]) -> bool:
        faint = grid.above(difference.excess, difference.floor / 2)
        if not self._new_view and self.regions.spread(faint) < WIDE_SHARE / 2:
            return False
        # In a bare room, one person has more edges than all the rest.
        seen = self.regions.visible & ~grid.covered_by(people)
        now, was = ((x * seen, y * seen) for x, y in map(grid.slopes, (difference.picture, difference.expected)))
        if pattern_agreement(now, was) > SAME_VIEW:
            return False
        if self._new_view or self.regions.spread(difference.changed) > WIDE_SHARE:
            return True
        shift, _ = cv2.phaseCorrelate(now[0] + now[1], was[0] + was[1])
        return math.hypot(*shift) > PAN_CELLS

    def _is_relit(self, blobs: list[Blob], moved: Mask) -> bool:
        lit = sum(blob.area for blob in blobs if blob.nature == "light")
        return lit > RELIT_SHARE * CELLS or self.regions.spread(moved) > SWITCH_SHARE

    def _shows_the_same(self, before: Plane, picture: Plane) -> bool:
        """Whether two well-lit pictures differ only in exposure or colour, as when a camera goes to night mode."""
        if gain_for(before) > 1 or gain_for(picture) > 1:
            return False
        was, now = (cv2.cvtColor(grid.grey(each), cv2.COLOR_GRAY2RGB) for each in (before, picture))
        difference = Background(was).compare(now, was, self.regions.visible, self.strictness)
        blobs = find_blobs(difference, difference.changed)
        return all(blob.nature == "light" for blob in blobs) and sum(blob.area for blob in blobs) < UNEVEN_SHARE * CELLS

    def _wait_for_view(self, time: float, difference: Difference, moved: Mask) -> SceneChange:
        """Learns a new view once it has held for a while. Until then someone close to the lens may hide the old one."""
        view, since = self._new_view or (difference.picture, time)
        if self.regions.spread(self._over(grid.excess_over(difference.picture, view), difference)) > WIDE_SHARE:
            view, since = difference.picture, time
        self._new_view = view, since
        return (
            self._start_afresh(difference.picture) if time - since > SETTLE_SECONDS else SceneChange("elsewhere", moved)
        )
