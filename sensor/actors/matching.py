"""Decides which detection belongs to which track."""

from collections.abc import Callable

import numpy as np
from lap import lapjv

from sensor.actors import appearance, boxes
from sensor.actors.cues import BODY_LENGTH, LOW_HEIGHT
from sensor.actors.detector import Detection
from sensor.actors.frame import Frame
from sensor.actors.grid import Plane
from sensor.actors.kinds import LIVING
from sensor.actors.sureness import FAIRLY_SURE, SURE
from sensor.actors.track import Track

# A pair's merit is roughly the log of the odds that they are the same, and only one above 0 can match.
ON_THE_SPOT = 5.0  # for a detection just where the track is expected
DISTANCE_WEIGHT = 2.5  # for the log of its distance in spreads, which forgives a rare jump
COLOUR_WEIGHT = 20.0  # for the likeness of their colours, over or under this one:
EVEN_COLOURS = 0.8  # the same person's agree at about 0.9 a second later, and two people's at 0.65
WORST_COLOURS = -3.5  # so that colours alone cannot part what is on the spot
SIZE_WEIGHT = 4.0  # for the log of the ratio of their sizes
WORST_SIZE = -2.5  # since a fall or the picture's edge changes that much
DOUBT_WEIGHT = 3.0  # for what the detection's score lacks to 1
OTHER_KIND = -3.0  # not ruled out, since the detector's word changes
UNCONFIRMED = -1.0  # so that an actor comes before a track that is none yet
SCENERY = -4.0  # for a part of the empty scene, against a track that walked in

# How far from where it is expected a track may be, in its own sizes:
SPREAD = 0.1  # just after it was detected
SPREAD_A_SECOND = 0.2  # more since then
NEW_SPREAD_A_SECOND = 1.5  # the same while its speed is not known
MAX_SPREAD = 0.8  # further away, it would take its neighbour's place

# The same person in another pose, as after a fall:
POSE_SECONDS = 1.2  # since they were last detected
POSE_COLOURS = 0.5  # the least likeness, without regard to top and bottom

HELD_WITHIN = 0.7  # of the one box, in the other, for a detection to be a held track
SAME_SPOT = 0.35  # the overlap that a doubtful detection needs, and any does with a track that is unchanged


def match(tracks: list[Track], detections: list[Detection], colours: Plane, frame: Frame) -> dict[Track, int]:
    """Returns the index of each track's detection. The `colours` are those of the detections."""
    if not tracks or not detections:
        return {}
    merits = _merits(tracks, detections, colours, frame).clip(0)
    _, columns, _ = lapjv(-merits, extend_cost=True)  # a track that is left over gets -1
    pairs = enumerate(columns.tolist())
    return {tracks[row]: column for row, column in pairs if column >= 0 and merits[row, column] > 0}


def _merits(tracks: list[Track], detections: list[Detection], colours: Plane, frame: Frame) -> Plane:
    """Returns how well each detection fits each track, with a row for each track."""

    def each(of: Callable[[Track], object]) -> Plane:
        return np.array([of(track) for track in tracks])[:, None]

    found, own = np.array([detection.box for detection in detections]), each(lambda track: track.box)
    scores = np.array([detection.score for detection in detections])
    same_kind = np.array([detection.kind for detection in detections]) == each(lambda track: track.kind)
    unseen = each(lambda track: frame.time - max(track.detected_at, track.rested_at))
    # Its patch may have jumped to a neighbour, and its speed may have changed, but seldom both.
    expected = np.array([own, each(lambda track: track.coasted(frame.time))]).clip(0, 1)
    scale = np.array([frame.aspect, 1])
    sizes, own_size = (boxes.size(found) * scale).max(axis=-1), (boxes.size(expected[0]) * scale).max(axis=-1) + 1e-3
    ways = boxes.travel(expected, found) + (boxes.centre(found) - boxes.centre(expected))
    distances = np.linalg.norm(ways / 2 * scale, axis=-1).min(axis=0) / np.maximum(sizes, own_size)
    spreading = each(lambda track: NEW_SPREAD_A_SECOND if track.found_once else SPREAD_A_SECOND)
    spread = np.minimum(SPREAD + unseen * spreading, MAX_SPREAD)
    merits = (
        ON_THE_SPOT
        - np.log(spread / SPREAD)
        - DISTANCE_WEIGHT * np.log1p((distances / spread) ** 2 / 2)
        - (distances / MAX_SPREAD) ** 2
    )
    own_colours = np.array([track.colours for track in tracks])
    merits += np.maximum(COLOUR_WEIGHT * (appearance.likeness(own_colours, colours) - EVEN_COLOURS), WORST_COLOURS)
    merits += np.maximum(-SIZE_WEIGHT * abs(np.log(sizes / own_size)), WORST_SIZE)
    merits += OTHER_KIND * ~same_kind
    merits += UNCONFIRMED * each(lambda track: not track.actor) - DOUBT_WEIGHT * (1 - scores)
    # What walked in is not in the empty scene, so it is not the rubbish bag that always was.
    in_foreground = np.array([frame.has_foreground_in(box) for box in found])
    in_front = in_foreground | each(lambda track: not (frame.steady and track.walked_in))
    merits += SCENERY * ~in_front

    # The box of one that is held is only a guess, and the detector's is better.
    within = np.maximum(boxes.inside(found, own), boxes.inside(own, found))
    redrawn = each(lambda track: track.held) & (within > HELD_WITHIN) & (scores >= FAIRLY_SURE) & same_kind
    merits = np.maximum(merits, ON_THE_SPOT * redrawn)

    # Someone who falls changes place, shape and colours at once. A stranger there is still less likely.
    may_fall = each(lambda track: bool(track.actor) and track.kind == "person") & (unseen < POSE_SECONDS)
    living = np.array([detection.kind in LIVING for detection in detections])  # a bent back passes for an animal
    touching = boxes.shared(each(lambda track: boxes.grown(track.found_box, boxes.WOBBLE)), found) > 0
    # Of someone who is seen to be falling, the detector is seldom sure, and may see only a side in other colours.
    falling = boxes.size(found)[:, 1] < each(
        lambda track: LOW_HEIGHT * track.tallest * track.may_be_falling(frame.aspect)
    )
    as_long = (sizes > own_size * BODY_LENGTH) & ((scores >= SURE) | falling)
    alike = appearance.likeness_in_any_pose(own_colours, colours) - POSE_COLOURS * ~falling
    in_any_pose = np.maximum(merits, (may_fall & touching & living & in_front & as_long) * alike)

    overlaps = boxes.overlap(expected, found).max(axis=0)
    if_disturbed = in_any_pose * ((scores >= FAIRLY_SURE) | (((overlaps > SAME_SPOT) | falling) & in_front))
    if_not = np.maximum(merits, overlaps) * (overlaps > SAME_SPOT)  # it is still there, so it is nowhere else
    return np.asarray(np.where(each(lambda track: track.disturbed), if_disturbed, if_not))
