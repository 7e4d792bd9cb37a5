"""Objects2action (Jain et al., 2015): from the objects seen to actions, through word vectors."""

import functools
import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensor.config.labeling import Objects2actionSettings
from sensor.config.phrases import Phrases
from sensor.core.arrays import unit
from sensor.core.errors import InputError
from sensor.core.steps import Picture, Vector
from sensor.naming import subjects
from sensor.naming.labeler import Naming, Request
from sensor.naming.looks import FIELDS, GENERAL_SCORE, Looks, allowed
from sensor.naming.rivals import rivals
from sensor.naming.scoring import log_sum_exp, share
from sensor.naming.subjects import KINDS
from sensor.naming.surroundings import Surroundings
from sensor.naming.word_embedding import FisherEncoder, average, fisher, spaced, split_words

SCORE_POWER = 4.0  # the paper's scores are raised to this power before they are compared with the rivals'
STORED_OBJECTS = 100  # the likeliest classes, in a proposal's record
EXPLAINED_PHRASES = 10  # the best, whose objects an event lists
OBJECTS_PER_PHRASE = 3
RECORD = np.dtype([("total", "<f4"), ("classes", "<u4", STORED_OBJECTS), ("probabilities", "<f4", STORED_OBJECTS)])

LookUp = Callable[[Sequence[str]], dict[str, Vector]]


class ObjectSpace:
    view_bytes = RECORD.itemsize

    def __init__(
        self,
        classes: list[str],
        look_up: LookUp,
        settings: Objects2actionSettings,
        fit: Callable[[Vector], FisherEncoder] = FisherEncoder.fit,
    ) -> None:
        self.name = f"objects2action/{hashlib.sha256(repr(classes).encode()).hexdigest()[:12]}"
        self.classes = classes
        self.looks = ObjectLooks(self)
        self._look_up, self._settings = look_up, settings
        words = self._vectors(classes)
        if len(words) < 3:
            raise InputError("the word vectors know hardly any of the classifier's class names; choose other vectors")
        self._encoder = fit(np.stack(list(words.values()))) if settings.embedding == "fisher" else None
        self._objects = self._embed(classes, words)
        self._rivals = self._affinities(list(rivals().actions), self._vectors(list(rivals().actions)))
        self._prepared = functools.lru_cache(maxsize=256)(self._prepare)

    def prepare(self, phrases: Phrases) -> "_Affinities":
        return self._prepared(phrases)

    def needs_a_person(self, phrases: Phrases) -> NDArray[np.bool_]:
        return np.asarray(_kinds(phrases).sum(axis=1) == _kinds(phrases)[:, KINDS.index("person")])

    def sparse(self, probabilities: Vector) -> Vector:
        """The paper's video sparsity, after a power that lets more than a classifier's first guess count."""
        probabilities = np.maximum(probabilities, 0) ** np.float32(self._settings.power)
        if not self._settings.video_sparsity:
            return probabilities
        kept = np.zeros_like(probabilities)
        top = _top(probabilities, self._settings.video_sparsity)
        kept[top] = probabilities[top]
        return kept

    def score(self, video: Vector, phrases: Phrases) -> Vector:
        return np.asarray(share(_logits(self.prepare(phrases).of(video)), self._total(video)))

    def behind(self, video: Vector, phrases: Phrases, index: int) -> list[str]:
        """The objects that add most to a phrase's score."""
        affinities = self.prepare(phrases)
        classes = affinities.classes[index]
        parts = video[classes] * affinities.weights[index]
        best = [part for part in np.argsort(-parts)[:OBJECTS_PER_PHRASE] if parts[part] > 0]
        return [self.classes[classes[part]].split(",")[0] for part in best]

    def record(self, video: Vector) -> bytes:
        record, top = np.zeros(1, RECORD), _top(video, STORED_OBJECTS)
        record["classes"][0, : len(top)], record["probabilities"][0, : len(top)] = top, video[top]
        record["total"] = self._total(video)
        return record.tobytes()

    def scores(self, records: Sequence[bytes], phrases: Phrases) -> Vector:
        table, affinities = np.frombuffer(b"".join(records), RECORD), self.prepare(phrases)
        columns = []
        for classes, weights in zip(affinities.classes, affinities.weights, strict=True):
            dense = np.zeros(len(self.classes), np.float32)
            dense[classes] = weights
            columns.append((dense[table["classes"]] * table["probabilities"]).sum(axis=1))
        return share(_logits(np.stack(columns, axis=1)), table["total"][:, None])

    estimates = scores

    def seen(self, record: bytes) -> None:
        return None

    def _total(self, video: Vector) -> Vector:
        return log_sum_exp(_logits(self._rivals.of(video)), axis=0)

    def _prepare(self, phrases: Phrases) -> "_Affinities":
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

    def _affinities(self, texts: list[str], words: dict[str, Vector]) -> "_Affinities":
        """With the paper's action sparsity."""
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


