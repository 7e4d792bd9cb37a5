"""Remembers where a camera's actors have lately been, to tell who was at a place when it changed."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.actors.identity import Actor

MAX_VISITS = 128  # the latest
MAX_STAYS = 120  # of each, the latest; a minute's worth for someone who never stops
SAME_PLACE = 0.8  # the overlap of an actor's boxes, from which it has stayed where it was
REACH = 0.3, 0.15  # of an actor's height, beside it and above or below, in which it can put something down or take it
LARGEST_LOAD = 1.5  # times the area of an actor's box; it has not moved anything larger
RETURN_SECONDS = 5.0  # in which a new actor is one who was lost in that place
RETURN_REACH = 0.5  # of that one's size

# A patch is an actor's own body if the actor was first or last seen there, and:
BODY_INSIDE = 0.6  # of the patch, lies in the actor's box
BODY_SHARE = 0.15  # of that box, is filled by the patch's
BODY_SECONDS = 3.0  # and that was no longer before the patch changed
BODY_HEIGHT = 0.75  # of the actor's; a patch that is so tall may lie a step away, since detection takes a moment
BODY_STEP = 1.5  # of the actor's size


class Stay(NamedTuple):
    start: float
    end: float
    box: Corners


@dataclass
class Visit:
    first: Stay
    stays: deque[Stay] = field(default_factory=lambda: deque(maxlen=MAX_STAYS))
    goes_on: bool = False  # under a new id

    def add(self, box: Corners, time: float) -> None:
        if self.stays and boxes.overlap(self.stays[-1].box, box) > SAME_PLACE:
            self.stays[-1] = self.stays[-1]._replace(end=time)
        else:
            self.stays.append(Stay(time, time, box))

    def may_return_at(self, box: Corners, time: float) -> bool:
        last = self.stays[-1]
        return time - last.end < RETURN_SECONDS and bool(boxes.shared(boxes.grown(last.box, RETURN_REACH), box) > 0)


class Visits:
    def __init__(self) -> None:
        self._visits: dict[str, Visit] = {}

    def note(self, actors: list[Actor], time: float) -> None:
        """Takes all who are seen at this time. Someone who bends over a thing often comes back under a new id."""
        seen = {actor.id for actor in actors}
        for actor in actors:
            if (visit := self._visits.pop(actor.id, None)) is None:
                visit = Visit(Stay(actor.start, actor.start, actor.box))
                lost = (each for identity, each in self._visits.items() if identity not in seen)
                if earlier := next((each for each in lost if each.may_return_at(actor.box, time)), None):
                    earlier.goes_on, visit.first = True, earlier.first
            visit.add(actor.box, time)
            self._visits[actor.id] = visit
        for identity in list(self._visits)[:-MAX_VISITS]:
            del self._visits[identity]

    def at(self, box: Corners, since: float, aspect: float) -> dict[str, tuple[float, float]]:
        """Returns when each actor was first and last within reach of a box since then, those who left last first."""
        stays = [
            (identity, stay)
            for identity, visit in self._visits.items()
            if visit.stays[-1].end >= since
            for stay in visit.stays
            if stay.end >= since
        ]
        corners, sides = np.array([stay.box for _, stay in stays]).reshape(-1, 4), np.array(REACH) / (aspect, 1)
        reach = corners + boxes.size(corners)[:, 1:] * np.concatenate([-sides, sides])
        near = (boxes.shared(reach, box) > 0) & (LARGEST_LOAD * boxes.area(corners) > boxes.area(box))
        found: dict[str, tuple[float, float]] = {}
        for identity, stay in (stays[index] for index in np.flatnonzero(near)):
            found[identity] = found.get(identity, stay)[0], stay.end
        return dict(sorted(found.items(), key=lambda each: -each[1][1]))

    def is_body(self, box: Corners, changed_at: float, has_gone: bool) -> bool:
        """Whether a patch is someone who kept still before they were detected, or since they were lost."""
        ends = (visit.first if has_gone else visit.stays[-1] for visit in self._visits.values() if not visit.goes_on)
        return any(stay.end > changed_at - BODY_SECONDS and _fits(box, stay.box) for stay in ends)


def _fits(box: Corners, body: Corners) -> bool:
    is_tall = boxes.size(box)[1] > BODY_HEIGHT * boxes.size(body)[1]
    inside = boxes.inside(box, boxes.grown(body, BODY_STEP if is_tall else boxes.WOBBLE))
    return bool(inside > BODY_INSIDE and boxes.area(box) > BODY_SHARE * boxes.area(body))
