"""Alerts for the tests of destinations."""

import random

from sensor.core.events import new_id
from sensor.storage.media import MediaFolder

JPEG = b"\xff\xd8" + random.Random(0).randbytes(60_000) + b"\r\n.\r\n\xff\xd9"


def raise_alert(host, text="A person is on the porch", rule="porch", notify=("phone",), jpeg=JPEG, **fields):
    alert = new_id()
    if jpeg:
        path = MediaFolder(host.settings.data_folder()).snapshot(alert, alert)
        path.parent.mkdir(parents=True)
        path.write_bytes(jpeg)
    return host.publish("alert", alert=alert, text=text, rule=rule, notify=list(notify), **fields)


def clear(host, alert, reason="ended"):
    return host.publish(
        "cleared", reason=reason, **{k: alert[k] for k in ("alert", "text", "rule", "notify", "camera")}
    )
