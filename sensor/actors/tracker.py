"""The tracker: gives each actor one identity, whether the detector or only its motion shows it."""

from dataclasses import replace

import numpy as np

from sensor.actors import appearance, boxes, grid
from sensor.actors.blobs import Blob
from sensor.actors.boxes import Corners
from sensor.actors.confirmation import believed_kind, is_actor, is_likely_actor
from sensor.actors.detector import Detection
from sensor.actors.frame import Frame
from sensor.actors.grid import Mask
from sensor.actors.identity import Actor
from sensor.actors.kinds import LIVING
from sensor.actors.losses import HIDDEN_SECONDS, account_for, became, is_over, was_a_shadow
from sensor.actors.matching import match
from sensor.actors.movers import Mover, follow
from sensor.actors.own_movement import note_movement
from sensor.actors.parts import with_fallen_joined, without_parts
from sensor.actors.sureness import BEYOND_DOUBT, FAIRLY_SURE, SURE
from sensor.actors.track import Track

MAX_ACTORS = 64
MAX_TRACKS = 2 * MAX_ACTORS  # with the scenery, and what is not yet confirmed
FEW_ACTORS = 2  # among more, something is always new or hidden, and some box always seems to drop
TRUSTED_WAY = 0.6  # of its own size; what has come so far is no bag taken for a person
CLEAR_AGREEMENT = 0.7  # of its votes, to change an actor's kind, or one that is hard to tell would change at every look

# Shares of a box:
IN_WINDOW = 0.9  # in the detector's window, from which it was looked at
SHARED_BOX = 0.2  # in another's box, from which its colours are mixed
COVERED = 0.6  # in another's box, from which it is hidden
IN_MOVER = 0.5  # in a mover's, from which they are the same thing
TAKEOVER_OVERLAP = 0.2  # with an `other`, from which a new track is that actor

# Around a box, as shares of its size:
OWN_MARGIN = 0.15  # change there is the actor's own
MOVER_MARGIN = 0.2  # a blob is only the part of a body that shows against the empty scene
BESIDE_REACH = 0.3  # a mover there belongs to the actor
RETURN_REACH = 0.5  # a mover there is the `other` that was lost

# Before a mover is an actor of the kind `other`:
OTHER_SECONDS = 2.0  # since it showed
OTHER_ACTS = 4  # pictures in which it travelled, or moved and was large
OTHER_LOOKS = 3  # in which the detector did not recognise it
OTHER_HIDDEN_SECONDS = HIDDEN_SECONDS / 2  # until it is gone again


