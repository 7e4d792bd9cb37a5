"""Objects2action, on a classifier and word vectors."""

import functools
import hashlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.steps import Picture, Step, Vector
from sensor.features.registry import backbone_card
from sensor.inference.cards import Card, load_card
from sensor.inference.runtime import Runtime
from sensor.inference.store import ModelStore
from sensor.inference.word_vectors import DEFAULT_CARD, WordVectors, load_word_model

if TYPE_CHECKING:
    from sensor.naming.objects2action import Objects2action, ObjectSpace

FALLBACK_CLASSIFIER = "resnet50"


def cards(settings: Settings) -> list[Card]:
    classifier, options = _classifier_card(settings), settings.objects2action
    needed = [] if _reuses_backbone(settings) else [classifier]
    if classifier.classes:
        needed.append(load_card(classifier.classes))
    return needed if options.vectors or options.vectors_file else [*needed, load_card(DEFAULT_CARD)]


def open_space(settings: Settings) -> "ObjectSpace":
    from sensor.naming.objects2action import ObjectSpace
    from sensor.naming.word_embedding import FisherEncoder

    store, options = ModelStore(settings.models_dir), settings.objects2action
    words = WordVectors(store, Runtime.of(settings).threads, options.vectors_file, options.vectors)

    def fit_once(vectors: Vector) -> FisherEncoder:
        """Kept on disk, which spares later starts the memory of scikit-learn."""
        keys = [f"fisher {hashlib.sha256(vectors.tobytes()).hexdigest()} {part}" for part in range(5)]

        def fit(missing: list[str]) -> list[Vector]:
            parts = FisherEncoder.fit(vectors).parts()
            return [parts[keys.index(key)] for key in missing]

        return FisherEncoder.from_flat_parts(words.cache.get(keys, fit))

    return ObjectSpace(store.class_names(_classifier_card(settings)), words.look_up, options, fit_once)


def open_labeler(settings: Settings) -> "Objects2action":
    from sensor.naming.objects2action import Objects2action

    if _reuses_backbone(settings):
        classifier = functools.cache(lambda: _open_classifier(settings)[0])
        return Objects2action(lambda views: classifier()(views), "the backbone's scores", open_space(settings), True)
    return Objects2action(*_open_classifier(settings), open_space(settings), False)


def expect_new_phrases(settings: Settings) -> None:
    if not (settings.objects2action.vectors or settings.objects2action.vectors_file):
        load_word_model(ModelStore(settings.models_dir))


def _reuses_backbone(settings: Settings) -> bool:
    return _classifier_card(settings).name == backbone_card(settings).name


def _classifier_card(settings: Settings) -> Card:
    """Where Objects2action's objects come from: the backbone, unless it has none or another is chosen."""
    chosen = settings.objects2action.classifier_file or settings.objects2action.classifier
    if chosen is None:
        card = backbone_card(settings)
        return card if card.outputs.objects and not card.input.frames else load_card(FALLBACK_CLASSIFIER)
    card = load_card(str(chosen), "backbone")
    if not card.outputs.objects or card.input.frames:
        raise InputError(f"{chosen} gives no object scores for a picture; choose a classifier with outputs.objects")
    return card


def _open_classifier(settings: Settings) -> tuple[Callable[[Sequence[Picture]], Vector], str]:
    """With what it runs on."""
    from sensor.features.image import ImageBackbone

    model = ImageBackbone(_classifier_card(settings), ModelStore(settings.models_dir), Runtime.of(settings))

    def classify(pictures: Sequence[Picture]) -> Vector:
        steps = [Step(0, 0, picture) for picture in pictures]
        return np.array([features.objects for features in model.extract([(step, step) for step in steps])], np.float32)

    return classify, model.provider
