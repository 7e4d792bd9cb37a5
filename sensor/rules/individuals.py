"""An actor as rules know it: from its events alone, and as the same one when its id changes."""

import copy
import math
from collections import deque
from collections.abc import Mapping

import numpy as np

from sensor.actors import boxes
from sensor.config.zones import Line
from sensor.core.events import ActorEvent
from sensor.rules.crossings import Approach

HANDOVER_SECONDS = 8.0  # in which a new id can stand for one that was lost
OVERLAP_SECONDS = 1.0  # for which both may have been seen
MIN_REACH = 0.3  # of its size, between where it was lost and where it is found
REACH_A_SECOND = 0.5  # more, since it may have gone on unseen
MAX_REACH = 1.5  # whoever is further away is taken for somebody else
PLACES_SECONDS = 4.0  # of its boxes: a fall and its naming fit in
LEAVING_WAY = 0.15  # of its size, towards an edge that it touches: it is going out, and is not lost
LEAVING_SECONDS = 1.5  # in which it has come that way
DOWN_HEIGHT_SHARE = 0.7  # of their height before; someone who has gone down is lower
DOWN_SHAPE_TIMES = 1.4  # their width over height before; someone who only walks away keeps their shape
RESTING_OVERLAP = 0.5  # with the box in which it came to rest; with less it has moved
ECHO_SECONDS = 10.0  # after a phrase has ended, in which a proposal that begins may still have it


class Individual:
    def __init__(self, event: ActorEvent) -> None:
        self.told = event  # its latest
        self.identity = event.actor  # the first id that it had
        self.start = event.start
        self.box, self.seen_at, self.rested_at = event.box, event.at, event.at
        self.left = False  # one that is gone and has not left was lost inside the picture
        self.successor: Individual | None = None
        self.approaches: dict[str, Approach] = {}
        self.zones_so_far = set(event.zones)
        self._named_at: dict[str, float] = {}  # when each phrase was last said of it
        self._places: deque[tuple[float, list[float]]] = deque()
        self._resting_place = event.box
        self._upright: list[float] | None = None  # its box before it went down, for as long as it stays so
        self._brought_down: list[str] = []

    @property
    def actions(self) -> list[str]:
        """A fall is named for a second or two. What brought someone down holds until they are up again."""
        named = [action.name for action in self.told.actions]
        return [*named, *(name for name in self._brought_down if name not in named)]

    def note(self, event: ActorEvent) -> None:
        self._named_at |= {action.name: event.at for action in self.told.actions}
        self.told = event
        self.zones_so_far.update(event.zones)
        self._note_descent()

    def is_news(self, phrase: str, start: float, at: float) -> bool:
        """Notes that a proposal which began at `start` says this of it."""
        before, self._named_at[phrase] = self._named_at.get(phrase, -math.inf), at
        return phrase not in self.actions and before < start - ECHO_SECONDS

    def place(self, box: list[float], at: float, lines: Mapping[str, Line]) -> None:
        self.box, self.seen_at = box, at
        self._places.append((at, box))
        while self._places[0][0] < at - PLACES_SECONDS:
            self._places.popleft()
        if box != self._resting_place and boxes.overlap(np.array(box), np.array(self._resting_place)) < RESTING_OVERLAP:
            self._resting_place, self.rested_at = box, at
        self._note_descent()
        known = self.approaches
        self.approaches = {
            name: known[name] if name in known and known[name].line == line else Approach(line)
            for name, line in lines.items()
        }
        for approach in self.approaches.values():
            approach.step(box, at)

    def end(self) -> None:
        self.left = self.left or self._was_leaving()

    def distance_to(self, new: ActorEvent) -> float | None:
        """How far a new actor is from where this one was lost. None if it cannot be the same."""
        apart = new.start - self.seen_at
        alike = new.kind == self.told.kind or "other" in (new.kind, self.told.kind)
        if self.successor or self.left or not alike or not -OVERLAP_SECONDS < apart < HANDOVER_SECONDS:
            return None
        old, found = np.array(self.box), np.array(new.box)
        reach = min(MIN_REACH + REACH_A_SECOND * (new.at - self.seen_at), MAX_REACH)
        if self._was_leaving() or not boxes.shared(boxes.grown(old, reach), found):
            return None
        return float(np.hypot(*(boxes.centre(found) - boxes.centre(old))))

    def hand_over(self, new: "Individual") -> None:
        self.successor, new.identity, new.start = new, self.identity, self.start
        new.approaches = copy.deepcopy(self.approaches)
        new._named_at = self._named_at | dict.fromkeys(self.actions, self.seen_at)
        new._places, new._upright, new._brought_down = self._places.copy(), self._upright, self._brought_down

    def take_back(self) -> None:
        """It is in view again, so its successor was somebody else."""
        if new := self.successor:
            self.successor, new.identity, new.start = None, new.told.actor, new.told.start
            new.approaches, new._brought_down = {}, []

    def _note_descent(self) -> None:
        if self.told.kind != "person" or not self._places:
            return
        tallest = max((box for _, box in self._places), key=lambda box: box[3] - box[1])
        if _is_down(self.box, tallest):
            self._upright = self._upright or tallest
            self._brought_down = self.actions
        elif self._upright and not _is_down(self.box, self._upright):
            self._upright, self._brought_down = None, []

    def _was_leaving(self) -> bool:
        now = np.array(self.box)
        before = next((box for at, box in self._places if at >= self.seen_at - LEAVING_SECONDS), self.box)
        way = (boxes.centre(now) - boxes.centre(np.array(before))) / (boxes.size(now) + 1e-6)
        return not self._upright and bool((boxes.cut_sides(now) & (np.concatenate([-way, way]) > LEAVING_WAY)).any())


def _is_down(box: list[float], upright: list[float]) -> bool:
    (width, height), (was_wide, was_high) = ((each[2] - each[0], each[3] - each[1]) for each in (box, upright))
    return height < DOWN_HEIGHT_SHARE * was_high and width * was_high > DOWN_SHAPE_TIMES * was_wide * height
