"""Ranks stored proposals for a phrase, or by likeness. It needs no model of pictures, and only reads the journal."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensor.config.phrases import Phrase
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.events import Event
from sensor.core.steps import Box, Vector
from sensor.naming import records
from sensor.naming.likeness import Likeness
from sensor.naming.observations import Observations
from sensor.naming.records import Owners
from sensor.naming.registry import decider_for, labeler_of, threshold_of
from sensor.storage import embeddings, schema
from sensor.storage.embeddings import Filter

SHORTLIST = 500  # beyond the limit; these get their exact scores
SHORTLISTED_PER_ACTOR = 8  # proposals; someone who stays all day would otherwise fill the shortlist

__all__ = ["Filter", "Hit", "Search", "stored_labeler"]

Evidence = Callable[[Observations, Owners, bool], Vector]  # a score for each row; a rough one if the flag is set


class Hit(NamedTuple):
    event: Event  # as it was published
    score: float  # what the phrase would have had for that actor or the whole view; or else their likeness
    actor: str | None = None  # None if the whole view matched
    box: Box | None = None


class _Matches(NamedTuple):
    """The best row of each subject of each proposal, as columns."""

    seqs: NDArray[np.int64]
    scores: Vector
    actors: NDArray[np.bytes_]  # empty for the whole view
    counted_as: NDArray[np.bytes_]  # the whole view counts as one of the proposal's actors, if it has any


class Search:
    """Keep one for many searches; any thread may use it. A new phrase loads the text model for a second or two."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._scorer = labeler_of(settings).open_scorer(settings)

    def rank(self, phrase: Phrase | str, only: Filter | None = None, limit: int = 10, every: bool = False) -> list[Hit]:
        """Returns the best proposals for a phrase, best first. Each actor comes once, unless `every` is set."""
        with schema.reading(self._settings.data_folder()) as database:
            return self._ranked(database, self._evidence(phrase), only, limit, every)

    def like(self, name: str, only: Filter | None = None, limit: int = 10, every: bool = False) -> list[Hit]:
        """Returns the other proposals that look most like an alert, actor, proposal or episode, as `rank` does."""
        with schema.reading(self._settings.data_folder()) as database:
            likeness = Likeness(database, self._scorer, name)
            return self._ranked(database, lambda rows, *_: likeness.scores(rows), only, limit, every, likeness)

    def scores(self, phrase: Phrase | str, seqs: Sequence[int]) -> dict[int, float]:
        """Returns the score that each `labeled` event would have given the phrase, if it has a record."""
        with schema.reading(self._settings.data_folder()) as database:
            best = _best(self._matches(self._batches(database, seqs), self._evidence(phrase)), len(seqs), None)
        return dict(zip(best.seqs.tolist(), best.scores.tolist(), strict=True))

    def threshold(self, phrase: Phrase | str) -> float:
        """Returns the score from which the phrase would be an `action`."""
        return threshold_of(_checked(phrase), self._settings)

    def check_space(self) -> None:
        """Refuses a journal whose proposals were named with other models, where every search would be empty."""
        with schema.reading(self._settings.data_folder()) as database:
            if embeddings.newest_space(database) and not embeddings.newest_space(database, self._scorer.name):
                raise _named_otherwise(self._settings)

    def _ranked(
        self,
        database: sqlite3.Connection,
        evidence: Evidence,
        only: Filter | None,
        limit: int,
        every: bool,
        likeness: Likeness | None = None,
    ) -> list[Hit]:
        """All proposals are scored roughly, and a shortlist exactly."""
        rough = self._matches(embeddings.batches(database, self._scorer.name, only or Filter()), evidence, True)
        tries = 1 if every else SHORTLISTED_PER_ACTOR
        shortlist = _best(_others(rough, likeness), tries * limit + SHORTLIST, None if every else tries)
        exact = self._matches(self._batches(database, shortlist.seqs.tolist()), evidence)
        best = _best(_others(exact, likeness), limit, None if every else 1)
        return [
            Hit(embeddings.event(database, seq), score, actor.decode() or None, self._box(record, actor, evidence))
            for seq, score, actor, _ in zip(*(column.tolist() for column in best), strict=True)
            for record in embeddings.records(database, self._scorer.name, [seq]).values()
        ]

    def _evidence(self, phrase: Phrase | str) -> Evidence:
        decider = decider_for((_checked(phrase),), self._settings, self._scorer)

        def evidence(rows: Observations, owners: Owners, rough: bool) -> Vector:
            return decider.evidence(rows, self._scorer.score(rows, decider.phrases, rough), owners)[:, 0]

        return evidence

    def _batches(self, database: sqlite3.Connection, seqs: Sequence[int]) -> Iterator[list[tuple[int, bytes]]]:
        for first in range(0, len(seqs), embeddings.BATCH):
            if stored := embeddings.records(database, self._scorer.name, seqs[first : first + embeddings.BATCH]):
                yield list(stored.items())

    def _matches(self, batches: Iterable[list[tuple[int, bytes]]], evidence: Evidence, rough: bool = False) -> _Matches:
        parts = [_Matches(np.empty(0, np.int64), np.empty(0, np.float32), np.empty(0, "S16"), np.empty(0, "S16"))]
        for batch in batches:
            rows, owners = records.unpack([record for _, record in batch], self._scorer.dtype)
            actors = rows["actor"].copy()
            firsts = np.flatnonzero(np.append(True, (actors[1:] != actors[:-1]) | (owners[1:] != owners[:-1])))
            scores = np.maximum.reduceat(evidence(rows, owners, rough), firsts)
            actors, owners, someone = actors[firsts], owners[firsts], np.zeros(len(batch), "S16")
            viewed = actors == b""
            someone[owners[~viewed]] = actors[~viewed]
            seqs = np.array([seq for seq, _ in batch])[owners]
            parts.append(_Matches(seqs, scores, actors, np.where(viewed, someone[owners], actors)))
        return _Matches(*map(np.concatenate, zip(*parts, strict=True)))

    def _box(self, record: bytes, actor: bytes, evidence: Evidence) -> Box | None:
        """Returns where a subject was when it matched best."""
        rows, owners = records.unpack([record], self._scorer.dtype)
        row = np.where(rows["actor"] == actor, evidence(rows, owners, False), -1).argmax()
        x0, y0, x1, y1 = rows["box"][row].astype(float).round(3).tolist()
        return None if np.isnan(x0) else (x0, y0, x1, y1)


