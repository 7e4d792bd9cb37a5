"""When the detector looks, and where. It is costly, so it looks when something is new or has changed."""

import math
from typing import NamedTuple

import numpy as np

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.actors.track import Frame, Track
from sensor.actors.tracker import Tracker
from sensor.actors.windows import WHOLE, windows
from sensor.core.steps import Box

MOVING_SECONDS = 0.5  # between looks at actors that move
CARRIED_SECONDS = 1.0  # and at those whose patches are followed without doubt
FIDGETING_SECONDS = 2.0  # and at those that stay in one place
ROUND_SECONDS = 300.0  # between looks at a scene in which nothing stirs
WHOLE_SECONDS = 4.0  # that close looks may leave out the rest of a busy picture
MAX_UNKNOWN_SECONDS = 4.0  # between looks at a mover that it has not recognised
MAX_STIR_SECONDS = 30.0  # between looks at change that never comes to anything, such as rain or leaves
STIR_HEIGHT = 0.1  # of the picture; lower change is looked at only once it travels
FEW_ACTORS, CROWD, CROWD_SCORE = 2, 6, 0.96
SURE_OF_SHAPE = 0.8
KNOWN_HITS = 3  # detections, after which its speed is known
SAME_SHAPE, CHANGED_SHAPE = 0.7, 0.6  # the likeness of a patch to what was last detected
LARGE = 0.2  # of the window's height; something larger gains nothing from a closer look


class Wish(NamedTuple):
    window: Box
    since: float  # when it fell due; under load the oldest wish comes first
    new: bool = False  # it is about something that is not yet an actor


class Attention:
    def __init__(self) -> None:
        self._looked_at = self._whole_at = self._stirred_at = -math.inf
        self._stir_wait = 0.0
        self.squeezed = False
        self._unseen = True  # the view has changed since the detector saw all of it

    def wish(self, tracker: Tracker, frame: Frame) -> Wish | None:
        time, view = frame.time, frame.change.view
        self._unseen |= view in ("new", "relit") or (view == "elsewhere" and bool(frame.change.moved.any()))
        if self._unseen and time - self._whole_at >= MOVING_SECONDS:
            return Wish(WHOLE, self._whole_at + MOVING_SECONDS, new=True)
        tracks = [track for track in tracker.tracks if time >= _due(track, frame.aspect)]
        movers = [mover for mover in tracker.movers if mover.moving and mover.counts(time)]
        unknown = [m for m in movers if time - m.looked_at >= min(0.1 * 2 ** min(m.looks, 9), MAX_UNKNOWN_SECONDS)]
        stirs = self._stirs(tracker, frame)
        new = [*(track.box for track in tracks if not track.actor), *(mover.blob.box for mover in unknown), *stirs]
        someone_near = any(boxes.extent(track.box, frame.aspect) > LARGE for track in tracks)
        patience = MOVING_SECONDS if someone_near else WHOLE_SECONDS
        if tracks and _is_distant_crowd(tracker.tracks, frame.aspect) and time - self._whole_at < patience:
            return Wish(_most_overdue(tracks, frame), self._looked_at + MOVING_SECONDS)
        if (tracks or new) and time - self._looked_at >= _rest(tracker, tracks, frame):
            if time - self._whole_at > WHOLE_SECONDS:
                return Wish(WHOLE, self._looked_at + MOVING_SECONDS, bool(new))
            busy = [track.box for track in tracker.tracks if (track.disturbed and track.actor) or track.jostled]
            lost = any(track.actor and track.kind == "person" and track.misses == 1 for track in tracks)
            window = _window([*new, *busy, *(track.box for track in tracks)], frame.aspect, lost)
            return Wish(WHOLE if self.squeezed else window, self._looked_at + MOVING_SECONDS, bool(new))
        return Wish(WHOLE, self._whole_at + ROUND_SECONDS) if time - self._whole_at >= ROUND_SECONDS else None

    def looked(self, window: Box, tracker: Tracker, frame: Frame) -> None:
        self._looked_at = frame.time
        # A tall picture may be a portrait, or a wide one that a recorder has halved. The detector's success tells.
        sure = any(track.detected_at == frame.time and track.last_score > SURE_OF_SHAPE for track in tracker.tracks)
        self.squeezed = frame.aspect < 1 and self.squeezed == sure
        if window == WHOLE:
            self._whole_at, self._unseen = frame.time, False
        if any(track.actor and track.stirring for track in tracker.tracks):
            self._stir_wait = 0.0
        else:
            self._stir_wait = min(max(2 * self._stir_wait, MOVING_SECONDS / 2), MAX_STIR_SECONDS)

    def _stirs(self, tracker: Tracker, frame: Frame) -> list[Corners]:
        """Any fresh change, whatever it was taken for: what is learnt about a scene must hide nobody."""
        blobs = tracker.unexplained(frame)
        stirs = [blob.box for blob in blobs if blob.moving and boxes.size(blob.box)[1] >= STIR_HEIGHT]
        if not stirs:
            return []
        if frame.time - self._stirred_at > 2 * self._stir_wait + MOVING_SECONDS:
            self._stir_wait = 0.0
        self._stirred_at = frame.time
        return stirs if frame.time - self._looked_at >= self._stir_wait else []


