"""Checks the chosen parts and fetches their models, before any work starts."""

from sensor.actors.detector import detector_cards
from sensor.config.settings import Settings
from sensor.features.registry import backbone_card
from sensor.inference.cards import Card
from sensor.inference.store import ModelStore
from sensor.naming.registry import labeler_of
from sensor.proposals.registry import proposer_factory


def needed_cards(settings: Settings) -> list[Card]:
    proposer_factory(settings)
    naming = labeler_of(settings).cards(settings)
    return [backbone_card(settings), *detector_cards(settings), *(naming if settings.needs_labeler() else ())]


def pull_models(settings: Settings) -> None:
    store = ModelStore(settings.models_dir)
    for card in needed_cards(settings):
        if not store.is_ready(card):
            store.pull(card)