def _chosen(matches: _Matches, which: NDArray[Any]) -> _Matches:
    return _Matches(*(column[which] for column in matches))


def _others(matches: _Matches, likeness: Likeness | None) -> _Matches:
    """Leaves out what the search was started from."""
    return _chosen(matches, ~likeness.is_own(matches.seqs, matches.counted_as)) if likeness else matches


def _best(matches: _Matches, count: int, per_actor: int | None) -> _Matches:
    """Returns the best matches, each of another proposal and at most `per_actor` of one actor. The newest win ties."""
    taken: dict[int, int] = {}  # by seq
    counts: Counter[bytes] = Counter()
    for index in np.lexsort((-matches.seqs, -matches.scores)):
        if len(taken) == count:
            break
        seq, actor = matches.seqs[index], matches.counted_as[index]
        if seq not in taken and not (actor and counts[actor] == per_actor):
            taken[seq] = index
            counts[actor] += 1
    return _chosen(matches, np.array(list(taken.values()), np.intp))


def stored_labeler(settings: Settings, wanted: str | None = None) -> str | None:
    """Returns the `wanted` labeler, or else the one that named the newest proposal. It is None if none is stored."""
    with schema.reading(settings.data_folder()) as database:
        newest = embeddings.newest_space(database)
        if newest and wanted and not embeddings.newest_space(database, f"{wanted}/"):
            raise _named_otherwise(settings)
    return newest and (wanted or newest.partition("/")[0])


def _named_otherwise(settings: Settings) -> InputError:
    return InputError(
        f"the proposals in {settings.data_folder()} were named with another labeler or classifier; "
        "give the --config or --labeler that they were stored with"
    )


def _checked(phrase: Phrase | str) -> Phrase:
    return phrase if isinstance(phrase, Phrase) else Phrase.checked({"name": phrase}, "the search text")
