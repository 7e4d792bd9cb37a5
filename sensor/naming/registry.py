"""From the settings to a labeler, or only to the space in which it compares phrases."""

from typing import TYPE_CHECKING, Protocol

from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.inference.cards import Card
from sensor.naming import objects2action_models, siglip_models
from sensor.naming.scoring import Space

if TYPE_CHECKING:
    from sensor.naming.labeler import Labeler


class LabelerModule(Protocol):
    def cards(self, settings: Settings) -> list[Card]:
        """The models to pull before it is opened."""

    def open_space(self, settings: Settings) -> Space: ...

    def open_labeler(self, settings: Settings) -> "Labeler": ...

    def expect_new_phrases(self, settings: Settings) -> None:
        """Loads now what would stop every thread of the process if it were loaded for a new phrase."""


LABELERS: dict[str, LabelerModule] = {"siglip": siglip_models, "objects2action": objects2action_models}


def labeler_cards(settings: Settings) -> list[Card]:
    return _chosen(settings).cards(settings)


def open_space(settings: Settings) -> Space:
    return _chosen(settings).open_space(settings)


def open_labeler(settings: Settings) -> "Labeler":
    return _chosen(settings).open_labeler(settings)


def expect_new_phrases(settings: Settings) -> None:
    _chosen(settings).expect_new_phrases(settings)


def _chosen(settings: Settings) -> LabelerModule:
    if settings.labeler not in LABELERS:
        raise InputError(f"there is no labeler called '{settings.labeler}'; choose {' or '.join(LABELERS)}")
    return LABELERS[settings.labeler]
