"""Finds the labeler that the settings name, and the thresholds that go with it."""

import functools
from importlib.metadata import entry_points

import numpy as np

from sensor.config.phrases import Phrase, Phrases
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.naming.contracts import Labeler, Scorer
from sensor.naming.decider import Decider, Withholder
from sensor.naming.encoders import objects2action, siglip

LABELERS = {"siglip": siglip.LABELER, "objects2action": objects2action.LABELER}
ENTRY_POINTS = "action_sensor.labelers"  # the group in which another package lists its own


def labeler_of(settings: Settings) -> Labeler:
    return LABELERS.get(settings.labeler) or _installed(settings.labeler)


def threshold_of(phrase: Phrase | None, settings: Settings) -> float:
    """Returns the score from which a phrase is named: its own, that of the settings, or else the labeler's."""
    choices = phrase.threshold if phrase else None, settings.labeling.threshold, labeler_of(settings).threshold
    return next(value for value in choices if value is not None)


def decider_for(phrases: Phrases, settings: Settings, scorer: Scorer, marks: Withholder | None = None) -> Decider:
    thresholds = np.array([threshold_of(phrase, settings) for phrase in phrases], np.float32)
    return Decider(phrases, thresholds, scorer.prepare(phrases), marks)


@functools.cache
def _installed(name: str) -> Labeler:
    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names:
        choices = " or ".join([*LABELERS, *sorted(installed.names)])
        raise InputError(f"there is no labeler called '{name}'; choose {choices}")
    labeler: Labeler = installed[name].load()
    return labeler
