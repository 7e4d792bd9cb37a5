"""Addresses on this sensor that are sent to others. None holds the console's token."""

import hashlib
import re
import socket

from sensor.config.alerts import WebhookSettings
from sensor.config.reach import EVERY_ADDRESS, is_this_machine, phone_url
from sensor.config.settings import Settings
from sensor.storage.media import MediaFolder

PICTURE_PATH = re.compile(r"/pictures/[0-9a-f]{16}/[0-9a-f]{64}\.jpg")


def to_alert(settings: Settings, alert: str) -> str | None:
    return (base := phone_url(settings)) and f"{base}#alert={alert}"


def to_picture(settings: Settings, alert: str, hook: WebhookSettings) -> str | None:
    base, jpeg = phone_url(settings) or _for_a_program(settings, hook), picture(settings, alert)
    return f"{base}pictures/{alert}/{proof(jpeg)}.jpg" if base and jpeg else None


def picture(settings: Settings, alert: str) -> bytes | None:
    try:
        return MediaFolder(settings.data_folder()).snapshot(alert, alert).read_bytes()
    except OSError:
        return None


def proof(jpeg: bytes) -> str:
    """Returns the secret part of a picture's address. It is the picture's own hash, so there is no key to keep."""
    return hashlib.sha256(jpeg).hexdigest()


def _for_a_program(settings: Settings, hook: WebhookSettings) -> str | None:
    """Unlike a phone, a webhook's receiver may know this host's name, or run on this machine."""
    host, _, port = settings.http.rpartition(":")
    if host in EVERY_ADDRESS:
        return f"http://{socket.gethostname()}:{port}/"
    return f"http://{settings.http}/" if host and is_this_machine(hook.address().hostname or "") else None
