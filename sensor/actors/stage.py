"""One camera's way from pictures to actors: `notice` a picture, let the detector look if it wishes, then `conclude`."""

import math
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from sensor.actors import boxes, grid
from sensor.actors.attention import Attention, Wish
from sensor.actors.blobs import MAX_MOVING_CELLS, cells_of
from sensor.actors.boxes import Corners
from sensor.actors.camera_motion import camera_motion
from sensor.actors.detector import Detection, Look
from sensor.actors.exposure import brightened, gain_for
from sensor.actors.frame import Frame
from sensor.actors.grid import Regions
from sensor.actors.hunger import Hunger
from sensor.actors.lying import LyingPerson, LyingSearch, lying_people
from sensor.actors.motion import Change, Motion
from sensor.actors.sight import Sight
from sensor.actors.sureness import CERTAIN
from sensor.actors.tracker import FEW_ACTORS, Tracker
from sensor.actors.windows import WHOLE
from sensor.config.settings import Settings
from sensor.core.steps import Picture

MIN_PICTURE_SECONDS = 0.19  # between pictures, so that the stride changes neither cost nor thresholds
HALO_CELLS = 2  # around a blob, that are not empty either
SHAKE_SHARE = 0.35  # of the picture; when change is scattered so widely, the camera may have moved
MASKED_SHARE = 0.6  # of a detection, from which it is the picture on a masked screen
WAKE_MARGIN = 0.5  # of an actor's size, around it, in which its blob is not learnt as the empty scene
ARRIVING_HITS = 4  # detections, before which what has arrived counts as moving, even at rest
BOX_SHARE = 0.2  # of the largest thing's area; smaller things stay out of the box


@dataclass(frozen=True)
class _Presence:
    box: Corners
    moving: bool
    zones: frozenset[str]
    since: float
    sure: bool  # it is an actor
    solid: bool = True  # not a ghost or a rustle


