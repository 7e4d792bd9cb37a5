"""Which settings a running daemon can change."""

import logging

from sensor.config.settings import Settings

log = logging.getLogger(__name__)

RELOADABLE = {
    "cameras",
    "discover_at",
    "actions",
    "sensitivity",
    "labeling",
    "journal",
    "media",
    "rules",
    "timezone",
    "assistant",
    "notify",
    "mqtt",
    "webhooks",
    "share",
    "tracks",
}


def reloaded(current: Settings, wanted: Settings) -> Settings:
    console = current.console.model_copy(update={"url": wanted.console.url})  # its other keys need a restart
    current = current.model_copy(update={"console": console})
    changed = {name for name in Settings.model_fields if getattr(current, name) != getattr(wanted, name)}
    if fixed := changed - RELOADABLE:
        log.warning("a restart is needed for the new value of: %s", ", ".join(sorted(fixed)))
    return current.model_copy(update={name: getattr(wanted, name) for name in changed & RELOADABLE})