class Tracker:
    def __init__(self, has_detector: bool) -> None:
        self._looks_needed = OTHER_LOOKS if has_detector else 0
        self.tracks: list[Track] = []
        self.movers: list[Mover] = []
        self.settled: list[Mover] = []  # those that became scenery in this picture
        self.explained: list[Blob] = []  # by an actor
        self.actors: list[Actor] = []
        self.crowded = False  # there are more actors than are followed

    def carry(self, frame: Frame, strictness: float) -> None:
        """Before the detector looks."""
        for track in self.tracks:
            track.carry(frame)
        self.settled = []
        if frame.change.view == "usual":
            cells = self._actors_cells(frame.time)
            self.explained = [blob for blob in frame.change.blobs if blob.lies_in(cells)]
            movers = follow(self.movers, self.unexplained(frame), frame.time, frame.seconds, strictness)
            self.movers = [mover for mover in movers if not mover.is_scenery(frame.time)]
            self.settled = [mover for mover in movers if mover not in self.movers]
        elif frame.change.view != "relit":
            self.movers, self.explained = [], []

    def unexplained(self, frame: Frame) -> list[Blob]:
        return [blob for blob in frame.change.blobs if not any(blob is known for known in self.explained)]

    def rest(self, frame: Frame) -> None:
        """In place of `carry`, for a picture that is as the last one was."""
        self.settled = []
        for track in self.tracks:
            track.rest(frame.time)

    def see(self, detections: list[Detection], window: Corners, frame: Frame) -> None:
        detections = without_parts(with_fallen_joined(detections, self.tracks, frame))
        found = np.array([detection.box for detection in detections]).reshape(-1, 4)
        colours = np.array([appearance.colours_of(frame.picture, box) for box in found])
        pairs = match(self.tracks, detections, colours, frame)
        taken, kinds = found[list(pairs.values())], np.array([track.kind for track in pairs], str)
        mixed = (boxes.inside(taken[:, None], taken) >= SHARED_BOX) & (kinds != "bag") & ~np.eye(len(pairs), dtype=bool)
        for (track, index), is_mixed in zip(pairs.items(), mixed.any(axis=1), strict=True):
            track.update(detections[index], colours[index], frame, alone=not is_mixed)
            track.distant_score = detections[index].score if boxes.area(window) == 1 else track.distant_score
        for track in self.tracks:
            if track not in pairs and boxes.inside(track.box.clip(0, 1), window) > IN_WINDOW:
                covered = (boxes.inside(track.box, taken[kinds == track.kind]) > COVERED).any()
                track.miss(frame, bool(covered))
        self.tracks += [
            Track(detection, colours[index], frame)
            for index, detection in enumerate(detections)
            if detection.score >= FAIRLY_SURE and index not in pairs.values()
        ]
        if len(self.tracks) > MAX_TRACKS:  # a full car park must leave room for whoever walks through it
            self.tracks.sort(key=lambda track: (not track.actor, track.kind not in LIVING, not track.jostled))
            del self.tracks[MAX_TRACKS:]
        for mover in self.movers:
            if mover.acts and boxes.inside(mover.blob.box, window) > IN_WINDOW:
                mover.looks, mover.looked_at = mover.looks + 1, frame.time

    def add_lying(self, found: Detection, frame: Frame, lost: Track | None) -> None:
        """Takes a person who lies there for certain. They may be the `lost` one, or have passed for something else."""
        box = np.array(found.box)
        found, colours = replace(found, score=max(found.score, SURE)), appearance.colours_of(frame.picture, box)
        there = [track for track in self.tracks if track.kind in LIVING and boxes.inside(track.box, box) > COVERED]
        if track := lost or next((track for track in there if track.actor and track.kind == "person"), None):
            track.update(found, colours, frame)
            self.tracks = [other for other in self.tracks if other.actor or other not in there]
        else:
            track = Track(found, colours, frame)
            track.actor = next((other.actor for other in there if other.actor), None)
            self.tracks = [*(other for other in self.tracks if other not in there), track]
        track.walked_in |= not track.lies and frame.has_foreground_in(box)
        track.lies = True

    def conclude(self, frame: Frame, starved: bool = False) -> None:
        """After the detector has looked, or has not. While `starved` of its looks, nobody waits for them to appear."""
        self.crowded &= len(self.actors) >= MAX_ACTORS
        for track in self.tracks:
            track.note_view(frame)
            note_movement(track, self.tracks, frame)
            if was_a_shadow(track, frame):
                track.let_go()
        for track in self.tracks:
            if track.actor and not track.visible:
                account_for(track, self.tracks, frame)
        over = [track for track in self.tracks if is_over(track, frame)]
        for track in over:
            if track.actor and track.visible and track.kind in LIVING:
                # What was followed lately proved to be a door or a bag, so they were last seen before that.
                track.actor.seen_at = max(track.detected_at, track.moved_at)
        self.tracks = [track for track in self.tracks if track not in over]
        for track in self.tracks:
            if not track.actor and (
                (track.detected_at == frame.time and is_actor(track, self.tracks))
                or (starved and is_likely_actor(track, self.tracks))
            ):
                self._confirm(track, frame.aspect)
        self._confirm_movers(frame, 0 if starved else self._looks_needed)
        self._refresh_actors(frame)

    def _actors_cells(self, time: float) -> Mask:
        near = (track for track in self.tracks if track.is_active(time) or (track.actor and not track.visible))
        return grid.covered_by(boxes.grown(track.box, OWN_MARGIN) for track in near)

    def _confirm(self, track: Track, aspect: float) -> None:
        """If it was followed by its motion so far, it stays the same actor."""
        same = [
            mover
            for mover in self.movers
            if boxes.inside(track.box, boxes.grown(mover.blob.box, MOVER_MARGIN)) > IN_MOVER
        ]
        taken_up = {other.actor for other in self.tracks}
        places = {actor: actor.box for actor in self.actors if actor not in taken_up}
        places |= {mover.actor: mover.blob.box for mover in same if mover.actor and mover.actor in places}  # newer
        unknown = [actor for actor, box in places.items() if boxes.overlap(box, track.box) > TAKEOVER_OVERLAP]
        if lost := next((other for other in self.tracks if became(other, track)), None):
            track.actor, track.tallest, track.stood = lost.actor, max(lost.tallest, track.tallest), lost.stood
            self.tracks = [other for other in self.tracks if other is not lost]
        elif unknown:
            track.actor = unknown[0]
        elif self._has_room():
            track.actor = Actor("other", None, track.box, track.start, track.seen_at)
            track.actor.trail.add(*track.earlier, None, aspect)  # so that its pace is known from the first
            self.actors.append(track.actor)
        if track.actor:
            _tell_kind(track, track.actor)
        for mover in self.movers:
            mover.actor = None if mover.actor is track.actor else mover.actor
        cells = grid.covered_by([boxes.grown(track.box, OWN_MARGIN)])
        taken = [mover for mover in same if track.actor and mover.blob.lies_in(cells)]
        self.explained += [mover.blob for mover in taken]
        self.movers = [mover for mover in self.movers if mover not in taken]

    def _confirm_movers(self, frame: Frame, looks_needed: int) -> None:
        taken_up = {track.actor for track in self.tracks} | {mover.actor for mover in self.movers}
        hidden = [actor for actor in self.actors if actor not in taken_up]
        for mover in self.movers:
            if mover.actor or not mover.counts(frame.time):
                continue
            box = mover.blob.box
            if again := next(
                (actor for actor in hidden if boxes.shared(boxes.grown(actor.box, RETURN_REACH), box) > 0), None
            ):
                mover.actor = again
                hidden.remove(again)
                continue
            lasts = frame.time - mover.start >= OTHER_SECONDS and mover.acts >= OTHER_ACTS and mover.moving
            # A shadow, a door or a loose part of a body belongs to whoever is beside it.
            alone = all(boxes.shared(boxes.grown(actor.box, BESIDE_REACH), box) == 0 for actor in self.actors)
            if lasts and alone and mover.looks >= looks_needed and self._has_room():
                mover.actor = Actor("other", None, box, mover.start, frame.time)
                self.actors.append(mover.actor)

    def _has_room(self) -> bool:
        """What has been parked longest makes way, and is scenery from then on."""
        parked = [track for track in self.tracks if track.actor and not track.actor.active and track.kind not in LIVING]
        if parked and len(self.actors) >= MAX_ACTORS:
            longest = min(parked, key=lambda track: track.moved_at)
            self.tracks = [track for track in self.tracks if track is not longest]
            self.actors = [actor for actor in self.actors if actor is not longest.actor]
        self.crowded |= len(self.actors) >= MAX_ACTORS
        return len(self.actors) < MAX_ACTORS

    def _refresh_actors(self, frame: Frame) -> None:
        for track in self.tracks:
            if actor := track.actor:
                actor.box, actor.seen_at = track.outline, track.seen_at
                actor.active = track.is_active(frame.time)
                actor.trusted |= track.way > TRUSTED_WAY or track.best_score >= BEYOND_DOUBT or track.lies
                actor.trail.flailing, actor.trail.lies = track.flailing, track.lies
                actor.sureness = track.last_score if track.detected_at == frame.time else 0.0
                if track.agreement > CLEAR_AGREEMENT or track.lies:
                    _tell_kind(track, actor)
        for mover in self.movers:
            if mover.actor and mover.counts(frame.time):
                mover.actor.box, mover.actor.seen_at = mover.blob.box, frame.time
        tracked = {track.actor for track in self.tracks}
        for actor in self.actors:
            actor.trail.add(frame.time, actor.box if actor.seen_at == frame.time else None, frame.camera, frame.aspect)
        self.actors = [
            actor
            for actor in self.actors
            if actor in tracked or (actor.kind == "other" and frame.time - actor.seen_at <= OTHER_HIDDEN_SECONDS)
        ]
        for mover in self.movers:
            mover.actor = mover.actor if mover.actor in self.actors else None


def _tell_kind(track: Track, actor: Actor) -> None:
    actor.kind = believed_kind(track)
    actor.word = None if actor.kind == "other" else track.word
