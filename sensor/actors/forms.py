"""Reads the outputs of the common families of detectors into one form. docs/models.md lists them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sensor.core.errors import InputError
from sensor.core.steps import Vector
from sensor.inference.cards import Card

# DETR's classes compete with "nothing", which it was trained to undervalue, so its scores run high.
# One trained with a sigmoid for each class seldom passes 0.9. These pairs were fitted on YOLOX-Nano and DETR:
# on the same pictures, about as many detections reach each one, and as many of them are right.
SIGMOID_SCORES, AS_SOFTMAX = (0, 0.12, 0.3, 0.46, 0.58, 0.68, 0.78, 1), (0, 0.3, 0.7, 0.88, 0.95, 0.98, 0.99, 1)
LEAST_SIGMOID = 0.05  # nearly all of the thousands of rows score less, and are dropped early
# COCO's 80 classes have ids from 1 to 90, with gaps. The DETR family has a column for every id.
COCO_IDS = np.setdiff1d(np.arange(1, 91), (12, 26, 29, 30, 45, 66, 68, 69, 71, 83))
LARGEST_FRACTION = 2.0  # boxes with no larger number are in fractions of the input, and others in pixels
SURELY_CORNERS = 50  # rows; if so many have x0 < x1 and y0 < y1, they are no centres and sizes
YOLOX_STRIDES = (8, 16, 32), (8, 16, 32, 64)


class Candidates(NamedTuple):
    boxes: Vector  # x0, y0, x1, y1 as fractions of the model's input
    scores: Vector  # for each class
    exclusive: bool = False  # the classes share one probability, so their scores can be added


def read(card: Card, classes: int, outputs: list[Vector]) -> Candidates:
    """`outputs` are one picture's, in the order of the card."""
    found = _detr(classes, *outputs) if card.outputs.form == "detr" else _yolo(card, classes, *outputs)
    if found is None:
        shapes = " and ".join(" × ".join(map(str, output.shape)) for output in outputs)
        raise InputError(
            f"the detector gives {shapes}, which is not the {card.outputs.form} form for {classes} classes; "
            "correct [outputs] or classes_file in its card"
        )
    if found.exclusive:
        return found
    likely = found.scores.max(axis=1) >= LEAST_SIGMOID
    return Candidates(
        found.boxes[likely], np.interp(found.scores[likely], SIGMOID_SCORES, AS_SOFTMAX).astype(np.float32)
    )


def check(card: Card, classes: int, outputs: list[Vector]) -> None:
    """Refuses a card by which the model would be misread. `outputs` are those of an empty picture."""
    table, found = outputs[0], read(card, classes, outputs)
    # Training keeps a softmax's logits around 0, so the best is positive. Sigmoids that see nothing are all negative.
    if found.exclusive and np.median(table.max(axis=1)) < -1:
        raise InputError(
            f"the detector gives {table.shape[1]} sigmoid scores, as RF-DETR does, but {card.classes_file} names "
            f"{classes} classes; add a line 'unused' there: first if the class ids began at 1 in training, else last"
        )
    if card.outputs.form == "yolo" and _grid_of(card, classes, table) is not None and min(card.input.std) == 255:
        raise InputError(
            "the detector is a YOLOX, which sees nothing in pixels that are divided by 255; "
            'take std out of [input] in its card, and set channels = "bgr"'
        )


def _detr(classes: int, logits: Vector, boxes: Vector) -> Candidates | None:
    if logits.ndim != 2 or boxes.shape != (len(logits), 4):
        return None
    columns = COCO_IDS if classes == len(COCO_IDS) and logits.shape[1] > COCO_IDS[-1] else np.arange(classes)
    if logits.shape[1] == columns[-1] + 1:
        return Candidates(_corners(boxes), (1 + np.tanh(logits[:, columns] / 2)) / 2)
    if logits.shape[1] == columns[-1] + 2:  # a softmax, whose last column is "nothing"
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return Candidates(_corners(boxes), odds[:, columns] / odds.sum(axis=1, keepdims=True), exclusive=True)
    return None


def _yolo(card: Card, classes: int, table: Vector) -> Candidates | None:
    sides = np.tile(np.array([card.input.width or card.input.size, card.input.size], np.float32), 2)

    def fractions(boxes: Vector) -> Vector:
        return boxes / sides if _in_pixels(boxes) else boxes

    if table.ndim != 2:
        return None
    # A row for each detection: box, score, class. Rows without a score are padding.
    # With one or two classes, other forms are as wide, but end in a class's score, which is no whole number.
    if table.shape[1] == 6 and np.isin((rows := table[table[:, 4] > 0])[:, 5], range(classes)).all():
        boxes = rows[:, :4]
        are_corners = _in_pixels(boxes) or (len(boxes) >= SURELY_CORNERS and (boxes[:, :2] < boxes[:, 2:]).all())
        scores = (rows[:, 5:] == np.arange(classes)) * rows[:, 4:5]
        return Candidates(fractions(boxes) if are_corners else _corners(boxes), scores)
    if table.shape[1] == 5 + classes:  # a row for each box, with a score for there being anything
        boxes, likely = table[:, :4], table[:, 4] >= LEAST_SIGMOID
        if (grid := _grid_of(card, classes, table)) is not None:
            boxes = np.hstack([boxes[:, :2] + grid[:, :2], np.exp(boxes[:, 2:].clip(max=10))]) * grid[:, 2:]
        return Candidates(_corners(fractions(boxes)[likely]), table[likely, 5:] * table[likely, 4:5])
    if len(table) == 4 + classes:  # a column for each box
        return Candidates(_corners(fractions(table[:4].T)), table[4:].T)
    # The same in rows. In pixels, this is more likely the form with 5 + C, and one name too many.
    if (
        table.shape[1] == 4 + classes
        and table[:, :4].any()
        and table[:, :4].min() >= 0
        and not _in_pixels(table[:, :4])
    ):
        return Candidates(_corners(table[:, :4]), table[:, 4:])
    return None


def _in_pixels(boxes: Vector) -> bool:
    return bool(boxes.max(initial=0) > LARGEST_FRACTION)


def _grid_of(card: Card, classes: int, table: Vector) -> Vector | None:
    """Each row's column, line and stride, if the rows are YOLOX's: offsets from a cell, and logarithms of sizes."""
    height, width = card.input.size, card.input.width or card.input.size
    for strides in YOLOX_STRIDES:
        grid = _cells(height, width, strides)
        # Centres that the model has decoded itself reach across the input, and offsets only a few cells far.
        if table.shape == (len(grid), 5 + classes) and table[:, :2].max() < max(height, width) / 4:
            return grid
    return None


@lru_cache
def _cells(height: int, width: int, strides: tuple[int, ...]) -> Vector:
    cells = [(x, y, stride) for stride in strides for y in range(height // stride) for x in range(width // stride)]
    return np.array(cells, np.float32)


def _corners(boxes: Vector) -> Vector:
    """From centres and sizes."""
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])
