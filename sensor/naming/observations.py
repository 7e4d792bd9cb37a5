"""An observation is what an encoder saw of one subject at one time. Observations are the rows of a NumPy table.

A *series* is a run of rows that follow one subject in the order of time. Evidence adds up only within a series.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from sensor.actors.cues import Cues
from sensor.actors.kinds import Kind

Observations = NDArray[Any]
Flags = NDArray[np.bool_]

KINDS: tuple[Kind, ...] = get_args(Kind)
MAX_NUMBER_STEP = 2  # a series goes on past one observation that a record leaves out

# A scorer adds its own fields to these. They are stored with proposals, so a change needs a new `records.VERSION`.
FIELDS: list[tuple[Any, ...]] = [
    ("type", "u1"),  # a SubjectType
    ("actor", "S16"),  # empty for the whole view; a pair's observation is stored once for each of its actors
    ("number", "<u4"),  # among the observations of its subject
    ("time", "<f8"),
    ("box", "<f2", 4),  # NaN for a whole view in which nothing in particular moved
    ("cues", "<f2", len(Cues._fields)),  # the fields of `Cues`
    ("kinds", "u1"),  # a bit for each kind whose phrases can be said of it
    ("in_company", "?"),
]


class SubjectType(IntEnum):
    ACTOR = 0
    PAIR = 1
    VIEW = 2
    ZONE = 3  # it is named by its state's own examples, and is in no record


def joined(tables: Sequence[Observations]) -> Observations:
    """Joins one or more tables, several times as quickly as `np.concatenate` does with such rows."""
    return np.frombuffer(bytearray().join(table.tobytes() for table in tables), tables[0].dtype)


def of_view(observations: Observations) -> Flags:
    """Returns which rows are of the whole view."""
    return np.asarray(observations["type"] == SubjectType.VIEW)


def series_starts(observations: Observations) -> Flags:
    """Returns which rows begin a series."""
    rows, before = observations[1:], observations[:-1]
    steps = rows["number"].astype(np.int64) - before["number"]
    same = (rows["actor"] == before["actor"]) & (rows["type"] == before["type"])
    return np.append(True, ~(same & (steps > 0) & (steps <= MAX_NUMBER_STEP)))[: len(observations)]


def kind_bits(kinds: Iterable[Kind]) -> int:
    return sum(1 << KINDS.index(kind) for kind in set(kinds))


def view_kind_bits(shows_nobody: bool) -> int:
    """Returns the kinds of a whole view. Anything may be in it, except a person whom the detector would have seen."""
    return kind_bits(kind for kind in KINDS if not (shows_nobody and kind == "person"))


def allowed(observations: Observations, kinds: Flags) -> Flags:
    """Returns observations × phrases: whether the phrase can be said of that subject. `kinds` is phrases × KINDS."""
    return np.asarray(observations["kinds"][:, None] & (kinds @ (1 << np.arange(kinds.shape[1]))) > 0)
