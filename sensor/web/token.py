"""Decides whether the server asks for a token, and which."""

import ipaddress
import logging
import secrets

from pydantic import SecretStr

from sensor.config.console import checked_token
from sensor.config.settings import Settings
from sensor.core.errors import InputError
from sensor.core.files import replacing
from sensor.core.validation import read_text

log = logging.getLogger(__name__)

FILE_NAME = "console.token"


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


def required_token(settings: Settings, bound_to: str) -> str | None:
    """It goes by the listening address, not the caller's: a proxy on this machine makes every caller look local."""
    if settings.console.token:
        return settings.console.token.get_secret_value()
    if is_loopback(bound_to) and not settings.console.read_only_token:  # or not signing in would allow more
        return None
    path, token = settings.data_folder() / FILE_NAME, secrets.token_urlsafe(24)
    if path.exists():
        try:
            token = checked_token(SecretStr(read_text(path))).get_secret_value()
        except ValueError as error:
            raise InputError(f"{path}: {error}; or delete the file to get a new one") from None
    else:
        try:
            with replacing(path) as draft:
                draft.touch(0o600)
                draft.write_text(f"{token}\n")
        except OSError as error:  # a full disk must not stop the sensor
            log.error("the console stays locked, because %s cannot be written: %s", path, error.strerror)
            return token
    log.info("the console asks for the token in %s", path)
    return token
