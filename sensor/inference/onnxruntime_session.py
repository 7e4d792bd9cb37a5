"""Graphs on ONNX Runtime: CUDA, or its plain CPU provider."""

import os
from collections.abc import Sequence
from pathlib import Path

from sensor.inference.session import DeviceUnavailable, Session, Tensors
from sensor.steps import Vector

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import; official builds send it by default
import onnxruntime as ort

ort.set_default_logger_severity(4)  # its errors reach us as exceptions

PROVIDERS = {"cuda": "CUDAExecutionProvider", "cpu": "CPUExecutionProvider"}


class OnnxRuntimeSession(Session):
    def __init__(self, graph: Path, device: str, threads: int) -> None:
        options = ort.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if device == "cuda":
            ort.preload_dlls()  # finds the CUDA libraries that came from pip
        try:
            self._session = ort.InferenceSession(graph, options, [PROVIDERS[device]], enable_fallback=False)
        except Exception as error:  # ONNX Runtime's errors share no narrower base class
            raise DeviceUnavailable.loading(graph, device, error) from None
        # The list of available providers names CUDA even where it cannot load; only the session knows.
        if self._session.get_providers()[0] != PROVIDERS[device]:
            raise DeviceUnavailable("ONNX Runtime could not start CUDA; install the 'cuda' extra, or use --device auto")
        self.provider = device
        self.takes_batches = device == "cuda" and self._session.get_inputs()[0].shape[0] != 1

    def _infer(self, outputs: Sequence[str], inputs: Tensors) -> list[Vector]:
        return list(self._session.run(outputs, inputs))
