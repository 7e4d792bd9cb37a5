"""Finds the step at which the picture changed most, among some that get no closer look."""

import cv2

from sensor.actors.grid import Plane
from sensor.core.steps import Picture

THUMBNAIL = 32, 18  # pixels; enough to show a cut, at next to no cost


class LargestChange:
    def __init__(self) -> None:
        self._previous: Plane
        self._largest = 0.0

    def restart(self, picture: Picture) -> None:
        self._previous, self._largest = cv2.resize(picture, THUMBNAIL), 0.0

    def is_largest(self, picture: Picture) -> bool:
        """Whether the change to this picture is the largest since the restart."""
        thumbnail = cv2.resize(picture, THUMBNAIL)
        change = cv2.norm(thumbnail, self._previous, cv2.NORM_L1)
        self._previous, self._largest = thumbnail, max(change, self._largest)
        return change == self._largest
