"""Scores phrases against a proposal's embedded views, in SigLIP's space.

A phrase's score is its share of the evidence, against the background vocabulary. Background phrases that are
cases of it ("walking down a street" for "walking") count for it, and those that merely resemble it are left out.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensor.config.phrases import Phrase, Phrases
from sensor.labeling.background import KINDS, background, content_words, motion_fit
from sensor.labeling.evidence import VIEWS_PER_PROPOSAL
from sensor.labeling.scoring import log_sum_exp, share, unit
from sensor.labeling.views import Motion
from sensor.labeling.word_embedding import spaced
from sensor.resources import vocabulary
from sensor.steps import Vector

WIDTH = 768
SHARPNESS = 100.0  # from cosines to logits
# Similarities between phrases, once what all of them share is taken away.
SAME, SIMILAR, RELATED = 0.8, 0.65, 0.4
KIND_SHARPNESS = 20.0
ABSENT = -1e4  # the logit of a view that a record lacks

RECORD = np.dtype(
    [
        ("total", "<f4"),  # the background's log-sum-exp
        ("motion", "<f4", (VIEWS_PER_PROPOSAL, 2)),
        ("scale", "<f4", VIEWS_PER_PROPOSAL),
        ("views", "i1", (VIEWS_PER_PROPOSAL, WIDTH)),
    ]
)


class Sighting(NamedTuple):
    """An embedded view."""

    time: float
    vector: Vector
    motion: Motion
    close_up: bool


@dataclass(frozen=True)
class _Meaning:
    vectors: Vector  # of its wordings, then of its cases
    kind: Vector  # how much it moves like each kind
    rivals: NDArray[np.bool_]  # over the background


class ImageTextSpace:
    name = "siglip/views"
    threshold = 0.2

    def __init__(self, embed_sentences: Callable[[Sequence[str]], Vector]) -> None:
        self._embed_sentences = embed_sentences
        self._background = self._embed(list(background()))
        self._centre = self._background.mean(axis=0)
        self._topics = unit(self._background - self._centre)
        self._kinds = np.eye(len(KINDS), dtype=np.float32)[list(background().values())]
        self._words = [content_words(phrase) for phrase in background()]
        places = self._embed(vocabulary("places"))
        self.places = np.linalg.svd(places - self._centre, full_matrices=False)[2]  # orthonormal rows
        self._prepared = functools.lru_cache(maxsize=256)(self._prepare)

    def prepare(self, phrases: Phrases) -> list[_Meaning]:
        return self._prepared(phrases)

    def score(self, sightings: Sequence[Sighting], phrases: Phrases) -> Vector:
        views = np.stack([sighting.vector for sighting in sightings])[None]
        motion = np.array([[sighting.motion for sighting in sightings]])
        return np.asarray(self._scores(views, np.ones(views.shape[:2], np.float32), motion, phrases)[0])

    def record(self, sightings: Sequence[Sighting]) -> bytes:
        record = np.zeros(1, RECORD)
        for index, sighting in enumerate(sightings):
            scale = np.abs(sighting.vector).max() / 127
            record["scale"][0, index], record["motion"][0, index] = scale, sighting.motion
            record["views"][0, index] = np.rint(sighting.vector / scale)
        record["total"] = log_sum_exp(self._logits(*_opened(record), self._background, self._kinds), axis=1)
        return record.tobytes()

    def scores(self, records: Sequence[bytes], phrases: Phrases) -> Vector:
        return self._scores(*_opened(np.frombuffer(b"".join(records), RECORD)), phrases)

    def estimates(self, records: Sequence[bytes], phrases: Phrases) -> Vector:
        table = np.frombuffer(b"".join(records), RECORD)
        return np.asarray(self._own_logits(*_opened(table), phrases) - table["total"][:, None])

    def _scores(self, views: Vector, scale: Vector, motion: NDArray[Any], phrases: Phrases) -> Vector:
        logits = self._logits(views, scale, motion, self._background, self._kinds).astype(np.float64)
        top = logits.max(axis=1, keepdims=True)
        rivals = np.stack([meaning.rivals for meaning in self.prepare(phrases)], axis=1)
        return share(self._own_logits(views, scale, motion, phrases), np.log(np.exp(logits - top) @ rivals) + top)

    def _own_logits(self, views: Vector, scale: Vector, motion: NDArray[Any], phrases: Phrases) -> Vector:
        meanings = self.prepare(phrases)
        counts = [len(meaning.vectors) for meaning in meanings]
        vectors = np.concatenate([meaning.vectors for meaning in meanings])
        kinds = np.repeat([meaning.kind for meaning in meanings], counts, axis=0)
        logits = self._logits(views, scale, motion, vectors, kinds)
        return np.logaddexp.reduceat(logits, np.cumsum([0, *counts[:-1]]), axis=1)

    @staticmethod
    def _logits(views: Vector, scale: Vector, motion: NDArray[Any], vectors: Vector, kinds: Vector) -> Vector:
        """Proposals × vectors. The views' odds are summed, so the moment that shows an action best decides."""
        logits = (views.reshape(-1, views.shape[-1]) @ vectors.T) * (SHARPNESS * scale.reshape(-1, 1))
        logits += motion_fit(*motion.reshape(-1, 2).T) @ kinds.T
        logits[scale.ravel() == 0] = ABSENT
        return log_sum_exp(logits.reshape(*scale.shape, -1), axis=1)

    def _prepare(self, phrases: Phrases) -> list[_Meaning]:
        vectors = iter(self._embed([spaced(wording) for phrase in phrases for wording in phrase.wordings]))
        return [self._meaning(phrase, np.stack([next(vectors) for _ in phrase.wordings])) for phrase in phrases]

    def _meaning(self, phrase: Phrase, vectors: Vector) -> _Meaning:
        similarity = unit(vectors - self._centre) @ self._topics.T
        wordings = [content_words(spaced(wording)) for wording in phrase.wordings]
        narrower = np.array([[bool(words) and words <= other for other in self._words] for words in wordings])
        nearest = similarity.max(axis=0)
        cases = (narrower & (similarity > RELATED)).any(axis=0) | (nearest > SAME)
        weights = np.exp(KIND_SHARPNESS * (nearest - 1))
        # A phrase that is like none of them gets no help or harm from the motion.
        kind = weights @ self._kinds / (weights.sum() + np.exp(KIND_SHARPNESS * (RELATED + 0.1 - 1)))
        counted = self._background[cases & (nearest < 0.999)]  # not the wording itself again
        return _Meaning(np.concatenate([vectors, counted]), kind, ~cases & (nearest <= SIMILAR))

    def _embed(self, texts: Sequence[str]) -> Vector:
        sentences = [sentence for text in texts for sentence in (text, _caption(text))]
        return unit(self._embed_sentences(sentences).reshape(len(texts), 2, -1).mean(axis=1))


def _caption(text: str) -> str:
    first = text.split()[0]
    return f"a photo of a person {text}." if first.endswith("ing") and "thing" not in first else f"a photo of {text}."


def _opened(table: NDArray[Any]) -> tuple[Vector, Vector, NDArray[Any]]:
    return table["views"].astype(np.float32), table["scale"], table["motion"]
