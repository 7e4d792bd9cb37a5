"""Makes a subject of each zone that has a state. A new picture is taken only when the zone has changed."""

import math
from dataclasses import replace

import cv2
import numpy as np

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.config.zones import Polygon
from sensor.core.steps import Picture
from sensor.inference.pixels import resized
from sensor.naming.observations import Flags, SubjectType
from sensor.naming.subjects import SIDE, Subject

CELLS = 24  # across and down a zone, whatever its size
GLANCE_SECONDS = 0.5  # between comparisons of a zone with how it was
STILL_SECONDS = 1.0  # for which a changed zone must be at rest before its picture is taken
RESTLESS_SECONDS = 5.0  # after which it is taken anyway, since rain or leaves never rest
RESTLESS_HIDDEN_SECONDS = 1.5  # the same while someone is in front; no model is shown such a picture
UNKNOWN_SECONDS = 4.0  # for which a picture must fit no value, so that what only passes is not told of
MAX_REPEAT_SECONDS = 30.0  # between offers of the same picture after that, for a namer that had no time
CHANGED_SHARE = 0.015  # of a zone's cells
CHANGED_CONTRAST = 0.06  # of the zone's brightest level, by which a cell must differ
NOISE_LEVELS = 4  # of 255; the least for that
HIDDEN_SHARE = 0.05  # of a zone's cells, that people's boxes must cover


class ZoneShape:
    """A zone's polygon, as the box that is cut from pictures and the cells of that box which count."""

    def __init__(self, polygon: Polygon) -> None:
        points = np.array(polygon)
        self.box: Corners = np.concatenate([points.min(axis=0), points.max(axis=0)])
        corners = np.rint((points - self.box[:2]) / boxes.size(self.box) * (CELLS - 1)).astype(np.int32)
        self.cells: Flags = cv2.fillPoly(np.zeros((CELLS, CELLS), np.uint8), [corners], 1).astype(np.bool_)

    def cut(self, picture: Picture) -> Picture:
        """Returns the zone's box, squeezed into the encoder's square."""
        return resized(self.part_of(picture), SIDE)

    def glance(self, picture: Picture) -> Picture:
        """Returns the colour of each cell, roughly and quickly."""
        sample = cv2.resize(self.part_of(picture), (4 * CELLS, 4 * CELLS))
        return np.asarray(cv2.resize(sample, (CELLS, CELLS), interpolation=cv2.INTER_AREA), np.uint8)

    def differs(self, one: Picture, other: Picture) -> bool:
        """Compares two glances."""
        red, green, blue = cv2.split(cv2.absdiff(one, other))
        changed = cv2.max(cv2.max(red, green), blue) > int(max(CHANGED_CONTRAST * one.max(), NOISE_LEVELS))
        return self._share(changed) > CHANGED_SHARE

    def is_hidden_by(self, people: list[Corners]) -> bool:
        if not people:
            return False
        covered = np.zeros_like(self.cells)
        places = (np.array(people).reshape(-1, 2) - self.box[:2]) / boxes.size(self.box)
        for left, top, right, bottom in np.rint(places.clip(0, 1) * CELLS).astype(int).reshape(-1, 4):
            covered[top:bottom, left:right] = True
        return self._share(covered) > HIDDEN_SHARE

    def _share(self, cells: Flags) -> float:
        return float(np.count_nonzero(cells & self.cells) / np.count_nonzero(self.cells))

    def part_of(self, picture: Picture) -> Picture:
        height, width = picture.shape[:2]
        left, top, right, bottom = np.rint(self.box * (width, height, width, height)).astype(int).tolist()
        left, top = min(left, width - 1), min(top, height - 1)
        return picture[top : max(bottom, top + 1), left : max(right, left + 1)]


class ZoneCutter:
    """Follows the zone of one state through one stream."""

    def __init__(self, state: str, polygon: Polygon) -> None:
        self._state, self._shape = state, ZoneShape(polygon)
        self._glanced_at = self._offered_at = -math.inf
        self._at_rest: tuple[Picture, float] | None = None  # a glance, and since when the zone has looked so
        self._taken: tuple[Picture, Subject] | None = None  # the last picture that was taken, as a glance too
        self._changed_at = math.inf  # since when the zone has differed from that

    def offer(self, time: float, picture: Picture, people: list[Corners]) -> Subject | None:
        """Returns the zone if it has changed and come to rest. Otherwise it repeats the last offer, ever less often."""
        if time - self._glanced_at < GLANCE_SECONDS:
            return None
        shape, self._glanced_at = self._shape, time
        glance, hidden = shape.glance(picture), shape.is_hidden_by(people)
        if self._at_rest is None or shape.differs(glance, self._at_rest[0]):
            self._at_rest = glance, time
        if self._taken and hidden == self._taken[1].hidden and not shape.differs(glance, self._taken[0]):
            self._changed_at, subject = math.inf, self._taken[1]
            age = self._offered_at - subject.since
            if time - self._offered_at < (STILL_SECONDS if age < UNKNOWN_SECONDS else min(age, MAX_REPEAT_SECONDS)):
                return None
            self._offered_at = time
            return replace(subject, time=time)
        self._changed_at, since = min(self._changed_at, time), self._at_rest[1]
        patience = RESTLESS_HIDDEN_SECONDS if hidden else RESTLESS_SECONDS
        if time - since < STILL_SECONDS and time - self._changed_at < patience:
            return None
        box = boxes.plain(shape.box)
        subject = Subject(SubjectType.ZONE, self._state, time, shape.cut(picture), box, since=since, hidden=hidden)
        self._taken, self._at_rest = (glance, subject), (glance, since)
        self._changed_at, self._offered_at = math.inf, time
        return subject
