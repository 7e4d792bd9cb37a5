"""Notices things that are put down or taken away, whether or not the detector knows them.

A patch of the still scene that has changed is judged by its outline, and by who was there. A thing that was left
becomes part of that scene, and is looked for at every look until it is taken or lost.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.actors.frame import Frame
from sensor.actors.grid import Mask
from sensor.actors.kinds import LIVING, RIDDEN
from sensor.actors.stage import ActorStage
from sensor.actors.sureness import SURE
from sensor.actors.track import Track
from sensor.core.events import new_id
from sensor.core.steps import Picture
from sensor.scene.outlines import Appearance, change_in, is_light
from sensor.scene.still_scene import Patch, StillScene, covered_by, enlarged
from sensor.scene.visits import Visits

# Seconds between looks:
BUSY_SECONDS = 0.5  # while someone is there or something large has changed, and until that has been judged
IDLE_SECONDS = 10.0  # otherwise, only to follow the light

# For how long a patch must have been at rest:
LEFT_SECONDS = 2.0  # to be a thing that was left, since someone whom the detector misses may pause
UNSEEN_SECONDS = 4.0  # to be any thing, if nobody was seen there
SCENERY_SECONDS = 5.0  # to belong to the scene, if it is no thing; most shadows have left by then

SEEN_SECONDS = 4.0  # for which a thing must have been seen before it can be taken
BACKDROP_SECONDS = 1.2  # the same for a place, before a visitor can leave something there
RESTLESS_SECONDS = 10.0  # more, where something else has just changed, as it does on a screen or in a crowd
DIGIT_SECONDS = 70.0  # the same where that was small, as a clock's minutes are
ALONE_SECONDS = 0.5  # for which nobody must have been within reach of a thing before it is left
AROUND_SECONDS = 1.5  # before and after a change, in which a visitor or a change of light may have made it
DRIVING_SECONDS = 2.0  # since a vehicle last moved, in which the scene behind it is forgotten
TOLD_SECONDS = 60.0  # for which the place of a change is remembered, until the empty scene has learnt it
SAME_THING_SECONDS = 3.0  # in which a change that touches one just told of is another part of it
LOST_SECONDS = 60.0  # for which a thing's place may be in view without showing it
NEWS_SECONDS = 86_400.0  # after which a thing belongs to the scene, and is not told of again after a break

# Shares of the picture:
LARGE_HEIGHT = 0.1  # anything lower needs someone who was there, since a clock's digits come and go too
MIN_CUT_AREA = 0.008  # of a thing at its edge, where people are cut too small to be detected
MAX_AREA = 0.15  # anything larger is a door, a lorry or a train

MAX_THINGS = 32  # that are followed; the oldest is lost
MAX_NAMED = 8  # actors in one event


class Change(NamedTuple):
    object: str
    change: Literal["left", "taken", "lost"]
    start: float
    box: Corners
    actors: list[str]
    pictures: tuple[Picture, Picture] | None = None  # before and after


@dataclass(eq=False)
class Thing:
    """Something that was left, and is still followed."""

    id: str
    box: Corners
    appearance: Appearance
    age: float  # seconds of the stream since it was left
    missed_for: float = 0.0  # seconds for which its place was in view without it
    told: bool = True  # it is not, from a break in the stream until it is seen again


class ObjectStage:
    """Runs after the `ActorStage` of its camera, and keeps that stage's `things` up to date."""

    def __init__(self, actors: ActorStage) -> None:
        self._actors = actors
        self._scene: StillScene | None = None
        self._things: list[Thing] = []
        self._begin_stream()

    def _begin_stream(self) -> None:
        self._visitors, self._unknown = Visits(), Visits()
        self._told: list[tuple[float, Corners]] = []  # the latest changes
        self._looked_at = -math.inf
        self._relit_at = -math.inf
        self._busy_until = -math.inf

    def push(self) -> list[Change]:
        """Takes the picture that the actors' stage has just concluded."""
        actors, frame = self._actors, self._actors.frame
        assert frame is not None
        time, view = frame.time, frame.change.view
        if view == "new":
            self._scene = None
        elif view != "usual":
            self._relit_at = time
        resumed, large = self._looked_at == -math.inf, any(map(_is_large, (blob.box for blob in frame.change.blobs)))
        if resumed or large or view != "usual" or any(each.active for each in actors.tracker.actors):
            self._busy_until = time + SCENERY_SECONDS + AROUND_SECONDS
        if time - self._looked_at < (BUSY_SECONDS if time < self._busy_until else IDLE_SECONDS):
            return []
        self._looked_at = time
        if resumed and self._scene:
            self._scene.resume(time)
        seen = [each for each in actors.tracker.actors if each.seen_at == time]
        self._visitors.note([each for each in seen if each.kind in LIVING or not actors.has_detector], time)
        self._unknown.note([each for each in seen if each.kind == "other"], time)
        if view == "elsewhere" or frame.is_black:
            return []
        self._scene = self._scene or StillScene(frame.picture, time)
        changes = self._look(self._scene, frame)
        actors.things = [*(thing.box for thing in self._things), *(box for _, box in self._told)]
        return changes

    def memory(self) -> list[Thing]:
        """Returns the things that are worth looking for after a break."""
        return [replace(thing, told=False) for thing in self._things if thing.age < NEWS_SECONDS]

    def restore(self, things: list[Thing]) -> None:
        self._things = things

    def flush(self, time: float) -> list[Change]:
        """Loses all things at a break in the stream. One that is still there afterwards is left again."""
        changes = _losses(self._things, time)
        self._things = self.memory()
        self._begin_stream()
        return changes

    def _look(self, scene: StillScene, frame: Frame) -> list[Change]:
        time, seconds = frame.time, min(frame.time - scene.time, IDLE_SECONDS)  # a night may lie between
        unknown = ~enlarged(self._actors.regions.visible) | self._under(lambda track: _drives(track, time))
        hidden = unknown | self._under(_is_alive)
        scene.known &= ~unknown
        scene.seen_for[self._under(_may_leave)] = 0
        patches = scene.look(frame.picture, time, hidden, self._actors.strictness)
        self._told = [each for each in self._told if time - each[0] < TOLD_SECONDS]
        changes = [change for patch in patches if (change := self._judge(patch, scene, frame))]
        return changes + self._follow(scene, hidden, seconds)

    def _under(self, counts: Callable[[Track], bool]) -> Mask:
        return covered_by(boxes.grown(each.box, boxes.WOBBLE) for each in self._actors.tracker.tracks if counts(each))

    def _follow(self, scene: StillScene, hidden: Mask, seconds: float) -> list[Change]:
        """Looks for each thing whose place is in view."""
        changes = []
        for thing in self._things:
            thing.age += seconds
            if not hidden[thing.appearance.window].any():
                thing.missed_for = 0 if thing.appearance.is_in(scene.picture) else thing.missed_for + seconds
                if not (thing.told or thing.missed_for) and seconds:
                    thing.told = True
                    changes.append(Change(thing.id, "left", max(scene.time - thing.age, 0), thing.box, []))
        lost = [thing for thing in self._things if thing.missed_for > LOST_SECONDS] or self._things[:-MAX_THINGS]
        self._things = [thing for thing in self._things if thing not in lost]
        return changes + _losses(lost, scene.time)

    def _judge(self, patch: Patch, scene: StillScene, frame: Frame) -> Change | None:
        """Returns what has happened in a patch. Unless that cannot be told yet, the scene accepts the patch."""
        time, box, start = frame.time, patch.box, max(patch.changed_at, patch.rested_at)
        near = self._visitors.at(box, patch.changed_at - AROUND_SECONDS, frame.aspect)
        there = [actor for actor, (first, _) in near.items() if first <= start + AROUND_SECONDS]
        placed = (each for each in self._things if boxes.are_nested(each.box, box))
        change: Literal["left", "taken"] | None
        if thing := next((each for each in placed if each.appearance.has_left(scene.picture)), None):
            change, box = "taken" if there or change_in(patch) == "taken" else None, thing.box
        elif any(time - at < SAME_THING_SECONDS and boxes.shared(box, told) > 0 for at, told in self._told):
            scene.accept(patch, frame.picture, SEEN_SECONDS)
            return None
        else:
            change = self._change_in(patch, bool(there))
        attended_at = max((last for _, last in near.values() if change != "taken"), default=-math.inf)
        if change is None:
            if time - start >= SCENERY_SECONDS and time - attended_at >= AROUND_SECONDS:
                restless = RESTLESS_SECONDS if _is_large(box) else DIGIT_SECONDS
                scene.accept(patch, frame.picture, patch.seen_for if is_light(patch) else -restless)
            return None
        wait = (LEFT_SECONDS if change == "left" else 0) if there else UNSEEN_SECONDS
        if time - start < wait or time - attended_at < ALONE_SECONDS:
            return None
        before = scene.photo.copy()
        scene.accept(patch, frame.picture, SEEN_SECONDS)
        identity = thing.id if thing and thing.told else new_id()
        self._things = [each for each in self._things if each is not thing]
        if change == "left":
            self._things.append(Thing(identity, box, Appearance.of(patch), age=0.0))
        self._told.append((time, boxes.grown(box, boxes.WOBBLE)))
        return Change(identity, change, max(start, attended_at), box, there[:MAX_NAMED], (before, frame.picture))

    def _change_in(self, patch: Patch, visited: bool) -> Literal["left", "taken"] | None:
        box = patch.box
        area, is_cut = boxes.area(box), boxes.cut_sides(box).any()
        if visited:
            plausible = area >= MIN_CUT_AREA or not is_cut
        else:
            relit = patch.changed_at - AROUND_SECONDS < self._relit_at < patch.rested_at + AROUND_SECONDS
            plausible = _is_large(box) and not (is_cut or relit)
        if not (plausible and patch.whole and area <= MAX_AREA) or not (change := change_in(patch)):
            return None
        if patch.seen_for < (BACKDROP_SECONDS if visited and change == "left" else SEEN_SECONDS):
            return None
        bodies = [self._visitors] if visited else [self._visitors, self._unknown]
        return None if any(each.is_body(box, patch.changed_at, change == "taken") for each in bodies) else change


def comparison_id(thing: str, change: str) -> str:
    """Returns the id of the snapshot that shows a thing's place before and after. Leaving and taking have one each."""
    return thing if change == "left" else thing[::-1]


def _losses(things: list[Thing], time: float) -> list[Change]:
    return [Change(thing.id, "lost", time, thing.box, []) for thing in things if thing.told]


def _is_large(box: Corners) -> bool:
    return bool(box[3] - box[1] >= LARGE_HEIGHT)


def _may_leave(track: Track) -> bool:
    """Whether it may go away by itself, although the scene is learnt with it."""
    if track.kind in LIVING:
        return not (_is_alive(track) or track.arrived or track.travelled)
    return _is_motor(track) and _is_large(track.box)  # the detector takes a manhole's cover for a car


def _is_alive(track: Track) -> bool:
    return track.kind in LIVING and (track.actor.kind in LIVING if track.actor else track.score >= SURE)


def _drives(track: Track, time: float) -> bool:
    return _is_motor(track) and track.travelled and time - track.moved_at < DRIVING_SECONDS


def _is_motor(track: Track) -> bool:
    """Whether it is a vehicle that nobody carries or pushes, and so no thing."""
    return track.kind == "vehicle" and track.word not in RIDDEN
