"""Tells whether a phone can reach the console, and at which address."""

import ipaddress
from urllib.parse import urlsplit

from sensor.config.console import ConsoleSettings
from sensor.config.settings import Settings
from sensor.core.errors import InputError

EVERY_ADDRESS = "*", "0.0.0.0", "[::]"
HOW_TO_OPEN = "start the sensor with --http 0.0.0.0:8556"


def is_this_machine(host: str) -> bool:
    """Says whether the name means whichever machine uses it, so that on a phone it means the phone."""
    try:
        address = ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return f".{host.lower().rstrip('.')}".endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def lets_others_in(settings: Settings) -> bool:
    """With a token, a proxy on this machine may pass them on to loopback."""
    host = settings.http.rpartition(":")[0]
    return settings.http != "off" and (
        host in EVERY_ADDRESS or not is_this_machine(host) or bool(settings.console.token)
    )


def phone_url(settings: Settings) -> str | None:
    """Returns the console's address for a phone, which ends with a slash, or None if none is known.

    It is never guessed from the host's name, which few phones can look up, and none if it is a container's.
    """
    if settings.http == "off":
        return None
    host = settings.http.rpartition(":")[0]
    return settings.console.url or (None if host == "*" or is_this_machine(host) else f"http://{settings.http}/")


def checked_phone_url(typed: str, settings: Settings) -> str:
    """Returns what was typed in the console as a `console.url`, unless it is sure not to open on a phone."""
    if not lets_others_in(settings):
        raise InputError(f"not saved: the console lets in only this machine; {HOW_TO_OPEN}")
    try:
        url = ConsoleSettings(url=typed).url or ""
        host, _ = (parts := urlsplit(url)).hostname or "", parts.port
    except ValueError:
        raise InputError("not saved: write an address such as http://192.168.1.5:8556/, with no token") from None
    if is_this_machine(host):
        raise InputError("not saved: on a phone, that address means the phone itself; give this machine's address")
    return url
