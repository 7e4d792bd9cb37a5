"""Scores phrases against the embedded views of a whole picture, in SigLIP's space."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensor.config.phrases import Phrases
from sensor.core.resources import vocabulary
from sensor.core.steps import Vector
from sensor.naming.evidence import VIEWS_PER_PROPOSAL
from sensor.naming.examples import Example, Examples
from sensor.naming.image_text_looks import THING_PRIOR, WIDTH, ImageTextLooks
from sensor.naming.likeness import Likeness, Seen
from sensor.naming.meanings import SHARPNESS, Meaning, Meanings
from sensor.naming.scoring import log_sum_exp, share
from sensor.naming.subjects import KINDS
from sensor.naming.view_manners import view_fit
from sensor.naming.views import Motion

VIEW_PRIOR = 6.5  # how many rivals a user's phrase weighs
# Among more views than a proposal has, some view flatters a wrong phrase too. Odds shrink by this power of the excess.
MANY_VIEWS_DOUBT = 0.35
# In a picture that fits nothing well, the least bad phrase is not the answer. So the rivals' total logit is drawn this
# far towards that of a picture which clearly shows an action.
VIEW_DOUBT = 0.2
CLEAR_LOGIT = 14.0
ABSENT = -1e4  # the logit of a view that a record lacks

# Format 1 has the same layout.
RECORD = np.dtype(
    [
        ("offsets", "<f4", VIEWS_PER_PROPOSAL),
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


class ImageTextSpace:
    name = "siglip/int8-views"
    view_bytes = RECORD.itemsize

    def __init__(self, embed_sentences: Callable[[Sequence[str]], Vector], read: Callable[[str], Example]) -> None:
        self._meanings = meanings = Meanings(embed_sentences)
        places = meanings.embed(vocabulary("places"))
        self.places = np.linalg.svd(places - meanings.centre, full_matrices=False)[2]  # orthonormal rows
        self._likeness = Likeness(meanings.rivals, self.places)
        self._examples = Examples(self._likeness, read)
        self.looks = ImageTextLooks(meanings, self._likeness, self._examples)

    def prepare(self, phrases: Phrases) -> list[Meaning]:
        self._examples.prepare(phrases)
        return self._meanings.of(phrases)

    def needs_a_person(self, phrases: Phrases) -> NDArray[np.bool_]:
        return np.array(
            [meaning.kinds.sum() == meaning.kinds[KINDS.index("person")] for meaning in self.prepare(phrases)]
        )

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
        totals = log_sum_exp(self._rival_logits(*_opened(record))[..., ~self._meanings.is_thing], axis=2)
        record["offsets"] = _weights(record["scale"]) - totals - VIEW_DOUBT * (CLEAR_LOGIT - totals)
        return record.tobytes()

    def scores(self, records: Sequence[bytes], phrases: Phrases) -> Vector:
        return self._scores(*_opened(np.frombuffer(b"".join(records), RECORD)), phrases)

    def estimates(self, records: Sequence[bytes], phrases: Phrases) -> Vector:
        table = np.frombuffer(b"".join(records), RECORD)
        views, scale, motion = _opened(table)
        scores = _pooled(self._own_logits(views, scale, motion, phrases) + table["offsets"][..., None])
        return self._with_examples(scores, views, scale, phrases)

    def seen(self, record: bytes) -> Seen:
        return self._likeness.of(vectors_in(record))

    def _scores(self, views: Vector, scale: Vector, motion: NDArray[Any], phrases: Phrases) -> Vector:
        meanings = self.prepare(phrases)
        logits = self._rival_logits(views, scale, motion).astype(np.float64)
        top = logits.max(axis=2, keepdims=True)
        rivals = np.log(np.exp(logits - top) @ np.stack([meaning.against for meaning in meanings], axis=1)) + top
        rivals += VIEW_DOUBT * (CLEAR_LOGIT - rivals) * [not meaning.describes for meaning in meanings]
        rivals += MANY_VIEWS_DOUBT * np.log(max(1, scale.shape[1] / VIEWS_PER_PROPOSAL))
        scores = _pooled(self._own_logits(views, scale, motion, phrases) - rivals + _weights(scale)[..., None])
        return self._with_examples(scores, views, scale, phrases)

    def _with_examples(self, scores: Vector, views: Vector, scale: Vector, phrases: Phrases) -> Vector:
        """By examples, a record has the mean score of its pictures."""
        if not any(phrase.examples for phrase in phrases):
            return scores
        none, vectors = np.zeros((scale.size, len(phrases)), np.float32), (views * scale[..., None]).reshape(-1, WIDTH)
        each = self._examples.raised(none, lambda: vectors, phrases, "view").reshape(*scale.shape, -1)
        return np.asarray(np.maximum(scores, (each * np.exp(_weights(scale))[..., None]).sum(axis=1)))

    def _own_logits(self, views: Vector, scale: Vector, motion: NDArray[Any], phrases: Phrases) -> Vector:
        """Proposals × views × phrases."""
        meanings = self.prepare(phrases)
        counts = [len(meaning.vectors) for meaning in meanings]
        vectors = np.concatenate([meaning.vectors for meaning in meanings])
        manners = np.repeat([meaning.manner for meaning in meanings], counts, axis=0)
        logits = self._logits(views, scale, motion, vectors, manners)
        logits += np.concatenate([meaning.weights for meaning in meanings])
        priors = np.log([THING_PRIOR if meaning.describes else VIEW_PRIOR for meaning in meanings], dtype=np.float32)
        return np.asarray(np.logaddexp.reduceat(logits, np.cumsum([0, *counts[:-1]]), axis=2) + priors)

    @staticmethod
    def _logits(views: Vector, scale: Vector, motion: NDArray[Any], vectors: Vector, manners: Vector) -> Vector:
        """Proposals × views × vectors."""
        logits = (views.reshape(-1, views.shape[-1]) @ vectors.T) * (SHARPNESS * scale.reshape(-1, 1))
        logits += view_fit(*motion.reshape(-1, 2).T) @ manners.T
        return np.asarray(logits.reshape(*scale.shape, -1))

    def _rival_logits(self, views: Vector, scale: Vector, motion: NDArray[Any]) -> Vector:
        return self._logits(views, scale, motion, self._meanings.rivals, self._meanings.manners)


def vectors_in(records: bytes) -> Vector:
    views, scale, _ = _opened(np.frombuffer(records, RECORD))
    return np.asarray((views * scale[..., None])[scale > 0])


def _weights(scale: Vector) -> Vector:
    """What to add to each view's logits, so that pooling them gives a mean."""
    return np.asarray(np.where(scale > 0, -np.log((scale > 0).sum(axis=1, keepdims=True)), ABSENT), np.float32)


def _pooled(odds: Vector) -> Vector:
    """The views' odds are averaged, so the moment that shows an action best counts most."""
    return share(log_sum_exp(odds, axis=1), np.zeros(1, np.float32))


def _opened(table: NDArray[Any]) -> tuple[Vector, Vector, NDArray[Any]]:
    return table["views"].astype(np.float32), table["scale"], table["motion"]
