"""Figures: all that the tracker follows in one picture, as the naming of a whole view needs it."""

import itertools
from collections.abc import Hashable
from typing import NamedTuple
from weakref import WeakKeyDictionary

from sensor.actors.boxes import Corners
from sensor.actors.identity import Actor
from sensor.actors.kinds import Kind
from sensor.actors.track import Track
from sensor.actors.tracker import Tracker


class Figure(NamedTuple):
    id: Hashable
    box: Corners
    kind: Kind
    sureness: float = 0.0  # the detector's; 0 for a mover


class Figures:
    """Lists a tracker's figures. Tracks count before they are actors, since a clip or a shot may be over by then."""

    def __init__(self) -> None:
        self._ids: WeakKeyDictionary[Track | Actor, int] = WeakKeyDictionary()
        self._new_ids = itertools.count(1)

    def of(self, tracker: Tracker, time: float) -> list[Figure]:
        tracks = [
            Figure(self._id(track), track.box.clip(0, 1), track.kind, track.score)
            for track in tracker.tracks
            if track.visible
        ]
        # The parts of a mover that has broken up share their origin, and the largest comes first.
        movers = {mover.first: mover.blob.box for mover in reversed(tracker.movers) if mover.counts(time)}
        return [*tracks, *(Figure(origin, box, "other") for origin, box in movers.items())]

    def _id(self, track: Track) -> int:
        """Returns a number that stays the same when an actor passes from one track to another."""
        number = self._ids[track] = self._ids.get(track) or next(self._new_ids)
        return self._ids.setdefault(track.actor, number) if track.actor else number
