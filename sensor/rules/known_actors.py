"""Follows an actor for the rules, from its events alone, and knows it again when its id changes."""

import copy
import math
from collections.abc import Mapping, Sequence

import numpy as np

from sensor.actors import boxes
from sensor.actors.cues import is_flat
from sensor.config.zones import Line
from sensor.core.events import ActorEvent, Gone
from sensor.rules.crossings import Approach
from sensor.rules.descents import Descent
from sensor.rules.posture import PLACES_SECONDS, Interval, Posture

HANDOVER_SECONDS = 8.0  # in which a new id can stand for one that was lost
OVERLAP_SECONDS = 1.0  # for which both may have been seen
MIN_REACH = 0.3  # of its size, between where it was lost and where it is found
REACH_A_SECOND = 0.5  # more, since it may have gone on unseen
MAX_REACH = 1.5  # whoever is further away is taken for somebody else
LEAVING_WAY = 0.15  # of its size, towards an edge that it touches: it is going out, and is not lost
LEAVING_SECONDS = 1.5  # in which it has come that way
RESTING_OVERLAP = 0.5  # with the box in which it came to rest; with less it has moved
RESTING_SECONDS = 1.0  # in one place, before a thing has been put down or a newcomer lies there
MOVEMENT_SECONDS = 0.9  # within which two pictures must show movement, since one alone may be a flicker
ECHO_SECONDS = 10.0  # after a phrase has ended, in which a proposal that begins may still have it
LEAD_SECONDS = 2.5  # by which the name of a fall can come before its actor is down
NEWCOMER_SECONDS = 5.0  # after appearing, in which someone can prove to be a person who was down already
MARKED_SECONDS = 5.0  # a phrase that is withheld after so long has been marked meanwhile, and is no mere twin


