"""What one camera always shows, so that the room does not decide the name.

Taking away the camera's whole mean embedding would also take away the action that it sees most. So only the part of
the mean that words for places and furnishings can express is taken away.
"""

from dataclasses import dataclass, field

import numpy as np

from sensor.core.steps import Vector
from sensor.naming.image_text_looks import WIDTH
from sensor.naming.image_text_space import Sighting

PRIOR_PROPOSALS = 2  # the correction grows as a new camera is seen
MEMORY_PROPOSALS = 200  # older ones fade from the mean, so that it follows a scene that changes


@dataclass
class Surroundings:
    """The mean of its whole pictures, and of its close-ups."""

    means: Vector = field(default_factory=lambda: np.zeros((2, WIDTH), np.float32))
    counts: Vector = field(default_factory=lambda: np.zeros(2, np.float32))
    _sums: Vector = field(default_factory=lambda: np.zeros((2, WIDTH), np.float32))  # since the last proposal closed
    _noted: Vector = field(default_factory=lambda: np.zeros(2, np.float32))

    def note(self, sightings: list[Sighting]) -> None:
        for sighting in sightings:
            self._sums[int(sighting.close_up)] += sighting.vector
            self._noted[int(sighting.close_up)] += 1

    def learn(self) -> bool:
        """Each proposal counts once, however often it was looked at. Whether there was anything to learn."""
        rows = np.flatnonzero(self._noted)
        for row in rows:
            self.counts[row] = min(self.counts[row] + 1, MEMORY_PROPOSALS)
            self.means[row] += (self._sums[row] / self._noted[row] - self.means[row]) / self.counts[row]
        self._sums[:], self._noted[:] = 0, 0
        return bool(len(rows))

    def corrected(self, sighting: Sighting, places: Vector) -> Sighting:
        """The rows of `places` are orthonormal."""
        row = int(sighting.close_up)
        trust = self.counts[row] / (self.counts[row] + PRIOR_PROPOSALS)
        return sighting._replace(vector=sighting.vector - trust * (places @ self.means[row]) @ places)
