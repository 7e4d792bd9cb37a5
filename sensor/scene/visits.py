"""Remembers where a camera's actors have lately been, to tell who was at a place when it changed."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.actors.identity import Actor

MAX_VISITS = 128  # the latest
MAX_PLACES = 240  # of each, the latest; two minutes' worth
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


@dataclass
class Visit:
    first: tuple[float, Corners]
    places: deque[tuple[float, Corners]]
    goes_on: bool = False  # under a new id

    def may_return_at(self, box: Corners, time: float) -> bool:
        seen_at, last = self.places[-1]
        return time - seen_at < RETURN_SECONDS and bool(boxes.shared(boxes.grown(last, RETURN_REACH), box) > 0)


class Visits:
    def __init__(self) -> None:
        self._visits: dict[str, Visit] = {}

    def note(self, actors: list[Actor], time: float) -> None:
        """Takes all who are seen at this time. Someone who bends over a thing often comes back under a new id."""
        seen = {actor.id for actor in actors}
        for actor in actors:
            if (visit := self._visits.pop(actor.id, None)) is None:
                visit = Visit((actor.start, actor.box), deque(maxlen=MAX_PLACES))
                lost = (each for identity, each in self._visits.items() if identity not in seen)
                if earlier := next((each for each in lost if each.may_return_at(actor.box, time)), None):
                    earlier.goes_on, visit.first = True, earlier.first
            visit.places.append((time, actor.box))
            self._visits[actor.id] = visit
        for identity in list(self._visits)[:-MAX_VISITS]:
            del self._visits[identity]

    def at(self, box: Corners, since: float, aspect: float) -> dict[str, list[float]]:
        """Returns the times since then at which each actor was within reach of a box, those with the most first."""
        found, sides = {}, np.array([REACH[0] / aspect, REACH[1]])
        for identity, visit in self._visits.items():
            if places := [place for place in visit.places if place[0] >= since]:
                times, corners = (np.array(each) for each in zip(*places, strict=True))
                reach = boxes.size(corners)[:, 1:] * np.concatenate([-sides, sides])
                near = (boxes.shared(corners + reach, box) > 0) & (LARGEST_LOAD * boxes.area(corners) > boxes.area(box))
                if near.any():
                    found[identity] = times[near].tolist()
        return dict(sorted(found.items(), key=lambda each: -len(each[1])))

    def is_body(self, box: Corners, changed_at: float, has_gone: bool) -> bool:
        """Whether a patch is someone who kept still before they were detected, or since they were lost."""
        ends = (visit.first if has_gone else visit.places[-1] for visit in self._visits.values() if not visit.goes_on)
        return any(time > changed_at - BODY_SECONDS and _fits(box, body) for time, body in ends)


def _fits(box: Corners, body: Corners) -> bool:
    is_tall = boxes.size(box)[1] > BODY_HEIGHT * boxes.size(body)[1]
    inside = boxes.inside(box, boxes.grown(body, BODY_STEP if is_tall else boxes.WOBBLE))
    return bool(inside > BODY_INSIDE and boxes.area(box) > BODY_SHARE * boxes.area(body))
