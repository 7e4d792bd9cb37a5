"""What is stored of a proposal: its actors' looks, the whole view, or both. Its scores are computed from that alone.

So a later search gives exactly the score that a phrase would have had.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sensor.config.phrases import Phrases
from sensor.core.steps import Box, Vector
from sensor.naming.looks import Looks, evidence
from sensor.naming.scoring import Space, odds_of

if TYPE_CHECKING:
    from sensor.naming.lessons import Lessons

VERSION = 2
HAS_VIEW, NOBODY = 1, 2
AGREEMENT = 3.0  # by which an actor's odds grow if the whole view's equal them
VIEW_WEIGHT = 0.7  # in the mean of the two; a crop leaves out the ball, the net and the stage
SWAY = 10.0  # the most by which the whole view raises or lowers them


class Record(NamedTuple):
    view: bytes = b""  # the labeler's own record of the whole view
    nobody: bool = False  # the detector saw no person in that
    looks: bytes = b""  # each actor's together, by number

    def packed(self) -> bytes:
        return bytes([VERSION, HAS_VIEW * bool(self.view) + NOBODY * self.nobody]) + self.view + self.looks

    @classmethod
    def unpacked(cls, packed: bytes, view_bytes: int) -> "Record":
        if len(packed) == view_bytes:  # format 1 has the view alone
            return cls(packed)
        split = 2 + (view_bytes if packed[1] & HAS_VIEW else 0)
        return cls(packed[2:split], bool(packed[1] & NOBODY), packed[split:])


class Sighted(NamedTuple):
    """The scores of one actor, or of the whole view, and where each was best."""

    actor: str | None
    scores: Vector
    boxes: Sequence[Box | None]
    untaught: Vector  # the scores before marks withheld any


def by_actor(space: Space, looks: Looks, phrases: Phrases, lessons: "Lessons | None") -> list[Sighted]:
    if not len(looks):
        return []
    scores, found = space.looks.scores(looks, phrases), []
    untaught = evidence(looks, scores)
    agreed = evidence(looks, lessons.of_looks(scores, looks, phrases)) if lessons else untaught
    for actor in dict.fromkeys(looks["actor"].tolist()):  # ids are random, and must not settle a tie
        own = looks["actor"] == actor
        best = (agreed + 1e-3 * untaught)[own].argmax(axis=0)
        boxes = [tuple(box) for box in looks["box"][own].astype(float).round(3)[best].tolist()]
        found.append(Sighted(actor.decode(), agreed[own].max(axis=0), boxes, untaught[own].max(axis=0)))
    return found


def for_the_view(space: Space, scores: Vector, nobody: bool, phrases: Phrases) -> Vector:
    """What a person does needs a person."""
    return np.asarray(scores * ~space.needs_a_person(phrases), np.float32) if nobody else scores


def sightings(
    space: Space, record: Record, phrases: Phrases, box: Box | None = None, lessons: "Lessons | None" = None
) -> list[Sighted]:
    found = by_actor(space, np.frombuffer(record.looks, space.looks.dtype), phrases, lessons)
    if record.view:
        whole = for_the_view(space, space.scores([record.view], phrases)[0], record.nobody, phrases)
        kept = lessons.of_view(whole, record.view, box, phrases) if lessons else whole
        found = [
            each._replace(scores=_in_view(each.scores, whole), untaught=_in_view(each.untaught, whole))
            for each in found
        ]
        found.append(Sighted(None, kept, [box] * len(phrases), whole))
    return found


def best_scores(space: Space, packed: Sequence[bytes], phrases: Phrases, exact: bool = True) -> Vector:
    """Records × phrases."""
    records = [Record.unpacked(each, space.view_bytes) for each in packed]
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
    own, whole = odds_of(actor), odds_of(view)
    odds = np.clip(AGREEMENT * own ** (1 - VIEW_WEIGHT) * whole**VIEW_WEIGHT, own / SWAY, own * SWAY)
    return np.asarray(odds / (1 + odds), np.float32)
