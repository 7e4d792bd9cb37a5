"""A small way to write ONNX graphs: tensors are names, and each call adds one node."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper

from sensor.inference.graphs.weights import add_constant

OPSET = 20  # the first with Gelu
IR_VERSION = 9


class GraphBuilder:
    def __init__(self, name: str) -> None:
        self._model = helper.make_model(
            helper.make_graph([], name, [], []),
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )
        self._graph = self._model.graph

    def input(self, name: str, shape: Sequence[int | str], kind: int = TensorProto.FLOAT) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, ["batch", *shape]))
        return name

    def output(self, name: str, tensor: str, *shape: int) -> None:
        self._graph.node.append(helper.make_node("Identity", [tensor], [name], name))
        self._graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape]))

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Arrays among the inputs become constants."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        result = f"{kind}_{len(self._graph.node)}"
        self._graph.node.append(helper.make_node(kind, names, [result], result, **attributes))
        return result

    def linear(self, x: str, weight: NDArray[Any], bias: NDArray[Any]) -> str:
        return self.op("Add", self.op("MatMul", x, weight.T), bias)

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, np.array(shape, np.int64))

    def attend(self, query: str, key: str, value: str, heads: int, width: int, mask: NDArray[Any] | None = None) -> str:
        def split(x: str, *order: int) -> str:
            return self.op("Transpose", self.reshape(x, 0, 0, heads, width // heads), perm=order)

        scores = self.op("MatMul", split(query, 0, 2, 1, 3), split(key, 0, 2, 3, 1))
        scores = self.op("Mul", scores, np.array((width // heads) ** -0.5, np.float32))
        shares = self.op("Softmax", scores if mask is None else self.op("Add", scores, mask), axis=-1)
        mixed = self.op("MatMul", shares, split(value, 0, 2, 1, 3))
        return self.reshape(self.op("Transpose", mixed, perm=[0, 2, 1, 3]), 0, 0, width)

    def model(self) -> onnx.ModelProto:
        return self._model

    def _constant(self, value: NDArray[Any]) -> str:
        return add_constant(self._graph, f"constant_{len(self._graph.initializer)}", value)
