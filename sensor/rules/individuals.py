"""An actor as rules know it: from its events alone, and as the same one when its id changes."""

import copy
import math
from collections import deque
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from sensor.actors import boxes
from sensor.config.zones import Line
from sensor.core.events import ActorEvent, Gone
from sensor.rules.crossings import Approach
from sensor.rules.descents import Descent, is_lower

HANDOVER_SECONDS = 8.0  # in which a new id can stand for one that was lost
OVERLAP_SECONDS = 1.0  # for which both may have been seen
MIN_REACH = 0.3  # of its size, between where it was lost and where it is found
REACH_A_SECOND = 0.5  # more, since it may have gone on unseen
MAX_REACH = 1.5  # whoever is further away is taken for somebody else
PLACES_SECONDS = 4.0  # of its boxes: a fall and its naming fit in
LEAVING_WAY = 0.15  # of its size, towards an edge that it touches: it is going out, and is not lost
LEAVING_SECONDS = 1.5  # in which it has come that way
RESTING_OVERLAP = 0.5  # with the box in which it came to rest; with less it has moved
ECHO_SECONDS = 10.0  # after a phrase has ended, in which a proposal that begins may still have it
LEAD_SECONDS = 2.5  # by which the name of a fall can come before its actor is down
SUNK_SHARE = 0.3  # of a box; a later one whose top is in this lowest part has fallen as a whole
UP_SECONDS = 1.0  # for which someone must be seen up, since one box can be wrong
NEWCOMER_SECONDS = 5.0  # after appearing, in which someone can prove to be a person who was down already


class Span(NamedTuple):
    """A stretch of stream time, by when its pictures were taken and not by when their names came."""

    start: float
    end: float = math.inf