class ObjectLooks:
    """The objects around one actor are scored as those of a whole view are."""

    dtype = np.dtype([*FIELDS, ("objects", RECORD)])

    def __init__(self, space: ObjectSpace) -> None:
        self._space = space

    def scores(self, looks: Looks, phrases: Phrases) -> Vector:
        scores = self._space.scores([looks["objects"].tobytes()], phrases)
        scores[:, [subjects.read(phrase.name).general for phrase in phrases]] = GENERAL_SCORE
        return np.asarray(scores * allowed(looks, _kinds(phrases)), np.float32)

    estimates = scores

    def seen(self, looks: Looks) -> None:
        return None

    def down_phrases(self, phrases: Phrases) -> frozenset[str]:
        return frozenset()


@functools.lru_cache(maxsize=256)
def _kinds(phrases: Phrases) -> NDArray[np.bool_]:
    """Phrases × the kinds that each can be said of."""
    grammars = [subjects.read(spaced(phrase.name)) for phrase in phrases]
    wanted = [grammar.subject or ("person" if grammar.verb_first else None) for grammar in grammars]
    return np.array([[subject in (None, kind) for kind in KINDS] for subject in wanted])


class _Affinities:
    """For each action, the objects that it keeps and its affinity to each."""

    def __init__(self, classes: NDArray[Any], weights: Vector) -> None:
        self.classes, self.weights = classes, weights

    def of(self, video: Vector) -> Vector:
        return np.asarray((video[self.classes] * self.weights).sum(axis=1))


class Objects2action:
    def __init__(
        self, classify: Callable[[Sequence[Picture]], Vector], provider: str, space: ObjectSpace, reuse: bool
    ) -> None:
        """With `reuse`, the backbone's object scores are this space's, and `classify` is only for parts of pictures."""
        self._classify, self._reuse = classify, reuse
        self.provider = provider
        self.space = space

    def objects_in(self, picture: Picture) -> Vector:
        return np.asarray(self._classify([picture])[0])

    def look(self, picture: Picture, look: Looks, surroundings: Surroundings | None) -> None:
        look["objects"] = np.frombuffer(self.space.record(self.space.sparse(self.objects_in(picture))), RECORD)

    def name(self, request: Request) -> Naming:
        views, objects = request.evidence.views, request.evidence.objects
        if objects is None or not (self._reuse or request.stage == "clip"):
            views = [views[len(views) // 2]] if request.hurry else views
            objects = self._classify([view.picture for view in views]).mean(axis=0)
        video = self.space.sparse(objects)
        scores = self.space.score(video, request.phrases)
        explained = range(len(scores)) if request.stage == "clip" else _top(scores, EXPLAINED_PHRASES).tolist()
        behind = {index: self.space.behind(video, request.phrases, index) for index in explained}
        record = self.space.record(video) if request.stage == "closed" else None
        return Naming(scores, request.evidence.box, record, behind)


def _top(values: Vector, count: int) -> NDArray[np.intp]:
    return np.arange(len(values)) if count >= len(values) else np.argpartition(-values, count)[:count]


def _logits(scores: Vector) -> Vector:
    """In the order of the paper's scores, which may be negative without action sparsity."""
    return np.asarray(SCORE_POWER * np.log(np.maximum(scores, 1e-9)), np.float32)
