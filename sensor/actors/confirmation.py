"""When a track is an actor. Detectors take cones and rubbish bags for people, but those never move."""

from collections.abc import Sequence

import numpy as np

from sensor.actors import boxes
from sensor.actors.detector import Detection
from sensor.actors.kinds import LIVING, Kind
from sensor.actors.track import Track

SURE, FAIRLY_SURE = 0.88, 0.7
CERTAIN = 0.98  # of a person, who then counts without having moved
BEYOND_DOUBT = 0.99
MIN_STIRS = 3
WITHIN = 0.8  # of a box, that lies in another's
SAME_BOX = 0.5  # the overlap from which two boxes are on one body


def is_actor(track: Track, others: Sequence[Track]) -> bool:
    if track.misses or track.agreement < 0.6 or track.hits < 2 or _is_part(track, others):
        return False
    if track.kind == "person" and track.score >= CERTAIN:
        return True
    # The box on a parked thing changes when someone passes in front of it, but stays about where it was.
    far = track.kind in LIVING or track.way > (1 if track.hits < 3 else 0.5)
    if track.travelled and far and track.hits >= (2 if track.score >= SURE else 4):
        return track.score >= FAIRLY_SURE
    if track.kind in LIVING:
        return track.score >= SURE and (track.arrived or track.stirs >= MIN_STIRS)
    return track.score >= SURE and track.arrived and track.hits >= 3


def believed_kind(track: Track) -> Kind:
    """The detector takes a dog seen from above for a person, and a bent back for a bird."""
    if track.best_score >= (CERTAIN if track.stood or track.kind != "person" else BEYOND_DOUBT):
        return track.kind
    if (track.kind == "person" and not track.stood) or track.misses > 2 * track.hits:
        return "other"
    return track.kind


def without_parts(detections: list[Detection]) -> list[Detection]:
    """A detector in doubt puts further boxes on one body, or one around two. The best come first."""
    found = np.array([detection.box for detection in detections]).reshape(-1, 4)
    within = boxes.inside(found[:, None], found)
    twins = (np.maximum(within, within.T) > WITHIN) | (boxes.overlap(found[:, None], found) > SAME_BOX)
    kept: list[int] = []
    for index, detection in enumerate(detections):
        surer = (other for other in kept if detections[other].kind == detection.kind)
        if detection.score >= CERTAIN or not any(twins[index, other] for other in surer):
            kept.append(index)
    return [detections[index] for index in kept]


def _is_part(track: Track, others: Sequence[Track]) -> bool:
    """A bag that is worn, a driver, or a second box on the same body."""
    for other in others:
        if other is track or not other.visible:
            continue
        within = boxes.inside(track.box, other.box)
        if track.kind == "bag" and other.kind == "person" and within > WITHIN / 2:
            return True
        if other.actor and other.kind == track.kind and within > WITHIN and track.score < CERTAIN:
            return True
        above_the_wheels = other.box[3] - track.box[3] > 0.25 * (other.box[3] - other.box[1])
        if track.kind == "person" and other.word in ("car", "truck", "bus") and within > WITHIN and above_the_wheels:
            return True
    return False
