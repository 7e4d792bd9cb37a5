"""Decides what becomes of a track that the detector has lost: it is held, found again as another, or over."""

import cv2
import numpy as np

from sensor.actors import appearance, boxes, grid
from sensor.actors.blobs import MIN_CELLS, cells_of
from sensor.actors.boxes import Corners
from sensor.actors.camera_motion import own_motion
from sensor.actors.cues import STOOPED_RATIO, UPRIGHT_RATIO
from sensor.actors.frame import Frame
from sensor.actors.kinds import LIVING
from sensor.actors.matching import POSE_COLOURS, POSE_SECONDS
from sensor.actors.own_movement import ARRIVED_SHARE
from sensor.actors.sureness import CERTAIN, LIKELY, VERY_SURE
from sensor.actors.track import Track

# Until an actor is gone:
HIDDEN_SECONDS = 4.0  # inside the picture, where it may be behind something
LEFT_SECONDS = 1.0  # at the picture's edge
COVERED_SECONDS = 120.0  # at rest behind another
UPRIGHT_HOLD_SECONDS = 8.0  # upright and still, while the detector keeps missing it
DOUBTED_SECONDS = 2.0  # since it last stirred, if it seems to be scenery
ENOUGH_MISSES = 3  # looks in a row, that are no longer chance

# What is left of an actor whom the detector has lost:
HELD_REACH = 0.2  # of its size, around its box
HELD_OVERLAP = 0.07  # of a blob with that; someone lying shares little with where they stood
HELD_AREAS = 0.25, 4  # the least and the most, over its own; less is a limb, and more is not only it
HELD_COLOURS = 0.5  # the least likeness to its own, in any pose
IN_HELD_BOX = 0.6  # of a new track's box, from which it is the one that was held there
FALL_REACH = 0.5  # of its height: how far a falling body gets sideways or down between two pictures
BACKDROP_MARGIN = 0.3  # of a blob's size, around it, that shows the backdrop's colours
LIMB_SHARE = 0.3  # of the largest patch in its colours; smaller ones are specks
SHADOW_SECONDS = 1.5  # in which a shadow follows its owner out of the picture


def account_for(track: Track, tracks: list[Track], frame: Frame) -> None:
    """Finds an actor's hidden track without the detector, or finds a reason why it cannot be seen."""
    if track.misses and frame.steady:
        _hold(track, tracks, frame)
    elif track.misses == 1 and track.may_be_falling(frame.aspect):
        _follow_down(track, frame)
    if not track.visible:
        _excuse(track, tracks, frame)


def walks_out(track: Track, frame: Frame) -> bool:
    """Whether it was last detected on its feet, and at a side of the picture or about to reach one."""
    width, height = boxes.size(track.found_box) * (frame.aspect, 1)
    at_the_side = any(boxes.cut_sides(box)[::2].any() for box in (track.found_box, track.coasted(frame.time)))
    return at_the_side and bool(width < UPRIGHT_RATIO * height)


def _hold(track: Track, tracks: list[Track], frame: Frame) -> None:
    """Keeps a lost track on the foreground in its colours, since detectors lose people who lie down or bend."""
    if walks_out(track, frame) and not track.is_going_down:
        return  # what stays is their shadow or the light that they changed
    if track.lies and not track.walked_in:
        return  # they were part of the empty scene, so foreground there is the place that they have left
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
    cells = _without_ghost(cells_of(blobs), track, frame)
    # A fall shows another side of the body, whose colours may single out only a limb.
    if _take(track, _body_in(cells, track, frame), frame) or (
        track.is_going_down and _take(track, grid.box_of(cells), frame)
    ):
        track.moved_at = frame.time if any(blob.moving for blob in blobs) else track.moved_at


def _without_ghost(cells: grid.Mask, track: Track, frame: Frame) -> grid.Mask:
    """Leaves out the place that it had in the empty scene, if it has left that and enough foreground is elsewhere."""
    place = track.place_in_scene
    if place is None or grid.share(frame.change.foreground, place) <= ARRIVED_SHARE:
        return cells
    elsewhere = cells & ~grid.covered_by([boxes.grown(place, boxes.WOBBLE)])
    return elsewhere if np.count_nonzero(elsewhere) > HELD_AREAS[0] * np.count_nonzero(cells) else cells


