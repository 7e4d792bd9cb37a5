"""A look: what a labeler saw of one actor at one moment. Evidence for a phrase adds up over an actor's looks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sensor.config.phrases import Phrases
from sensor.core.steps import Vector

if TYPE_CHECKING:
    from sensor.naming.likeness import Seen

Looks = NDArray[Any]

# Stored with proposals, so a change needs a new `records.VERSION`.
FIELDS: list[tuple[Any, ...]] = [
    ("actor", "S16"),
    ("number", "<u4"),  # among its actor's looks
    ("box", "<f2", 4),
    ("movement", "<f2", 5),
    ("kinds", "u1"),  # a bit for each kind whose phrases can be said of it
    ("in_company", "?"),
]
AGREEING_LOOKS = 2  # that must show a phrase, since one look is never enough for an alarm
REACH = 2  # looks, by which those may be apart: two of three in a row
GENERAL_SCORE = 0.95  # of "a person" for a person: the tracker has settled that
ALONE = 0.1  # of its score, that is left to a look which nothing bears out


class LookSpace(Protocol):
    """Compares phrases with looks."""

    dtype: np.dtype[Any]  # FIELDS, and what the labeler saw

    def scores(self, looks: Looks, phrases: Phrases) -> Vector:
        """Looks × phrases, from 0 to 1."""

    def estimates(self, looks: Looks, phrases: Phrases) -> Vector:
        """Far quicker, and in nearly the same order."""

    def seen(self, looks: Looks) -> "Seen | None":
        """For comparing them with others. None from a labeler that cannot."""

    def down_phrases(self, phrases: Phrases) -> frozenset[str]:
        """Returns the names of the phrases that say that someone falls or lies, such as "collapsing" or "sleeping"."""


def joined(looks: Sequence[Looks]) -> Looks:
    return np.frombuffer(b"".join(look.tobytes() for look in looks), looks[0].dtype)


def evidence(looks: Looks, scores: Vector) -> Vector:
    """For each look, what it and one of its actor's two before agree on. Each actor's lie together, in order."""
    agreed = ALONE * scores
    for back in range(1, REACH + 1):
        same = looks["actor"][back:] == looks["actor"][:-back]
        near = same & (looks["number"][back:] - looks["number"][:-back] <= REACH)
        agreed[back:] = np.maximum(agreed[back:], near[:, None] * np.minimum(scores[back:], scores[:-back]))
    return np.asarray(agreed, np.float32)


def allowed(looks: Looks, kinds: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Looks × phrases, from phrases × kinds."""
    return np.asarray(looks["kinds"][:, None] & (kinds @ (1 << np.arange(kinds.shape[1]))) > 0)
