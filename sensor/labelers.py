"""From the settings to a labeler, or only to the space in which it compares phrases."""

import functools
import hashlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from sensor.config.settings import Settings
from sensor.errors import InputError
from sensor.features.registry import backbone_card
from sensor.inference.cards import Card, load_card
from sensor.inference.store import ModelStore
from sensor.inference.word_vectors import DEFAULT_CARD, WordVectors
from sensor.steps import Picture, Step, Vector

if TYPE_CHECKING:
    from sensor.labeling.image_text_space import ImageTextSpace
    from sensor.labeling.labeler import Labeler
    from sensor.labeling.objects2action import ObjectSpace
    from sensor.labeling.scoring import Space

LABELERS = ("siglip", "objects2action")
FALLBACK_CLASSIFIER = "resnet50"


def labeler_cards(settings: Settings) -> list[Card]:
    """The models to pull before a Namer starts."""
    if _chosen(settings) == "siglip":
        return [load_card("siglip")]
    classifier, options = classifier_card(settings), settings.objects2action
    cards = [] if classifier.name == backbone_card(settings).name else [classifier]
    if classifier.classes:
        cards.append(load_card(classifier.classes))
    return cards if options.vectors or options.vectors_file else [*cards, load_card(DEFAULT_CARD)]


def classifier_card(settings: Settings) -> Card:
    """Where Objects2action's objects come from: the backbone, unless it has none or another is chosen."""
    chosen = settings.objects2action.classifier_file or settings.objects2action.classifier
    if chosen is None:
        card = backbone_card(settings)
        return card if card.outputs.objects and not card.input.frames else load_card(FALLBACK_CLASSIFIER)
    card = load_card(str(chosen), "backbone")
    if not card.outputs.objects or card.input.frames:
        raise InputError(f"{chosen} gives no object scores for a picture; choose a classifier with outputs.objects")
    return card


def reuses_backbone(settings: Settings) -> bool:
    return settings.labeler == "objects2action" and classifier_card(settings).name == backbone_card(settings).name


def open_space(settings: Settings) -> "Space":
    return _image_text_space(settings) if _chosen(settings) == "siglip" else _object_space(settings)


def open_labeler(settings: Settings) -> "Labeler":
    if _chosen(settings) == "siglip":
        from sensor.inference.siglip import ImageTower
        from sensor.labeling.image_text import ImageTextLabeler

        space = _image_text_space(settings)  # first, so that the two towers are not in memory together
        tower = ImageTower(ModelStore(settings.models_dir), settings.runtime())
        return ImageTextLabeler(tower.embed, tower.provider, space)

    from sensor.labeling.objects2action import Objects2action

    if reuses_backbone(settings):
        classifier = functools.cache(lambda: open_classifier(settings)[0])
        return Objects2action(lambda views: classifier()(views), "the backbone's scores", _object_space(settings), True)
    return Objects2action(*open_classifier(settings), _object_space(settings), False)


def open_classifier(settings: Settings) -> tuple[Callable[[Sequence[Picture]], Vector], str]:
    """With what it runs on."""
    from sensor.features.image import ImageBackbone

    model = ImageBackbone(classifier_card(settings), ModelStore(settings.models_dir), settings.runtime())

    def classify(pictures: Sequence[Picture]) -> Vector:
        steps = [Step(0, 0, picture) for picture in pictures]
        return np.array([features.objects for features in model.extract([(step, step) for step in steps])], np.float32)

    return classify, model.provider


def _chosen(settings: Settings) -> str:
    if settings.labeler not in LABELERS:
        raise InputError(f"there is no labeler called '{settings.labeler}'; choose {' or '.join(LABELERS)}")
    return settings.labeler


def _image_text_space(settings: Settings) -> "ImageTextSpace":
    from sensor.inference.siglip import TextTower
    from sensor.labeling.image_text_space import ImageTextSpace

    return ImageTextSpace(TextTower(ModelStore(settings.models_dir), settings.runtime()).embed)


def _object_space(settings: Settings) -> "ObjectSpace":
    from sensor.labeling.objects2action import ObjectSpace
    from sensor.labeling.word_embedding import FisherEncoder

    store, options = ModelStore(settings.models_dir), settings.objects2action
    words = WordVectors(store, settings.runtime().threads, options.vectors_file, options.vectors)

    def fit_once(vectors: Vector) -> FisherEncoder:
        """Kept on disk, which spares later starts the memory of scikit-learn."""
        keys = [f"fisher {hashlib.sha256(vectors.tobytes()).hexdigest()} {part}" for part in range(5)]

        def fit(missing: list[str]) -> list[Vector]:
            parts = FisherEncoder.fit(vectors).parts()
            return [parts[keys.index(key)] for key in missing]

        return FisherEncoder.from_flat_parts(words.cache.get(keys, fit))

    return ObjectSpace(store.class_names(classifier_card(settings)), words.look_up, options, fit_once)
