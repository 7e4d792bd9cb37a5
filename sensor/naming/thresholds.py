"""The score from which a phrase is named."""

import numpy as np

from sensor.config.phrases import Phrase, Phrases
from sensor.config.settings import Settings
from sensor.core.steps import Vector

DEFAULTS = {"siglip": 0.3, "objects2action": 0.2}


def threshold_of(phrase: Phrase | None, settings: Settings) -> float:
    choices = phrase.threshold if phrase else None, settings.labeling.threshold, DEFAULTS[settings.labeler]
    return next(value for value in choices if value is not None)


def thresholds_of(phrases: Phrases, settings: Settings) -> Vector:
    return np.array([threshold_of(phrase, settings) for phrase in phrases], np.float32)
