"""Turns one camera's actors into events and snapshots. What they do is added later, by `pipeline.roll`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sensor.actors import boxes
from sensor.actors.identity import Actor
from sensor.core.events import ActorEvent, Appeared, Changed, Gone, Place, Tracks
from sensor.core.steps import Picture, Snapshot, Utc

MAX_PATH = 64  # rows in a `gone`
SHOWN_SECONDS = 0.3  # for which a hidden actor is still drawn where it is expected
SNAPSHOT_MARGIN = 0.25  # of an actor's size, around it
BETTER_TIMES = 1.25  # a snapshot's worth must be so many times the last one's, so that few are written
CUT_WORTH = 0.1  # of its worth, left to a snapshot that the picture's edge cuts


@dataclass
class _Story:
    actor: Actor
    told: ActorEvent
    end_utc: float | None = None
    zones: set[str] = field(default_factory=set)
    path: list[list[float]] = field(default_factory=list)
    path_gap: float = 0.0
    snapshot_worth: float = 0.0

    def note(self, time: float) -> None:
        """The last row is always the newest, and the others are evenly spaced."""
        if len(self.path) > 1 and self.path[-1][0] - self.path[-2][0] < self.path_gap:
            self.path.pop()
        if len(self.path) == MAX_PATH:
            self.path, self.path_gap = self.path[::2], (time - self.path[0][0]) / (MAX_PATH / 2)
        self.path.append([round(time, 3), *boxes.plain(self.actor.box)])
        self.zones |= self.actor.zones


class Reporter:
    def __init__(self, camera: str, source: str) -> None:
        self._camera, self._source = camera, source
        self._stories: dict[str, _Story] = {}

    def events(self, actors: list[Actor], at: float, utc: Utc) -> list[ActorEvent]:
        """Those that are no longer among the `actors` are gone."""
        present = {actor.id for actor in actors}
        gone = [self._stories.pop(id) for id in list(self._stories) if id not in present]
        events: list[ActorEvent] = [self._gone(story, at, utc) for story in gone]
        for actor in actors:
            if (story := self._stories.get(actor.id)) is None:
                events.append(Appeared(**self._fields(actor, at), start_utc=utc(actor.start), end_utc=None))
                story = self._stories[actor.id] = _Story(actor, events[-1])
            elif (story.told.kind, story.told.word, story.told.zones) != (actor.kind, actor.word, sorted(actor.zones)):
                story.told = Changed(**self._fields(actor, at), start_utc=story.told.start_utc, end_utc=None)
                events.append(story.told)
            if not story.path or round(actor.seen_at, 3) > story.path[-1][0]:
                story.note(actor.seen_at)
                story.end_utc = utc(actor.seen_at)
        return events

    def tracks(self, actors: list[Actor], time: float, at: float, utc: Utc) -> Tracks | None:
        shown = (actor for actor in actors if time - actor.seen_at <= SHOWN_SECONDS and boxes.area(actor.box) > 0)
        places = [Place(actor.id, actor.kind, list(boxes.plain(actor.box))) for actor in shown]
        when: dict[str, Any] = {"at": round(at, 3), "start": round(time, 3), "start_utc": utc(time), "end_utc": None}
        return Tracks(camera=self._camera, source=self._source, actors=places, **when) if places else None

    def snapshots(self, actors: list[Actor], time: float, picture: Picture) -> list[Snapshot]:
        """Of those that this picture shows better than any before: larger, whole, and with nobody in front."""
        if not (seen := [actor for actor in actors if actor.seen_at == time]):
            return []
        shots, places = [], np.array([actor.box for actor in seen])
        covered = boxes.inside(places[:, None], places) * (1 - np.eye(len(seen)))
        for actor, hidden in zip(seen, covered.max(axis=1), strict=True):
            story = self._stories[actor.id]
            whole = CUT_WORTH if boxes.cut_sides(actor.box).any() else 1.0
            worth = float(np.sqrt(boxes.area(actor.box)) * whole * (1 - hidden / 2) * (1 + actor.sureness))
            if worth > BETTER_TIMES * story.snapshot_worth:
                story.snapshot_worth = worth
                shots.append(
                    Snapshot(actor.id, actor.id, boxes.square_around(picture, actor.box, 1 + 2 * SNAPSHOT_MARGIN))
                )
        return shots

    def _gone(self, story: _Story, at: float, utc: Utc) -> Gone:
        if story.path[-1][0] > round(story.actor.seen_at, 3):  # the tracker has taken its last sightings back
            story.path = [row for row in story.path if row[0] <= story.actor.seen_at] or story.path[:1]
            story.end_utc = utc(story.path[-1][0])
        fields = self._fields(story.actor, at)
        fields.update(box=story.path[-1][1:], zones=sorted(story.zones))
        span: dict[str, Any] = {"start_utc": story.told.start_utc, "end": story.path[-1][0], "end_utc": story.end_utc}
        return Gone(**fields, **span, path=story.path)

    def _fields(self, actor: Actor, at: float) -> dict[str, Any]:
        return {
            **{"camera": self._camera, "source": self._source, "at": round(at, 3), "start": round(actor.start, 3)},
            **{"actor": actor.id, "kind": actor.kind, "word": actor.word, "box": list(boxes.plain(actor.box))},
            **{"zones": sorted(actor.zones), "actions": []},
        }
