"""Opens ONNX graphs on the best device there is. An engine is imported only if it is used."""

import importlib.util
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sensor.config.settings import Settings
from sensor.core.cores import usable_cores
from sensor.inference import gpu
from sensor.inference.session import OR_AUTO, DeviceUnavailable, Session
from sensor.inference.variants import derive, variant_for

log = logging.getLogger(__name__)

BEST_FIRST = ("cuda", "openvino", "cpu")  # not "intel-gpu", which has never been run
ON_OPENVINO = ("openvino", "intel-gpu")
SIZE = 224  # pixels
MAX_DEFAULT_THREADS = 8  # these models gain little from more

_gpu_problem: str | None = None  # the driver and its libraries are loaded for a whole process


@dataclass(frozen=True)
class Runtime:
    device: str = "auto"
    threads: int = 1
    precision: str = "auto"
    cache: Path | None = None  # for compiled models

    @classmethod
    def of(cls, settings: Settings) -> Self:
        # Two models share the cores, and a thread that waits for another burns CPU.
        threads = settings.threads or min(max(1, usable_cores() // 2), MAX_DEFAULT_THREADS)
        return cls(settings.device, threads, settings.precision, settings.models_dir / "compiled")

    def open(self, graph: Path, size: int = SIZE) -> Session:
        """`size` is the side of the pictures, for a graph that takes any."""
        return self._open_first(BEST_FIRST if self.device == "auto" else (self.device,), graph, size)

    def open_transformer(self, graph: Path) -> Session:
        """Without VNNI, OpenVINO's integer dense layers take twice as long as the plain provider's."""
        if self.device == "auto" and variant_for("cpu", self.precision) == "int7":
            return self._open_first(("cuda", "cpu"), graph, SIZE)
        return self.open(graph)

    def _open_first(self, devices: tuple[str, ...], graph: Path, size: int) -> Session:
        *preferred, last = devices
        for device in preferred:
            try:
                session = self._open_on(device, graph, size)
            except DeviceUnavailable as error:
                log.debug("%s", error)
                if device == "cuda":
                    _note_gpu(error)
            else:
                if device == "cuda":
                    _note_gpu(None)
                return session
        return self._open_on(last, graph, size)

    def _open_on(self, device: str, graph: Path, size: int) -> Session:
        if device in ON_OPENVINO and importlib.util.find_spec("openvino") is None:
            raise DeviceUnavailable(f"OpenVINO is not installed; run 'pip install openvino'{OR_AUTO}")
        if device == "cuda":
            if not gpu.has_driver():
                raise DeviceUnavailable(
                    f"CUDA cannot load: {gpu.DRIVER} is missing; install the NVIDIA driver{OR_AUTO}"
                )
            from sensor.inference.onnxruntime_session import require_cuda_libraries

            require_cuda_libraries()
        variant = variant_for(device, self.precision)
        derived = derive(graph, variant) if variant else None
        session = self._load(device, derived or graph, size)
        session.provider = f"{device} ({variant if derived else session.floats})"
        return session

    def _load(self, device: str, graph: Path, size: int) -> Session:
        if device in ON_OPENVINO:
            from sensor.inference.openvino_session import OpenVinoSession

            return OpenVinoSession(graph, device, size, self.threads, self.precision, self.cache)
        from sensor.inference.onnxruntime_session import CudaSession, OnnxRuntimeSession

        if device == "cuda":
            return CudaSession(graph, self.threads, size)
        return OnnxRuntimeSession(graph, device, self.threads)


def gpu_problem() -> str | None:
    """Why the model that this process opened last does not run on the GPU that `auto` found."""
    return _gpu_problem


def _note_gpu(error: DeviceUnavailable | None) -> None:
    global _gpu_problem
    problem = None
    if error and gpu.is_present():
        problem = f"the GPU cannot be used, so the CPU does its work: {str(error).removesuffix(OR_AUTO)}"
        if problem != _gpu_problem:
            log.warning("%s", problem)
    _gpu_problem = problem
