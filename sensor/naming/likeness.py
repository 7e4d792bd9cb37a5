"""Scores observations by how much they look like a stored alert, actor, proposal or episode."""

import sqlite3

import numpy as np
from numpy.typing import NDArray

from sensor.core.arrays import unit
from sensor.core.errors import InputError
from sensor.core.steps import Vector
from sensor.naming import records
from sensor.naming.contracts import Scorer
from sensor.naming.observations import Flags, Observations
from sensor.naming.scorers.image_text import ROWS_AT_ONCE
from sensor.storage import embeddings, marking


class Likeness:
    def __init__(self, database: sqlite3.Connection, scorer: Scorer, name: str) -> None:
        """`name` is an id or its beginning. After a slash may come the id of one of its actors."""
        if (blank := scorer.vectors(np.zeros(1, scorer.dtype))) is None:
            raise InputError("this labeler cannot compare pictures; use the default labeler, or search by a phrase")
        id, _, wanted = name.partition("/")
        proposals, actors = marking.best_proposals(database, id)
        stored = embeddings.records(database, scorer.name, [each.seq for each in proposals])
        rows = records.unpack(list(stored.values()), scorer.dtype)[0]
        if choices := [wanted] if wanted else actors:
            rows = rows[np.isin(rows["actor"], [(each or "").encode(errors="replace") for each in choices])]
        if not len(rows):
            raise InputError(f"no picture of {name[:40]} is stored to compare with; if it still goes on, try later")
        ids, counts = np.unique(rows["actor"], return_counts=True)
        self._actor = ids[(counts * (ids != b"")).argmax()]  # who was observed most; empty for the whole view
        self._seqs, self._scorer, self._centre = list(stored), scorer, np.zeros_like(blank[0])
        if scorer.centre is not None:
            self._centre[: len(scorer.centre)] = scorer.centre
        self._pattern = unit(unit(self._centred(rows[rows["actor"] == self._actor])).mean(axis=0))

    def scores(self, rows: Observations) -> Vector:
        """Returns each row's cosine with the pattern, after what all pictures have in common is taken out."""
        scores = np.empty(len(rows), np.float32)
        for first in range(0, len(rows), ROWS_AT_ONCE):
            part = slice(first, first + ROWS_AT_ONCE)
            vectors = self._centred(rows[part])
            scores[part] = vectors @ self._pattern / np.sqrt(np.vecdot(vectors, vectors) + 1e-9)
        return scores.clip(0, 1)

    def is_own(self, seqs: NDArray[np.int64], actors: NDArray[np.bytes_]) -> Flags:
        """Returns which of these actors, each in the proposal of a `seq`, are what the pattern was made of."""
        return np.asarray(np.isin(seqs, self._seqs) | ((actors == self._actor) & bool(self._actor)))

    def _centred(self, rows: Observations) -> Vector:
        vectors = self._scorer.vectors(rows)
        assert vectors is not None
        return np.asarray(vectors - self._centre)
