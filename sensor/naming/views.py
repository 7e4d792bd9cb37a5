"""A view: one picture as a labeler sees it, with how its subject was moving then."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sensor.actors.boxes import Corners
from sensor.core.steps import Box, Picture
from sensor.inference.pixels import resized
from sensor.naming.tubes import Trace, Tube

SIDE = 224  # pixels; SigLIP's own, and at half that it sees nobody lying
CONTEXT = 1.4  # a close-up's side, in subjects: what they hold, stand on and touch is part of the action
MIN_WINDOW_PIXELS = 64  # across; a smaller close-up shows nothing that can be made out
DROP_BEFORE_SECONDS = 2.5  # before the picture, in which a descent counts
DROP_AFTER_SECONDS = 0.4  # since a fall is told by what follows it
FLOW_PACE_SECONDS = 0.7  # before the picture, over which the pace is measured
LEAVING_MARGIN = 0.02  # of the picture's width; a box so near to a side may be on its way out


class Motion(NamedTuple):
    """In lengths of the subject's body."""

    drop: float = 0.0  # how far it has just gone down; negative for up
    pace: float = math.nan  # of its parts, in a second; NaN if that is not known


@dataclass(frozen=True)
class View:
    time: float
    picture: Picture
    close_up: bool
    motion: Motion

    @classmethod
    def of(cls, time: float, picture: Picture, box: Box | None = None, motion: Motion | None = None) -> "View":
        if box:
            height, width = picture.shape[:2]
            left, top = min(int(box[0] * width), width - 1), min(int(box[1] * height), height - 1)
            picture = picture[top : max(round(box[3] * height), top + 1), left : max(round(box[2] * width), left + 1)]
        return cls(time, resized(picture, SIDE), box is not None, motion or Motion())


class Window(NamedTuple):
    box: Box
    share: float  # of the picture's area


def window_around(tube: Tube, time: float, picture: Picture) -> Window:
    """A square that holds the subject, as far as the picture allows."""
    return _square(tube, time, picture, max(CONTEXT * tube.size * picture.shape[0], MIN_WINDOW_PIXELS))


def widest_window(tube: Tube, time: float, picture: Picture) -> Window:
    return _square(tube, time, picture, min(picture.shape[:2]))


def _square(tube: Tube, time: float, picture: Picture, side: float) -> Window:
    height, width = picture.shape[:2]
    across, down = min(side / width, 1.0), min(side / height, 1.0)
    x0, y0, x1, y1 = tube.box_at(time)
    left, top = min(max((x0 + x1 - across) / 2, 0), 1 - across), min(max((y0 + y1 - down) / 2, 0), 1 - down)
    return Window((left, top, left + across, top + down), across * down)


def measure_motion(traces: Iterable[Trace], tube: Tube, time: float) -> Motion:
    """It may look back past the tube's start, since the descent often ends the proposal before."""
    drop = travel = seconds = 0.0
    tops = []
    for trace in traces:
        if not time - DROP_BEFORE_SECONDS <= trace.time <= time + DROP_AFTER_SECONDS:
            continue
        if (found := trace.change if tube.id is None else trace.figures.get(tube.id)) is None:
            continue
        figure, stir = found
        if not _is_leaving(figure.box):
            drop += stir.drop
            tops.append(figure.box[1])
        if trace.time > time - FLOW_PACE_SECONDS:
            travel, seconds = travel + stir.travel, seconds + trace.seconds
    if tops and tube.fixed_camera:
        # The flow misjudges what is fast, and the outline jumps from limb to limb; where they agree, both are right.
        outline = tops[-1] - min(tops) if drop > 0 else max(tops) - tops[-1]
        drop = math.copysign(math.sqrt(abs(drop) * outline), drop)
    return Motion(drop / tube.size, travel / seconds / tube.size if seconds and tube.fixed_camera else math.nan)


def _is_leaving(box: Corners) -> bool:
    """At the side of the picture the head often goes out first, and what is left seems to sink."""
    return bool(box[0] < LEAVING_MARGIN or box[2] > 1 - LEAVING_MARGIN)
