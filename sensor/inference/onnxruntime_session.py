"""Graphs on ONNX Runtime: CUDA, or its plain CPU provider."""

import ctypes
import io
import os
import re
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np

from sensor.core.steps import Vector
from sensor.inference.session import OR_AUTO, DeviceUnavailable, Session, Tensors

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import; official builds send it by default
import onnxruntime as ort

ort.set_default_logger_severity(4)  # its errors reach us as exceptions

PROVIDERS = {"cuda": "CUDAExecutionProvider", "cpu": "CPUExecutionProvider"}
CUDNN = "libcudnn.so.9"  # ONNX Runtime starts without it, and fails at the first convolution


class OnnxRuntimeSession(Session):
    def __init__(self, graph: Path, device: str, threads: int) -> None:
        options = ort.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = ort.InferenceSession(graph, options, [PROVIDERS[device]], enable_fallback=False)
        except Exception as error:  # ONNX Runtime's errors share no narrower base class
            raise DeviceUnavailable.loading(graph, device, error) from None
        # The list of available providers names CUDA even where it cannot load; only the session knows.
        if self._session.get_providers()[0] != PROVIDERS[device]:
            raise DeviceUnavailable(
                f"ONNX Runtime could not start CUDA; check nvidia-smi, and install the 'cuda' extra{OR_AUTO}"
            )

    def _infer(self, outputs: Sequence[str], inputs: Tensors) -> list[Vector]:
        return list(self._session.run(outputs, inputs))


class CudaSession(OnnxRuntimeSession):
    """Runs the graph once as it loads, so that cuDNN plans its convolutions before the first picture comes."""

    def __init__(self, graph: Path, threads: int, size: int) -> None:
        super().__init__(graph, "cuda", threads)
        try:  # a card for which this build has no kernels loads any graph, and fails only when it runs one
            self._infer([port.name for port in self._session.get_outputs()], self._blank_inputs(size))
        except Exception as error:
            cause = " ".join(str(error).split())[-300:]
            raise DeviceUnavailable(
                f"CUDA cannot run {graph.name} ({cause}); check that the card is supported and has free memory{OR_AUTO}"
            ) from None

    def _blank_inputs(self, size: int) -> Tensors:
        inputs = {}
        for port in self._session.get_inputs():
            kind = port.type.removeprefix("tensor(").removesuffix(")")
            shape = [1, *(axis if isinstance(axis, int) else size for axis in port.shape[1:])]
            inputs[port.name] = np.zeros(shape, np.float32 if kind == "float" else kind)
        return inputs


def require_cuda_libraries() -> None:
    """Loads those that came from pip. Without one, ONNX Runtime would fall back to the CPU and give no cause."""
    if PROVIDERS["cuda"] not in ort.get_available_providers():
        raise DeviceUnavailable(
            "this build of ONNX Runtime has no CUDA; "
            f"run \"pip uninstall onnxruntime && pip install 'onnxruntime-gpu[cuda,cudnn]'\"{OR_AUTO}"
        )
    with redirect_stdout(io.StringIO()) as complaints:  # it prints them, into what may be a stream of events
        ort.preload_dlls()
    missing = re.findall(r"^Failed to load (\S+):", complaints.getvalue(), re.MULTILINE)
    try:
        ctypes.CDLL(CUDNN)
    except OSError:
        missing.append(CUDNN)
    if missing:
        raise DeviceUnavailable(
            f"CUDA cannot load: {', '.join(dict.fromkeys(missing))} missing; "
            f"run \"pip install 'onnxruntime-gpu[cuda,cudnn]'\"{OR_AUTO}"
        )
