"""What is stored of a proposal: its actors' looks, the whole view, or both. Its scores are computed from that alone.

So a later search gives exactly the score that a phrase would have had.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sensor.config.phrases import Phrases
from sensor.core.steps import Box, Vector
from sensor.naming.looks import Looks, evidence
from sensor.naming.scoring import Space

VERSION = 2
HAS_VIEW, NOBODY = 1, 2
AGREEMENT = 2.0  # by which an actor's odds grow if the whole view's equal them
VIEW_WEIGHT = 0.7  # in the mean of the two; a crop leaves out the ball, the net and the stage
SWAY = 10.0  # the most by which the whole view raises or lowers them


class Record(NamedTuple):
    view: bytes = b""  # the labeler's own record of the whole view
    nobody: bool = False  # the detector saw no person in that
    looks: bytes = b""  # sorted by actor and number

    def packed(self) -> bytes:
        return bytes([VERSION, HAS_VIEW * bool(self.view) + NOBODY * self.nobody]) + self.view + self.looks

    @classmethod
    def unpacked(cls, packed: bytes, space: Space) -> "Record":
        if len(packed) == space.view_bytes:  # format 1 has the view alone
            return cls(packed)
        split = 2 + (space.view_bytes if packed[1] & HAS_VIEW else 0)
        return cls(packed[2:split], bool(packed[1] & NOBODY), packed[split:])


class Sighted(NamedTuple):
    """The scores of one actor, or of the whole view, and where each was best."""

    actor: str | None
    scores: Vector
    boxes: Sequence[Box | None]


def by_actor(space: Space, looks: Looks, phrases: Phrases) -> list[Sighted]:
    if not len(looks):
        return []
    agreed, found = evidence(looks, space.looks.scores(looks, phrases)), []
    for actor in np.unique(looks["actor"]):
        own = looks["actor"] == actor
        boxes = looks["box"][own].astype(float).round(3)[agreed[own].argmax(axis=0)]
        found.append(Sighted(actor.decode(), agreed[own].max(axis=0), [tuple(box) for box in boxes.tolist()]))
    return found


def for_the_view(space: Space, scores: Vector, nobody: bool, phrases: Phrases) -> Vector:
    """What a person does needs a person."""
    return np.asarray(scores * ~space.needs_a_person(phrases), np.float32) if nobody else scores


def sightings(space: Space, record: Record, phrases: Phrases, box: Box | None = None) -> list[Sighted]:
    found = by_actor(space, np.frombuffer(record.looks, space.looks.dtype), phrases)
    if record.view:
        scores = for_the_view(space, space.scores([record.view], phrases)[0], record.nobody, phrases)
        found = [each._replace(scores=_in_view(each.scores, scores)) for each in found]
        found.append(Sighted(None, scores, [box] * len(phrases)))
    return found


def best_scores(space: Space, packed: Sequence[bytes], phrases: Phrases, exact: bool = True) -> Vector:
    """Records × phrases."""
    records = [Record.unpacked(each, space) for each in packed]
    best = np.zeros((len(records), len(phrases)), np.float32)
    if rows := [row for row, record in enumerate(records) if record.view]:
        best[rows] = (space.scores if exact else space.estimates)([records[row].view for row in rows], phrases)
        best[np.outer([record.nobody for record in records], space.needs_a_person(phrases))] = 0
    looks = np.frombuffer(b"".join(record.looks for record in records), space.looks.dtype).copy()
    if len(looks):
        owners = np.repeat(np.arange(len(records)), [len(record.looks) // looks.itemsize for record in records])
        scores = (space.looks.scores if exact else space.looks.estimates)(looks, phrases)
        looks["number"] += (owners % 2 << 31).astype(np.uint32)  # an actor's looks in the next record bear out nothing
        agreed, viewed = evidence(looks, scores), np.isin(owners, rows)
        agreed[viewed] = _in_view(agreed[viewed], best[owners[viewed]])
        np.maximum.at(best, owners, agreed)
    return best


def _in_view(actor: Vector, view: Vector) -> Vector:
    """In a film the setting is part of the action, so the whole view bears an actor's scores out or casts doubt."""
    own, whole = (scores / np.maximum(1 - scores, 1e-6) for scores in (actor, view))
    odds = np.clip(AGREEMENT * own ** (1 - VIEW_WEIGHT) * whole**VIEW_WEIGHT, own / SWAY, own * SWAY)
    return np.asarray(odds / (1 + odds), np.float32)
