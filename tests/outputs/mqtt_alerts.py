"""Alerts as the daemon gives them to its outputs."""

import numpy as np

from sensor.core.events import new_id
from sensor.storage.alert_pictures import AlertPictures
from sensor.storage.media import MediaFolder
from tests.support.events import new_event


def raise_alert(host, rule, picture=True, **fields):
    """The event, with its picture as `jpeg`. No two have the same."""
    alert, media, jpeg = new_id(), MediaFolder(host.folder), None
    if picture:
        noise = np.random.default_rng(host.journal.seq).integers(0, 256, (180, 320, 3), np.uint8)
        AlertPictures(media).store(new_event("alert", alert=alert), noise)
        jpeg = media.snapshot(alert, alert).read_bytes()
    return host.publish("alert", alert=alert, rule=rule, **fields) | {"jpeg": jpeg}


def clear(host, alert, reason="ended"):
    return host.publish("cleared", reason=reason, **{name: alert[name] for name in ("alert", "rule", "camera", "text")})
