"""The parts of a camera's picture that count, those that do not, and the lines in it."""

import math
from itertools import pairwise
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

MAX_POLYGONS = 32
MAX_POINTS = 256
MAX_NAME_LENGTH = 64
MIN_AREA, MIN_LENGTH = 1e-5, 0.005  # in fractions of the picture; less is a slip of the hand

Point = tuple[float, float]  # x and y as fractions of the picture, from its top left corner


def _points(value: Any) -> Any:
    if not isinstance(value, list | tuple) or not all(isinstance(p, list | tuple) and len(p) == 2 for p in value):
        raise ValueError("a polygon is a list of [x, y] points, such as [[0, 0], [0.5, 0], [0.5, 1]]")
    return value


def _check_fractions(points: tuple[Point, ...]) -> None:
    if not all(0 <= value <= 1 for point in points for value in point):
        raise ValueError("points are fractions from 0 to 1; divide pixels by the picture's width and height")


def _two_points(value: Any) -> Any:
    if not isinstance(value, list | tuple) or [isinstance(p, list | tuple) and len(p) for p in value] != [2, 2]:
        raise ValueError("a line is two [x, y] points, such as [[0.2, 0.9], [0.6, 0.7]]")
    return value


def _checked_line(points: tuple[Point, Point]) -> tuple[Point, Point]:
    _check_fractions(points)
    if math.dist(*points) < MIN_LENGTH:
        raise ValueError("the line has no length; move its points apart")
    return points


def _checked_polygon(points: tuple[Point, ...]) -> tuple[Point, ...]:
    if not 3 <= len(points) <= MAX_POINTS:
        raise ValueError(f"a polygon has 3 to {MAX_POINTS} points, and this one has {len(points)}")
    _check_fractions(points)
    (x, y), sides = points[0], pairwise(points[1:])
    if sum(abs((x1 - x) * (y2 - y) - (x2 - x) * (y1 - y)) for (x1, y1), (x2, y2) in sides) / 2 < MIN_AREA:
        raise ValueError("the polygon encloses nothing; move its points apart")
    return points


def _checked_name(name: str) -> str:
    if not name.isprintable() or name != name.strip() or not 0 < len(name) <= MAX_NAME_LENGTH:
        raise ValueError(f"a name is 1 to {MAX_NAME_LENGTH} printable characters, with no space at either end")
    return name


def _described(least: int, most: int) -> WithJsonSchema:
    """Gives the API's description the limits that the functions above check."""
    point = {"type": "array", "items": {"type": "number", "minimum": 0, "maximum": 1}, "minItems": 2, "maxItems": 2}
    return WithJsonSchema({"type": "array", "items": point, "minItems": least, "maxItems": most})


Polygon = Annotated[
    tuple[Point, ...], BeforeValidator(_points), AfterValidator(_checked_polygon), _described(3, MAX_POINTS)
]
ShapeName = Annotated[str, AfterValidator(_checked_name)]
Zones = Annotated[dict[ShapeName, Polygon], Field(max_length=MAX_POLYGONS)]
Masks = Annotated[tuple[Polygon, ...], Field(max_length=MAX_POLYGONS)]
Line = Annotated[tuple[Point, Point], BeforeValidator(_two_points), AfterValidator(_checked_line), _described(2, 2)]
Lines = Annotated[dict[ShapeName, Line], Field(max_length=MAX_POLYGONS)]
