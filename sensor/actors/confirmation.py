"""When a track is an actor. Detectors take cones and rubbish bags for people, but those never move."""

from collections.abc import Sequence

from sensor.actors.kinds import LIVING, Kind
from sensor.actors.parts import is_part
from sensor.actors.sureness import BEYOND_DOUBT, CERTAIN, FAIRLY_SURE, SURE
from sensor.actors.track import KNOWN_HITS, Track

MIN_AGREEMENT = 0.6  # of its votes, that its kind needs
UNSURE_HITS = 4  # detections that make up for a score under SURE, if it travels
THINGS_WAY = 0.5  # of its size, that a vehicle or a bag must have come
NEW_THINGS_WAY = 1  # the same after only two detections, of which one may be off
MIN_STIRS = 3  # pictures in which someone who stays in one place must have moved
MISSES_A_HIT = 2  # when it is missed more often, the detector does not really know it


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