def _rest(tracker: Tracker, due: list[Track], frame: Frame) -> float:
    """Seconds between two looks. In a crowd something is always new or hidden, so only the unexpected shortens it."""
    if len(tracker.actors) <= FEW_ACTORS or any(track.is_near(frame.aspect) and track.is_sinking for track in due):
        return 0.0
    everyone = np.array([track.box for track in tracker.tracks])
    return MOVING_SECONDS if any(_is_unexpected(track, everyone, frame.aspect) for track in due) else CARRIED_SECONDS


def _is_unexpected(track: Track, everyone: Corners, aspect: float) -> bool:
    """It has vanished in the open, has only just come, or is someone near who has changed shape."""
    if track.actor and not track.visible and not track.misses:
        alone = np.count_nonzero(boxes.shared(track.box, everyone)) == 1
        return bool(alone and not boxes.cut_sides(track.box).any())
    if track.hits < KNOWN_HITS and not track.misses and (track.actor or track.score > SURE_OF_SHAPE):
        return True
    return track.kind == "person" and track.is_near(aspect) and track.likeness < CHANGED_SHAPE


def _due(track: Track, aspect: float) -> float:
    if not track.actor:
        if track.hits < 2 and (track.jostled or track.arrived or (track.kind == "person" and track.score > 0.9)):
            return track.looked_at
        wait = min(MOVING_SECONDS * 2 ** min(max(track.hits - 4, 0), 9), MAX_STIR_SECONDS)
        return track.looked_at + wait if track.jostled else math.inf
    if not track.disturbed:
        return track.looked_at + FIDGETING_SECONDS if track.kind_in_doubt and not track.misses else math.inf
    if not track.misses and (not track.visible or track.is_sinking):  # a sudden change
        return track.looked_at
    if track.visible and track.misses > 3:  # it is held without the detector
        return track.looked_at + (FIDGETING_SECONDS if track.stirring else MAX_STIR_SECONDS)
    settled = track.visible and track.likeness > 0.8 and track.looked_at - track.moved_at > FIDGETING_SECONDS
    carried = track.visible and track.likeness > SAME_SHAPE and track.hits >= KNOWN_HITS and not track.misses
    carried &= track.kind != "person" or not track.is_near(aspect)  # a fall begins with little change
    return track.looked_at + (FIDGETING_SECONDS if settled else CARRIED_SECONDS if carried else MOVING_SECONDS)


def _is_distant_crowd(tracks: list[Track], aspect: float) -> bool:
    """Many people, too small for the detector to be sure of them in the whole picture."""
    people = (track for track in tracks if track.kind == "person" and track.jostled)
    small = [track for track in people if boxes.extent(track.box, aspect) < LARGE]
    return len(small) >= CROWD and np.median([track.distant_score for track in small]) < CROWD_SCORE


def _most_overdue(tracks: list[Track], frame: Frame) -> Box:
    """Close looks take turns on the parts of a crowd."""
    corners = np.array([boxes.grown(track.box, 0.2).clip(0, 1) for track in tracks])
    waits = np.array([min(frame.time - track.looked_at, WHOLE_SECONDS) ** 2 for track in tracks])
    return max(windows(frame.aspect)[:-1], key=lambda window: waits @ (boxes.inside(corners, np.array(window)) > 0.99))


def _window(wanted: list[Corners], aspect: float, lost: bool) -> Box:
    """The smallest that holds them all, if one of them is small enough to gain by it, or has just been `lost`."""
    smallest = min(boxes.extent(box, aspect) for box in wanted)
    region = boxes.around(boxes.grown(box, 0.3) for box in wanted).clip(0, 1)
    if smallest > LARGE and not lost:
        return WHOLE
    return next(
        window for window in windows(aspect) if boxes.inside(region, np.array(window)) > 0.999 or window == WHOLE
    )
