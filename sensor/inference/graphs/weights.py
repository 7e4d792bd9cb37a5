"""Puts weights into a graph, and a graph into a file, with few copies: those were most of a first start's work."""

from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper


def add_constant(graph: onnx.GraphProto, name: str, value: NDArray[Any]) -> str:
    raw = np.asarray(value, value.dtype.newbyteorder("<")).tobytes()
    kind = helper.np_dtype_to_tensor_dtype(value.dtype)
    graph.initializer.add(name=name, dims=value.shape, data_type=kind, raw_data=raw)
    return name


def move_to_file(model: onnx.ModelProto, file: BinaryIO) -> None:
    """One tensor at a time, since protobuf takes fields in any order. It leaves the model without its graph."""
    tensors = list(model.graph.initializer)
    sizes = [tensor.ByteSize() for tensor in tensors]
    headers = [_field_header(onnx.GraphProto.INITIALIZER_FIELD_NUMBER, size) for size in sizes]
    model.graph.ClearField("initializer")
    nodes = model.graph.SerializeToString()
    model.ClearField("graph")
    length = len(nodes) + sum(sizes) + sum(map(len, headers))
    file.writelines([model.SerializeToString(), _field_header(onnx.ModelProto.GRAPH_FIELD_NUMBER, length), nodes])
    for header, tensor in zip(headers, tensors, strict=True):
        file.writelines([header, tensor.SerializeToString()])


def _field_header(number: int, length: int) -> bytes:
    """Protobuf's tag of a field with a length, and then that length, seven bits to a byte."""
    header = [number << 3 | 2]
    while length > 127:
        header.append(length & 127 | 128)
        length >>= 7
    return bytes([*header, length])
