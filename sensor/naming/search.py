"""Free-text search over the stored proposals. It needs no model of pictures, and only reads the journal."""

import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sensor.config.phrases import Phrase, Phrases
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.events import Event
from sensor.core.steps import Box
from sensor.naming.records import Record, Sighted, best_scores, sightings
from sensor.naming.registry import open_space
from sensor.naming.scoring import Space
from sensor.naming.thresholds import threshold_of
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
        self._space: Space = open_space(settings)

    def rank(self, phrase: Phrase | str, only: Filter | None = None, limit: int = 10) -> list[Hit]:
        """The best proposals for a phrase, best first."""
        phrases = (_checked(phrase),)
        self._space.prepare(phrases)
        with schema.reading(self._settings.data_folder()) as database:
            seqs: list[int] = []
            estimates = [np.empty(0, np.float32)]
            for rows in embeddings.batches(database, self._space.name, only or Filter()):
                seqs += [seq for seq, _ in rows]
                estimates.append(best_scores(self._space, [record for _, record in rows], phrases, exact=False)[:, 0])
            shortlist = np.argsort(-np.concatenate(estimates), kind="stable")[: limit + SHORTLIST]
            scores = self._scores(database, phrases[0], [seqs[index] for index in shortlist])
            best = sorted(scores, key=lambda seq: (-scores[seq], -seq))[:limit]
            return [
                Hit(embeddings.event(database, seq), scores[seq], found.actor, found.boxes[0])
                for seq, record in embeddings.records(database, self._space.name, best).items()
                for found in [self._best_sighting(record, phrases)]
            ]

    def scores(self, phrase: Phrase | str, seqs: Sequence[int]) -> dict[int, float]:
        """What each `labeled` event would have given the phrase. Those with no embedding are left out."""
        with schema.reading(self._settings.data_folder()) as database:
            return self._scores(database, _checked(phrase), seqs)

    def threshold(self, phrase: Phrase | str) -> float:
        """The score from which the phrase would be an `action`."""
        return threshold_of(_checked(phrase), self._settings)

    def check_space(self) -> None:
        """Refuses a journal whose proposals were named with other models, where every search would be empty."""
        with schema.reading(self._settings.data_folder()) as database:
            if embeddings.newest_space(database) and not embeddings.newest_space(database, self._space.name):
                raise _named_otherwise(self._settings)

    def _best_sighting(self, packed: bytes, phrases: Phrases) -> Sighted:
        found = sightings(self._space, Record.unpacked(packed, self._space.view_bytes), phrases)
        return max(found, key=lambda sighting: sighting.scores[0])

    def _scores(self, database: sqlite3.Connection, phrase: Phrase, seqs: Sequence[int]) -> dict[int, float]:
        scores: dict[int, float] = {}
        for first in range(0, len(seqs), embeddings.BATCH):
            batch = seqs[first : first + embeddings.BATCH]
            if stored := embeddings.records(database, self._space.name, batch):
                column = best_scores(self._space, list(stored.values()), (phrase,))[:, 0]
                scores.update(zip(stored, column.tolist(), strict=True))
        return scores


def stored_labeler(settings: Settings, wanted: str | None = None) -> str | None:
    """The `wanted` one, or else the one that named the newest proposal. None if no proposal is stored."""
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
