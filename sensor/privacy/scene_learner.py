"""Learns a camera's empty scene for blurring. It is the only way by which pixels become sharp.

A part is learnt once it has kept still, nobody is followed there, and a look of its own has found nobody there.
It only reads what the tracker knows, so the events are the same without it.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from sensor.actors import boxes, grid
from sensor.actors.boxes import Corners
from sensor.actors.detector import Detector, Look
from sensor.actors.exposure import brightened, gain_for
from sensor.actors.grid import Mask, Plane
from sensor.actors.kinds import LIVING
from sensor.actors.lying import SIDEWAYS
from sensor.actors.stage import ActorStage
from sensor.core.steps import Picture
from sensor.privacy.blur import MARGIN_CELLS, EmptyScene, differing, least_change

HIDDEN_KINDS = *LIVING, "vehicle"  # someone who lies is often taken for an animal, and a car may be occupied
STILL_SECONDS = 5.0  # for which a cell must not change
LOOK_SECONDS = 10.0  # at least, between its looks
MIN_NEW_CELLS = 30  # that are worth a look
BOX_MARGIN = 0.1  # of a box's size, around it
LEFT_SHARE = 0.2  # of a box's cells; once so many have changed, whoever was there has moved
STAYING_SECONDS = 2.0  # in one place, after which someone may have been learnt there before they were found


@dataclass
class _Place:
    """Where someone was detected. They count as there until it looks different, even if they are never found again."""

    box: Corners
    cells: Plane  # of the whole picture then
    since: float


class SceneLearner:
    def __init__(self, stage: ActorStage) -> None:
        self._stage = stage
        self._shape: tuple[int, ...] = ()

    def _begin(self, first: Picture) -> None:
        self._shape, self.scene = first.shape, EmptyScene.unknown(first)
        self._at_rest = self.scene.cells_of(first)
        self._still_for = np.zeros(self.scene.known.shape, np.float32)  # seconds
        self._places: list[_Place] = []
        self._time, self._clock, self._looked_at = math.inf, 0.0, -math.inf

    def push(self, time: float, picture: Picture, detector: Detector | None) -> EmptyScene:
        """Takes each picture after the actors' stage, and returns the scene: the same object, unless it has changed.

        Without a `detector`, as under load, it can only forget.
        """
        if picture.shape != self._shape:
            self._begin(picture)
        seconds, self._time = min(max(time - self._time, 0.0), 1.0), time  # a gap is no proof of stillness
        self._clock += seconds
        cells = self.scene.cells_of(picture)
        self._places = [place for place in self._places if self._is_as_in(place.cells, cells, place.box)]
        tracks = [track for track in self._stage.tracker.tracks if track.kind in HIDDEN_KINDS]
        self._note([track.box for track in tracks if track.detected_at == time], cells)
        changed = differing(cells, self._at_rest)
        self._at_rest[changed] = cells[changed]
        self._still_for += seconds
        self._still_for[changed | self._under([track.box for track in tracks])] = 0
        if detector and self._clock - self._looked_at >= LOOK_SECONDS:
            self._learn(picture, cells, detector)
        staying = [
            place.box
            for place in self._places
            if self._clock - place.since >= STAYING_SECONDS or self._is_as_in(self.scene.cells, cells, place.box)
        ]
        if (self.scene.known & (doubtful := self._under(staying) | self._masked())).any():
            self.scene = replace(self.scene, known=self.scene.known & ~doubtful)
        return self.scene

    def _learn(self, picture: Picture, cells: Plane, detector: Detector) -> None:
        scene = self.scene
        outdated = ~scene.known | differing(cells, scene.cells, strictness=1.5)  # before it would be blurred
        if np.count_nonzero(self._empty() & outdated) < MIN_NEW_CELLS:
            return
        self._looked_at, lit = self._clock, brightened(picture, gain_for(picture))
        upright, *sideways = detector.detect([Look(lit, turns=turns) for turns in (0, *SIDEWAYS)])
        # On its side the picture shows the detector who lies, but a whole street may then look like a boat.
        found = [each for each in upright if each.kind in HIDDEN_KINDS]
        found += [each for result in sideways for each in result if each.kind in LIVING]
        self._note([np.array(each.box) for each in found], cells)
        empty = self._empty()
        chosen = cv2.resize(empty.view(np.uint8), picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        pixels = np.asarray(cv2.copyTo(picture, chosen, scene.picture.copy()), np.uint8)
        self.scene = EmptyScene(pixels, np.where(empty[..., None], cells, scene.cells), scene.known | empty)

    def _empty(self) -> Mask:
        restless = grid.grow(self._still_for < STILL_SECONDS, MARGIN_CELLS)
        return ~(restless | self._under([place.box for place in self._places]) | self._masked())

    def _note(self, found: list[Corners], cells: Plane) -> None:
        for box in found:
            if not any(boxes.overlap(box, place.box) > boxes.SAME_BODY for place in self._places):
                self._places.append(_Place(box.copy(), cells, self._clock))

    def _is_as_in(self, earlier: Plane, cells: Plane, box: Corners) -> bool:
        part = self.scene.under(box)
        changes = grid.largest_colour(cv2.absdiff(cells[part], earlier[part]))
        return bool(grid.above(changes, least_change(cells)).mean() < LEFT_SHARE)

    def _masked(self) -> Mask:
        """Nobody is followed behind a mask, so it is never taken for empty."""
        visible = self._stage.regions.visible.view(np.uint8)
        return np.asarray(cv2.resize(visible, self.scene.known.shape[::-1], interpolation=cv2.INTER_NEAREST) == 0)

    def _under(self, found: list[Corners]) -> Mask:
        covered = np.zeros_like(self.scene.known)
        for box in found:
            covered[self.scene.under(boxes.grown(box, BOX_MARGIN))] = True
        return covered
