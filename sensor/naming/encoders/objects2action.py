"""The labeler of Jain et al. (2015): a classifier finds objects, and word vectors relate them to actions."""

import functools
import hashlib

import numpy as np

from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.steps import Step, Vector
from sensor.features.image import ImageBackbone
from sensor.features.registry import backbone_card
from sensor.inference.cards import Card, load_card
from sensor.inference.runtime import Runtime
from sensor.inference.store import ModelStore
from sensor.inference.word_vectors import DEFAULT_CARD, WordVectors, load_word_model
from sensor.naming.contracts import Labeler, Screen
from sensor.naming.scorers.objects import ObjectScorer
from sensor.naming.scorers.word_embedding import FisherEncoder
from sensor.naming.subjects import Subject

FALLBACK_CLASSIFIER = "resnet50"


class ObjectEncoder:
    """Returns the class probabilities of a subject, averaged over its frames."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # The backbone has classified the whole view already, so the classifier is loaded only for the first actor.
        self.provider = "the backbone's scores" if _reuses_backbone(settings) else self._classifier.provider

    @functools.cached_property
    def _classifier(self) -> ImageBackbone:
        settings = self._settings
        return ImageBackbone(_classifier_card(settings), ModelStore(settings.models_dir), Runtime.of(settings))

    def observe(self, subject: Subject, is_promising: Screen) -> Vector:
        steps = [Step(0, 0, picture) for picture in subject.frames or [subject.picture]]
        results = self._classifier.extract([(step, step) for step in steps])
        return np.asarray(np.array([each.objects for each in results], np.float32).mean(axis=0))


def open_scorer(settings: Settings) -> ObjectScorer:
    store, options = ModelStore(settings.models_dir), settings.objects2action
    words = WordVectors(store, Runtime.of(settings).threads, options.vectors_file, options.vectors)

    def fit_once(vectors: Vector) -> FisherEncoder:
        """Keeps the fitted mixture on disk, which spares later starts the memory of scikit-learn."""
        keys = [f"fisher {hashlib.sha256(vectors.tobytes()).hexdigest()} {part}" for part in range(5)]

        def fit(missing: list[str]) -> list[Vector]:
            parts = FisherEncoder.fit(vectors).parts()
            return [parts[keys.index(key)] for key in missing]

        return FisherEncoder.from_flat_parts(words.cache.get(keys, fit))

    return ObjectScorer(store.class_names(_classifier_card(settings)), words.look_up, options, fit_once)


def _cards(settings: Settings) -> list[Card]:
    classifier, options = _classifier_card(settings), settings.objects2action
    needed = [] if _reuses_backbone(settings) else [classifier]
    if classifier.classes:
        needed.append(load_card(classifier.classes))
    return needed if options.vectors or options.vectors_file else [*needed, load_card(DEFAULT_CARD)]


def _warm_up(settings: Settings) -> None:
    if not (settings.objects2action.vectors or settings.objects2action.vectors_file):
        load_word_model(ModelStore(settings.models_dir))


def _reuses_backbone(settings: Settings) -> bool:
    return _classifier_card(settings).name == backbone_card(settings).name


def _classifier_card(settings: Settings) -> Card:
    """Returns the model that finds the objects: the backbone, unless it has no classes or another is chosen."""
    chosen = settings.objects2action.classifier_file or settings.objects2action.classifier
    if chosen is None:
        card = backbone_card(settings)
        return card if card.outputs.objects and not card.input.frames else load_card(FALLBACK_CLASSIFIER)
    card = load_card(str(chosen), "backbone")
    if not card.outputs.objects or card.input.frames:
        raise InputError(f"{chosen} gives no object scores for a picture; choose a classifier with outputs.objects")
    return card


LABELER = Labeler(
    ObjectEncoder,
    open_scorer,
    threshold=0.2,
    cards=_cards,
    warm_up=_warm_up,
    averages_view=True,
    reuses_backbone=_reuses_backbone,
)
