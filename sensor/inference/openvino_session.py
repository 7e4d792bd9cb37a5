"""Graphs on OpenVINO, which runs them on the processor or on an Intel GPU.

It is called directly, because ONNX Runtime's wrapper around it offers no device on AMD processors.
"""

import hashlib
import io
import logging
import mmap
import re
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from sensor.core.files import replacing
from sensor.core.steps import Vector
from sensor.core.turns import turn_to_make
from sensor.core.waiting import waiting
from sensor.inference.session import OR_AUTO, DeviceUnavailable, Session, Tensors

# Importing OpenVINO imports its model converter if it can, and that sends telemetry.
sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
import openvino  # noqa: E402

log = logging.getLogger(__name__)

RELEASE = openvino.get_version().partition("-")[0]
PLUGINS = {"openvino": "CPU", "intel-gpu": "GPU"}  # "GPU" is the integrated one, if there are several
WRITE_BYTES = 64 * 1024


class OpenVinoSession(Session):
    def __init__(self, graph: Path, device: str, size: int, threads: int, precision: str, cache: Path | None) -> None:
        self._size = size
        self._core = openvino.Core()
        self._plugin = PLUGINS[device]
        self._config = properties(device, threads, precision)
        if device == "intel-gpu":
            _require_intel_gpu(self._core)
        self._mapped: mmap.mmap | None = None
        self._has_run = False
        try:
            compiled = (
                self._cached(graph, cache / self._cache_name(graph, precision)) if cache else self._compile(graph)
            )
        except RuntimeError as error:
            raise DeviceUnavailable.loading(graph, device, error) from None
        self._request = compiled.create_infer_request()
        self.floats = re.sub("^f", "fp", compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name())

    def _infer(self, outputs: Sequence[str], inputs: Tensors) -> list[Vector]:
        results = self._request.infer(inputs, share_inputs=True)
        if self._mapped is not None and not self._has_run:
            self._mapped.madvise(mmap.MADV_DONTNEED)  # by now it has repacked the weights into its own memory
        self._has_run = True
        return [results[name] for name in outputs]

    def _compile(self, graph: Path) -> Any:
        model = self._core.read_model(graph)
        for port in model.inputs:  # fixed shapes are faster
            model.reshape(
                {port: [1, *(self._size if axis.is_dynamic else axis for axis in list(port.partial_shape)[1:])]}
            )
        return self._core.compile_model(model, self._plugin, self._config)

    def _cached(self, graph: Path, blob: Path) -> Any:
        """A compiled model loads several times faster, and in half the memory."""
        if (compiled := self._kept(blob)) is not None:
            return compiled
        with turn_to_make(blob):
            if (compiled := self._kept(blob)) is not None:
                return compiled
            with waiting(f"compiling {graph.parent.name}", "for this processor"):
                return self._compile_and_keep(graph, blob)

    def _kept(self, blob: Path) -> Any:
        try:
            return self._import(blob)
        except (RuntimeError, OSError, ValueError) as error:
            log.debug("cannot use %s: %s", blob, error)
            return None

    def _compile_and_keep(self, graph: Path, blob: Path) -> Any:
        compiled = self._compile(graph)
        try:
            _remove_stale(blob.parent, graph)
            with replacing(blob) as draft, draft.open("wb") as file:
                compiled.export_model(exported := io.BytesIO())
                exported.seek(0)
                # In small pieces. Linux caches one large write in large pages, and a few bytes in use then hold 2 MB.
                shutil.copyfileobj(exported, file, WRITE_BYTES)
        except OSError:  # a read-only or full folder only costs time
            return compiled
        del compiled, exported
        return self._import(blob)

    def _import(self, blob: Path) -> Any:
        with blob.open("rb") as file:
            self._mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        self._blob = openvino.Tensor(np.frombuffer(self._mapped, np.uint8), shared_memory=True)
        return self._core.import_model(self._blob, self._plugin, self._config)

    def _cache_name(self, graph: Path, precision: str) -> str:
        facts = "FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES"
        processor = [self._core.get_property(self._plugin, name) for name in facts]
        stat = graph.stat()
        source = graph.parent.name, stat.st_size, int(stat.st_mtime)
        key = repr((source, self._size, precision, openvino.get_version(), processor))
        return f"{RELEASE}-{graph.stem}-{hashlib.sha256(key.encode()).hexdigest()[:12]}.blob"


def properties(device: str, threads: int, precision: str) -> dict[str, object]:
    """What the device's plugin is told. Each refuses the other's name for the number of threads."""
    thread_count = "COMPILATION_NUM_THREADS" if device == "intel-gpu" else "INFERENCE_NUM_THREADS"
    chosen: dict[str, object] = {thread_count: threads, "ENABLE_CPU_PINNING": False}
    if precision == "fp32":  # otherwise a GPU takes fp16, and a processor bf16 if it has it
        chosen["INFERENCE_PRECISION_HINT"] = "f32"
    return chosen


def _require_intel_gpu(core: Any) -> None:
    with suppress(RuntimeError):  # there is no GPU, or no OpenCL
        if "Intel" in core.get_property("GPU", "FULL_DEVICE_NAME"):  # OpenCL also lists other makers' GPUs
            return
    raise DeviceUnavailable(
        "OpenVINO finds no Intel GPU; install intel-opencl-icd, "
        f"and give this user access to /dev/dri/renderD* (the group 'render'){OR_AUTO}"
    )


def _remove_stale(cache: Path, graph: Path) -> None:
    """Each upgrade would leave hundreds of megabytes. Blobs of other processors and precisions stay."""
    graphs = [graph, *cache.parent.glob("*/*.onnx"), *cache.parent.glob("*/*/*.onnx")]
    for blob in cache.glob("*.blob"):
        sources = (each for each in graphs if blob.name.rpartition("-")[0] == f"{RELEASE}-{each.stem}")
        with suppress(FileNotFoundError):  # another start may be tidying too
            if all(source.stat().st_mtime > blob.stat().st_mtime for source in sources):  # gone, or built anew
                blob.unlink()
