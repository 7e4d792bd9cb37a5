"""Where to ask for cameras."""

import ipaddress
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from sensor.config.names import listed

LOCAL_NETWORK, PORT = "239.255.255.250", 3702  # WS-Discovery's
MAX_PLACES = 64


def host_and_port(place: str) -> tuple[str, int]:
    host, _, port = place.strip().partition(":")
    try:
        if 0 < (number := int(port or PORT)) < 2**16:
            return str(ipaddress.IPv4Address(host)), number
    except ValueError:
        pass
    raise ValueError("write an IPv4 address with an optional port, such as 192.0.2.10 or 192.0.2.10:3702")


def _checked(place: str) -> str:
    host_and_port(place)
    return place


Places = Annotated[
    tuple[Annotated[str, AfterValidator(_checked)], ...],
    BeforeValidator(listed),
    Field(min_length=1, max_length=MAX_PLACES),
]
