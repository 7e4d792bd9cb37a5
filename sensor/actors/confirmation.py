"""When a track is an actor. Detectors take cones and rubbish bags for people, but those never move."""

from collections.abc import Sequence

import numpy as np

from sensor.actors import boxes
from sensor.actors.detector import Detection
from sensor.actors.kinds import LIVING, Kind
from sensor.actors.sureness import BEYOND_DOUBT, CERTAIN, FAIRLY_SURE, SURE
from sensor.actors.track import KNOWN_HITS, Track

MIN_AGREEMENT = 0.6  # of its votes, that its kind needs
UNSURE_HITS = 4  # detections that make up for a score under SURE, if it travels
THINGS_WAY = 0.5  # of its size, that a vehicle or a bag must have come
NEW_THINGS_WAY = 1  # the same after only two detections, of which one may be off
MIN_STIRS = 3  # pictures in which someone who stays in one place must have moved
MISSES_A_HIT = 2  # when it is missed more often, the detector does not really know it
PART_SHARE = 0.8  # of a box; when so much lies in another's, it may be a part of that
WORN_SHARE = PART_SHARE / 2  # the same for a bag, which sticks out from whoever wears it
WHEEL_HEIGHT = 0.25  # of a vehicle's box; a person who ends higher up sits in it


def is_actor(track: Track, others: Sequence[Track]) -> bool:
    if track.lies:
        return True
    if track.misses or track.agreement < MIN_AGREEMENT or track.found_once or is_part(track, others):
        return False
    if track.kind == "person" and track.score >= CERTAIN:
        return True
    # The mean lags behind for someone who came in stooping, or too close to the lens.
    if track.kind == "person" and track.last_score >= BEYOND_DOUBT and track.stirs > 1:
        return True
    # The box on a parked thing changes when someone passes in front of it, but stays about where it was.
    far = track.kind in LIVING or track.way > (NEW_THINGS_WAY if track.hits < KNOWN_HITS else THINGS_WAY)
    if track.travelled and far and (track.score >= SURE or track.hits >= UNSURE_HITS):
        return track.score >= FAIRLY_SURE
    if track.kind in LIVING:
        return track.score >= SURE and (track.arrived or track.stirs >= MIN_STIRS)
    return track.score >= SURE and track.arrived and track.hits >= KNOWN_HITS


def is_likely_actor(track: Track, others: Sequence[Track]) -> bool:
    """By a single look: something known that moves, and is no part of the empty scene."""
    moves = track.visible and track.arrived and track.stirs > 0
    return moves and not track.misses and track.score >= SURE and not is_part(track, others)


def believed_kind(track: Track) -> Kind:
    """The detector takes a dog seen from above for a person, and a bent back for a bird."""
    if track.lies:
        return "person"
    if track.best_score >= (CERTAIN if track.stood or track.kind != "person" else BEYOND_DOUBT):
        return track.kind
    if (track.kind == "person" and not track.stood) or track.misses > MISSES_A_HIT * track.hits:
        return "other"
    return track.kind


def without_parts(detections: list[Detection]) -> list[Detection]:
    """A detector in doubt puts further boxes on one body, or one around two. The best come first."""
    found = np.array([detection.box for detection in detections]).reshape(-1, 4)
    within = boxes.inside(found[:, None], found)
    twins = (np.maximum(within, within.T) > PART_SHARE) | (boxes.overlap(found[:, None], found) > boxes.SAME_BODY)
    kept: list[int] = []
    for index, detection in enumerate(detections):
        surer = (other for other in kept if detections[other].kind == detection.kind)
        if detection.score >= CERTAIN or not any(twins[index, other] for other in surer):
            kept.append(index)
    return [detections[index] for index in kept]


def is_part(track: Track, others: Sequence[Track]) -> bool:
    """A bag that is worn, a driver, or a second box on the same body."""
    for other in others:
        if other is track or not other.visible:
            continue
        within = boxes.inside(track.box, other.box)
        if track.kind == "bag" and other.kind == "person" and within > WORN_SHARE:
            return True
        if other.actor and other.kind == track.kind and within > PART_SHARE and track.score < CERTAIN:
            return True
        above_the_wheels = other.box[3] - track.box[3] > WHEEL_HEIGHT * (other.box[3] - other.box[1])
        if (
            track.kind == "person"
            and other.word in ("car", "truck", "bus")
            and within > PART_SHARE
            and above_the_wheels
        ):
            return True
    return False
