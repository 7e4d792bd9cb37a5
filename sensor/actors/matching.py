"""Which detection is which track."""

import numpy as np

from sensor.actors import appearance, boxes, grid
from sensor.actors.boxes import Corners
from sensor.actors.detector import Detection
from sensor.actors.frame import Frame
from sensor.actors.grid import Plane
from sensor.actors.track import Track

SURE = 0.7  # a less sure detection only keeps a track going
# A pair's merit is roughly the log of the odds that they are the same, and only one above 0 can match.
ON_THE_SPOT = 5.0
SPREAD, SPREAD_A_SECOND, MAX_SPREAD = 0.1, 0.2, 0.8  # in its own sizes, around where it is expected
NEW_SPREAD = 1.5  # a second, while its speed is not known
# The same person's colours agree at about 0.9 a second later, and two people's at 0.65.
COLOUR_WEIGHT, EVEN_COLOURS, WORST_COLOURS = 20.0, 0.8, -3.5
SIZE_WEIGHT, WORST_SIZE = 4.0, -2.5  # for the log of their ratio; a fall or the picture's edge changes it much
OTHER_KIND, UNCONFIRMED, SCENERY = -3.0, -1.0, -4.0
DOUBT_WEIGHT = 6.0
POSE_SECONDS, POSE_COLOURS, POSE_SIZE, POSE_SCORE = 1.2, 0.5, 0.45, 0.9
HELD_WITHIN = 0.7
MIN_DOUBTFUL_OVERLAP = 0.35


def match(tracks: list[Track], detections: list[Detection], frame: Frame) -> dict[Track, Detection]:
    from scipy.optimize import linear_sum_assignment  # 30 MB, in processes that import only the actors' types

    if not tracks or not detections:
        return {}
    found = np.array([detection.box for detection in detections])
    colours = np.array([appearance.colours_of(frame.picture, box) for box in found])
    in_front = np.array([frame.has_foreground_in(box) for box in found])
    merits = np.array([_merits(track, detections, found, colours, in_front, frame) for track in tracks]).clip(0)
    pairs = zip(*linear_sum_assignment(merits, maximize=True), strict=True)
    return {tracks[row]: detections[column] for row, column in pairs if merits[row, column] > 0}


def _merits(
    track: Track, detections: list[Detection], found: Corners, colours: Plane, in_foreground: grid.Mask, frame: Frame
) -> Corners:
    scale = np.array([frame.aspect, 1])
    sizes, own_size = (boxes.size(found) * scale).max(axis=1), boxes.extent(track.box.clip(0, 1), frame.aspect) + 1e-3
    # Its patch may have jumped to a neighbour, and its speed may have changed, but seldom both.
    expected = np.array([track.box, track.coasted(frame.time)]).clip(0, 1)[:, None]
    ways = boxes.travel(expected, found) + (boxes.centre(found) - boxes.centre(expected))
    distances = np.linalg.norm(ways / 2 * scale, axis=-1).min(axis=0) / np.maximum(sizes, own_size)
    unseen = frame.time - max(track.detected_at, track.rested_at)
    spread = min(SPREAD + unseen * (NEW_SPREAD if track.hits < 2 else SPREAD_A_SECOND), MAX_SPREAD)
    merits = (
        ON_THE_SPOT
        - np.log(spread / SPREAD)
        - 2.5 * np.log1p((distances / spread) ** 2 / 2)
        - (distances / MAX_SPREAD) ** 2
    )
    merits += np.maximum(COLOUR_WEIGHT * (appearance.likeness(track.colours, colours) - EVEN_COLOURS), WORST_COLOURS)
    merits += np.maximum(-SIZE_WEIGHT * abs(np.log(sizes / own_size)), WORST_SIZE)
    scores = np.array([detection.score for detection in detections])
    same_kind = np.array([detection.kind == track.kind for detection in detections])
    merits += OTHER_KIND * ~same_kind
    merits += UNCONFIRMED * (not track.actor) - DOUBT_WEIGHT * (1 - scores) / 2
    # What walked in is not in the empty scene, so it is not the rubbish bag that always was.
    in_front = in_foreground | (not (frame.steady and track.walked_in))
    merits += SCENERY * ~in_front
    overlaps = boxes.overlap(expected, found).max(axis=0)
    if track.held:  # its box is only a guess, and the detector's is better
        within = np.maximum(boxes.inside(found, track.box), boxes.inside(track.box, found))
        merits = np.maximum(merits, ON_THE_SPOT * (within > HELD_WITHIN) * (scores >= SURE) * same_kind)
    if not track.disturbed:  # it is still there, so it is nowhere else
        return np.where(overlaps > MIN_DOUBTFUL_OVERLAP, np.maximum(merits, overlaps), 0)
    if track.actor and track.kind == "person" and unseen < POSE_SECONDS:
        # Someone who falls changes place, shape and colours at once. A stranger there is still less likely.
        touching = boxes.shared(boxes.grown(track.found_box, 0.1), found) > 0
        alike = appearance.likeness_in_any_pose(track.colours, colours)
        as_long = (sizes > own_size * POSE_SIZE) & (scores > POSE_SCORE)
        merits = np.maximum(merits, (touching & same_kind & in_front & as_long) * (alike - POSE_COLOURS))
    return np.where((scores >= SURE) | ((overlaps > MIN_DOUBTFUL_OVERLAP) & in_front), merits, 0)
