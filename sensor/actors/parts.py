"""Tells a whole body from its parts, since a detector in doubt puts several boxes on one."""

from collections.abc import Sequence

import numpy as np

from sensor.actors import boxes
from sensor.actors.cues import BODY_LENGTH, is_low
from sensor.actors.detector import Detection
from sensor.actors.frame import Frame
from sensor.actors.kinds import LIVING
from sensor.actors.sureness import CERTAIN
from sensor.actors.track import Track

PART_SHARE = 0.8  # of a box; when so much lies in another's, it may be a part of that
WORN_SHARE = PART_SHARE / 2  # the same for a bag, which sticks out from whoever wears it
WHEEL_HEIGHT = 0.25  # of a vehicle's box; a person who ends higher up sits in it
LIMB_AREA = 0.2  # of a box; a smaller one in it is a limb, and not one of two people
PIECE_REACH = 0.2  # of a falling body's size, around its box
STRETCHED = 1.6  # times the height that someone had, which they can cover lying nearer to the camera


def without_parts(detections: list[Detection]) -> list[Detection]:
    """A detector in doubt puts further boxes on one body, or one around two. The best come first."""
    found = np.array([detection.box for detection in detections]).reshape(-1, 4)
    within = boxes.inside(found[:, None], found)
    twins = (np.maximum(within, within.T) > PART_SHARE) | (boxes.overlap(found[:, None], found) > boxes.SAME_BODY)
    # A hand can score more than its body, and must not take its place.
    twins &= boxes.area(found) > LIMB_AREA * boxes.area(found)[:, None]
    kept: list[int] = []
    for index, detection in enumerate(detections):
        surer = (other for other in kept if detections[other].kind == detection.kind)
        if detection.score >= CERTAIN or not any(twins[index, other] for other in surer):
            kept.append(index)
    return [detections[index] for index in kept]


def with_fallen_joined(detections: list[Detection], tracks: Sequence[Track], frame: Frame) -> list[Detection]:
    """Makes one detection of someone who is falling, whom a detector sees in pieces or takes for a dog.

    If it sees only a head or a limb, none is left, so that their track is held on the foreground.
    """
    for track in tracks:
        if not track.may_be_falling(frame.aspect):
            continue
        if pieces := [each for each in detections if _is_piece(each, track, tracks, frame)]:
            whole = boxes.around(np.array(each.box) for each in pieces)
            if (length := boxes.extent(whole, frame.aspect) / track.tallest) < STRETCHED:
                body = [Detection(boxes.plain(whole), "person", "person", pieces[0].score)] * (length > BODY_LENGTH)
                rest = [each for each in detections if each not in pieces]
                detections = sorted(body + rest, key=lambda each: -each.score)
    return detections


def _is_piece(detection: Detection, falling: Track, tracks: Sequence[Track], frame: Frame) -> bool:
    box = np.array(detection.box)
    others = (other.box for other in tracks if other is not falling and other.kind in LIVING)
    return (
        detection.kind in LIVING
        and bool(boxes.shared(boxes.grown(falling.box, PIECE_REACH), box) > 0)
        and is_low(float(boxes.size(box)[1]), falling.tallest)  # whoever comes to help is upright
        and (frame.has_foreground_in(box) or not frame.steady)
        and not any(boxes.overlap(box, other) > boxes.SAME_BODY for other in others)
    )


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
