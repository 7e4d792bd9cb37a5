"""How soon each track needs the detector again, and how long the detector may rest between looks."""

import math

import numpy as np

from sensor.actors import boxes, grid
from sensor.actors.boxes import Corners
from sensor.actors.confirmation import is_part
from sensor.actors.frame import Frame
from sensor.actors.sureness import LIKELY, VERY_SURE
from sensor.actors.track import KNOWN_HITS, Track
from sensor.actors.tracker import FEW_ACTORS, Tracker
from sensor.actors.windows import WHOLE

# Between looks at:
MOVING_SECONDS = 0.5  # actors that move
CARRIED_SECONDS = 1.0  # those whose patches are followed without doubt
FIDGETING_SECONDS = 2.0  # those that stay in one place
MAX_STIR_SECONDS = 30.0  # change that never comes to anything, such as rain or leaves

# The likeness of a patch to what was last detected:
SETTLED_LIKENESS = 0.8  # it only fidgets
CARRIED_LIKENESS = 0.7  # it is followed without doubt
CHANGED_LIKENESS = 0.6  # less is a change of shape, as in a fall

HEAD_SHARE = 0.25  # of a box's height, at its top
HEAD_FILL = 0.15  # of that part's cells, that a head and shoulders fill at least
SHOWN_SHARE = 0.2  # of a box; with less in the picture, it has left

PATIENT_HITS = 4  # detections; after more, each doubles the wait for what has still not become an actor
HELD_MISSES = 3  # after more, what is still visible is held without the detector
MAX_DOUBLINGS = 9  # more than any wait needs to reach its limit


def backed_off(seconds: float, doublings: int, limit: float) -> float:
    return float(min(seconds * 2 ** min(max(doublings, 0), MAX_DOUBLINGS), limit))


def is_due(track: Track, tracks: list[Track], frame: Frame) -> bool:
    if track.actor:
        return frame.time >= track.looked_at + _actors_wait(track, frame.aspect)
    # No look would make an actor of a bag while it is worn.
    return frame.time >= track.looked_at + _candidates_wait(track) and not is_part(track, tracks)


def rest_seconds(tracker: Tracker, due: list[Track], frame: Frame) -> float:
    """Between two looks. In a crowd something is always new or hidden, so only the unexpected shortens it."""
    if len(tracker.actors) <= FEW_ACTORS or any(track.may_be_falling(frame.aspect) for track in due):
        return 0.0
    everyone = np.array([track.box for track in tracker.tracks])
    return MOVING_SECONDS if any(_is_unexpected(track, everyone, frame) for track in due) else CARRIED_SECONDS


def _candidates_wait(track: Track) -> float:
    """For a track that is not an actor yet, and may be scenery."""
    if track.found_once and (track.jostled or track.arrived or (track.kind == "person" and track.score > VERY_SURE)):
        return 0.0
    return backed_off(MOVING_SECONDS, track.hits - PATIENT_HITS, MAX_STIR_SECONDS) if track.jostled else math.inf


def _actors_wait(track: Track, aspect: float) -> float:
    if not track.visible and boxes.inside(track.box, np.array(WHOLE)) < SHOWN_SHARE:
        return math.inf
    if not track.disturbed:
        return FIDGETING_SECONDS if track.kind_in_doubt and not track.misses else math.inf
    if not track.misses and (not track.visible or track.is_going_down):  # a sudden change
        return 0.0
    if not track.visible:
        return MOVING_SECONDS
    if track.misses > HELD_MISSES:
        return FIDGETING_SECONDS if track.stirring else MAX_STIR_SECONDS
    if track.likeness > SETTLED_LIKENESS and track.looked_at - track.moved_at > FIDGETING_SECONDS:
        return FIDGETING_SECONDS
    carried = track.likeness > CARRIED_LIKENESS and track.hits >= KNOWN_HITS and not track.misses
    may_fall = track.kind == "person" and track.is_near(aspect)  # a fall begins with little change
    return CARRIED_SECONDS if carried and not may_fall else MOVING_SECONDS


def _is_unexpected(track: Track, everyone: Corners, frame: Frame) -> bool:
    """It has vanished in the open, is new and hard to follow, or is someone near who has changed shape."""
    if track.actor and not track.visible and not track.misses:
        alone = np.count_nonzero(boxes.shared(track.box, everyone)) == 1
        return bool(alone and not boxes.cut_sides(track.box).any() and not _seems_upright(track, frame))
    if track.hits < KNOWN_HITS and not track.misses and (track.actor or track.score > LIKELY):
        followed = not track.found_once or (track.visible and track.likeness > CHANGED_LIKENESS)
        return track.kind == "vehicle" or not followed  # a second later, a car could be any of those behind it
    return track.kind == "person" and track.is_near(frame.aspect) and track.likeness < CHANGED_LIKENESS


def _seems_upright(track: Track, frame: Frame) -> bool:
    """Something is still where its head should be, so it has only turned."""
    x0, y0, x1, y1 = track.box.tolist()
    head = np.array([x0, y0, x1, y0 + HEAD_SHARE * (y1 - y0)])
    return track.kind == "person" and frame.steady and grid.share(frame.change.foreground, head) > HEAD_FILL
