"""Whether a track moves by itself. Someone who passes in front of a thing does not make it move."""

from sensor.actors import boxes, grid
from sensor.actors.frame import Frame
from sensor.actors.kinds import LIVING
from sensor.actors.track import STIR_SHARE, TRAVEL, Track

OWN_STIR_SHARE = 2 * STIR_SHARE  # of a box's cells, that must move where nobody else is
ARRIVED_SHARE = 0.3  # of a box's cells; when so many differ from the empty scene, it was not always there
ROOTED_HITS = 3  # detections in one place, after which it may be a cone


def note_movement(track: Track, tracks: list[Track], frame: Frame) -> None:
    detected = track.detected_at == frame.time
    if not track.visible or not (track.stirring or detected):
        return
    if frame.steady:
        own = _cells_without_passers_by(track, tracks)
        stirs = grid.share(frame.change.moved & own, track.box) > OWN_STIR_SHARE
        if detected:
            track.in_foreground = frame.has_foreground_in(track.box)
            track.arrived = grid.share(frame.change.foreground & own, track.box) > ARRIVED_SHARE
            track.walked_in |= track.arrived and track.travelled
    else:
        stirs = frame.change.view == "elsewhere" and track.kind in LIVING and track.stirring
    if stirs:
        track.stirs, track.stirred_at = track.stirs + 1, frame.time


def _cells_without_passers_by(track: Track, tracks: list[Track]) -> grid.Mask:
    """People overlap in a crowd, so those of its own kind count only against one that stays in one place."""
    in_front = (other for other in tracks if other.actor or (other.arrived and other.kind in LIVING))
    rooted = not track.walked_in and track.hits >= ROOTED_HITS and track.way < TRAVEL
    passing = [other for other in in_front if other is not track and (rooted or other.kind != track.kind)]
    places = [other.box for other in passing] + [other.before for other in passing if rooted]
    return ~grid.covered_by(boxes.grown(box, boxes.WOBBLE) for box in places)
