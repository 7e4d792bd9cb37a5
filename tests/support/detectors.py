"""Tiny ONNX detectors in each form of output. Each really finds the one red rectangle in its input."""

import numpy as np
from onnx import TensorProto

from sensor.inference.graphs.builder import GraphBuilder

HEIGHT, WIDTH, CANDIDATES = 128, 192, 12
FORMS = "detr softmax", "detr sigmoid", "yolo rows", "yolo columns", "yolo end to end"
FORMS += "yolo grid", "yolo fractions", "yolo fractions end to end"  # YOLOX, and Ultralytics' two exports of RT-DETR

CARD = """
file = "red.onnx"
classes_file = "names.txt"

[input]
name = "images"
size = 128
width = 192
std = [255, 255, 255]

[outputs]
"""
OUTPUTS = {"detr": 'form = "detr"\nscores = "logits"\nboxes = "boxes"\n', "yolo": 'form = "yolo"\nscores = "output0"\n'}


def write_detector(folder, form, scores=None):
    """Returns its card. `scores` are what each class gets when there is a rectangle."""
    scores = scores or {"chair": 0.01, "Fox": 0.95, "car": 0.01}
    graph = GraphBuilder("red")
    found, corners, centred = _red_rectangle(graph, 255 if form == "yolo grid" else 1)
    shares, count = np.float32(list(scores.values())), len(scores)

    def table(*cells):
        """Two candidates are the rectangle, as in real models, and the others are all zeros."""
        row = graph.reshape(graph.op("Mul", graph.op("Concat", *cells, axis=1), found), 0, 1, -1)
        return graph.op("Mul", row, np.float32(np.isin(np.arange(CANDIDATES), (3, 7)))[:, None])

    def constant(*values):
        return graph.op("Mul", found, np.float32(values))

    fractions = graph.op("Div", centred, np.float32([WIDTH, HEIGHT] * 2))
    if form.startswith("detr"):
        softmax = form == "detr softmax"
        logits = np.log([*shares, 1 - shares.sum()]) if softmax else np.log(shares / (1 - shares))
        nothing = np.float32([-9] * count + [0] * softmax)
        graph.output("logits", graph.op("Add", table(constant(*logits - nothing)), nothing), CANDIDATES, len(logits))
        graph.output("boxes", table(fractions), CANDIDATES, 4)
    elif form == "yolo rows":
        rows = table(centred, constant(shares.max(), *shares / shares.max()))
        graph.output("output0", rows, CANDIDATES, 5 + count)
    elif form == "yolo grid":
        graph.output(
            "output0", _undecoded(graph, centred, constant(shares.max(), *shares / shares.max())), 504, 5 + count
        )
    elif form == "yolo fractions":
        rows = graph.op("Max", table(fractions, constant(*shares)), np.float32([1e-3]))  # sigmoids are never 0
        graph.output("output0", rows, CANDIDATES, 4 + count)
    elif form == "yolo fractions end to end":
        graph.output("output0", table(fractions, constant(shares.max(), shares.argmax())), CANDIDATES, 6)
    elif form == "yolo columns":
        columns = graph.op("Transpose", table(centred, constant(*shares)), perm=[0, 2, 1])
        graph.output("output0", columns, 4 + count, CANDIDATES)
    else:
        graph.output("output0", table(corners, constant(shares.max(), shares.argmax())), CANDIDATES, 6)
    (folder / "red.onnx").write_bytes(graph.model().SerializeToString())
    (folder / "names.txt").write_text("\r\n".join(scores) + "\r\n", encoding="utf-8-sig")
    card = CARD.replace("std = [255, 255, 255]", "") if form == "yolo grid" else CARD
    (folder / "red.toml").write_text(card + OUTPUTS[form.split()[0]])
    return folder / "red.toml"


def _undecoded(graph, centred, scores):
    """YOLOX's rows for strides 8, 16 and 32. The one for column 5 and line 3 of stride 16 is the rectangle."""
    cells = graph.op("Div", centred, np.float32([16]))
    offsets = graph.op("Sub", graph.op("Gather", cells, np.array([0, 1]), axis=1), np.float32([5, 3]))
    sizes = graph.op("Log", graph.op("Max", graph.op("Gather", cells, np.array([2, 3]), axis=1), np.float32([0.1])))
    row = graph.reshape(graph.op("Concat", offsets, sizes, scores, axis=1), 0, 1, -1)
    return graph.op("Mul", row, np.float32(np.arange(24 * 16 + 12 * 8 + 6 * 4) == 24 * 16 + 3 * 12 + 5)[:, None])


def _red_rectangle(graph, level):
    """Whether there is one, its corners, and its centre and size, in pixels."""
    redness = graph.op(
        "Conv", graph.input("images", [3, "height", "width"]), np.float32([1, -1, 0]).reshape(1, 3, 1, 1)
    )
    red = graph.op("Cast", graph.op("Greater", redness, np.float32([level / 2])), to=TensorProto.FLOAT)
    centres, sizes = [], []
    for other_axis, length in ((2, WIDTH), (3, HEIGHT)):
        shadow = graph.op("ReduceMax", red, np.array([1, other_axis]), keepdims=0)
        sizes.append(graph.op("ReduceSum", shadow, np.array([1])))
        moment = graph.op("MatMul", shadow, np.arange(length, dtype=np.float32)[:, None] + 0.5)
        centres.append(graph.op("Div", moment, graph.op("Max", sizes[-1], np.float32([1]))))
    centre, size = graph.op("Concat", *centres, axis=1), graph.op("Concat", *sizes, axis=1)
    half = graph.op("Mul", size, np.float32([0.5]))
    corners = graph.op("Concat", graph.op("Sub", centre, half), graph.op("Add", centre, half), axis=1)
    return graph.op("Min", sizes[0], np.float32([1])), corners, graph.op("Concat", centre, size, axis=1)
