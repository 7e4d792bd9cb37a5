"""A residual network in int8. What follows its last block stays in floating point.

Engines give all channels of a tensor one grid of 256 levels, but these networks' channels differ in size a hundredfold.
So each channel is first divided by a scale of its own. That costs nothing: the convolution that makes the channel
divides, and those that read it multiply again.
"""

from collections import defaultdict

import numpy as np
import onnx
from numpy.typing import NDArray

from sensor.core.steps import Vector
from sensor.inference.calibration import Calibration
from sensor.inference.rewriting.copy import TINY, Copy

# The share of the channels' unevenness that moves into the weights. The optimum is broad.
SHIFTED = 0.65
# Channels that were quieter than this share of the largest are not trusted to stay so on other footage.
QUIETEST = 0.05


def measured_tensors(model: onnx.ModelProto) -> list[str]:
    """Those that are rounded to bytes.

    The last sum is left out, since its peaks are the feature. In a classifier so are the stem and the first block:
    timm's have large terms that nearly cancel, and rounding them loses several times more than rounding all the rest,
    most of all in dark pictures.
    """
    nodes = list(model.graph.node)
    sums = [index for index, node in enumerate(nodes) if node.op_type == "Add" and nodes[index - 1].op_type == "Conv"]
    if not sums:
        return []
    summed = {name for index in sums for name in nodes[index].input}
    is_classifier = any(node.op_type == "GlobalAveragePool" for node in nodes)
    middle = nodes[sums[0] + 1 if is_classifier else 0 : sums[-1] - 1]
    return [node.output[0] for node in middle if node.op_type in ("Relu", "MaxPool") or node.output[0] in summed]


def quantised(model: onnx.ModelProto, calibration: Calibration, saturating: bool) -> onnx.ModelProto:
    copy, largest_weight = Copy(model), 63 if saturating else 127
    scales = _channel_scales(model, copy, calibration)
    lows = _lows_that_matter(model, calibration)
    steps: dict[str, float] = {}
    for node in model.graph.node:
        x, y = node.input[0], node.output[0]
        inputs: list[str | NDArray[np.generic]] = list(node.input)
        if node.op_type == "Conv":
            kernel, bias = copy.array(node.input[1]), copy.array(node.input[2])
            before = scales.get(x, np.ones(kernel.shape[1], np.float32))
            after = scales.get(y, np.ones(kernel.shape[0], np.float32))
            kernel, bias = kernel * before[:, None, None] / after[:, None, None, None], bias / after
            inputs[1:] = kernel, bias
            mean = calibration[x].mean if x in calibration else None
            if mean is not None and _is_rounded_next(y, model, calibration):
                inputs[1:] = _in_integers(copy, kernel, bias, mean / before, steps[x], largest_weight)
        if node.op_type == "GlobalAveragePool":
            copy.op("Mul", copy.keep(node, output=copy.new_name()), scales[x][:, None, None], output=y)
        elif y in calibration:
            low, high = float((lows[y] / scales[y]).min()), float((calibration[y].high / scales[y]).max())
            steps[y] = copy.round_to_bytes(copy.keep(node, inputs, copy.new_name()), low, high, output=y)
        else:
            copy.keep(node, inputs)
    return copy.model


def _is_rounded_next(tensor: str, model: onnx.ModelProto, calibration: Calibration) -> bool:
    """ONNX Runtime has no convolution from bytes to floats."""
    return tensor in calibration or any(n.output[0] in calibration for n in model.graph.node if n.input[0] == tensor)


def _channel_scales(model: onnx.ModelProto, copy: Copy, calibration: Calibration) -> dict[str, Vector]:
    """Tensors that are joined by anything but a convolution have to share their scales."""
    groups: defaultdict[str, set[str]] = defaultdict(set)
    for node in model.graph.node:
        if node.op_type in ("Add", "MaxPool", "Relu"):
            joined = {node.output[0], *node.input}.union(*(groups[name] for name in node.input))
            groups.update(dict.fromkeys(joined, joined))
    scales: dict[str, Vector] = {}
    for group in groups.values():
        rectified = [n.output[0] for n in model.graph.node if n.op_type == "Relu" and n.output[0] in group]
        highs = [calibration[name].high for name in rectified if name in calibration]
        if highs and group.isdisjoint(scales):
            readers = [n for n in model.graph.node if n.op_type == "Conv" and n.input[0] in group]
            kernels = [_shares(np.abs(copy.array(node.input[1])).max(axis=(2, 3))) for node in readers]
            weights = _shares(np.sqrt(np.mean([np.square(kernel).mean(axis=0) for kernel in kernels], axis=0)))
            sizes = _shares(np.array(highs)).max(axis=0)
            scale = np.maximum(sizes, QUIETEST) ** SHIFTED / np.maximum(weights, QUIETEST) ** (1 - SHIFTED)
            scales.update(dict.fromkeys(group, scale))
    return scales


def _shares(rows: Vector) -> Vector:
    return np.asarray(rows / np.maximum(rows.max(axis=-1, keepdims=True), TINY))


def _lows_that_matter(model: onnx.ModelProto, calibration: Calibration) -> dict[str, Vector]:
    """A term too negative for the other to outweigh gives zero after the ReLU, so it needs no levels."""
    lows = {name: channels.low for name, channels in calibration.items()}
    for node in model.graph.node:
        if node.op_type == "Add" and all(name in calibration for name in node.input):
            for term, other in (node.input, node.input[::-1]):
                lows[term] = np.maximum(lows[term], -np.maximum(calibration[other].high, 0))
    return lows


def _in_integers(copy: Copy, kernel: Vector, bias: Vector, mean: Vector, step: float, largest: int) -> tuple[str, str]:
    """`mean` and `step` are the input's. The bias takes up the error that rounding makes on the mean input."""
    steps = np.maximum(np.abs(kernel).max(axis=(1, 2, 3)), 1e-8) / largest
    exact = kernel.reshape(*kernel.shape[:2], -1) / steps[:, None, None]
    integers = np.clip(_rounded_keeping_sums(exact), -largest, largest)
    bias = bias + ((exact - integers).sum(axis=2) * mean).sum(axis=1) * steps
    bias_steps = steps * np.float32(step)
    whole_bias = np.clip(np.rint(bias / bias_steps), -(2**30), 2**30).astype(np.int32)
    return (
        copy.from_integers(integers.astype(np.int8).reshape(kernel.shape), steps, axis=0),
        copy.from_integers(whole_bias, bias_steps, axis=0),
    )


def _rounded_keeping_sums(taps: Vector) -> Vector:
    """Neighbouring pixels are alike, so errors that cancel over a filter's taps mostly cancel in its output."""
    rounded = np.rint(taps)
    excess = np.rint((taps - rounded).sum(axis=-1, keepdims=True))
    rank = ((rounded - taps) * np.sign(excess)).argsort(kind="stable").argsort(kind="stable")
    return np.asarray(rounded + np.sign(excess) * (rank < np.abs(excess)))
