"""What every inference engine offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensor.core.errors import SensorError
from sensor.core.steps import Vector

Tensors = dict[str, NDArray[Any]]

OR_AUTO = ", or use --device auto"  # ends the advice for a device that was asked for by name


class DeviceUnavailable(SensorError):
    @classmethod
    def loading(cls, graph: object, device: str, error: Exception) -> "DeviceUnavailable":
        cause = " ".join(str(error).split())[-300:]
        return cls(f"cannot load {graph} on {device} ({cause}); replace it if damaged, or try another --device")


class Session(ABC):
    """One loaded graph. Inputs and outputs have the batch as their first axis."""

    provider: str  # the device and the precision that really run it
    floats = "fp32"  # what the engine computes a float32 graph in
    # A fixed shape is faster than a batch on a CPU, and CUDA plans every convolution again when the shape changes.
    largest_batch = 1

    def run(self, outputs: Sequence[str], inputs: Tensors) -> list[Vector]:
        count = len(next(iter(inputs.values())))
        size = self.largest_batch
        if count <= size:
            return self._infer(outputs, inputs)
        rows = [self._infer(outputs, {k: v[i : i + size] for k, v in inputs.items()}) for i in range(0, count, size)]
        return [np.concatenate(parts) for parts in zip(*rows, strict=True)]

    @abstractmethod
    def _infer(self, outputs: Sequence[str], inputs: Tensors) -> list[Vector]: ...
