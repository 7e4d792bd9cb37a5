"""A camera's latest features, kept as the distances between them."""

import numpy as np
from numpy.typing import NDArray

from sensor.core.arrays import quantile
from sensor.core.steps import Vector

CAPACITY = 200  # features; nearly a minute of steps
TINY = 1e-6  # a smaller squared distance is a rounding error

Matrix = NDArray[np.float64]


class History:
    """Rows are numbered from the stream's start; only the last CAPACITY can be asked for."""

    def __init__(self) -> None:
        self.count = 0
        self._rows = np.zeros((CAPACITY, 0), np.float32)
        self._squares = np.zeros(CAPACITY, np.float32)  # of the rows' lengths: 1, or 0 for an empty feature
        self._distances = np.zeros((CAPACITY, CAPACITY), np.float32)

    def add(self, feature: Vector) -> int:
        if len(feature) != self._rows.shape[1]:  # stored features of another backbone
            self._rows = np.zeros((CAPACITY, len(feature)), np.float32)
            self._distances[:] = self.count = 0
        row = np.sign(feature) * np.sqrt(np.abs(feature), dtype=np.float64)
        slot = self.count % CAPACITY
        self._rows[slot] = row / (np.linalg.norm(row) or 1)
        self.count += 1
        filled = min(self.count, CAPACITY)
        products = self._rows[:filled] @ self._rows[slot]
        self._squares[slot] = products[slot]
        distances = self._squares[:filled] + products[slot] - 2 * products
        distances[distances < TINY] = 0
        self._distances[slot, :filled] = self._distances[:filled, slot] = distances
        return self.count - 1

    def distances(self, numbers: list[int]) -> Matrix:
        """Squared, between each pair of these rows."""
        slots = np.array(numbers) % CAPACITY
        return np.asarray(self._distances[np.ix_(slots, slots)], np.float64)

    def scale(self) -> float:
        """The usual squared distance in this stream, which makes one threshold fit every backbone."""
        filled = min(self.count, CAPACITY)
        distances = self._distances[: filled : 1 + filled // 100, :filled]
        distinct = distances[distances > 0]
        return quantile(distinct, 0.5) if len(distinct) else 1.0
