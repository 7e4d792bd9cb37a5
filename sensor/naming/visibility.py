"""Judges how well a picture shows an actor, and cuts a person out of their surroundings."""

from typing import NamedTuple

import numpy as np

from sensor.actors import boxes
from sensor.actors.boxes import Corners
from sensor.actors.exposure import brightened
from sensor.core.arrays import quantile
from sensor.core.steps import Picture
from sensor.inference.pixels import resized
from sensor.naming.cues.switches import OWN_OVERLAP

MIN_PIXELS = 64  # along the longer side of its box; the head of a smaller person is a few pixels
MIN_UPPER_BODY = 1.2  # height by width, of a box that the bottom of the picture cuts; less is only a head
NEARER = 0.05  # of its height, by which the feet of someone in front are lower; with less they are side by side
MAX_COVERED = 0.2  # of its box, by that of someone nearer
MIN_HIGHLIGHTS = 60  # of 255, within its box
MIN_CHROMA = 4  # of 255, between the channels of its most coloured pixels; a camera in night mode has less

PORTRAIT_MARGIN = 1 / 16  # of a box's longer side, around it, since hats and bags stick out
GREY = 128
PORTRAIT_SIDE = 224  # pixels at most


class Visibility(NamedTuple):
    """What can be made out of an actor."""

    body: bool = False  # from the head to the waist at least
    legs: bool = False
    colours: bool = False


def visibility_of(picture: Picture, box: Corners, people: list[Corners]) -> Visibility:
    """Takes an actor's box, and those of all the people in the picture."""
    pixels, (*cut, cut_below) = picture[_area(picture, box)], boxes.cut_sides(box).tolist()
    height, width = pixels.shape[:2]
    if (
        any(cut)
        or not pixels.size
        or max(width, height) < MIN_PIXELS
        or (cut_below and height < MIN_UPPER_BODY * width)
    ):
        return Visibility()
    step = max(width, height) // MIN_PIXELS
    pixels, nearer = pixels[::step, ::step], _nearer(box, people)
    if (boxes.inside(box, nearer) > MAX_COVERED).any() or quantile(pixels, 0.9) < MIN_HIGHLIGHTS:
        return Visibility()
    return Visibility(True, not cut_below, quantile(np.abs(np.diff(pixels.astype(np.int16))), 0.99) >= MIN_CHROMA)


def portrait_of(picture: Picture, box: Corners, people: list[Corners], gain: float) -> Picture:
    """Returns an actor alone on a grey square. A model says that there is a red jacket, but not who wears it."""
    sides = np.array(picture.shape[1::-1])
    margin = PORTRAIT_MARGIN * (boxes.size(box) * sides).max() / sides
    rows, columns = _area(picture, box + np.concatenate([-margin, margin]))
    cut = brightened(picture[rows, columns].copy(), gain)
    for other in _nearer(box, people):
        cut[_area(picture, other, (columns.start, rows.start))] = GREY
    side = max(*cut.shape[:2], 1)
    portrait = np.full((side, side, 3), GREY, np.uint8)
    top, left = (side - cut.shape[0]) // 2, (side - cut.shape[1]) // 2
    portrait[top : top + cut.shape[0], left : left + cut.shape[1]] = cut
    return resized(portrait, PORTRAIT_SIDE) if side > PORTRAIT_SIDE else portrait


def _nearer(box: Corners, people: list[Corners]) -> Corners:
    """Returns the boxes of the other people who stand nearer to the camera, and so may hide the actor."""
    places = np.array(people).reshape(-1, 4)
    in_front = places[:, 3] >= min(box[3] + NEARER * boxes.size(box)[1], 1 - boxes.EDGE)
    return np.asarray(places[in_front & (boxes.overlap(box, places) < OWN_OVERLAP)])


def _area(picture: Picture, box: Corners, origin: tuple[int, int] = (0, 0)) -> tuple[slice, slice]:
    """Returns the rows and columns of a box, counted from the pixel at `origin`."""
    corners = np.rint(box.clip(0, 1) * np.tile(picture.shape[1::-1], 2)) - np.tile(origin, 2)
    x0, y0, x1, y1 = corners.clip(0).astype(int).tolist()
    return slice(y0, y1), slice(x0, x1)
