"""Reports one camera's actors after each step, and takes their snapshots. `pipeline.actor_table` makes the events."""

from typing import NamedTuple

import numpy as np

from sensor.actors import boxes, grid
from sensor.actors.frame import Frame
from sensor.actors.identity import Actor
from sensor.actors.track import STIR_SHARE
from sensor.core.steps import Picture, Snapshot

SNAPSHOT_MARGIN = 0.25  # of an actor's size, around it
BETTER_TIMES = 1.25  # a snapshot's worth must be so many times the last one's, so that few are written
CUT_WORTH = 0.1  # of its worth, left to a snapshot that the picture's edge cuts


class ActorState(NamedTuple):
    """A copy of what the tracker knows of an actor, which can go to another process."""

    id: str
    kind: str
    word: str | None
    box: list[float]
    zones: list[str]
    start: float
    seen_at: float
    moving: bool = False

    @classmethod
    def of(cls, actor: Actor, frame: Frame | None = None) -> "ActorState":
        box = list(boxes.plain(actor.box))
        moving = bool(frame and frame.change.view != "relit" and grid.share(frame.change.moved, actor.box) > STIR_SHARE)
        return cls(actor.id, actor.kind, actor.word, box, sorted(actor.zones), actor.start, actor.seen_at, moving)


class ActorReport(NamedTuple):
    camera: str
    source: str
    time: float  # of the picture
    at: float  # the end of its step
    utc_offset: float | None  # from stream time to Unix time, if that is known
    actors: list[ActorState]
    left: list[ActorState]  # those of the last report that are no longer there

    def utc(self, time: float) -> float | None:
        return None if self.utc_offset is None else round(time + self.utc_offset, 3)


class Reporter:
    def __init__(self, camera: str, source: str) -> None:
        self._camera, self._source = camera, source
        self._snapshot_worth: dict[Actor, float] = {}  # of each actor in the last report

    def report(
        self, actors: list[Actor], time: float, at: float, utc_offset: float | None, frame: Frame | None = None
    ) -> list[ActorReport]:
        """Returns one report, or none if nobody is there and nobody has left. The `frame` shows who moves."""
        before, self._snapshot_worth = (
            self._snapshot_worth,
            {each: self._snapshot_worth.get(each, 0) for each in actors},
        )
        left = [ActorState.of(actor) for actor in before if actor not in self._snapshot_worth]
        present = [ActorState.of(actor, frame if frame and frame.time == time else None) for actor in actors]
        return [ActorReport(self._camera, self._source, time, at, utc_offset, present, left)] if present or left else []

    def snapshots(self, time: float, picture: Picture) -> list[Snapshot]:
        """Returns a snapshot of each actor that this picture shows larger, more whole or clearer than any before."""
        if not (seen := [actor for actor in self._snapshot_worth if actor.seen_at == time]):
            return []
        shots, places = [], np.array([actor.box for actor in seen])
        covered = boxes.inside(places[:, None], places) * (1 - np.eye(len(seen)))
        for actor, hidden in zip(seen, covered.max(axis=1), strict=True):
            whole = CUT_WORTH if boxes.cut_sides(actor.box).any() else 1.0
            worth = float(np.sqrt(boxes.area(actor.box)) * whole * (1 - hidden / 2) * (1 + actor.sureness))
            if worth > BETTER_TIMES * self._snapshot_worth[actor]:
                self._snapshot_worth[actor] = worth
                shots.append(
                    Snapshot(actor.id, actor.id, boxes.square_around(picture, actor.box, 1 + 2 * SNAPSHOT_MARGIN))
                )
        return shots
