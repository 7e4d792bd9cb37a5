"""Works out which detector the settings mean."""

from sensor.config.settings import Settings
from sensor.inference.cards import load_card
from sensor.inference.store import ModelStore

SMALL, LARGE = "yolox-nano", "detr"


def detector_name(settings: Settings) -> str:
    """Returns the `detector` setting. For `auto`, that is the small detector once it has been pulled."""
    if settings.detector != "auto":
        return settings.detector
    return SMALL if ModelStore(settings.models_dir).is_ready(load_card(SMALL)) else LARGE
