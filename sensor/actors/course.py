"""How a track was moving when it was last detected, and where that leads."""

from dataclasses import dataclass, field

import numpy as np

from sensor.actors import boxes
from sensor.actors.boxes import Corners, Point

COAST_SECONDS = 2.0  # in which something hidden is taken to lose most of its speed
MIN_GROWTH = 1.1  # of its sides, from one detection to the next; less is the wobble of the boxes
MAX_GROWTH = 2.5  # more is not believed, nor foreseen


@dataclass(frozen=True)
class Course:
    """The camera's own movement is taken out. The default is rest."""

    velocity: Point = field(default_factory=lambda: np.zeros(2))  # in picture sides a second
    nearing: float = 0.0  # the share of its distance that it covers in a second

    def after(self, old: Corners, new: Corners, seconds: float, rigid: bool, first: bool) -> "Course":
        """The growth of what is `rigid` says how fast it nears, and how it will speed up in the picture."""
        velocity = (boxes.centre(new) - boxes.centre(old)) / seconds
        growth = float(np.sqrt(boxes.area(new) / (boxes.area(old) + 1e-9)))
        if rigid and MIN_GROWTH < max(growth, 1 / growth) < MAX_GROWTH:
            return Course(velocity * growth, (growth - 1) / seconds)
        return Course(velocity if first else (self.velocity + velocity) / 2)

    def leads_to(self, start: Corners, seconds: float) -> Corners:
        at_full_speed = COAST_SECONDS * -np.expm1(-seconds / COAST_SECONDS)
        growth = 1 / max(1 - self.nearing * at_full_speed, 1 / MAX_GROWTH)
        return boxes.shifted(boxes.grown(start, (growth - 1) / 2), self.velocity * at_full_speed * growth)
