"""What every inference engine offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensor.errors import SensorError
from sensor.steps import Vector

Tensors = dict[str, NDArray[Any]]


class DeviceUnavailable(SensorError):
    @classmethod
    def loading(cls, graph: object, device: str, error: Exception) -> "DeviceUnavailable":
        cause = " ".join(str(error).split())[-300:]
        return cls(f"cannot load {graph} on {device} ({cause}); replace it if damaged, or try another --device")


class Session(ABC):
    """One loaded graph. Inputs and outputs have the batch as their first axis."""

    provider: str  # what really runs it, as the engine itself reports
    takes_batches: bool

    def run(self, outputs: Sequence[str], inputs: Tensors) -> list[Vector]:
        count = len(next(iter(inputs.values())))
        if count == 1 or self.takes_batches:
            return self._infer(outputs, inputs)
        rows = [self._infer(outputs, {k: v[i : i + 1] for k, v in inputs.items()}) for i in range(count)]
        return [np.concatenate(parts) for parts in zip(*rows, strict=True)]

    @abstractmethod
    def _infer(self, outputs: Sequence[str], inputs: Tensors) -> list[Vector]: ...
