"""From the settings to a backbone."""

from sensor.config.settings import Settings
from sensor.features.backbone import Backbone
from sensor.inference.cards import Card, load_card
from sensor.inference.store import ModelStore
from sensor.steps import StepFormat


def backbone_card(settings: Settings) -> Card:
    return load_card(settings.backbone, "backbone")


def step_format(settings: Settings) -> StepFormat:
    """What capture must deliver for this backbone."""
    return StepFormat(settings.stride)


def open_backbone(settings: Settings) -> Backbone:
    from sensor.features.image import ImageBackbone

    return ImageBackbone(backbone_card(settings), ModelStore(settings.models_dir), settings.runtime())
