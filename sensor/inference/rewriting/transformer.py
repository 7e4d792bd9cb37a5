"""A transformer whose dense layers run in int8. Attention, the norms and the residual sums stay in floating point.

A few channels of each layer's input are far larger than the rest. As in SmoothQuant (Xiao et al.), each channel is
divided by a scale of its own before it is rounded, and the weights that read it are multiplied by the same.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import onnx

from sensor.core.steps import Vector
from sensor.inference.calibration import Calibration, Channels
from sensor.inference.rewriting.copy import TINY, Copy

QUIETEST = 0.01  # of the median channel


class _Rounded(NamedTuple):
    name: str  # of the tensor that holds (the original − centre) / scale
    centre: Vector
    scale: Vector


def measured_tensors(model: onnx.ModelProto) -> list[str]:
    """Those that are rounded to bytes: the inputs of dense layers.

    The first GELU's output is left out, as it alone would make a third of the error. So is all before the first norm,
    and all after the last attention, which gives the results and costs next to nothing.
    """
    nodes = list(model.graph.node)
    kinds = [node.op_type for node in nodes]
    if "LayerNormalization" not in kinds:
        return []
    first_gelu = nodes[kinds.index("Gelu")] if "Gelu" in kinds else None
    inner = nodes[kinds.index("LayerNormalization") : len(kinds) - 1 - kinds[::-1].index("Softmax")]
    weights = _weights_by_input(model)
    return [node.output[0] for node in inner if node.output[0] in weights and node is not first_gelu]


def quantised(model: onnx.ModelProto, calibration: Calibration, saturating: bool) -> onnx.ModelProto:
    copy = Copy(model)
    readers = _weights_by_input(model)
    also_summed = {name for node in model.graph.node if node.op_type != "MatMul" for name in node.input}
    moves: dict[str, _Rounded] = {}
    deferred: dict[str, Vector] = {}  # to a product, by the bias that follows it
    for node in model.graph.node:
        x, y = node.input[0], node.output[0]
        if y in calibration:
            moves[y] = _round_output(copy, node, calibration[y], [copy.array(name) for name in readers[y]])
            if y in also_summed:  # where the norm follows the residual sum, the next sum needs it as it is
                copy.keep(node)
        elif node.op_type == "MatMul" and x in moves:
            rounded, centre, scale = moves[x]
            weight = copy.array(node.input[1])
            scaled = weight * scale[:, None]
            steps = _weight_steps(scaled, saturating)
            integers = np.rint(scaled / steps)
            deferred[y] = (centre[:, None] * weight).sum(axis=0)
            copy.keep(node, [rounded, copy.from_integers(integers.astype(np.int8), steps, axis=1)])
        elif x in deferred:
            copy.keep(node, [x, copy.array(node.input[1]) + deferred[x]])
        else:
            copy.keep(node)
    return copy.model


def _weight_steps(weight: Vector, saturating: bool) -> Vector:
    """AVX2 adds the products of neighbouring inputs in 16 bits, so two such weights may sum to 128 once rounded."""
    bounded = np.concatenate([weight, weight[::2] + weight[1::2]]) if saturating else weight
    return np.asarray(np.maximum(np.abs(bounded).max(axis=0), TINY) / 127)


def _round_output(copy: Copy, node: onnx.NodeProto, seen: Channels, weights: list[Vector]) -> _Rounded:
    is_norm = node.op_type == "LayerNormalization"  # whose own weights can move its output for free
    centre = (seen.low + seen.high) / 2 if is_norm else np.zeros_like(seen.high)
    reach = np.maximum(seen.high - centre, centre - seen.low)
    strength = np.sqrt(np.square(np.concatenate(weights, axis=1)).mean(axis=1))
    scale = np.sqrt(_relative(reach) / _relative(strength))
    if is_norm:
        x, gain, bias = node.input
        moved = copy.keep(node, [x, copy.array(gain) / scale, (copy.array(bias) - centre) / scale], copy.new_name())
    else:
        moved = copy.op("Mul", copy.keep(node, output=copy.new_name()), 1 / scale)
    low, high = ((seen.low - centre) / scale).min(), ((seen.high - centre) / scale).max()
    copy.round_to_bytes(moved, float(low), float(high), output=(rounded := copy.new_name()))
    return _Rounded(rounded, centre, scale)


def _relative(sizes: Vector) -> Vector:
    """In some of DETR's layers most neurons never fire."""
    return np.asarray(np.maximum(sizes / np.median(sizes[sizes > 0] if sizes.any() else np.float32(1)), QUIETEST))


def _weights_by_input(model: onnx.ModelProto) -> dict[str, list[str]]:
    constants = {tensor.name for tensor in model.graph.initializer}
    weights = defaultdict(list)
    for node in model.graph.node:
        if node.op_type == "MatMul" and node.input[1] in constants:
            weights[node.input[0]].append(node.input[1])
    return dict(weights)
