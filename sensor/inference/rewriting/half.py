"""A graph in float16, for GPUs. It still takes and gives float32."""

import numpy as np
import onnx
from onnx import TensorProto

from sensor.inference.rewriting.copy import Copy

# These sum squares or exponentials, which float16 can overflow.
KEPT_IN_FLOAT32 = {"LayerNormalization", "Softmax"}


def halved(model: onnx.ModelProto) -> onnx.ModelProto:
    copy = Copy(model)
    outputs = {output.name for output in model.graph.output}
    kinds: dict[str, int] = {tensor.name: TensorProto.FLOAT for tensor in model.graph.input}
    casts: dict[str, str] = {}

    def given_as(kind: int, name: str) -> str | np.ndarray:
        if name in copy.constants:
            array = copy.array(name)
            return array.astype(np.float16) if kind == TensorProto.FLOAT16 and array.dtype == np.float32 else array
        if kinds[name] == kind:
            return name
        if name not in casts:
            casts[name] = copy.op("Cast", name, to=kind)
        return casts[name]

    for node in model.graph.node:
        wide = node.op_type in KEPT_IN_FLOAT32 or node.output[0] in outputs
        kinds[node.output[0]] = kind = TensorProto.FLOAT if wide else TensorProto.FLOAT16
        copy.keep(node, [given_as(kind, name) for name in node.input])
    return copy.model
