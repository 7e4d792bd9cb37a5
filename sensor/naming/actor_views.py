"""Cuts each actor out of the picture now and then, for the labeler to choose from."""

import math
from dataclasses import dataclass

import numpy as np

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.actors.exposure import brightened, gain_for
from sensor.actors.identity import Actor
from sensor.actors.kinds import RIDDEN, Kind
from sensor.actors.track import NEAR_SIZE
from sensor.actors.tracker import FEW_ACTORS
from sensor.actors.trail import Movement
from sensor.core.steps import Box, Picture
from sensor.inference.pixels import resized

SIDE = 224
CONTEXT = 1.4  # a view's side, in actors: what they hold, what they stand on and whom they touch is part of the action
RIDING_PACE = 0.3
COMPANY_REACH, COMPANY_SIZES, ITSELF = 0.15, 1.7, 0.7
COMPANY_SECONDS = 3.0  # two who grapple are one box to the detector
SUDDEN_SECONDS, DETECTED_SECONDS, CARRIED_SECONDS, STILL_SECONDS = 0.2, 0.4, 0.7, 2.0  # between views


@dataclass(frozen=True)
class ActorView:
    actor: str
    kind: Kind
    box: Box
    picture: Picture
    movement: Movement
    in_company: bool  # another person is within reach
    ridden: bool  # it is a two-wheeler under way, whose rider the detector may not see
    on_a_cycle: bool
    trusted: bool
    active: bool
    counts: bool  # for proposals: it is in a zone, or there are none

    @property
    def is_dropping(self) -> bool:
        return self.movement.is_dropping


class ViewCutter:
    def __init__(self) -> None:
        self._cut_at = self._dropped_at = self._entered_at = -math.inf
        self._inside: set[str] = set()
        self._known: set[str] = set()
        self._met_at: dict[str, float] = {}  # when each actor last had another person within reach

    def views(
        self, actors: list[Actor], people: list[Corners], time: float, picture: Picture, moving: bool, zoned: bool
    ) -> list[ActorView]:
        """Best just after the detector has looked. `people` has those who are not yet actors too."""
        aspect = picture.shape[1] / picture.shape[0]
        shown = [actor for actor in actors if actor.seen_at == time and (actor.active or actor.kind == "person")]
        self._met_at = {actor: at for actor, at in self._met_at.items() if time - at < COMPANY_SECONDS}
        if not shown or time - self._cut_at < SUDDEN_SECONDS:
            return []
        movements = [actor.trail.movement() for actor in shown]
        wait = DETECTED_SECONDS if any(a.sureness for a in shown) else CARRIED_SECONDS if moving else STILL_SECONDS
        dropping = [actor for actor, each in zip(shown, movements, strict=True) if each.is_dropping]
        # In a crowd some small box always seems to drop.
        if any(len(shown) <= FEW_ACTORS or boxes.extent(actor.box, aspect) > NEAR_SIZE for actor in dropping):
            self._dropped_at = time
        if time - self._dropped_at < STILL_SECONDS:  # until it is seen to be over, too
            wait = SUDDEN_SECONDS if moving else DETECTED_SECONDS
        inside = {actor.id for actor in shown if actor.zones}
        entered, self._inside = bool(inside - self._inside), inside
        self._entered_at = time if entered else self._entered_at
        riding = any(
            actor.word in RIDDEN and each.pace > RIDING_PACE for actor, each in zip(shown, movements, strict=True)
        )
        if (
            riding
            or not self._known.issuperset(actor.id for actor in shown)
            or time - self._entered_at < DETECTED_SECONDS
        ):
            wait = SUDDEN_SECONDS  # they are new, or will soon be past
        if time - self._cut_at < wait:
            return []
        self._cut_at, self._known = time, {actor.id for actor in actors}
        self._met_at |= {actor.id: time for actor in shown if _has_company(actor, people, aspect)}
        cycles = [actor.box for actor in shown if actor.word in RIDDEN]
        views, gain = [], gain_for(picture)
        for actor, movement in zip(shown, movements, strict=True):
            ridden = actor.word in RIDDEN and movement.pace > RIDING_PACE
            box = actor.box - [0, 0.6 * ridden * boxes.size(actor.box)[1], 0, 0]
            cut = brightened(boxes.square_around(picture, box, CONTEXT), gain)
            views.append(
                ActorView(
                    actor.id,
                    actor.kind,
                    boxes.plain(actor.box),
                    resized(cut, SIDE) if cut.size > 3 * SIDE**2 else cut,
                    movement,
                    in_company=actor.id in self._met_at,
                    ridden=ridden,
                    on_a_cycle=any(boxes.shared(cycle, actor.box) > 0 for cycle in cycles),
                    trusted=actor.trusted,
                    active=actor.active,
                    counts=bool(actor.zones) or not zoned,
                )
            )
        return views


def _has_company(actor: Actor, people: list[Corners], aspect: float) -> bool:
    """Someone much smaller or larger is further away or nearer."""
    others = np.array(people).reshape(-1, 4)
    own, sizes = boxes.extent(actor.box, aspect), (boxes.size(others) * (aspect, 1)).max(axis=1)
    beside = boxes.shared(boxes.grown(actor.box, COMPANY_REACH), others) > 0
    as_near = np.maximum(sizes, own) < COMPANY_SIZES * np.minimum(sizes, own)
    return bool((beside & as_near & (boxes.overlap(actor.box, others) < ITSELF)).any())
