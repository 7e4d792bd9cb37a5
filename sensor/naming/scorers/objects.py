"""The scorer of Objects2action (Jain et al., 2015): from the objects seen to actions, through word vectors."""

import functools
import hashlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sensor.config.labeling import Objects2actionSettings
from sensor.config.phrases import Phrases
from sensor.core.arrays import unit
from sensor.core.errors import InputError
from sensor.core.steps import Vector
from sensor.naming.contracts import GENERAL_SCORE, Scorer
from sensor.naming.cues.switches import Needs
from sensor.naming.observations import FIELDS, KINDS, Flags, Observations, allowed, of_view
from sensor.naming.odds import log_sum_exp, share
from sensor.naming.scorers.grammar import parse
from sensor.naming.scorers.rivals import rivals
from sensor.naming.scorers.word_embedding import FisherEncoder, average, fisher, spaced, split_words

SCORE_POWER = 4.0  # the paper's scores are raised to this power before they are compared with the rivals'
STORED_OBJECTS = 100  # the likeliest classes, that an observation holds
OBJECTS_PER_PHRASE = 3  # that an event lists

LookUp = Callable[[Sequence[str]], dict[str, Vector]]


class _Affinities(NamedTuple):
    """For each action, the objects that it keeps and its affinity to each."""

    classes: NDArray[Any]
    weights: Vector


class ObjectScorer(Scorer):
    dtype = np.dtype(
        [*FIELDS, ("total", "<f4"), ("classes", "<u4", STORED_OBJECTS), ("probabilities", "<f4", STORED_OBJECTS)]
    )

    def __init__(
        self,
        classes: list[str],
        look_up: LookUp,
        settings: Objects2actionSettings,
        fit: Callable[[Vector], FisherEncoder] = FisherEncoder.fit,
    ) -> None:
        self.name = f"objects2action/{hashlib.sha256(repr(classes).encode()).hexdigest()[:12]}"
        self._classes, self._look_up, self._settings = classes, look_up, settings
        words = self._vectors(classes)
        if len(words) < 3:
            raise InputError("the word vectors know hardly any of the classifier's class names; choose other vectors")
        self._encoder = fit(np.stack(list(words.values()))) if settings.embedding == "fisher" else None
        self._objects = self._embed(classes, words)
        self._rivals = self._affinities(list(rivals().actions), self._vectors(list(rivals().actions)))
        self._prepared = functools.lru_cache(maxsize=256)(self._prepare)

    def prepare(self, phrases: Phrases) -> Needs:
        self._prepared(phrases)
        return Needs.unknown(len(phrases))

    def fill(self, observation: Observations, vector: Vector) -> None:
        """Applies the paper's video sparsity, after a power that lets more than a classifier's first guess count."""
        top = _top(vector, min(self._settings.video_sparsity or STORED_OBJECTS, STORED_OBJECTS))
        video = np.zeros_like(vector)
        video[top] = np.maximum(vector[top], 0) ** np.float32(self._settings.power)
        observation["classes"][0, : len(top)], observation["probabilities"][0, : len(top)] = top, video[top]
        observation["total"] = log_sum_exp(_logits((video[self._rivals.classes] * self._rivals.weights).sum(axis=1)), 0)

    def score(self, observations: Observations, phrases: Phrases, rough: bool = False) -> Vector:
        sums = [self._parts(observations, phrases, index).sum(axis=1) for index in range(len(phrases))]
        scores = share(_logits(np.stack(sums, axis=1)), observations["total"][:, None])
        general, kinds = _subjects_of(phrases)
        scores[np.outer(~of_view(observations), general)] = GENERAL_SCORE
        return np.asarray(scores * allowed(observations, kinds), np.float32)

    def objects(self, observations: Observations, phrases: Phrases, index: int) -> list[str]:
        parts, classes = self._parts(observations, phrases, index)[-1], observations["classes"][-1]
        best = [part for part in np.argsort(-parts)[:OBJECTS_PER_PHRASE] if parts[part] > 0]
        return [self._classes[classes[part]].split(",")[0] for part in best]

    def _parts(self, observations: Observations, phrases: Phrases, index: int) -> Vector:
        """Returns what each object of each observation adds to one phrase."""
        affinities, dense = self._prepared(phrases), np.zeros(len(self._classes), np.float32)
        dense[affinities.classes[index]] = affinities.weights[index]
        return np.asarray(dense[observations["classes"]] * observations["probabilities"])

    def _prepare(self, phrases: Phrases) -> _Affinities:
        if taught := next((phrase for phrase in phrases if phrase.examples), None):
            raise InputError(f"Objects2action cannot learn '{taught.name}' from examples; use the default labeler")
        words = self._vectors([wording for phrase in phrases for wording in phrase.wordings])
        for wording in (wording for phrase in phrases for wording in phrase.wordings):
            if not any(word in words for word in split_words(wording)):
                raise InputError(
                    f"no word of the phrase '{wording}' has a word vector; check its spelling, or reword it"
                )
        # Like an object's synonyms, a phrase's wordings make one description.
        return self._affinities([", ".join(phrase.wordings) for phrase in phrases], words)

    def _affinities(self, texts: list[str], words: dict[str, Vector]) -> _Affinities:
        """Relates each text to the objects, and applies the paper's action sparsity."""
        rows = self._embed(texts, words) @ self._objects.T
        classes = np.stack([_top(row, self._settings.action_sparsity or len(row)) for row in rows])
        return _Affinities(classes, np.take_along_axis(rows, classes, axis=1))

    def _vectors(self, texts: Sequence[str]) -> dict[str, Vector]:
        found = self._look_up(sorted({word for text in texts for word in split_words(text)}))
        return {word: unit(vector) for word, vector in found.items()}

    def _embed(self, texts: Sequence[str], words: dict[str, Vector]) -> Vector:
        """A text with no known word gets zeros, and so no affinity."""
        if not words:
            return np.zeros((len(texts), self._objects.shape[1]), np.float32)
        rows, index = np.stack(list(words.values())), {word: row for row, word in enumerate(words)}
        if self._encoder:
            rows = self._encoder.gradients(rows, self._settings.variance)
        embedded = np.zeros((len(texts), rows.shape[1]), np.float32)
        for row, text in zip(embedded, texts, strict=True):
            if known := [index[word] for word in split_words(text) if word in index]:
                row[:] = fisher(rows[known]) if self._encoder else average(rows[known])
        return embedded


@functools.lru_cache(maxsize=256)
def _subjects_of(phrases: Phrases) -> tuple[Flags, Flags]:
    """Returns which phrases say no more than a kind, and phrases × the kinds that each can be said of."""
    grammars = [parse(spaced(phrase.name)) for phrase in phrases]
    wanted = [grammar.subject or ("person" if grammar.verb_first else None) for grammar in grammars]
    kinds = np.array([[subject in (None, kind) for kind in KINDS] for subject in wanted])
    return np.array([grammar.general for grammar in grammars]), kinds


def _top(values: Vector, count: int) -> NDArray[np.intp]:
    return np.arange(len(values)) if count >= len(values) else np.argpartition(-values, count)[:count]


def _logits(scores: Vector) -> Vector:
    """Keeps the order of the paper's scores, which may be negative without action sparsity."""
    return np.asarray(SCORE_POWER * np.log(np.maximum(scores, 1e-9)), np.float32)