class Individual:
    def __init__(self, event: ActorEvent) -> None:
        self.told = event  # its latest
        self.identity = event.actor  # the first id that it had
        self.start = event.start
        self.box, self.seen_at, self.rested_at = event.box, event.at, event.at
        self.is_gone = False
        self.left = False  # one that is gone and has not left was lost inside the picture
        self.successor: Individual | None = None
        self.approaches: dict[str, Approach] = {}
        self.entered = dict.fromkeys(event.zones, -math.inf)  # when it last entered each zone that it has been in
        self._descent: Descent | None = None  # which it may share with other ids of the same person
        self._was_down = False  # in that descent, so its getting up ends it
        self._appeared_at = event.at
        self._spans = {action.name: Span(event.at) for action in event.actions}  # each phrase's latest
        self._named_at: dict[str, float] = {}  # when each phrase was last said of it
        self._places: deque[tuple[float, list[float]]] = deque()
        self._resting_place = event.box
        self._drop = Span(-math.inf, -math.inf)  # in which it was last much lower than a moment before
        self._up_since = math.inf

    @property
    def descent(self) -> Descent | None:
        """For as long as it is down."""
        return self._descent if self._descent and not self._descent.is_over else None

    @property
    def actions(self) -> dict[str, float]:
        """What it does, each with since when. A fall is named for a second or two, and holds until they are up."""
        named = {action.name: self._spans[action.name].start for action in self.told.actions}
        return named | (self.descent.actions if self.descent else {})

    def is_down_by(self, phrase: str | None) -> bool:
        """Whether the phrase holds because it was last seen down."""
        return self.descent is not None and phrase in self.descent.actions

    def did_until(self, phrase: str | None) -> float:
        """Returns the time of the last picture that showed it, doing that if a phrase is given."""
        if phrase in self._spans and not self.is_down_by(phrase):
            return min(self._spans[phrase].end, self.seen_at)
        return self.seen_at

    def note(self, event: ActorEvent) -> None:
        seen_at = event.at if event.seen_at is None else event.seen_at
        before, now = ({action.name for action in each.actions} for each in (self.told, event))
        self._named_at |= dict.fromkeys(before, event.at)
        self._spans |= {phrase: self._spans[phrase]._replace(end=seen_at) for phrase in before - now}
        self._spans |= dict.fromkeys(now - before, Span(seen_at))
        self.entered |= {zone: event.at for zone in event.zones if zone not in self.told.zones}
        newly_lying = set(event.lying) - before
        self.told = event
        self._hold(self._drop)
        if newly_lying and event.kind == "person" and not is_lower(event.box, self.box):
            self._descent = self.descent or Descent(seen_at, self.seen_at, self.box, event.box, None)
            self._was_down = True
            self._hold(Span(seen_at, seen_at))
        for action in event.withheld:  # it has been marked wrong
            self._spans.pop(action.name, None)
            if self.descent:
                self.descent.actions.pop(action.name, None)

    def is_news(self, phrase: str, start: float, at: float) -> bool:
        """Notes that a proposal which began at `start` says this of it."""
        before, self._named_at[phrase] = self._named_at.get(phrase, -math.inf), at
        return phrase not in self.actions and before < start - ECHO_SECONDS

    def note_from_proposal(self, phrase: str, span: Span) -> Span:
        """Takes a phrase that only a proposal has, and returns when it was so. If they went down in it, it was then."""
        if self.descent and span.start < self._drop.start <= span.end:
            span = span._replace(start=self._drop.start)
        self._spans[phrase] = span
        self._hold(self._drop)
        return span

    def place(self, box: list[float], at: float, lines: Mapping[str, Line]) -> None:
        self.box, self.seen_at = box, at
        self._places.append((at, box))
        while self._places[0][0] < at - PLACES_SECONDS:
            self._places.popleft()
        if box != self._resting_place and boxes.overlap(np.array(box), np.array(self._resting_place)) < RESTING_OVERLAP:
            self._resting_place, self.rested_at = box, at
        self._note_posture()
        known = self.approaches
        self.approaches = {
            name: known[name] if name in known and known[name].line == line else Approach(line)
            for name, line in lines.items()
        }
        for approach in self.approaches.values():
            approach.step(box, at)

    def join(self, descents: Iterable[Descent]) -> None:
        """Someone who appears on the floor where a person is down is that person, under a new id."""
        if self.told.kind != "person" or self.seen_at - self._appeared_at > NEWCOMER_SECONDS:
            return
        own = self.descent
        for other in descents:
            if other is own:
                return  # of two, the older one stands for both
            fell_apart = own is not None and own.upright is not None and own.start - other.start > PLACES_SECONDS
            if not (other.is_over or fell_apart) and other.is_at(self.box):
                if own:
                    other.actions, own.is_over = own.actions | other.actions, True
                self._descent = other
                self._note_posture()
                return

    def end(self, gone: Gone) -> None:
        self.is_gone, self.left = True, self.left or self._was_leaving()
        self.seen_at = min(self.seen_at, gone.end)
        self._leave_descent()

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
        """The new one carries on the incidents that are open. Any other begins with its own arrival."""
        self.successor, new.identity = new, self.identity
        new.approaches = copy.deepcopy(self.approaches)
        new._named_at = self._named_at | dict.fromkeys(self.actions, self.seen_at)
        new._places, new._drop, new._descent = self._places.copy(), self._drop, self.descent
        self._leave_descent()

    def take_back(self) -> None:
        """It is in view again, so its successor was somebody else."""
        if new := self.successor:
            self.successor, new.identity, new.approaches = None, new.told.actor, {}
            new._descent = None if new._descent is self._descent else new._descent

    def _leave_descent(self) -> None:
        """Once it is gone, its successor was no helper who hid it, but the same person."""
        if self.is_gone and self.successor and self._descent:
            self.successor._was_down = True
            self._descent.is_over |= self.successor._descent is not self._descent

    def _note_posture(self) -> None:
        if self.told.kind != "person":
            return
        box, at = self.box, self.seen_at
        tallest = max((each for _, each in self._places), key=lambda each: each[3] - each[1])
        went_down = is_lower(box, tallest)
        if self._descent and self._descent.is_over and not self._descent.is_at(box):
            self._descent = None
        if went_down and self._descent is None:
            self._descent = Descent(at, at, box, box, tallest)
        if (descent := self._descent) is None:
            return
        # Someone who lies already can still fall, as from a bed.
        if went_down or any(box[1] > each[3] - SUNK_SHARE * (each[3] - each[1]) for _, each in self._places):
            self._drop = Span(self._drop.start if at - self._drop.end < UP_SECONDS else at, at)
            self._hold(self._drop)
        if self.identity not in descent.identities:
            descent.identities.append(self.identity)
        if not descent.is_up(box):
            descent.note(box, at)
            self._was_down, self._up_since = True, math.inf
        elif at - (up_since := min(self._up_since, at)) < UP_SECONDS:
            self._up_since = up_since
        else:
            for phrase, since in descent.actions.items():
                end = max(descent.seen_at, self._spans.get(phrase, Span(since, since)).end)
                self._spans[phrase] = Span(since, end)
            descent.is_over |= self._was_down
            self._descent, self._was_down, self._up_since = None, False, math.inf

    def _hold(self, drop: Span) -> None:
        """Makes the phrases that began with this drop last until they are up."""
        for phrase, span in self._spans.items():
            if self.descent and drop.start - LEAD_SECONDS <= span.start <= drop.end and span.end >= drop.start:
                self.descent.actions.setdefault(phrase, span.start)

    def _was_leaving(self) -> bool:
        now = np.array(self.box)
        before = next((box for at, box in self._places if at >= self.seen_at - LEAVING_SECONDS), self.box)
        way = (boxes.centre(now) - boxes.centre(np.array(before))) / (boxes.size(now) + 1e-6)
        return not self.descent and bool((boxes.cut_sides(now) & (np.concatenate([-way, way]) > LEAVING_WAY)).any())
