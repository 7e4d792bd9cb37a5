"""What the labelers' scores have in common."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from sensor.config.phrases import Phrases
from sensor.core.steps import Vector
from sensor.naming.looks import LookSpace

if TYPE_CHECKING:
    from sensor.naming.likeness import Seen


class Space(Protocol):
    """Compares phrases with what a labeler stored of proposals. It needs no model of pictures."""

    name: str  # as stored with each embedding
    view_bytes: int  # the size of its record of a whole view

    @property
    def looks(self) -> LookSpace: ...

    def needs_a_person(self, phrases: Phrases) -> NDArray[np.bool_]: ...

    def prepare(self, phrases: Phrases) -> object:
        """Does the slow work ahead of time, and refuses a phrase that it cannot understand."""

    def scores(self, records: Sequence[bytes], phrases: Phrases) -> Vector:
        """Records of whole views × phrases, from 0 to 1. No score depends on the other phrases."""

    def estimates(self, records: Sequence[bytes], phrases: Phrases) -> Vector:
        """Far quicker, and in nearly the same order."""

    def seen(self, record: bytes) -> "Seen | None":
        """Its pictures, for comparing them with others. None from a labeler that cannot."""


def log_sum_exp(logits: Vector, axis: int) -> Vector:
    top = logits.max(axis=axis, keepdims=True)
    return np.asarray(np.log(np.exp(logits - top).sum(axis=axis)) + top.squeeze(axis), np.float32)


def share(own: Vector, others: Vector) -> Vector:
    """Of the two logits' total."""
    return np.asarray(np.exp(own - np.logaddexp(own, others)), np.float32)


def odds_of(scores: Vector) -> Vector:
    return np.asarray(scores / np.maximum(1 - scores, 1e-6), np.float32)
