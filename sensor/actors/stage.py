"""Turns one camera's pictures into actors.

For each picture call `notice`, then `look_at` and `see` if its request for a look is granted, and then `conclude`.
"""

import math
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from sensor.actors import boxes, grid
from sensor.actors.blobs import MAX_MOVING_CELLS, cells_of
from sensor.actors.boxes import Corners
from sensor.actors.camera_motion import camera_motion
from sensor.actors.cues import FALL_SECONDS
from sensor.actors.detector import Detection, Look
from sensor.actors.exposure import brightened, gain_for
from sensor.actors.frame import Frame
from sensor.actors.grid import Regions
from sensor.actors.kinds import LIVING, SCREENS
from sensor.actors.lying import LyingPerson, LyingSearch, lying_people
from sensor.actors.motion import MotionDetector, SceneChange
from sensor.actors.requests import LookRequester
from sensor.actors.scheduler import LookRequest
from sensor.actors.screens import Screens
from sensor.actors.sight import SceneSummary
from sensor.actors.sureness import CERTAIN
from sensor.actors.track import Track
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
THING_AREAS = 8  # times a thing's area, that its blob may have with its shadow and its reflection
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
        self._camera, self.has_detector = camera, settings.detector != "none"
        self.watches_drops = True  # without it, falls get no extra looks or proposals
        self.things: list[Corners] = []  # the places where something was put down or taken away
        self._motion = MotionDetector()
        self.configure(settings, camera)
        self._begin_stream([])

    @property
    def regions(self) -> Regions:
        return self._motion.regions

    @property
    def strictness(self) -> float:
        return self._motion.strictness

    def look_at(self, request: LookRequest) -> Look:
        """Returns what the detector is to be shown for a granted request."""
        assert self.frame is not None
        picture = self.frame.picture
        return Look(brightened(picture, gain_for(picture)), request.window, request.squeezed, request.turns)

    def people(self) -> list[Corners]:
        """Returns the boxes of the people whom the detector sees, whether or not they are actors yet."""
        return [
            track.box
            for track in self.tracker.tracks
            if track.kind == "person" and track.visible and (track.actor or track.jostled or track.arrived)
        ]

    def configure(self, settings: Settings, camera: str) -> None:
        """Takes up new zones, masks and sensitivity between two steps, and keeps what was learnt."""
        own = settings.camera(camera)
        self._motion.regions = Regions(own.zones, own.masks, own.counts_only_zones())
        self._motion.strictness = settings.strictness(camera)

    def interrupt(self) -> None:
        """Ends the actors at a break in the stream. The empty scene is kept, and so is where anyone lay."""
        self._motion.interrupt()
        self._begin_stream(lying_people(self.tracker, self.frame) if self.frame else self._lying.expected)

    def expect(self, people: list[LyingPerson]) -> None:
        """Takes the places where people lay when this camera was last watched. Call it before the first picture."""
        self._lying.expected = people

    def _begin_stream(self, expected: list[LyingPerson]) -> None:
        self.tracker = Tracker(self.has_detector)
        self._screens = Screens()
        self._lying = LyingSearch(self.tracker, expected)
        self._requester = LookRequester(self._camera, self.tracker, self._lying)
        self.frame: Frame | None = None
        self.sight = SceneSummary()
        self._changed = False

    def notice(self, time: float, picture: Picture) -> LookRequest | None:
        """Follows the actors into this picture by their motion, and returns the look that it needs, if any."""
        last = self.frame
        if last and time - last.time < max(MIN_PICTURE_SECONDS, self._requester.pause_after(last, self.watches_drops)):
            self.sight = replace(self.sight, fresh=False)
            return None
        self.sight = replace(self.sight, fresh=True)
        change = self._motion.look(time, picture, self.people())
        self._changed = change is not None
        change = change or replace(last.change if last else SceneChange("usual"), moved=grid.nothing())
        if change.view == "elsewhere":
            self._screens.forget()
        change = replace(change, blobs=[blob for blob in change.blobs if not self._is_on_a_screen(blob.box)])
        camera = None
        if last and self.tracker.tracks and self._may_have_turned(change):
            camera = camera_motion(last.picture, picture, grid.covered_by(track.box for track in self.tracker.tracks))
        seconds, before = (time - last.time, last.picture) if last else (0.0, None)
        self.frame = Frame(time, seconds, picture, change, camera, before)
        if self._changed:
            self.tracker.carry(self.frame, self._motion.strictness)
        else:
            self.tracker.rest(self.frame)
        return self._requester.request(self.frame, self.watches_drops) if self.has_detector else None

    def see(self, request: LookRequest, detections: list[Detection]) -> None:
        """Takes the result of a look, but not what the window cuts, a mask hides or a screen shows."""
        assert self.frame is not None
        corners = np.array(request.window)
        found = np.array([detection.box for detection in detections]).reshape(-1, 4)
        cut = (~boxes.cut_sides(corners) & (abs(found - corners) < boxes.EDGE / 2)).any(axis=1)
        whole = [
            detection
            for detection, box, is_cut in zip(detections, found, cut, strict=True)
            if not is_cut and grid.share(self.regions.visible, box) > 1 - MASKED_SHARE
        ]
        if request.reason != "search":
            self._screens.see(whole, corners)
        whole = [each for each in whole if each.word not in SCREENS and not self._is_on_a_screen(np.array(each.box))]
        if request.reason == "search":
            self._lying.see(whole, self.frame)
            return
        if self._requester.unseen and request.window == WHOLE:
            self._lying.begin(whole, self.frame)
        self.tracker.see(whole, corners, self.frame)
        self._requester.looked(request.window, self.frame)

    def forgo(self) -> None:
        """Drops the request without backing off. Call it when a look is left out by choice, not for lack of time."""
        self._requester.back_off.end_wait()

    def conclude(self) -> SceneSummary:
        """Brings the actors up to date, and returns what the picture shows."""
        assert self.frame is not None
        if self.sight.fresh:
            starved = self._requester.back_off.seconds(self.frame.time) > 0
            self._lying.conclude(self.frame)
            self.tracker.conclude(self.frame, starved)
            self._place_actors(self.frame)
            if self._changed:
                self._learn(self.frame)
            self.sight = replace(self._describe(self.frame), starved=starved)
        return self.sight

    def _is_on_a_screen(self, box: Corners) -> bool:
        """An actor who walks into a screen shows that it is a window or a doorway, which the detector has mistaken."""
        show, actors = self._screens.show, (track.box for track in self.tracker.tracks if track.actor)
        return show(box) and not any(show(each) or boxes.overlap(box, each) > boxes.SAME_BODY for each in actors)

    def _may_have_turned(self, change: SceneChange) -> bool:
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
        # Someone who steps before the lens changes the exposure, and does so before they are an actor.
        close = [track for track in tracker.tracks if relit and track.is_before_the_lens]
        actors = grid.covered_by(track.box for track in active + close)
        # What an actor has left behind, its ghost above all, is in its blob for a while.
        theirs = cells_of(tracker.explained) & grid.covered_by(boxes.grown(track.box, WAKE_MARGIN) for track in active)
        movers = cells_of(
            mover.blob for mover in tracker.movers if mover.acts or mover.blob.nature == "thing" or not relit
        )
        occupied = grid.grow(movers | theirs | actors, HALO_CELLS)
        settled = grid.grow(cells_of(mover.blob for mover in tracker.settled), HALO_CELLS) if tracker.settled else None
        calm = not any(mover.moving for mover in tracker.movers) and not any(track.stirring for track in active)
        self._motion.learn(occupied, ~grid.nothing() if relit else settled, calm and not relit)

    def _action_age(self, frame: Frame) -> float | None:
        """Returns how many seconds ago an action began, if a watched cue shows one. In a crowd, boxes cannot tell."""
        if not (self.watches_drops and frame.steady) or len(self.tracker.actors) > FEW_ACTORS:
            return None
        people = (actor for actor in self.tracker.actors if actor.kind == "person")
        return FALL_SECONDS if any(actor.trail.movement().went_down for actor in people) else None

    def _presences(self, frame: Frame) -> list[_Presence]:
        """Returns all that keeps an episode open. Where only zones count, that is what is in one."""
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
            if track.is_active(time) or track.is_arriving or (self.regions.only_zones and track.is_rushing_on(time))
            if not self._is_resting_thing(track)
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
            if mover.counts(time) and not self._is_thing(mover.blob.box, mover.moving)
        ]
        return [each for each in presences if each.zones or not self.regions.only_zones]

    def _is_resting_thing(self, track: Track) -> bool:
        if track.kind == "bag" and not track.stirring:
            return True
        return track.kind not in LIVING and self._is_thing(track.box, track.stirring)

    def _is_thing(self, box: Corners, moves: bool) -> bool:
        """Whether this is one of the `things`, or the place that it has left. Noise can make either seem to move."""
        if moves:
            return any(boxes.overlap(box, thing) > boxes.SAME_BODY for thing in self.things)
        return any(
            boxes.shared(box, each) > 0 and boxes.area(box) < THING_AREAS * boxes.area(each) for each in self.things
        )

    def _describe(self, frame: Frame) -> SceneSummary:
        tracker, presences = self.tracker, self._presences(frame)
        zones = frozenset[str]().union(*(each.zones for each in presences))
        if frame.change.view == "elsewhere" and (presences or not self.regions.only_zones):
            moving = bool(np.count_nonzero(frame.change.moved) >= MAX_MOVING_CELLS)
            return SceneSummary(present=True, moving=moving, zones=zones, camera_moves=True)
        if not presences:
            parked = any(track.actor and track.visible and track.travelled for track in tracker.tracks)
            settled = any(mover.acts and mover.blob.nature == "thing" for mover in tracker.settled)
            settled |= any(
                mover.counts(frame.time) and self._is_thing(mover.blob.box, False) for mover in tracker.movers
            )
            return SceneSummary(settled=settled or parked or frame.change.view == "new")
        solid = [each.box for each in presences if each.solid] or [each.box for each in presences]
        areas = boxes.area(np.array(solid))
        box = boxes.around(compress(solid, areas >= BOX_SHARE * areas.max()))
        since = math.inf if self.regions.only_zones else min(each.since for each in presences)  # it began in the zone
        moving, sure = any(each.moving for each in presences), any(each.sure for each in presences)
        busy = sum(each.sure and each.moving for each in presences) > FEW_ACTORS
        return SceneSummary(True, moving, boxes.plain(box), zones, since, sure, self._action_age(frame), busy)
