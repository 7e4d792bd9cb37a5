"""Addresses that a device reports. Behind a router, or after a change of network, their host is not its own."""

from urllib.parse import quote, urlsplit

from sensor.config.address import PORTS, Address
from sensor.core.errors import InputError


def at_host(reported: str, host: str, port: int | None = None) -> Address | None:
    """Its scheme, port and path at `host`, without any login. None unless a camera can have such an address."""
    try:
        parts = urlsplit(reported)
        if parts.scheme not in PORTS:
            return None
        path = quote(parts.path + "?" * bool(parts.query) + parts.query, safe="/?&=%:;,+!$'()*[]")
        number = port or parts.port
        return Address.parse(
            f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{f':{number}' * bool(number)}{path}"
        )
    except (ValueError, InputError):
        return None
