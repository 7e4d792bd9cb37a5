"""Forms of a shipped graph that compute with fewer bits, derived on first use and kept beside it."""

import hashlib
import logging
from pathlib import Path
from typing import BinaryIO, Literal

from sensor.core.errors import SensorError
from sensor.core.files import replacing
from sensor.core.turns import turn_to_make
from sensor.core.waiting import waiting
from sensor.inference import processor
from sensor.inference.calibration import calibration_path, read_calibration

log = logging.getLogger(__name__)

# Raise this when inference/rewriting changes, so that variants in users' folders are derived again.
VARIANT_VERSION = 2

Variant = Literal["int8", "int7", "fp16"]  # int7 is int8 with weights of about seven bits, which cannot saturate


def variant_for(device: str, precision: str) -> Variant | None:
    if precision == "fp32" or device == "intel-gpu":  # that makes its own fp16
        return None
    if device == "cuda":
        return "fp16"
    if precision == "bf16":
        return None
    if processor.saturates():
        return "int7"
    return "int8" if precision == "int8" or processor.has_dot_products() else None


def derive(graph: Path, variant: Variant) -> Path | None:
    """None if the graph has to run as it is. Only a calibrated one is known to keep its accuracy."""
    calibration = calibration_path(graph)
    if not calibration.exists():
        return None
    version = hashlib.sha256(calibration.read_bytes() + bytes([VARIANT_VERSION])).hexdigest()[:8]
    path = graph.with_name(f"{graph.stem}-{variant}-{version}.onnx")
    if path.exists():
        return path
    try:
        with turn_to_make(path):
            if not path.exists():
                _write(graph, variant, path)
    except OSError as error:
        log.warning(
            "%s runs in floating point, which is slower, because %s cannot be written (%s); "
            "run 'action-sensor models pull' with these settings where it can be",
            graph.parent.name,
            graph.parent,
            error.strerror,
        )
        return None
    for older in set(graph.parent.glob(f"{graph.stem}-{variant}-*.onnx")) - {path}:
        older.unlink(missing_ok=True)
    return path


def derive_ahead(graph: Path, device: str, precision: str) -> None:
    """For a folder that will be read-only, perhaps on another processor than this one."""
    variants = {variant_for(device, precision)}
    if precision in ("auto", "int8") and device not in ("cuda", "intel-gpu"):
        variants |= {"int8", "int7"} if processor.is_x86() else {"int8"}
    for variant in filter(None, variants):
        derive(graph, variant)


def _write(graph: Path, variant: Variant, path: Path) -> None:
    with (
        replacing(path) as draft,
        draft.open("wb") as file,  # a read-only folder fails before the work is done
        waiting(f"building the {variant} form of {graph.parent.name}"),
    ):
        _rewrite(graph, variant, file)


def _rewrite(graph: Path, variant: Variant, file: BinaryIO) -> None:
    import onnx  # which workers can spare once the variant exists
    from google.protobuf.message import DecodeError

    from sensor.inference.graphs.weights import move_to_file
    from sensor.inference.rewriting import half, integers

    try:
        model = onnx.load(graph)
    except DecodeError:
        raise SensorError(f"{graph} is damaged; delete it and it will be built again") from None
    if variant == "fp16":
        move_to_file(half.halved(model), file)
    else:
        calibration = read_calibration(calibration_path(graph))
        move_to_file(integers.quantised(model, calibration, saturating=variant == "int7"), file)