class ActorStage:
    def __init__(self, settings: Settings, camera: str) -> None:
        self.has_detector = settings.detector != "none"
        self._motion = Motion()
        self.configure(settings, camera)
        self._begin_stream([])

    @property
    def regions(self) -> Regions:
        return self._motion.regions

    def look_at(self, wish: Wish) -> Look:
        assert self.frame is not None
        picture = self.frame.picture
        squeezed = self._attention.squeezed and wish.window == WHOLE and not wish.for_lying
        return Look(brightened(picture, gain_for(picture)), wish.window, squeezed, wish.turns)

    def people(self) -> list[Corners]:
        """Where the detector sees any, whether or not they are actors yet."""
        return [
            track.box
            for track in self.tracker.tracks
            if track.kind == "person" and track.visible and (track.actor or track.jostled or track.arrived)
        ]

    def configure(self, settings: Settings, camera: str) -> None:
        """Takes up new zones, masks and sensitivity between two steps, and keeps what was learnt."""
        own = settings.camera(camera)
        self._motion.regions = Regions(own.zones, own.masks)
        self._motion.strictness = settings.strictness(camera)

    def interrupt(self) -> None:
        """At a break in the stream. The actors end there, but the empty scene is kept, and so is where anyone lay."""
        self._motion.interrupt()
        self._begin_stream(lying_people(self.tracker, self.frame) if self.frame else self._lying.expected)

    def expect(self, people: list[LyingPerson]) -> None:
        """Before the first picture: where people lay when this camera was last watched."""
        self._lying.expected = people

    def _begin_stream(self, expected: list[LyingPerson]) -> None:
        self.tracker, self._attention = Tracker(self.has_detector), Attention()
        self._lying = LyingSearch(self.tracker, expected)
        self.frame: Frame | None = None
        self.sight = Sight()
        self._changed = False
        self._hunger = Hunger()

    def notice(self, time: float, picture: Picture) -> Wish | None:
        last = self.frame
        if last and time - last.time < self._picture_seconds(last):
            self.sight = replace(self.sight, fresh=False)
            return None
        self.sight = replace(self.sight, fresh=True)
        change = self._motion.look(time, picture)
        self._changed = change is not None
        change = change or replace(last.change if last else Change("usual"), moved=grid.nothing())
        camera = None
        if last and self.tracker.tracks and self._may_have_turned(change):
            camera = camera_motion(last.picture, picture, grid.covered_by(track.box for track in self.tracker.tracks))
        seconds, before = (time - last.time, last.picture) if last else (0.0, None)
        self.frame = Frame(time, seconds, picture, change, camera, before)
        if self._changed:
            self.tracker.carry(self.frame, self._motion.strictness)
        else:
            self.tracker.rest(self.frame)
        wish = self._attention.wish(self.tracker, self.frame) if self.has_detector else None
        if wish:
            self._hunger.waits(time)
        else:
            self._hunger.ends()
        return wish or (self._lying.wish(self.frame) if self.has_detector else None)

    def see(self, wish: Wish, detections: list[Detection]) -> None:
        assert self.frame is not None
        corners = np.array(wish.window)
        found = np.array([detection.box for detection in detections]).reshape(-1, 4)
        cut = (~boxes.cut_sides(corners) & (abs(found - corners) < boxes.EDGE / 2)).any(axis=1)
        whole = [
            detection
            for detection, box, is_cut in zip(detections, found, cut, strict=True)
            if not is_cut and grid.share(self.regions.visible, box) > 1 - MASKED_SHARE
        ]
        if wish.for_lying:
            self._lying.see(whole, self.frame)
            return
        if self._attention.unseen and wish.window == WHOLE:
            self._lying.begin(whole, self.frame)
        self.tracker.see(whole, corners, self.frame)
        self._attention.looked(wish.window, self.tracker, self.frame)
        self._hunger.ends()

    def forgo(self) -> None:
        """In place of `see`, when a look is left out by choice and not for lack of time."""
        self._hunger.ends()

    def conclude(self) -> Sight:
        assert self.frame is not None
        if self.sight.fresh:
            starved = self._hunger.picture_seconds(self.frame.time) > 0
            self._lying.conclude(self.frame)
            self.tracker.conclude(self.frame, starved)
            self._place_actors(self.frame)
            if self._changed:
                self._learn(self.frame)
            self.sight = replace(self._describe(self.frame), starved=starved)
        return self.sight

    def _picture_seconds(self, last: Frame) -> float:
        starved = self._hunger.picture_seconds(last.time)
        if starved and not any(track.may_be_falling(last.aspect) for track in self.tracker.tracks):
            return starved
        return MIN_PICTURE_SECONDS

    def _may_have_turned(self, change: Change) -> bool:
        return change.view != "usual" or self.regions.spread(change.moved) > SHAKE_SHARE

    def _place_actors(self, frame: Frame) -> None:
        before = {track.actor: track.before for track in self.tracker.tracks if frame.camera is None}
        for actor in self.tracker.actors:
            if actor.seen_at == frame.time:
                # Boxes wobble, so whoever stands on a zone's edge stays in it.
                staying = actor.zones & self.regions.zones_at(actor.box, least=0)
                actor.zones = self.regions.zones_at(actor.box, before.get(actor)) | staying

    def _learn(self, frame: Frame) -> None:
        tracker, relit = self.tracker, frame.change.view == "relit"
        active = [track for track in tracker.tracks if track.is_active(frame.time)]
        actors = grid.covered_by(track.box for track in active)
        # What an actor has left behind, its ghost above all, is in its blob for a while.
        theirs = cells_of(tracker.explained) & grid.covered_by(boxes.grown(track.box, WAKE_MARGIN) for track in active)
        movers = cells_of(
            mover.blob for mover in tracker.movers if mover.acts or mover.blob.nature == "thing" or not relit
        )
        occupied = grid.grow(movers | theirs | actors, HALO_CELLS)
        settled = grid.grow(cells_of(mover.blob for mover in tracker.settled), HALO_CELLS) if tracker.settled else None
        calm = not any(mover.moving for mover in tracker.movers) and not any(track.stirring for track in active)
        self._motion.learn(occupied, ~grid.nothing() if relit else settled, calm and not relit)

    def _went_down(self, frame: Frame) -> bool:
        if not frame.steady or len(self.tracker.actors) > FEW_ACTORS:
            return False
        return any(actor.trail.movement().went_down for actor in self.tracker.actors if actor.kind == "person")

    def _presences(self, frame: Frame) -> list[_Presence]:
        """All that keeps an episode open. Where there are zones, only what is in one."""
        tracker, time, zones_at = self.tracker, frame.time, self.regions.zones_at
        presences = [
            _Presence(
                track.box,
                moving=track.stirring or (track.arrived and track.hits < ARRIVING_HITS and track.detected_at == time),
                zones=zones_at(track.box, track.before),
                since=track.start,
                sure=bool(track.actor) or track.score >= CERTAIN,
            )
            for track in tracker.tracks
            if track.is_active(time) or track.is_arriving or (self.regions.zones and track.is_rushing_on(time))
        ]
        presences += [
            _Presence(
                mover.blob.box,
                moving=mover.moving,
                zones=zones_at(mover.blob.box, mover.before.box),
                since=mover.start,
                sure=bool(mover.actor),
                solid=mover.blob.nature == "thing",
            )
            for mover in tracker.movers
            if mover.counts(time)
        ]
        return [each for each in presences if each.zones or not self.regions.zones]

    def _describe(self, frame: Frame) -> Sight:
        tracker, presences = self.tracker, self._presences(frame)
        zones = frozenset[str]().union(*(each.zones for each in presences))
        if frame.change.view == "elsewhere" and (presences or not self.regions.zones):
            moving = bool(np.count_nonzero(frame.change.moved) >= MAX_MOVING_CELLS)
            return Sight(present=True, moving=moving, zones=zones, camera_moves=True)
        if not presences:
            parked = any(track.actor and track.visible and track.travelled for track in tracker.tracks)
            settled = any(mover.acts and mover.blob.nature == "thing" for mover in tracker.settled)
            return Sight(settled=settled or parked or frame.change.view == "new")
        solid = [each.box for each in presences if each.solid] or [each.box for each in presences]
        areas = boxes.area(np.array(solid))
        box = boxes.around(compress(solid, areas >= BOX_SHARE * areas.max()))
        since = math.inf if self.regions.zones else min(each.since for each in presences)  # it began in the zone
        moving, sure = any(each.moving for each in presences), any(each.sure for each in presences)
        busy = sum(each.sure and each.moving for each in presences) > FEW_ACTORS
        return Sight(True, moving, boxes.plain(box), zones, since, sure, self._went_down(frame), busy)
