"""The televisions and monitors in a view. What they show is not happening there."""

import numpy as np

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.actors.detector import Detection
from sensor.actors.kinds import SCREENS
from sensor.actors.sureness import VERY_SURE

MAX_AREA = 0.4  # of the picture; anything larger may be the picture itself, between black bars
MAX_MISSES = 8  # looks in a row, since people stand in front of it
SHOWN_SHARE = 0.97  # of a box; whoever is really there reaches beyond the screen, if only with their legs
MARGIN = 0.03  # of a screen's size, by which its box can fall short


class Screens:
    def __init__(self) -> None:
        self._known: list[tuple[Corners, int]] = []  # each with the looks that have missed it since it was found

    def see(self, detections: list[Detection], window: Corners) -> None:
        """Takes the result of a look, of which the window cuts nothing."""
        sure = (np.array(each.box) for each in detections if each.word in SCREENS and each.score >= VERY_SURE)
        found = [box for box in sure if boxes.area(box) < MAX_AREA]
        others = [
            (box, misses + int(boxes.inside(box, window) > SHOWN_SHARE))
            for box, misses in self._known
            if not any(boxes.overlap(box, new) > boxes.SAME_BODY for new in found)
        ]
        self._known = [*((box, 0) for box in found), *(each for each in others if each[1] < MAX_MISSES)]

    def forget(self) -> None:
        self._known = []

    def show(self, box: Corners) -> bool:
        """Whether this box lies within one of them."""
        return any(boxes.inside(box, boxes.grown(screen, MARGIN)) > SHOWN_SHARE for screen, _ in self._known)
