"""Scores a picture by its likeness to a phrase's examples."""

import functools
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from sensor.config.phrases import Phrases
from sensor.core.steps import Vector
from sensor.naming.likeness import Likeness

# A picture passes at a likeness between that of strangers and that of the examples among themselves.
BASE_LIKENESS = 0.33  # the likeness that is needed in any case
SHARE_OF_OWN = 0.55  # of the examples' own likeness, that is added to it
USUAL_OWN = 0.85  # for a single example
LIKENESS_SCALE = 0.04  # of likeness, that multiplies the odds by e
PASSING_ODDS = 0.3 / 0.7  # those of the default threshold

Part = Literal["actor", "view"]


class Example(NamedTuple):
    """Rows of embedded pictures. One of the two may have none."""

    actor: Vector
    view: Vector


class Examples:
    def __init__(self, likeness: Likeness, read: Callable[[str], Example]) -> None:
        self._likeness, self._read = likeness, read
        self._pattern = functools.lru_cache(maxsize=512)(self._learn)

    def prepare(self, phrases: Phrases) -> None:
        for phrase in phrases:
            if phrase.examples:
                self._pattern(phrase.examples, "view")

    def raised(self, scores: Vector, vectors: Callable[[], Vector], phrases: Phrases, part: Part) -> Vector:
        """Pictures × phrases: the better of a phrase's words and its examples."""
        if not (taught := [index for index, phrase in enumerate(phrases) if phrase.examples]):
            return scores
        senses, scores = self._likeness.of(vectors()).senses, scores.copy()
        for index in taught:
            pattern, passing = self._pattern(phrases[index].examples, part)
            odds = PASSING_ODDS * np.exp((senses @ pattern - passing) / LIKENESS_SCALE)
            scores[:, index] = np.maximum(scores[:, index], odds / (1 + odds))
        return scores

    def _learn(self, names: tuple[str, ...], part: Part) -> tuple[Vector, float]:
        examples = [self._read(name) for name in names]
        other = "view" if part == "actor" else "actor"
        pictures = [getattr(each, part if len(getattr(each, part)) else other) for each in examples]
        senses = [self._likeness.of(rows).senses for rows in pictures]
        shares = np.stack([(rows**2).mean(axis=0) for rows in senses])
        own = USUAL_OWN
        if len(shares) > 1:
            rest = np.sqrt(np.maximum(shares.sum(axis=0) - shares, 0) / (len(shares) - 1))
            own = float(np.mean([(rows @ others).mean() for rows, others in zip(senses, rest, strict=True)]))
        return np.sqrt(shares.mean(axis=0)), BASE_LIKENESS + SHARE_OF_OWN * own
