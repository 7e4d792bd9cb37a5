"""Graphs on OpenVINO's CPU plugin.

It is called directly, because ONNX Runtime's wrapper around it offers no device on AMD processors.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from sensor.inference.session import DeviceUnavailable, Session, Tensors
from sensor.steps import Vector

# Importing OpenVINO imports its model converter if it can, and that sends telemetry.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
import openvino  # noqa: E402


class OpenVinoSession(Session):
    takes_batches = False  # fixed shapes are faster on a CPU than batches are

    def __init__(self, graph: Path, threads: int, precision: str) -> None:
        config: dict[str, object] = {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
        if precision == "fp32":  # otherwise it takes bf16 where the processor has it
            config["INFERENCE_PRECISION_HINT"] = "f32"
        core = openvino.Core()
        try:
            model = core.read_model(graph)
            model.reshape({port: [1, *list(port.partial_shape)[1:]] for port in model.inputs})
            compiled = core.compile_model(model, "CPU", config)
        except RuntimeError as error:
            raise DeviceUnavailable.loading(graph, "openvino", error) from None
        self._request = compiled.create_infer_request()
        self.provider = f"openvino ({compiled.get_property('INFERENCE_PRECISION_HINT').get_type_name()})"

    def _infer(self, outputs: Sequence[str], inputs: Tensors) -> list[Vector]:
        results = self._request.infer(inputs)
        return [results[name] for name in outputs]
