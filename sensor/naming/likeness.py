"""How alike two pictures are, in SigLIP's space. Marks and examples both go by it."""

from typing import NamedTuple

import numpy as np

from sensor.core.arrays import unit
from sensor.core.steps import Vector
from sensor.naming.meanings import SHARPNESS
from sensor.naming.scoring import log_sum_exp


class Seen(NamedTuple):
    """Rows of unit vectors, so their products are likenesses up to 1."""

    looks: Vector  # how each picture looks. That is much the same for all that one person does in one room
    senses: Vector  # what it shows: the roots of the rivals' shares


class Likeness:
    def __init__(self, rivals: Vector, places: Vector) -> None:
        self._rivals, self._places = rivals, places

    def of(self, vectors: Vector) -> Seen:
        """Without the part that a camera's surroundings correct, which changes as it learns them."""
        vectors = vectors - (vectors @ self._places.T) @ self._places
        logits = SHARPNESS * vectors @ self._rivals.T
        return Seen(unit(vectors), np.exp((logits - log_sum_exp(logits, axis=1)[:, None]) / 2))
