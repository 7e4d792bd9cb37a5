"""Decides when a camera requests a look of the detector, and at which window of its picture.

Looks are costly, so a camera requests one only when something is new or has changed. Where the cue `drop` is watched,
it also requests them sooner for anyone who may be falling. `scheduler.py` decides which requests are granted.
"""

import math

import numpy as np

from sensor.actors import boxes, grid
from sensor.actors.boxes import Corners
from sensor.actors.frame import Frame
from sensor.actors.lying import LyingSearch
from sensor.actors.movers import Mover
from sensor.actors.parts import is_part
from sensor.actors.scheduler import LookRequest, Reason
from sensor.actors.sureness import LIKELY, VERY_SURE
from sensor.actors.track import KNOWN_HITS, Track
from sensor.actors.tracker import FEW_ACTORS, Tracker
from sensor.actors.windows import WHOLE, windows
from sensor.core.steps import Box

# Seconds between looks at:
MOVING_SECONDS = 0.5  # actors that move
CARRIED_SECONDS = 1.0  # those whose patches are followed without doubt
FIDGETING_SECONDS = 2.0  # those that stay in one place
MIN_UNKNOWN_SECONDS, MAX_UNKNOWN_SECONDS = 0.1, 4.0  # a mover; each look that does not recognise it doubles the wait
WHOLE_SECONDS = 4.0  # the rest of a busy picture, which close looks leave out
MAX_STIR_SECONDS = 30.0  # change that never comes to anything, such as rain or leaves
ROUND_SECONDS = 300.0  # a scene in which nothing stirs

PATIENT_HITS = 4  # detections; after more, each doubles the wait for what has still not become an actor
HELD_MISSES = 3  # after more, what is still visible is held without the detector
MAX_DOUBLINGS = 9  # more than any wait needs to reach its limit

# The likeness of a patch to what was last detected:
SETTLED_LIKENESS = 0.8  # it only fidgets
CARRIED_LIKENESS = 0.7  # it is followed without doubt
CHANGED_LIKENESS = 0.6  # less is a change of shape

STIR_HEIGHT = 0.1  # of the picture; lower change is looked at only once it travels
HEAD_SHARE = 0.25  # of a box's height, at its top
HEAD_FILL = 0.15  # of that part's cells, that a head and shoulders fill at least
SHOWN_SHARE = 0.2  # of a box; with less in the picture, it has left

# The choice of a window:
LARGE_SIZE = 0.2  # of the picture's height; something larger gains nothing from a closer look
CROWD_PEOPLE = 6  # small and moving, from which close looks take turns on the parts of the picture
CROWD_SCORE = 0.96  # their median in the whole picture, from which that is not needed
WINDOW_MARGIN = 0.3  # of a box's size, that a window must show around it, since what it cuts is not detected
CROWD_WINDOW_MARGIN = 0.2  # the same in a crowd

# After its requests have been refused for so many seconds, a camera leaves so many between the pictures that it tracks.
BACK_OFF_SECONDS = {1.5: 0.45, 5.0: 0.75}  # every second step, and every third
RECOVERY_SECONDS = 6.0  # without such a wait, until it works as usual again


class BackOff:
    """Makes a camera track fewer pictures while its requests are refused, which leaves the detector more time."""

    def __init__(self) -> None:
        self._waiting_since = math.inf
        self._until = dict.fromkeys(BACK_OFF_SECONDS, -math.inf)

    def note_waiting(self, time: float) -> None:
        self._waiting_since = min(self._waiting_since, time)
        self._until |= {wait: time + RECOVERY_SECONDS for wait in self._until if time - self._waiting_since > wait}

    def end_wait(self) -> None:
        self._waiting_since = math.inf

    def seconds(self, time: float) -> float:
        """Returns the time to leave between pictures, which is 0 unless the camera has had to wait."""
        return max((BACK_OFF_SECONDS[wait] for wait, until in self._until.items() if time < until), default=0.0)


