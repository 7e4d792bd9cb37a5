"""Cuts each actor out of the picture now and then, for the labeler to choose from."""

import math
from dataclasses import dataclass

import numpy as np

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.actors.cues import Cues
from sensor.actors.exposure import brightened, gain_for
from sensor.actors.identity import Actor
from sensor.actors.kinds import RIDDEN, Kind
from sensor.actors.track import NEAR_SIZE
from sensor.actors.tracker import FEW_ACTORS
from sensor.core.steps import Box, Picture
from sensor.inference.pixels import resized
from sensor.naming.views import CONTEXT, SIDE

RIDING_PACE = 0.3  # of its size a second, from which a two-wheeler has a rider
RIDER_HEIGHT = 0.6  # of the two-wheeler's, that the rider adds above it

COMPANY_REACH = 0.15  # of an actor's size, around it, in which another person is with it
COMPANY_SIZES = 1.7  # times; someone so much smaller or larger is further away or nearer
OWN_OVERLAP = 0.7  # from which a person's box is the actor's own
COMPANY_SECONDS = 3.0  # for which company lasts, since two who grapple are one box to the detector

# Between views:
SUDDEN_GAP_SECONDS = 0.2  # while something is new or quick
DETECTED_GAP_SECONDS = 0.4  # when the detector has just drawn the boxes
MOVING_GAP_SECONDS = 0.7  # when they are only carried along
STILL_GAP_SECONDS = 2.0  # while nothing moves
AFTER_DROP_SECONDS = 2.0  # for which views stay frequent, until the drop is seen to be over
AFTER_ENTRY_SECONDS = 0.4  # the same after someone has entered a zone, for a second look there


@dataclass(frozen=True)
class ActorView:
    actor: str
    kind: Kind
    box: Box
    picture: Picture
    movement: Cues
    in_company: bool  # another person is within reach
    ridden: bool  # it is a two-wheeler under way, whose rider the detector may not see
    on_a_cycle: bool
    trusted: bool
    active: bool
    counts: bool  # for proposals: it is in a zone, or there are none
    going_down: bool  # it drops, and that is not yet known to be harmless

    @property
    def is_dropping(self) -> bool:
        return self.movement.is_dropping

    @property
    def may_be_a_person(self) -> bool:
        return self.kind in ("person", "other") or self.ridden


class ViewCutter:
    def __init__(self) -> None:
        self._cut_at = self._dropped_at = self._entered_at = -math.inf
        self._inside: set[str] = set()  # the actors in a zone
        self._known: set[str] = set()  # those that there were at the last cut
        self._met_at: dict[str, float] = {}  # when each actor last had another person within reach

    def views(
        self, actors: list[Actor], people: list[Corners], time: float, picture: Picture, moving: bool, zoned: bool
    ) -> list[ActorView]:
        """Best just after the detector has looked. `people` has those who are not yet actors too."""
        aspect = picture.shape[1] / picture.shape[0]
        shown = [actor for actor in actors if actor.seen_at == time and (actor.active or actor.kind == "person")]
        self._met_at = {actor: at for actor, at in self._met_at.items() if time - at < COMPANY_SECONDS}
        if not shown or time - self._cut_at < SUDDEN_GAP_SECONDS:
            return []
        self._note_sudden(shown, time, aspect)
        if time - self._cut_at < self._gap(shown, time, moving):
            return []
        self._cut_at, self._known = time, {actor.id for actor in actors}
        self._met_at |= {actor.id: time for actor in shown if _has_company(actor, people, aspect)}
        cycles, gain = [actor.box for actor in shown if actor.word in RIDDEN], gain_for(picture)
        return [
            ActorView(
                actor.id,
                actor.kind,
                boxes.plain(actor.box),
                _cut_out(actor, picture, gain),
                actor.trail.movement(),
                in_company=actor.id in self._met_at,
                ridden=_is_ridden(actor),
                on_a_cycle=any(boxes.shared(cycle, actor.box) > 0 for cycle in cycles),
                trusted=actor.trusted,
                active=actor.active,
                counts=bool(actor.zones) or not zoned,
                going_down=actor.trail.is_going_down,
            )
            for actor in shown
        ]

    def _note_sudden(self, shown: list[Actor], time: float, aspect: float) -> None:
        # In a crowd some small box always seems to drop.
        telling = (actor for actor in shown if len(shown) <= FEW_ACTORS or boxes.extent(actor.box, aspect) > NEAR_SIZE)
        if any(actor.trail.movement().is_dropping for actor in telling):
            self._dropped_at = time
        inside = {actor.id for actor in shown if actor.zones}
        if inside - self._inside:
            self._entered_at = time
        self._inside = inside

    def _gap(self, shown: list[Actor], time: float, moving: bool) -> float:
        someone_new = not self._known.issuperset(actor.id for actor in shown)
        soon_past = any(map(_is_ridden, shown)) or time - self._entered_at < AFTER_ENTRY_SECONDS
        if someone_new or soon_past:
            return SUDDEN_GAP_SECONDS
        if time - self._dropped_at < AFTER_DROP_SECONDS:
            return SUDDEN_GAP_SECONDS if moving else DETECTED_GAP_SECONDS
        if any(actor.sureness for actor in shown):
            return DETECTED_GAP_SECONDS
        return MOVING_GAP_SECONDS if moving else STILL_GAP_SECONDS


def _is_ridden(actor: Actor) -> bool:
    return actor.word in RIDDEN and actor.trail.movement().pace > RIDING_PACE


def _cut_out(actor: Actor, picture: Picture, gain: float) -> Picture:
    box = actor.box - [0, RIDER_HEIGHT * _is_ridden(actor) * boxes.size(actor.box)[1], 0, 0]
    cut = brightened(boxes.square_around(picture, box, CONTEXT), gain)
    return resized(cut, SIDE) if cut.size > 3 * SIDE**2 else cut


def _has_company(actor: Actor, people: list[Corners], aspect: float) -> bool:
    others = np.array(people).reshape(-1, 4)
    own, sizes = boxes.extent(actor.box, aspect), (boxes.size(others) * (aspect, 1)).max(axis=1)
    beside = boxes.shared(boxes.grown(actor.box, COMPANY_REACH), others) > 0
    as_near = np.maximum(sizes, own) < COMPANY_SIZES * np.minimum(sizes, own)
    return bool((beside & as_near & (boxes.overlap(actor.box, others) < OWN_OVERLAP)).any())
