"""Decides whether pictures are near twins of marked ones: the same sight, in the same place of the camera's view.

The distance of two pictures is 1 less the cosine of their embeddings, plus a share for how far their boxes are apart.
`python -m benchmarks.teaching pairs` shows what the limits do. They keep below the nearest two different falls there,
since a missed fall costs far more than a repeated false alarm.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensor.actors.cues import Cues
from sensor.core.steps import Vector
from sensor.naming.odds import odds_of

PLACE_WEIGHT = 0.25  # the distance between boxes that only touch
UNKNOWN_PLACE = 0.025  # the distance that stands in where a mark has no box

SAME_PICTURE = 0.07  # a picture of an actor that is so near is a twin by itself
# No two pictures catch a fall at the same moment, so a further one is a twin too if its neighbours are near.
SIMILAR_PICTURE = 0.18
SAME_COURSE = 0.12  # the mean distance of those, in which each counts as SAME_PICTURE at least
COURSE_PICTURES = 5  # on each side of a picture, that belong to its course
SAME_VIEW = 0.05  # the mean distance of a whole view's pictures, which are mostly the room and so differ less

# Where both namings are too faint for the default threshold, a passer-by beside the marked one is near enough.
# That is never so for someone who has gone down or lies flat, however faint the naming.
UPRIGHT_PLUNGE, UPRIGHT_WIDTH = 0.3, 0.8  # in the actor's heights
CLEAR_SCORE, FAINT_SCORE = 0.3, 0.1
FAINT_ALLOWANCE = 0.3  # taken off an actor's distance at FAINT_SCORE, and nothing at CLEAR_SCORE

CLEARER = 12.0  # a naming with so many times the odds of the marked one is no twin
CERTAIN_SCORE = 0.95  # above which odds differ by chance


class Sample(NamedTuple):
    """The pictures of one naming."""

    vectors: Vector  # of unit length
    boxes: Vector  # one for each picture of an actor; for the whole view, any number
    scores: Vector  # of each picture
    lags: Vector | None = None  # pictures × pictures: by how many the second is later; infinite between two actors
    upright: NDArray[np.bool_] | None = None  # of each picture

    @classmethod
    def of_actors(cls, pictures: NDArray[Any], vectors: Vector, scores: Vector) -> "Sample":
        numbers, movement = pictures["number"].astype(np.int64), Cues(*pictures["cues"].T)
        same = (pictures["actor"][:, None] == pictures["actor"]) & (pictures["type"][:, None] == pictures["type"])
        lags = np.where(same, numbers - numbers[:, None], np.inf)
        upright = np.logical_and(movement.plunge < UPRIGHT_PLUNGE, movement.width_ratio < UPRIGHT_WIDTH)
        return cls(vectors, pictures["box"].astype(np.float32), scores, lags.astype(np.float32), upright)

    @property
    def score(self) -> float:
        """The second best, since it takes two pictures to name something."""
        return float(np.sort(self.scores)[-2:][0])


class Twins:
    """Compares a naming with each of several marks apart, so that many marks do not add up to a wide one."""

    def __init__(self, marks: Sequence[Sample]) -> None:
        self._marks = marks
        self._vectors = np.concatenate([mark.vectors for mark in marks])
        self._paths = np.concatenate([_paths(mark) for mark in marks], axis=1)
        self._firsts = np.cumsum([0, *(len(mark.vectors) for mark in marks[:-1])])
        self._scores = np.array([mark.score for mark in marks])
        self._highest_odds = CLEARER * odds_of(np.array([mark.scores.max() for mark in marks]))

    def of_actors(self, pictures: Sample, leeway: float = 1.0) -> NDArray[np.bool_]:
        """Returns pictures × marks. `leeway` multiplies the limits."""
        assert pictures.lags is not None and pictures.upright is not None
        places = np.min([_apart(pictures.boxes, boxes) for boxes in self._paths], axis=0)
        apart = 1 - pictures.vectors @ self._vectors.T + PLACE_WEIGHT * places
        nearest = np.minimum.reduceat(apart, self._firsts, axis=1) / leeway
        neighbours = abs(pictures.lags) <= COURSE_PICTURES
        course = neighbours @ nearest.clip(SAME_PICTURE) / neighbours.sum(axis=1, keepdims=True)
        clarity = np.maximum(pictures.scores[:, None], self._scores)
        allowance = np.interp(clarity, (FAINT_SCORE, CLEAR_SCORE), (FAINT_ALLOWANCE, 0)) * pictures.upright[:, None]
        near = (nearest - allowance <= SAME_PICTURE) | ((nearest <= SIMILAR_PICTURE) & (course <= SAME_COURSE))
        return np.asarray(near & self._no_clearer(pictures.scores))

    def of_view(self, view: Sample, leeway: float = 1.0) -> NDArray[np.bool_]:
        """Returns 1 × marks."""
        apart = np.minimum.reduceat(1 - view.vectors @ self._vectors.T, self._firsts, axis=1).mean(axis=0)
        places = [
            PLACE_WEIGHT * _apart(view.boxes, mark.boxes).min()
            if len(view.boxes) and len(mark.boxes)
            else UNKNOWN_PLACE
            for mark in self._marks
        ]
        return np.asarray((apart + places <= leeway * SAME_VIEW) & self._no_clearer(view.scores.max(keepdims=True)))

    def _no_clearer(self, scores: Vector) -> NDArray[np.bool_]:
        return np.asarray(odds_of(np.minimum(scores, CERTAIN_SCORE))[:, None] <= self._highest_odds)


def _paths(mark: Sample) -> Vector:
    """Returns 3 × pictures × 4: each box, and where it was half-way to the picture before and after."""
    boxes = mark.boxes
    if mark.lags is None:
        return np.stack([boxes] * 3)
    back, on = (
        (boxes[is_next.argmax(axis=1)] - boxes) / 2 * is_next.any(axis=1, keepdims=True)
        for is_next in (mark.lags == -1, mark.lags == 1)
    )
    # The first and the last picture have one neighbour, and the actor is taken to have gone on evenly.
    back, on = (np.where(step.any(axis=1, keepdims=True), step, -other) for step, other in ((back, on), (on, back)))
    return np.stack([boxes, boxes + back, boxes + on])


def _apart(these: Vector, those: Vector) -> Vector:
    """Returns 1 less the overlap of each two boxes, plus the gap between them as a share of the longest side."""
    one, other = these[:, None], those[None]
    common = np.minimum(one[..., 2:], other[..., 2:]) - np.maximum(one[..., :2], other[..., :2])
    sizes, other_sizes = one[..., 2:] - one[..., :2], other[..., 2:] - other[..., :2]
    shared = common.clip(0).prod(axis=2)
    overlap = shared / (sizes.prod(axis=2) + other_sizes.prod(axis=2) - shared + 1e-9)
    gap = (-common).clip(0).max(axis=2) / (np.maximum(sizes, other_sizes).max(axis=2) + 1e-9)
    return np.asarray(1 - overlap + gap)
