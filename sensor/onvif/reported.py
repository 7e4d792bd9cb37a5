"""Corrects the addresses that a device reports. Behind a router or on a new network, their host is wrong."""

from urllib.parse import quote, urlsplit

from sensor.config.address import Address
from sensor.core.errors import InputError

ONVIF_SCHEMES = "rtsp", "rtsps", "http", "https"


def at_host(reported: str, host: str, port: int | None = None) -> Address | None:
    """Returns the reported address at `host`, without any login, or None if no camera can have that address."""
    try:
        parts = urlsplit(reported)
        if parts.scheme not in ONVIF_SCHEMES:
            return None
        path = quote(parts.path + "?" * bool(parts.query) + parts.query, safe="/?&=%:;,+!$'()*[]")
        number = port or parts.port
        return Address.parse(
            f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{f':{number}' * bool(number)}{path}"
        )
    except (ValueError, InputError):
        return None
