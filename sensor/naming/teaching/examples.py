"""Scores an observation by its likeness to the examples of a phrase.

Two pictures are alike if they fit the same rivals. Their vectors are not compared directly, since those are much the
same for all that one person does in one room.
"""

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sensor.config.phrases import Phrases
from sensor.core.errors import InputError
from sensor.core.steps import Vector
from sensor.naming.observations import Observations, SubjectType
from sensor.naming.odds import score_of
from sensor.naming.surroundings import without_places

# A picture passes at a likeness between that of strangers and that of the examples among themselves.
BASE_LIKENESS = 0.33  # the likeness that is needed in any case
SHARE_OF_OWN = 0.55  # of the examples' own likeness, that is added to it
USUAL_OWN = 0.85  # for a single example
LIKENESS_SCALE = 0.04  # of likeness, that multiplies the odds by e
PASSING_ODDS = 0.3 / 0.7  # those of the default threshold


class Example(NamedTuple):
    """The vectors of one example's pictures, cut to its actor and whole. One of the two may have no rows."""

    actor: Vector
    view: Vector


class Examples:
    def __init__(self, rivals: Vector, places: Vector, read: Callable[[str], Example] | None) -> None:
        """The products of `rivals` with a picture's vector must be logits."""
        self._rivals, self._read = without_places(rivals, places), read
        self._pattern = functools.lru_cache(maxsize=512)(self._learn)

    def prepare(self, phrases: Phrases) -> None:
        for phrase in phrases:
            if phrase.examples:
                self._pattern(phrase.examples, SubjectType.VIEW)

    def raise_scores(
        self, scores: Vector, observations: Observations, vectors: Callable[[Observations], Vector], phrases: Phrases
    ) -> None:
        """Raises each of the observations × phrases to its score by examples, where that is better than by words."""
        taught = [index for index, phrase in enumerate(phrases) if phrase.examples]
        if not taught:
            return
        senses = self._senses(vectors(observations))
        for index, part in itertools.product(taught, (SubjectType.ACTOR, SubjectType.VIEW)):
            rows, (pattern, passing) = observations["type"] == part, self._pattern(phrases[index].examples, part)
            odds = PASSING_ODDS * np.exp(((senses @ pattern)[rows] - passing) / LIKENESS_SCALE)
            scores[rows, index] = np.maximum(scores[rows, index], score_of(odds.astype(np.float32)))

    def _senses(self, vectors: Vector) -> Vector:
        """Returns the roots of the rivals' shares in each picture. Their products are likenesses up to 1."""
        logits = vectors[:, : self._rivals.shape[1]] @ self._rivals.T
        logits -= logits.max(axis=1, keepdims=True)  # all in place, since a search does this for millions of pictures
        roots = np.exp(np.divide(logits, 2, out=logits), out=logits)
        return np.asarray(np.divide(roots, np.sqrt(np.einsum("ij,ij->i", roots, roots))[:, None], out=roots))

    def _learn(self, names: tuple[str, ...], part: SubjectType) -> tuple[Vector, float]:
        """Returns what the examples have in common, and the likeness to that from which a picture passes."""
        if self._read is None:
            raise InputError("this labeler cannot learn a phrase from examples; use the default labeler")
        choices = [each if part == SubjectType.ACTOR else each[::-1] for each in map(self._read, names)]
        senses = [self._senses(wanted if len(wanted) else other) for wanted, other in choices]
        shares = np.stack([(rows**2).mean(axis=0) for rows in senses])
        own = USUAL_OWN
        if len(shares) > 1:
            rest = np.sqrt(np.maximum(shares.sum(axis=0) - shares, 0) / (len(shares) - 1))
            own = float(np.mean([(rows @ others).mean() for rows, others in zip(senses, rest, strict=True)]))
        return np.sqrt(shares.mean(axis=0)), BASE_LIKENESS + SHARE_OF_OWN * own
