"""A graph copied node by node, with changes on the way."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from sensor.core.steps import Vector
from sensor.inference.graphs.weights import add_constant

TINY = 1e-12
ADDED = "added_"


class Copy:
    def __init__(self, source: onnx.ModelProto) -> None:
        self.constants = {tensor.name: tensor for tensor in source.graph.initializer}
        graph = helper.make_graph([], source.graph.name, source.graph.input, source.graph.output)
        self.model = helper.make_model(graph, opset_imports=source.opset_import, ir_version=source.ir_version)
        taken = [*self.constants, *(node.name for node in source.graph.node)]  # by an earlier copy, too
        self._names = max((int(name.removeprefix(ADDED)) for name in taken if name.startswith(ADDED)), default=0)

    def array(self, name: str) -> NDArray[Any]:
        return numpy_helper.to_array(self.constants[name])

    def keep(self, node: onnx.NodeProto, inputs: Sequence[str | NDArray[Any]] = (), output: str = "") -> str:
        """Copies a node, perhaps with other inputs or another name for its output."""
        attributes = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        values = [self.array(x) if isinstance(x, str) and x in self.constants else x for x in inputs or node.input]
        return self.op(node.op_type, *values, output=output or node.output[0], **attributes)

    def op(self, kind: str, *inputs: str | NDArray[Any], output: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = output or self.new_name()
        self.model.graph.node.append(helper.make_node(kind, names, [output], output, **attributes))
        return output

    def new_name(self) -> str:
        self._names += 1
        return f"{ADDED}{self._names}"

    def round_to_bytes(self, x: str, low: float, high: float, output: str) -> float:
        """Returns the step between levels. An engine that finds this pair before a layer runs it in integers."""
        low = min(low, 0)
        step = max(high - low, TINY) / 255
        grid = np.array(step, np.float32), np.array(min(round(-low / step), 255), np.uint8)
        self.op("DequantizeLinear", self.op("QuantizeLinear", x, *grid), *grid, output=output)
        return step

    def from_integers(self, integers: NDArray[Any], steps: Vector, axis: int) -> str:
        zeros = np.zeros(len(steps), integers.dtype)
        return self.op("DequantizeLinear", integers, steps.astype(np.float32), zeros, axis=axis)

    def _constant(self, value: NDArray[Any]) -> str:
        return add_constant(self.model.graph, self.new_name(), value)
