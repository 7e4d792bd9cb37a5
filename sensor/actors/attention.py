"""When the detector looks, and where. It is costly, so it looks when something is new or has changed."""

import math
from typing import NamedTuple

import numpy as np

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.actors.frame import Frame
from sensor.actors.movers import Mover
from sensor.actors.pacing import MAX_STIR_SECONDS, MOVING_SECONDS, backed_off, is_due, rest_seconds
from sensor.actors.sureness import LIKELY
from sensor.actors.track import Track
from sensor.actors.tracker import Tracker
from sensor.actors.windows import WHOLE, windows
from sensor.core.steps import Box

ROUND_SECONDS = 300.0  # between looks at a scene in which nothing stirs
WHOLE_SECONDS = 4.0  # that close looks may leave out the rest of a busy picture
MIN_UNKNOWN_SECONDS = 0.1  # between looks at a mover; each look that does not recognise it doubles this
MAX_UNKNOWN_SECONDS = 4.0  # up to so many
STIR_HEIGHT = 0.1  # of the picture; lower change is looked at only once it travels
LARGE_SIZE = 0.2  # of the picture's height; something larger gains nothing from a closer look
CROWD_PEOPLE = 6  # small and moving, from which close looks take turns on the parts of the picture
CROWD_SCORE = 0.96  # their median in the whole picture, from which that is not needed
WINDOW_MARGIN = 0.3  # of a box's size, that a window must show around it, since what it cuts is not detected
CROWD_WINDOW_MARGIN = 0.2  # the same in a crowd


class Wish(NamedTuple):
    window: Box
    since: float  # when it fell due; under load the oldest wish comes first
    new: bool = False  # it is about something that is not yet an actor
    turns: int = 0  # quarter turns in which the detector is shown the window
    for_lying: bool = False  # its result goes to the search for people who lie, and not to the tracker


class Attention:
    def __init__(self) -> None:
        self._looked_at = self._whole_at = self._stirred_at = -math.inf
        self._stir_wait = 0.0  # seconds; it doubles with each look that finds no actor stirring
        self.squeezed = False  # the picture is taken to be narrower than the scene
        self.unseen = True  # the view has changed since the detector saw all of it

    def wish(self, tracker: Tracker, frame: Frame) -> Wish | None:
        time, view = frame.time, frame.change.view
        self.unseen |= view in ("new", "relit") or (view == "elsewhere" and bool(frame.change.moved.any()))
        if self.unseen and time - self._whole_at >= MOVING_SECONDS:
            return Wish(WHOLE, self._whole_at + MOVING_SECONDS, new=True)
        due = [track for track in tracker.tracks if is_due(track, tracker.tracks, frame)]
        new = [
            *(track.box for track in due if not track.actor),
            *(mover.blob.box for mover in tracker.movers if _is_worth_a_look(mover, time)),
            *self._stirs(tracker, frame),
        ]
        since = self._looked_at + MOVING_SECONDS
        if due and self._takes_turns(tracker, due, frame):
            return Wish(_most_overdue(due, frame), since)
        if (due or new) and time - self._looked_at >= rest_seconds(tracker, due, frame):
            return Wish(self._window_for(tracker, due, new, frame), since, bool(new))
        return Wish(WHOLE, self._whole_at + ROUND_SECONDS) if time - self._whole_at >= ROUND_SECONDS else None

    def looked(self, window: Box, tracker: Tracker, frame: Frame) -> None:
        self._looked_at = frame.time
        # A tall picture may be a portrait, or a wide one that a recorder has halved. The detector's success tells.
        sure = any(track.detected_at == frame.time and track.last_score > LIKELY for track in tracker.tracks)
        self.squeezed = frame.aspect < 1 and self.squeezed == sure
        if window == WHOLE:
            self._whole_at, self.unseen = frame.time, False
        if any(track.actor and track.stirring for track in tracker.tracks):
            self._stir_wait = 0.0
        else:
            self._stir_wait = min(max(2 * self._stir_wait, MOVING_SECONDS / 2), MAX_STIR_SECONDS)

    def _takes_turns(self, tracker: Tracker, due: list[Track], frame: Frame) -> bool:
        """On the parts of a distant crowd, until the whole is due again. It soon is for someone near."""
        someone_near = any(boxes.extent(track.box, frame.aspect) > LARGE_SIZE for track in due)
        patience = MOVING_SECONDS if someone_near else WHOLE_SECONDS
        return _is_distant_crowd(tracker.tracks, frame.aspect) and frame.time - self._whole_at < patience

    def _window_for(self, tracker: Tracker, due: list[Track], new: list[Corners], frame: Frame) -> Box:
        if self.squeezed or frame.time - self._whole_at > WHOLE_SECONDS:
            return WHOLE
        busy = [track.box for track in tracker.tracks if (track.disturbed and track.actor) or track.jostled]
        lost = any(track.actor and track.kind == "person" and track.misses == 1 for track in due)
        return _smallest_window([*new, *busy, *(track.box for track in due)], frame.aspect, lost)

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


def _is_worth_a_look(mover: Mover, time: float) -> bool:
    wait = backed_off(MIN_UNKNOWN_SECONDS, mover.looks, MAX_UNKNOWN_SECONDS)
    return mover.moving and mover.counts(time) and time - mover.looked_at >= wait


def _is_distant_crowd(tracks: list[Track], aspect: float) -> bool:
    """Many people, too small for the detector to be sure of them in the whole picture."""
    people = (track for track in tracks if track.kind == "person" and track.jostled)
    small = [track for track in people if boxes.extent(track.box, aspect) < LARGE_SIZE]
    return len(small) >= CROWD_PEOPLE and np.median([track.distant_score for track in small]) < CROWD_SCORE


def _most_overdue(tracks: list[Track], frame: Frame) -> Box:
    """Close looks take turns on the parts of a crowd."""
    corners = np.array([boxes.grown(track.box, CROWD_WINDOW_MARGIN).clip(0, 1) for track in tracks])
    waits = np.array([min(frame.time - track.looked_at, WHOLE_SECONDS) ** 2 for track in tracks])
    close_ups = windows(frame.aspect)[:-1]
    return max(close_ups, key=lambda window: waits @ (boxes.inside(corners, np.array(window)) > 0.99))


def _smallest_window(wanted: list[Corners], aspect: float, lost: bool) -> Box:
    """The smallest that holds them all, if one of them is small enough to gain by it, or has just been `lost`."""
    smallest = min(boxes.extent(box, aspect) for box in wanted)
    region = boxes.around(boxes.grown(box, WINDOW_MARGIN) for box in wanted).clip(0, 1)
    if smallest > LARGE_SIZE and not lost:
        return WHOLE
    return next(
        window for window in windows(aspect) if boxes.inside(region, np.array(window)) > 0.999 or window == WHOLE
    )
