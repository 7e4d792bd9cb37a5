"""Free-text search over the stored proposals. It needs no model of pictures, and only reads the journal."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sensor.config.phrases import Phrase
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.events import Event
from sensor.core.steps import Box, Vector
from sensor.naming import records
from sensor.naming.decider import Decider, Verdict
from sensor.naming.registry import decider_for, labeler_of, threshold_of
from sensor.storage import embeddings, schema
from sensor.storage.embeddings import Filter

SHORTLIST = 500  # beyond the limit; these get their exact scores

__all__ = ["Filter", "Hit", "Search", "stored_labeler"]


class Hit(NamedTuple):
    event: Event  # as it was published
    score: float  # what the phrase would have had in its `labels`
    actor: str | None = None  # who shows it best, unless the whole view does
    box: Box | None = None


class Search:
    """Keep one for many searches; any thread may use it. A new phrase loads the text model for a second or two."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._scorer = labeler_of(settings).open_scorer(settings)

    def rank(self, phrase: Phrase | str, only: Filter | None = None, limit: int = 10) -> list[Hit]:
        """Returns the best proposals for a phrase, best first. All are scored roughly, and a shortlist exactly."""
        decider = self._decider(phrase)
        with schema.reading(self._settings.data_folder()) as database:
            seqs: list[int] = []
            estimates = [np.empty(0, np.float32)]
            for rows in embeddings.batches(database, self._scorer.name, only or Filter()):
                seqs += [seq for seq, _ in rows]
                estimates.append(self._best_scores([record for _, record in rows], decider, rough=True))
            shortlist = np.argsort(np.concatenate(estimates), kind="stable")[
                -limit - SHORTLIST :
            ]  # the newest win ties
            scores = self._scores(database, decider, [seqs[index] for index in shortlist])
            best = sorted(scores, key=lambda seq: (-scores[seq], -seq))[:limit]
            return [
                Hit(embeddings.event(database, seq), scores[seq], found.actor, found.boxes[0])
                for seq, record in embeddings.records(database, self._scorer.name, best).items()
                for found in [self._best_verdict(record, decider)]
            ]

    def scores(self, phrase: Phrase | str, seqs: Sequence[int]) -> dict[int, float]:
        """Returns the score that each `labeled` event would have given the phrase, if it has a record."""
        with schema.reading(self._settings.data_folder()) as database:
            return self._scores(database, self._decider(phrase), seqs)

    def threshold(self, phrase: Phrase | str) -> float:
        """Returns the score from which the phrase would be an `action`."""
        return threshold_of(_checked(phrase), self._settings)

    def check_space(self) -> None:
        """Refuses a journal whose proposals were named with other models, where every search would be empty."""
        with schema.reading(self._settings.data_folder()) as database:
            if embeddings.newest_space(database) and not embeddings.newest_space(database, self._scorer.name):
                raise _named_otherwise(self._settings)

    def _decider(self, phrase: Phrase | str) -> Decider:
        return decider_for((_checked(phrase),), self._settings, self._scorer)

    def _best_verdict(self, packed: bytes, decider: Decider) -> Verdict:
        record = records.unpack([packed], self._scorer.dtype)[0]
        verdicts = decider.summarize(record, self._scorer.score(record, decider.phrases))
        return max(verdicts, key=lambda verdict: verdict.scores[0])

    def _best_scores(self, packed: Sequence[bytes], decider: Decider, rough: bool = False) -> Vector:
        """Returns the score of the decider's one phrase in each record."""
        rows, owners = records.unpack(packed, self._scorer.dtype)
        best = np.zeros(len(packed), np.float32)
        np.maximum.at(
            best, owners, decider.evidence(rows, self._scorer.score(rows, decider.phrases, rough), owners)[:, 0]
        )
        return best

    def _scores(self, database: sqlite3.Connection, decider: Decider, seqs: Sequence[int]) -> dict[int, float]:
        scores: dict[int, float] = {}
        for first in range(0, len(seqs), embeddings.BATCH):
            batch = seqs[first : first + embeddings.BATCH]
            if stored := embeddings.records(database, self._scorer.name, batch):
                column = self._best_scores(list(stored.values()), decider)
                scores.update(zip(stored, column.tolist(), strict=True))
        return scores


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