def was_a_shadow(track: Track, frame: Frame) -> bool:
    """Whether the foreground that has just been held is gone, and only the empty scene is left in its box."""
    just_held = track.held and track.walked_in and frame.time - track.held_at < SHADOW_SECONDS
    return just_held and frame.steady and not frame.is_black and not frame.has_foreground_in(track.box)


def _follow_down(track: Track, frame: Frame) -> None:
    """Keeps someone lost in mid-fall on what still moves there, for a moving camera that has no empty scene."""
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
    """Returns the box of the body in these cells, without shadows and ghosts, which have the backdrop's colours."""
    whole = grid.box_of(cells)
    backdrop = grid.covered_by([boxes.grown(whole, BACKDROP_MARGIN)]) & ~cells
    own = cells & appearance.cells_in(track.colours, grid.shrink(frame.picture), backdrop)
    count, _, stats, _ = cv2.connectedComponentsWithStats(grid.grow(grid.erode(own)).view(np.uint8))
    if count < 2:
        return whole
    parts = stats[1:][stats[1:, 4] >= LIMB_SHARE * stats[1:, 4].max()]
    return boxes.around(np.hstack([parts[:, :2], parts[:, :2] + parts[:, 2:4]]) / grid.SIDES)


def became(lost: Track, new: Track) -> bool:
    """Whether the one track was lost just where and when the other was first found."""
    if not lost.actor or lost.kind != new.kind:
        return False
    if lost.held and boxes.inside(new.box, boxes.grown(lost.box, HELD_REACH)) > IN_HELD_BOX:
        return True
    if lost.visible or not 0 < new.start - lost.detected_at < POSE_SECONDS:
        return False
    touching = boxes.shared(boxes.grown(lost.found_box, boxes.WOBBLE), new.box) > 0
    may_have_left = boxes.cut_sides(lost.found_box).any()
    return bool(
        touching and not may_have_left and appearance.likeness_in_any_pose(lost.colours, new.colours) > POSE_COLOURS
    )


def _excuse(track: Track, tracks: list[Track], frame: Frame) -> None:
    """Keeps what is at rest from ending while another stands before it, or the light is off."""
    down = track.is_down(frame.aspect)
    # Someone who has always been in that place may be a poster, which must not appear anew with each light.
    in_the_dark = (down or not track.travelled) and frame.is_black
    if not (down or in_the_dark) and (track.kind in LIVING or track.rested_at < track.moved_at):
        return
    covers = (other for other in tracks if other is not track and other.actor and other.visible)
    # A box in the very same place is the same body under another id.
    covered = any(
        boxes.shared(track.box, other.box) > 0 and boxes.overlap(track.box, other.box) < boxes.SAME_BODY
        for other in covers
    )
    if (covered and frame.time - track.seen_at < COVERED_SECONDS) or in_the_dark:
        track.excused_at, track.box, track.velocity = frame.time, track.before, np.zeros(2)


def is_over(track: Track, frame: Frame) -> bool:
    time = frame.time
    if not track.actor:
        return track.misses >= (1 if track.found_once else ENOUGH_MISSES) or time - track.seen_at > HIDDEN_SECONDS
    if not track.visible:
        patience = LEFT_SECONDS if boxes.cut_sides(track.box).any() else HIDDEN_SECONDS
        return time - max(track.seen_at, track.excused_at) > patience
    still_for = time - track.moved_at
    # What walked in cannot be part of the empty scene. Its track has caught on a post or a bag.
    if track.kind in LIVING and track.walked_in and not track.in_foreground and track.last_score < VERY_SURE:
        return still_for > HIDDEN_SECONDS
    # It is part of the empty scene, has never gone anywhere, and the detector was never sure and now doubts it.
    unproven = track.kind in LIVING and not (track.actor.trusted or track.in_foreground or track.best_score >= CERTAIN)
    if unproven and track.score < LIKELY and time - track.stirred_at > DOUBTED_SECONDS:
        return True
    # The detector knows a standing person. A still patch of that shape which it keeps missing is an open door.
    missed = track.misses >= ENOUGH_MISSES and min(time - track.detected_at, still_for) > UPRIGHT_HOLD_SECONDS
    return missed and not (track.is_down(frame.aspect) or _lies_across_the_edge(track, frame))


def _lies_across_the_edge(track: Track, frame: Frame) -> bool:
    """Whether it is held low and wide at the lower edge, where less than a body's length may be left of it."""
    width, height = boxes.size(track.box) * (frame.aspect, 1)
    return bool(track.held and track.is_low and boxes.cut_sides(track.box)[3] and width > STOOPED_RATIO * height)
