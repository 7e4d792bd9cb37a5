"""Tries a mark on past alerts. It runs in a helper process, so the daemon never holds the text model."""

from sensor.config.settings import Settings
from sensor.core.events import Alert
from sensor.storage.marking import Draft, PastAlert


def preview_mark(settings: Settings, draft: Draft, past: list[PastAlert]) -> list[Alert]:
    """Returns those of the past alerts that the mark would have withheld."""
    from sensor.naming.teaching.preview import withheld_alerts  # only the helper process may import the models

    return withheld_alerts(settings, draft, past)