class KnownActor:
    """Holds what the rules know of one actor: where it is, what it does and since when, and whether it is down."""

    def __init__(self, event: ActorEvent) -> None:
        self.event = event  # its latest
        self.identity = event.actor  # the first id that it had
        self.start = event.start
        self.box, self.seen_at, self.rested_at = event.box, event.at, event.at
        self.moved_at = self._stirred_at = -math.inf
        self.is_gone = False
        self.left = False  # one that is gone and has not left was lost inside the picture
        self.successor: KnownActor | None = None
        self.approaches: dict[str, Approach] = {}
        self.entered = dict.fromkeys(event.zones, -math.inf)  # when it last entered each zone that it has been in
        self._posture = Posture()
        self._appeared_at = event.at
        self._spans = {action.name: Interval(event.at) for action in event.actions}  # each phrase's latest
        self._down_phrases: set[str] = set()  # those of them that say that it falls or lies
        self._named_at: dict[str, float] = {}  # when each phrase was last said of it
        self._resting_place = event.box

    @property
    def descent(self) -> Descent | None:
        """Returns its descent for as long as it is down."""
        return self._posture.descent

    @property
    def has_fallen(self) -> bool:
        """Whether it is down, and was named as falling or lying."""
        return self.descent is not None and self.descent.is_named

    @property
    def actions(self) -> dict[str, float]:
        """Returns the start of each phrase that holds. A fall is named only briefly, but holds until they are up."""
        named = {action.name: self._spans[action.name].start for action in self.event.actions}
        return named | (self.descent.actions if self.descent else {})

    def is_down_by(self, phrase: str | None) -> bool:
        """Whether the phrase holds because it was last seen down."""
        return self.descent is not None and phrase in self.descent.actions

    def did_until(self, phrase: str | None) -> float:
        """Returns the time of the last picture that showed it, doing that if a phrase is given."""
        if phrase in self._spans and not self.is_down_by(phrase):
            return min(self._spans[phrase].end, self.seen_at)
        return self.seen_at

    def note(self, event: ActorEvent, descents: Sequence[Descent]) -> None:
        seen_at = event.at if event.seen_at is None else event.seen_at
        before, now = ({action.name for action in each.actions} for each in (self.event, event))
        self._named_at |= dict.fromkeys(before, event.at)
        self._spans |= {phrase: self._spans[phrase]._replace(end=seen_at) for phrase in before - now}
        self._spans |= dict.fromkeys(now - before, Interval(seen_at))
        self.entered |= {zone: event.at for zone in event.zones if zone not in self.event.zones}
        self._down_phrases.update(event.down)
        self.event = event
        if event.kind == "person" and set(event.down) - before and is_flat(event.box):
            self._posture.note_lying(self.box, Interval(seen_at, self.seen_at), descents)
        for phrase in before & {action.name for action in event.withheld}:
            if self.descent and seen_at - self._spans[phrase].start > MARKED_SECONDS:
                del self._spans[phrase]
                self.descent.actions.pop(phrase, None)
        self._hold()

    def is_news(self, phrase: str, start: float, at: float) -> bool:
        """Notes that a proposal which began at `start` gives it this phrase, and returns whether that is new."""
        before, self._named_at[phrase] = self._named_at.get(phrase, -math.inf), at
        return phrase not in self.actions and before < start - ECHO_SECONDS

    def note_from_proposal(self, phrase: str, span: Interval) -> Interval:
        """Takes a phrase that only a proposal has, and returns when it held. A fall within the span is its start."""
        drop = next((each for each in self._posture.drops if span.start < each.start <= span.end), None)
        if drop and self.descent and is_flat(self.box):
            span = span._replace(start=drop.start)
            self._down_phrases.add(phrase)
        self._spans[phrase] = span
        self._hold()
        return span

    def place(self, box: list[float], at: float, descents: Sequence[Descent]) -> None:
        self.box, self.seen_at = box, at
        if box != self._resting_place and boxes.overlap(np.array(box), np.array(self._resting_place)) < RESTING_OVERLAP:
            self._resting_place, self.rested_at, self.moved_at = box, at, at
        if risen := self._posture.place(box, at, self.event.kind == "person"):
            for phrase, since in risen.actions.items():
                named_until = self._spans[phrase].end if phrase in self._spans else since
                self._spans[phrase] = Interval(since, max(risen.seen_at, named_until))
        if self.event.kind == "person" and at - self._appeared_at <= NEWCOMER_SECONDS:
            same = next((each for each in descents if each is self.descent or self._may_be(each)), None)
            if same and same is not self.descent:
                self._posture.join(same)
        self._hold()

    def approach(self, lines: Mapping[str, Line], overlaps: bool) -> None:
        """Notes which lines it has crossed on its way to its newest place."""
        known = self.approaches
        self.approaches = {
            name: known[name] if name in known and known[name].line == line else Approach(line, self.start)
            for name, line in lines.items()
        }
        for approach in self.approaches.values():
            approach.step(self.box, self.seen_at, overlaps)

    def note_movement(self, at: float) -> None:
        if at - self._stirred_at <= MOVEMENT_SECONDS:
            self.moved_at = at
        self._stirred_at = at

    def end(self, gone: Gone) -> None:
        self.is_gone, self.left = True, self.left or self._was_leaving()
        self.seen_at = min(self.seen_at, gone.end)

    def distance_to(self, new: ActorEvent) -> float | None:
        """Returns how far a new actor is from where this one was lost, or None if it cannot be the same."""
        apart = new.start - self.seen_at
        alike = new.kind == self.event.kind or "other" in (new.kind, self.event.kind)
        if self.successor or self.left or not alike or not -OVERLAP_SECONDS < apart < HANDOVER_SECONDS:
            return None
        old, found = np.array(self.box), np.array(new.box)
        reach = min(MIN_REACH + REACH_A_SECOND * (new.at - self.seen_at), MAX_REACH)
        if self._was_leaving() or not boxes.shared(boxes.grown(old, reach), found):
            return None
        return float(np.hypot(*(boxes.centre(found) - boxes.centre(old))))

    def hand_over(self, new: "KnownActor") -> None:
        """Makes the new actor carry on this one's open incidents. Later incidents count from its own arrival."""
        self.successor, new.identity = new, self.identity
        new.approaches = copy.deepcopy(self.approaches)
        new._named_at = self._named_at | dict.fromkeys(self.actions, self.seen_at)
        new._posture.places = self._posture.places.copy()

    def take_back(self) -> None:
        """Undoes a handover, because this actor is in view again and so its successor was somebody else."""
        if new := self.successor:
            self.successor, new.identity, new.approaches = None, new.event.actor, {}

    def _may_be(self, other: Descent) -> bool:
        """Whether this newcomer is the person who went down there, under a new id."""
        own, unseen = self.descent, self.seen_at - other.seen_at
        if other.is_over or not other.is_at(self.box):
            return False
        if own and own.upright and own.start - other.start > PLACES_SECONDS and self.identity not in other.identities:
            return False  # it was seen to fall by itself
        if unseen > HANDOVER_SECONDS:  # someone who comes in at the picture's edge is flat too, but moves on
            return other.is_named and self.seen_at - self.rested_at >= RESTING_SECONDS
        # Beside someone who has long been down and is in view, it is a helper who kneels.
        return unseen > OVERLAP_SECONDS / 2 or self.seen_at - other.start < NEWCOMER_SECONDS

    def _hold(self) -> None:
        """Makes the phrases that began with one of its drops last until it is up."""
        if (descent := self.descent) is None:
            return
        if self.identity not in descent.identities:
            descent.identities.append(self.identity)
        for phrase, span in self._spans.items():
            drops = (drop for drop in self._posture.drops if span.end >= drop.start)
            if any(drop.start - LEAD_SECONDS <= span.start <= drop.end for drop in drops):
                descent.actions.setdefault(phrase, span.start)
                descent.is_named |= phrase in self._down_phrases

    def _was_leaving(self) -> bool:
        now, places = np.array(self.box), self._posture.places
        before = next((box for at, box in places if at >= self.seen_at - LEAVING_SECONDS), self.box)
        way = (boxes.centre(now) - boxes.centre(np.array(before))) / (boxes.size(now) + 1e-6)
        return not self.descent and bool((boxes.cut_sides(now) & (np.concatenate([-way, way]) > LEAVING_WAY)).any())
