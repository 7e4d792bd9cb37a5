"""ONNX files that users supply, checked and given the outputs that their cards name."""

from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper

from sensor.core.errors import InputError
from sensor.inference.cards import Card, Input, load_card

FIRST_IR_WITH_CONSTANTS = 4  # before it, every weight was also listed as an input
YOLOX_NANO_SHAPES = [[1, 3, 416, 416], [1, 3549, 85]]  # of its input and its output


def build_googlenet(path: Path) -> onnx.ModelProto:
    """The zoo's file gives only probabilities; the feature is the pooling before them."""
    model = _load(path)
    graph, wanted = model.graph, load_card("googlenet").input
    poolings = [node for node in graph.node if node.op_type.endswith("AveragePool")]
    if not poolings or [port.name for port in graph.input] != [wanted.name]:
        raise InputError(f"{path} is not the model zoo's GoogLeNet; other models need a card of their own")
    _fix_input(model, wanted, path)
    graph.node.append(helper.make_node("Flatten", poolings[-1].output, ["feature"]))
    graph.node.append(helper.make_node("Identity", [graph.output[0].name], ["objects"]))
    _set_outputs(model, ["feature", "objects"], path)
    return model


def build_yolox(path: Path) -> onnx.ModelProto:
    """Its makers export it for a square, which would leave half the input empty for a camera's wide picture."""
    model, card = _load(path), load_card("yolox-nano")
    graph = model.graph
    shapes = [[axis.dim_value for axis in port.type.tensor_type.shape.dim] for port in (*graph.input, *graph.output)]
    if shapes != YOLOX_NANO_SHAPES:
        raise InputError(f"{path} is not YOLOX-Nano as its makers export it; other models need a card of their own")
    del graph.value_info[:]
    for axis in graph.input[0].type.tensor_type.shape.dim[2:]:
        axis.Clear()
    _fix_input(model, card.input, path)
    _set_outputs(model, card.outputs.tensors, path)
    return model


def build_from_card(card: Card, classes: int | None) -> onnx.ModelProto:
    """`classes` is how many class names the card lists, if it does."""
    assert card.file is not None
    model = _load(card.file)
    _fix_input(model, card.input, card.file)
    _set_outputs(model, card.outputs.tensors, card.file)
    for port in onnx.shape_inference.infer_shapes(model).graph.output:
        width = max((axis.dim_value for axis in port.type.tensor_type.shape.dim[1:]), default=0)
        if port.name == card.outputs.objects and classes and width and width != classes:
            raise InputError(f"{card.file} scores {width} classes, but its card lists {classes}; give a name for each")
    return model


def _load(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load(path, format="protobuf")
    except (DecodeError, onnx.checker.ValidationError, OSError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"cannot read {path} as an ONNX model ({cause}); check the file") from None
    constants = {tensor.name for tensor in model.graph.initializer}
    inputs = [port for port in model.graph.input if port.name not in constants]
    del model.graph.input[:]
    model.graph.input.extend(inputs)
    model.ir_version = max(model.ir_version, FIRST_IR_WITH_CONSTANTS)
    return model


def _fix_input(model: onnx.ModelProto, wanted: Input, path: Path) -> None:
    """Every axis but the batch gets the card's size, since the engines are faster with fixed shapes."""
    names = [port.name for port in model.graph.input]
    if names != [wanted.name]:
        raise InputError(f"{path} has the inputs {names}; it needs exactly one, given as [input] name in its card")
    tensor = model.graph.input[0].type.tensor_type
    declared = [axis.dim_value if axis.dim_value > 0 else None for axis in tensor.shape.dim]
    fits = len(declared) == 1 + len(wanted.shape) and all(
        has in (None, needs) for has, needs in zip(declared, (1, *wanted.shape), strict=True)
    )
    if not fits or tensor.elem_type != TensorProto.FLOAT:
        has = " × ".join(str(size or "any") for size in declared)
        needs = " × ".join(map(str, (1, *wanted.shape)))
        kind = TensorProto.DataType.Name(tensor.elem_type).lower()
        raise InputError(f"{path} takes {has} of {kind}, but its card gives {needs} of float; correct [input] there")
    for axis, size in zip(tensor.shape.dim[1:], wanted.shape, strict=True):
        axis.dim_value = size


def _set_outputs(model: onnx.ModelProto, names: list[str], path: Path) -> None:
    """Any tensor can be one, so that a classifier yields the layer before its scores."""
    tensors = [name for node in model.graph.node for name in node.output]
    for name in names:
        if name not in tensors:
            raise InputError(f"{path} has no tensor '{name}'; correct [outputs] (its last tensors: {tensors[-5:]})")
    del model.graph.output[:]
    model.graph.output.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names)
