"""What becomes of a track that the detector has lost: it is held, found again as another, or over."""

import cv2
import numpy as np

from sensor.actors import appearance, boxes, grid
from sensor.actors.blobs import MIN_CELLS, cells_of
from sensor.actors.boxes import Corners
from sensor.actors.camera_motion import own_motion
from sensor.actors.confirmation import CERTAIN
from sensor.actors.kinds import LIVING
from sensor.actors.matching import POSE_COLOURS, POSE_SECONDS
from sensor.actors.track import Frame, Track

HIDDEN_SECONDS, LEFT_SECONDS = 4.0, 1.0  # until an actor is gone: inside the picture, and at its edge
UPRIGHT_HOLD_SECONDS = 8.0
HELD_OVERLAP, HELD_AREAS = 0.07, (0.25, 4)  # of a blob with the track's box
HELD_REACH = 0.2  # of its size
HELD_COLOURS = 0.5
FALL_REACH = 0.5  # of its height: how far a falling body gets sideways or down between two pictures
PART_SHARE = 0.3  # of the largest part
COVERED_SECONDS = 120.0  # for which something at rest may be hidden behind another
SAME_BODY = 0.5
DOUBTFUL, UNLIKELY, STILL_SECONDS = 0.9, 0.8, 2.0


def hold(track: Track, tracks: list[Track], frame: Frame) -> None:
    """Detectors lose people who lie down or bend. What is left there, in their colours, is still them."""
    others = grid.covered_by(other.box for other in tracks if other is not track and other.actor and other.visible)
    # A body on a patterned bed can pass for a shadow.
    natures = ("thing", "light") if track.is_down(frame.aspect) else ("thing",)
    reach = boxes.grown(track.box.clip(0, 1), HELD_REACH)
    near = (
        blob for blob in frame.change.blobs if blob.nature in natures and boxes.overlap(blob.box, reach) > HELD_OVERLAP
    )
    blobs = [blob for blob in near if not blob.lies_in(others)]
    if not blobs:
        return
    if _take(track, _body_in(cells_of(blobs), track, frame), frame):
        track.moved_at = frame.time if any(blob.moving for blob in blobs) else track.moved_at


def follow_down(track: Track, frame: Frame) -> None:
    """Detectors lose people in mid-fall. A moving camera has no empty scene, but what still moves there is them."""
    if frame.before is None:
        return
    reach = FALL_REACH * track.tallest
    around = track.box + np.array([-reach / frame.aspect, 0, reach / frame.aspect, reach])
    cells = own_motion(frame.before, frame.picture, frame.camera) & grid.covered_by([around])
    if np.count_nonzero(cells) >= MIN_CELLS:
        _take(track, _body_in(grid.grow(cells), track, frame), frame)


def _take(track: Track, box: Corners, frame: Frame) -> bool:
    alike = appearance.likeness_in_any_pose(track.colours, appearance.colours_of(frame.picture, box))
    if same := alike > HELD_COLOURS and HELD_AREAS[0] < boxes.area(box) / track.area < HELD_AREAS[1]:
        track.hold(box, frame)
    return bool(same)


def _body_in(cells: grid.Mask, track: Track, frame: Frame) -> Corners:
    """Without the shadow, and the ghost of where it stood in the first picture: those have the backdrop's colours."""
    left, top, width, height = cv2.boundingRect(cells.view(np.uint8))
    whole = np.array([left, top, left + width, top + height]) / grid.SIDES
    backdrop = grid.covered_by([boxes.grown(whole, 0.3)]) & ~cells
    own = cells & appearance.cells_in(track.colours, grid.shrink(frame.picture), backdrop)
    count, _, stats, _ = cv2.connectedComponentsWithStats(grid.grow(grid.erode(own)).view(np.uint8))
    if count < 2:
        return np.asarray(whole)
    parts = stats[1:][stats[1:, 4] >= PART_SHARE * stats[1:, 4].max()]
    return boxes.around(np.hstack([parts[:, :2], parts[:, :2] + parts[:, 2:4]]) / grid.SIDES)


def became(lost: Track, new: Track) -> bool:
    """The one was lost just where and when the other was first found."""
    if lost.actor and lost.held and lost.kind == new.kind and boxes.inside(new.box, boxes.grown(lost.box, 0.2)) > 0.6:
        return True
    if not lost.actor or lost.visible or lost.kind != new.kind or not 0 < new.start - lost.detected_at < POSE_SECONDS:
        return False
    touching = boxes.shared(boxes.grown(lost.found_box, 0.1), new.box) > 0 and not boxes.cut_sides(lost.found_box).any()
    return bool(touching and appearance.likeness_in_any_pose(lost.colours, new.colours) > POSE_COLOURS)


def excuse(track: Track, tracks: list[Track], frame: Frame) -> None:
    """Someone lying or something parked has not left while another stands in front of it, or the light is off."""
    down = track.is_down(frame.aspect)
    if not down and (track.kind in LIVING or track.rested_at < track.moved_at):
        return
    covers = (other for other in tracks if other is not track and other.actor and other.visible)
    # A box in the very same place is the same body under another id.
    covered = any(
        boxes.shared(track.box, other.box) > 0 and boxes.overlap(track.box, other.box) < SAME_BODY for other in covers
    )
    if (covered and frame.time - track.seen_at < COVERED_SECONDS) or (down and frame.is_black):
        track.excused_at, track.box, track.velocity = frame.time, track.before, np.zeros(2)


def is_over(track: Track, frame: Frame) -> bool:
    time = frame.time
    if not track.actor:
        return track.misses >= (1 if track.hits < 2 else 3) or time - track.seen_at > HIDDEN_SECONDS
    if not track.visible:
        return time - max(track.seen_at, track.excused_at) > (
            LEFT_SECONDS if boxes.cut_sides(track.box).any() else HIDDEN_SECONDS
        )
    still_for = time - track.moved_at
    # What walked in cannot be part of the empty scene. Its track has caught on a post or a bag.
    if track.kind in LIVING and track.walked_in and not track.in_foreground and track.last_score < DOUBTFUL:
        return still_for > HIDDEN_SECONDS
    # It is part of the empty scene, has never gone anywhere, and the detector was never sure and now doubts it.
    rooted = track.kind in LIVING and not (track.actor.trusted or track.in_foreground or track.best_score >= CERTAIN)
    if rooted and track.score < UNLIKELY and time - track.stirred_at > STILL_SECONDS:
        return True
    # The detector knows a standing person. A still patch of that shape which it keeps missing is an open door.
    missed = track.misses >= 3 and min(time - track.detected_at, still_for) > UPRIGHT_HOLD_SECONDS
    return missed and not track.is_down(frame.aspect)
