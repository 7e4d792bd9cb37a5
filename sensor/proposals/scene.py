"""Watches a camera's pictures, and says whether anything is there that is not its empty scene."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from sensor.proposals import grid
from sensor.proposals.background import Background, Difference, compare
from sensor.proposals.blobs import Blob, find_blobs
from sensor.proposals.grid import CELLS, HEIGHT, WIDTH, Colours, Mask, Regions
from sensor.proposals.tracks import Track, follow
from sensor.steps import Box, Picture

TILES = 8, 6
WIDE_SHARE = 0.6  # of the tiles; when so many differ, the view itself has changed
RELIT_SHARE = 0.2  # of the picture; light that changes so much is learnt at once
PAN_CELLS = 2.5
SETTLE_SECONDS = 15.0  # that a new view must hold before it is learnt
RESTLESS_SECONDS = 180.0  # after which what keeps moving in one place, such as a flag, is part of the scene
MIN_MOVED_CELLS = 12
ZONE_SHARE = 0.05
BOX_SHARE = 0.2  # of the largest thing's area; smaller things stay out of the box
MAX_LEARN_SECONDS = 1.0


@dataclass(frozen=True)
class Sight:
    present: bool = False
    moving: bool = False
    box: Box | None = None
    zones: frozenset[str] = frozenset()
    roaming: bool = False  # the camera moves, or shows another place
    settled: bool = False  # what was there has become part of the scene


class Scene:
    def __init__(self, regions: Regions, caution: float) -> None:
        self.regions = regions
        self.caution = caution  # scales every threshold
        self._background: Background | None = None
        self._tracks: list[Track] = []
        self._covered = np.zeros((HEIGHT, WIDTH), np.float32)  # seconds, lately
        self._new_view: tuple[Colours, float] | None = None  # and since when it has held
        self._previous: Colours
        self._shape: tuple[int, ...] = ()
        self._time: float | None = None

    def interrupt(self) -> None:
        """The next picture's time has nothing to do with the last one's."""
        self._time = self._new_view = None
        self._tracks = []

    def look(self, time: float, full: Picture) -> Sight:
        picture = grid.shrink(full)
        resumed = self._time is None or full.shape != self._shape
        seconds = 0.0 if self._time is None else min(time - self._time, MAX_LEARN_SECONDS)
        self._time, self._shape = time, full.shape
        if self._background is None:
            return self._start_afresh(picture)
        background = self._background
        difference = self._compare(picture, background.colours)
        previous, self._previous = self._previous, picture
        moved = self._compare(picture, previous).changed if difference.changed.any() else difference.changed
        blobs = find_blobs(picture, difference, moved)
        if self._is_elsewhere(picture, difference, blobs):
            return self._start_afresh(picture) if resumed else self._roam(time, picture, moved)
        self._new_view = None
        if sum(blob.area for blob in blobs if blob.kind == "light") > RELIT_SHARE * CELLS:
            background.absorb(picture, difference, ~grid.grow(_union([t.blob for t in self._tracks if t.real]), 2))
            return self._describe(settled=False)
        self._tracks = follow(self._tracks, blobs, time, seconds, self.caution)
        settled = self._learn(background, picture, difference, time, seconds)
        return self._describe(settled)

    def _compare(self, picture: Colours, reference: Colours) -> Difference:
        assert self._background is not None
        return compare(picture, reference, self.caution, self._background.unrest, self.regions.visible)

    def _start_afresh(self, picture: Colours) -> Sight:
        self._background, self._previous = Background(picture), picture
        self._tracks, self._new_view = [], None
        self._covered[:] = 0
        return Sight(settled=True)

    def _is_elsewhere(self, picture: Colours, difference: Difference, blobs: list[Blob]) -> bool:
        if self._tile_share(_union([blob for blob in blobs if blob.kind in ("thing", "ghost")])) > WIDE_SHARE:
            return True
        if self._tile_share(difference.excess > difference.floor / 2) < WIDE_SHARE / 2:
            return False
        shift, _ = cv2.phaseCorrelate(picture[1], difference.expected[1])
        return math.hypot(*shift) > PAN_CELLS

    def _tile_share(self, cells: Mask) -> float:
        def tiles(mask: Mask) -> int:
            counts = mask.reshape(TILES[1], HEIGHT // TILES[1], WIDTH).sum(axis=1).reshape(*TILES[::-1], -1).sum(axis=2)
            return int(np.count_nonzero(counts > 0.05 * CELLS / counts.size))

        return tiles(cells & self.regions.visible) / max(1, tiles(self.regions.visible))

    def _roam(self, time: float, picture: Colours, moved: Mask) -> Sight:
        """The old scene is kept meanwhile, since it may only be hidden by someone close to the lens."""
        self._tracks = []
        if self._new_view:
            difference = self._compare(picture, self._new_view[0])
            if self._is_elsewhere(picture, difference, find_blobs(picture, difference, moved)):
                self._new_view = None
        self._new_view = self._new_view or (picture, time)
        if time - self._new_view[1] > SETTLE_SECONDS:
            return self._start_afresh(picture)
        moving = np.count_nonzero(moved) >= MIN_MOVED_CELLS
        return Sight(present=True, moving=bool(moving), zones=frozenset(self.regions.zones), roaming=True)

    def _learn(
        self,
        background: Background,
        picture: Colours,
        difference: Difference,
        time: float,
        seconds: float,
    ) -> bool:
        """Whether something that counted has become part of the scene."""
        scenery = [track for track in self._tracks if track.is_scenery(time)]
        self._tracks = [track for track in self._tracks if not track.is_scenery(time)]
        covered = grid.grow(_union([track.blob for track in self._tracks]), 2)
        self._covered += np.where(covered, np.float32(seconds), np.float32(-seconds))
        np.clip(self._covered, 0, 1.1 * RESTLESS_SECONDS, out=self._covered)
        if scenery:
            background.absorb(picture, difference, grid.grow(_union([t.blob for t in scenery]), 2) & ~covered)
        else:
            background.learn(picture, difference, ~covered | (self._covered > RESTLESS_SECONDS), seconds)
        return any(track.real and track.blob.kind == "thing" for track in scenery)

    def _describe(self, settled: bool) -> Sight:
        found = [
            (track, self._zones_of(track.blob)) for track in self._tracks if track.real and track.blob.kind != "light"
        ]
        tracks = [track for track, zones in found if zones or not self.regions.zones]
        if not tracks:
            return Sight(settled=settled)
        moving = [track for track in tracks if track.moving]
        zones = frozenset(name for _, names in found for name in names)
        return Sight(True, bool(moving), _box([track.blob for track in tracks]), zones)

    def _zones_of(self, blob: Blob) -> list[str]:
        return [
            name
            for name, zone in self.regions.zones.items()
            if np.count_nonzero(zone & blob.cells)
            > ZONE_SHARE * min(np.count_nonzero(zone), np.count_nonzero(blob.cells))
        ]


def _union(blobs: list[Blob]) -> Mask:
    cells = np.zeros((HEIGHT, WIDTH), np.bool_)
    for blob in blobs:
        cells |= blob.cells
    return cells


def _box(blobs: list[Blob]) -> Box:
    blobs = [blob for blob in blobs if blob.kind == "thing"] or blobs
    largest = max(blob.area for blob in blobs)
    left, top, right, bottom = zip(*(blob.bounds for blob in blobs if blob.area >= BOX_SHARE * largest), strict=True)
    return min(left) / WIDTH, min(top) / HEIGHT, max(right) / WIDTH, max(bottom) / HEIGHT
