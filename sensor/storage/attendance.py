"""Works out who took part in each proposal, since the events of both share only their camera and their time."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sensor.core.events import (
    ActorEvent,
    Appeared,
    Cancelled,
    Event,
    FinalProposal,
    Gone,
    Idle,
    Labeled,
    ProposalEvent,
    Started,
)
from sensor.core.unfinished import Unfinished
from sensor.storage.tags import Participation, kinds_of

KEPT_LABELED = 4  # of each camera; an actor may be confirmed, or found to have left, after the name has come
LEAVING_SECONDS = 2.0  # before a parked thing's event, in which it must have moved
PARKING_KINDS = ("vehicle", "bag")


@dataclass
class _Proposal:
    event: ProposalEvent  # its latest
    actors: dict[str, ActorEvent]

    @property
    def end(self) -> float:
        return self.event.end if isinstance(self.event, FinalProposal) else math.inf

    def stored(self, actor: ActorEvent) -> Participation:
        return Participation(self.event.seq, self.event.episode, actor)


@dataclass
class _Camera:
    parked: set[str] = field(default_factory=set)  # they have outlasted an episode, so they take no part in the next
    proposals: dict[str, _Proposal] = field(default_factory=dict)

    def labeled(self) -> list[ProposalEvent]:
        return [proposal.event for proposal in self.proposals.values() if isinstance(proposal.event, Labeled)]


class Attendance:
    """Matches actors with proposals. `unfinished` tells it who is there, so that must get the same events."""

    def __init__(self, unfinished: Unfinished) -> None:
        self._cameras: dict[str, _Camera] = defaultdict(_Camera)
        self._unfinished = unfinished
        for event in (*unfinished.unlabeled(), *unfinished.open_proposals()):
            self.note(event)

    def note(self, event: Event) -> list[Participation]:
        """Takes a stamped event, and returns what is to be stored with it."""
        camera = self._cameras[event.camera]
        if isinstance(event, Started | Appeared):
            for old in camera.labeled():
                if old.source != event.source or old.at > event.at:  # stream time has begun anew
                    del camera.proposals[old.id]
        match event:
            case Cancelled():
                camera.proposals.pop(event.id, None)
            case ProposalEvent():
                return _note_proposal(camera, event, self._present(event.camera))
            case ActorEvent():
                return _note_actor(camera, event)
            case Idle():
                present = self._present(event.camera)
                camera.parked = {key for key, actor in present.items() if actor.kind in PARKING_KINDS}
        return []

    def so_far(self, camera: str, proposal: str) -> list[ActorEvent]:
        """Returns the actors that have taken part so far in a proposal that has no final name yet."""
        found = self._cameras[camera].proposals.get(proposal)
        return list(found.actors.values()) if found else []

    def _present(self, camera: str) -> dict[str, ActorEvent]:
        return {gone.actor: gone for gone in self._unfinished.actor_endings() if gone.camera == camera}


def participations(events: Iterable[Event]) -> Iterator[list[Participation]]:
    """Yields what is to be stored with each of a whole recording's stamped events."""
    attendance = Attendance(unfinished := Unfinished())
    for event in events:
        unfinished.note(event)
        yield attendance.note(event)


def _note_proposal(camera: _Camera, event: ProposalEvent, present: dict[str, ActorEvent]) -> list[Participation]:
    if event.id not in camera.proposals:
        awake = {key: actor for key, actor in present.items() if key not in camera.parked}
        camera.proposals[event.id] = _Proposal(event, awake)
    proposal = camera.proposals[event.id]
    proposal.event = event
    proposal.actors = {key: actor for key, actor in proposal.actors.items() if actor.start < proposal.end}
    named = {action.actor for key in ("actions", "withheld") for action in getattr(event, key, None) or ()}
    proposal.actors |= {key: present[key] for key in named & present.keys()}
    if not isinstance(event, Labeled):
        return []
    for old in camera.labeled()[:-KEPT_LABELED]:
        del camera.proposals[old.id]
    return [proposal.stored(actor) for actor in proposal.actors.values()]


def _note_actor(camera: _Camera, event: ActorEvent) -> list[Participation]:
    was_parked = event.actor in camera.parked
    if isinstance(event, Gone):
        camera.parked.discard(event.actor)
        if event.interrupted:  # its end is only when it was last heard of
            return []
    last = event.end if isinstance(event, Gone) else event.at
    first = last - LEAVING_SECONDS if was_parked else event.start
    late = []
    for proposal in camera.proposals.values():
        known = proposal.actors.get(event.actor)
        if isinstance(event, Gone) and last <= proposal.event.start:
            proposal.actors.pop(event.actor, None)
        elif known or (first < proposal.end and last >= proposal.event.start):
            proposal.actors[event.actor] = event
            if isinstance(proposal.event, Labeled) and not (known and kinds_of(known) == kinds_of(event)):
                late.append(proposal.stored(event))
    return late
