"""A graph in int8, whether it is a residual network, a transformer, or one after the other as in DETR."""

import onnx

from sensor.inference.calibration import Calibration
from sensor.inference.rewriting import convnet, transformer


def measured_tensors(model: onnx.ModelProto) -> list[str]:
    """Those that a calibration must know."""
    return convnet.measured_tensors(model) + transformer.measured_tensors(model)


def quantised(model: onnx.ModelProto, calibration: Calibration, saturating: bool) -> onnx.ModelProto:
    maps, tokens = (
        {name: calibration[name] for name in family.measured_tensors(model)} for family in (convnet, transformer)
    )
    if maps:
        model = convnet.quantised(model, maps, saturating)
    return transformer.quantised(model, tokens, saturating) if tokens else model