class LookRequester:
    """Makes one camera's requests, from its first picture until its stream breaks."""

    def __init__(self, camera: str, tracker: Tracker, search: LyingSearch) -> None:
        self._camera, self._tracker, self._search = camera, tracker, search
        self._looked_at = self._whole_at = self._stirred_at = -math.inf
        self._stir_wait = 0.0  # seconds; it doubles with each look that finds no actor stirring
        self._squeezed = False  # the picture is taken to be narrower than the scene
        self.unseen = True  # the view has changed since the detector saw all of it
        self.back_off = BackOff()

    def request(self, frame: Frame, watches_drops: bool) -> LookRequest | None:
        """Returns the look that this picture needs, if any. The tracker comes before the search for people who lie."""
        if wanted := self._for_the_tracker(frame, watches_drops):
            self.back_off.note_waiting(frame.time)
            reason, due_at, window = wanted
            return LookRequest(self._camera, reason, frame.time - due_at, window, 0, self._squeezed and window == WHOLE)
        self.back_off.end_wait()
        # The search compares its views, so they must all show the same scene.
        if (view := self._search.next_view) and frame.steady and not frame.is_black:
            return LookRequest(self._camera, "search", frame.time - view.due_at, view.window, view.turns)
        return None

    def looked(self, window: Box, frame: Frame) -> None:
        """Notes that the tracker has just taken the result of a look at this window."""
        self._looked_at, tracks = frame.time, self._tracker.tracks
        self.back_off.end_wait()
        # A tall picture may be a portrait, or a wide one that a recorder has halved. The detector's success tells.
        sure = any(track.detected_at == frame.time and track.last_score > LIKELY for track in tracks)
        self._squeezed = frame.aspect < 1 and self._squeezed == sure
        if window == WHOLE:
            self._whole_at, self.unseen = frame.time, False
        if any(track.actor and track.stirring for track in tracks):
            self._stir_wait = 0.0
        else:
            self._stir_wait = min(max(2 * self._stir_wait, MOVING_SECONDS / 2), MAX_STIR_SECONDS)

    def pause_after(self, frame: Frame, watches_drops: bool) -> float:
        """Returns the seconds of back-off after this picture. There are none while someone may be falling."""
        seconds = self.back_off.seconds(frame.time)
        return 0.0 if seconds and watches_drops and _any_falling(self._tracker.tracks, frame) else seconds

    def _for_the_tracker(self, frame: Frame, watches_drops: bool) -> tuple[Reason, float, Box] | None:
        """Returns why the tracker needs a look, when that fell due, and at which window."""
        time, view, tracks = frame.time, frame.change.view, self._tracker.tracks
        may_reveal = view == "relit" and (bool(tracks) or not frame.change.only_light)
        self.unseen |= view == "new" or may_reveal or (view == "elsewhere" and bool(frame.change.moved.any()))
        if self.unseen and time - self._whole_at >= MOVING_SECONDS:
            return "new", self._whole_at + MOVING_SECONDS, WHOLE
        due = [track for track in tracks if _is_due(track, tracks, frame, watches_drops)]
        new = [
            *(track.box for track in due if not track.actor),
            *(mover.blob.box for mover in self._tracker.movers if _is_worth_a_look(mover, time)),
            *self._stirs(frame),
        ]
        due_at = self._looked_at + MOVING_SECONDS
        if due and self._takes_turns(due, frame):
            return "known", due_at, _most_overdue_window(due, frame)
        if (due or new) and time - self._looked_at >= self._rest_seconds(due, frame, watches_drops):
            falling = watches_drops and _any_falling(due, frame)
            return "falling" if falling else "new" if new else "known", due_at, self._window_for(due, new, frame)
        return ("known", self._whole_at + ROUND_SECONDS, WHOLE) if time - self._whole_at >= ROUND_SECONDS else None

    def _rest_seconds(self, due: list[Track], frame: Frame, watches_drops: bool) -> float:
        """Returns the least time between two looks. A crowd needs one, since some track in it is always due."""
        if len(self._tracker.actors) <= FEW_ACTORS or (watches_drops and _any_falling(due, frame)):
            return 0.0
        everyone = np.array([track.box for track in self._tracker.tracks])
        unexpected = any(_is_unexpected(track, everyone, frame, watches_drops) for track in due)
        return MOVING_SECONDS if unexpected else CARRIED_SECONDS

    def _takes_turns(self, due: list[Track], frame: Frame) -> bool:
        """Whether this look goes to a part of a distant crowd, because the whole picture is not due again yet."""
        someone_near = any(boxes.extent(track.box, frame.aspect) > LARGE_SIZE for track in due)
        patience = MOVING_SECONDS if someone_near else WHOLE_SECONDS
        return _is_distant_crowd(self._tracker.tracks, frame.aspect) and frame.time - self._whole_at < patience

    def _window_for(self, due: list[Track], new: list[Corners], frame: Frame) -> Box:
        """Returns the smallest window around all that changes, if something there is small or has just been lost."""
        if self._squeezed or frame.time - self._whole_at > WHOLE_SECONDS:
            return WHOLE
        busy = [track.box for track in self._tracker.tracks if (track.disturbed and track.actor) or track.jostled]
        wanted = [*new, *busy, *(track.box for track in due)]
        lost = any(track.actor and track.kind == "person" and track.misses == 1 for track in due)
        if min(boxes.extent(box, frame.aspect) for box in wanted) > LARGE_SIZE and not lost:
            return WHOLE
        region = boxes.around(boxes.grown(box, WINDOW_MARGIN) for box in wanted).clip(0, 1)
        return next((each for each in windows(frame.aspect) if boxes.inside(region, np.array(each)) > 0.999), WHOLE)

    def _stirs(self, frame: Frame) -> list[Corners]:
        """Returns the boxes of all fresh change, even on known scenery, since what is learnt must hide nobody."""
        blobs = self._tracker.unexplained(frame)
        stirs = [blob.box for blob in blobs if blob.moving and boxes.size(blob.box)[1] >= STIR_HEIGHT]
        if not stirs:
            return []
        if frame.time - self._stirred_at > 2 * self._stir_wait + MOVING_SECONDS:
            self._stir_wait = 0.0
        self._stirred_at = frame.time
        return stirs if frame.time - self._looked_at >= self._stir_wait else []


