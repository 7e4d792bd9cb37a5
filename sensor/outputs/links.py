"""Addresses on this sensor that are sent to others. None holds the console's token."""

import hashlib
import re
import socket

from sensor.config.settings import Settings
from sensor.storage.media import MediaFolder

PICTURE_PATH = re.compile(r"/pictures/[0-9a-f]{16}/[0-9a-f]{64}\.jpg")


def console(settings: Settings) -> str | None:
    """Returns the address under which others reach the console. It ends with a slash."""
    if settings.http == "off":
        return None
    name, _, port = settings.http.rpartition(":")
    return (
        settings.console.url or f"http://{socket.gethostname() if name in ('*', '0.0.0.0', '[::]') else name}:{port}/"
    )


def to_alert(settings: Settings, alert: str) -> str | None:
    return (base := console(settings)) and f"{base}#alert={alert}"


def to_picture(settings: Settings, alert: str) -> str | None:
    base, jpeg = console(settings), picture(settings, alert)
    return f"{base}pictures/{alert}/{proof(jpeg)}.jpg" if base and jpeg else None


def picture(settings: Settings, alert: str) -> bytes | None:
    try:
        return MediaFolder(settings.data_folder()).snapshot(alert, alert).read_bytes()
    except OSError:
        return None


def proof(jpeg: bytes) -> str:
    """Returns the secret part of a picture's address. It is the picture's own hash, so there is no key to keep."""
    return hashlib.sha256(jpeg).hexdigest()