def _is_due(track: Track, tracks: list[Track], frame: Frame, watches_drops: bool) -> bool:
    if track.actor:
        return frame.time >= track.looked_at + _actors_wait(track, frame.aspect, watches_drops)
    # No look would make an actor of a bag while it is worn.
    return frame.time >= track.looked_at + _candidates_wait(track) and not is_part(track, tracks)


def _candidates_wait(track: Track) -> float:
    """Returns the seconds between looks at a track that is not an actor yet, and may be scenery."""
    if track.found_once and (track.jostled or track.arrived or (track.kind == "person" and track.score > VERY_SURE)):
        return 0.0
    return _doubled(MOVING_SECONDS, track.hits - PATIENT_HITS, MAX_STIR_SECONDS) if track.jostled else math.inf


def _actors_wait(track: Track, aspect: float, watches_drops: bool) -> float:
    """Returns the seconds between looks at an actor's track."""
    if not track.visible and boxes.inside(track.box, np.array(WHOLE)) < SHOWN_SHARE:
        return math.inf
    if not track.disturbed:
        return FIDGETING_SECONDS if track.kind_in_doubt and not track.misses else math.inf
    if not track.misses and (not track.visible or (watches_drops and track.is_going_down)):  # a sudden change
        return 0.0
    if not track.visible:
        return MOVING_SECONDS
    if track.misses > HELD_MISSES:
        return FIDGETING_SECONDS if track.stirring else MAX_STIR_SECONDS
    if track.likeness > SETTLED_LIKENESS and track.looked_at - track.moved_at > FIDGETING_SECONDS:
        return FIDGETING_SECONDS
    carried = track.likeness > CARRIED_LIKENESS and track.hits >= KNOWN_HITS and not track.misses
    could_fall = watches_drops and track.is_near_person(aspect)  # a fall begins with little change
    return CARRIED_SECONDS if carried and not could_fall else MOVING_SECONDS


def _is_worth_a_look(mover: Mover, time: float) -> bool:
    wait = _doubled(MIN_UNKNOWN_SECONDS, mover.looks, MAX_UNKNOWN_SECONDS)
    return mover.moving and mover.counts(time) and time - mover.looked_at >= wait


def _doubled(seconds: float, doublings: int, limit: float) -> float:
    return float(min(seconds * 2 ** min(max(doublings, 0), MAX_DOUBLINGS), limit))


def _any_falling(tracks: list[Track], frame: Frame) -> bool:
    return any(track.may_be_falling(frame.aspect) for track in tracks)


def _is_unexpected(track: Track, everyone: Corners, frame: Frame, watches_drops: bool) -> bool:
    """Whether it has vanished in the open, is new and hard to follow, or has changed shape as in a fall."""
    if track.actor and not track.visible and not track.misses:
        alone = np.count_nonzero(boxes.shared(track.box, everyone)) == 1
        return bool(alone and not boxes.cut_sides(track.box).any() and not _has_only_turned(track, frame))
    if track.hits < KNOWN_HITS and not track.misses and (track.actor or track.score > LIKELY):
        followed = not track.found_once or (track.visible and track.likeness > CHANGED_LIKENESS)
        return track.kind == "vehicle" or not followed  # a second later, a car could be any of those behind it
    return watches_drops and track.is_near_person(frame.aspect) and track.likeness < CHANGED_LIKENESS


def _has_only_turned(track: Track, frame: Frame) -> bool:
    """Whether a person whose patch is lost still shows foreground where their head should be."""
    x0, y0, x1, y1 = track.box.tolist()
    head = np.array([x0, y0, x1, y0 + HEAD_SHARE * (y1 - y0)])
    return track.kind == "person" and frame.steady and grid.share(frame.change.foreground, head) > HEAD_FILL


def _is_distant_crowd(tracks: list[Track], aspect: float) -> bool:
    """Whether there are many people who are too small for the detector to be sure of them in the whole picture."""
    people = (track for track in tracks if track.kind == "person" and track.jostled)
    small = [track for track in people if boxes.extent(track.box, aspect) < LARGE_SIZE]
    return len(small) >= CROWD_PEOPLE and np.median([track.distant_score for track in small]) < CROWD_SCORE


def _most_overdue_window(tracks: list[Track], frame: Frame) -> Box:
    """Returns the close window whose tracks have together waited longest for a look."""
    corners = np.array([boxes.grown(track.box, CROWD_WINDOW_MARGIN).clip(0, 1) for track in tracks])
    waits = np.array([min(frame.time - track.looked_at, WHOLE_SECONDS) ** 2 for track in tracks])
    close_ups = windows(frame.aspect)[:-1]
    return max(close_ups, key=lambda window: waits @ (boxes.inside(corners, np.array(window)) > 0.99))
