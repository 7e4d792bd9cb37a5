"""Settings of MQTT and webhooks."""

import base64
import re
import ssl
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import SplitResult, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, field_validator, model_validator

from sensor.config.names import listed, plain
from sensor.core.validation import Section

MAX_WEBHOOKS = 64
MAX_URL_LENGTH = 4000
MAX_HEADERS, MAX_HEADER_LENGTH = 32, 4000
OWN_HEADERS = r"webhook-.*|content-(type|length|encoding)|transfer-encoding|connection|upgrade|expect|te|trailer"
KEY_PREFIX = "whsec_"  # how Standard Webhooks marks a key that is written in base64


def checked_url(url: SecretStr, schemes: tuple[str, ...], example: str) -> SecretStr:
    """The message never quotes it, since it may hold a token."""
    text = url.get_secret_value().strip()
    try:
        parts = urlsplit(text)
        good = parts.scheme in schemes and (parts.hostname or "").encode("idna") and parts.port != 0
    except ValueError:
        good = False
    if not good or not text.isprintable() or len(text) > MAX_URL_LENGTH:
        raise ValueError(f"write an address such as {example}")
    return SecretStr(text)


def _checked_prefix(text: str) -> str:
    if not re.fullmatch(r"[\w .-]+(/[\w .-]+)*/?", text) or len(text) > 200:
        raise ValueError("a topic is up to 200 letters, digits, spaces, dots and dashes, with / between its levels")
    return text.rstrip("/")


def _checked_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", text):
        raise ValueError("a destination's name is up to 64 letters from A to Z, digits, dashes and underscores")
    return text


def _checked_header_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,100}", text):
        raise ValueError("a header's name is up to 100 letters, digits, dots, dashes and underscores")
    if re.fullmatch(OWN_HEADERS, text.lower()):
        raise ValueError("the sensor sets this header itself; take it out")
    return text.lower()


def _checked_header_value(value: SecretStr) -> SecretStr:
    text = value.get_secret_value().strip()
    if not re.fullmatch("[ -~]+", text) or len(text) > MAX_HEADER_LENGTH:
        raise ValueError(f"a header's value is one line of 1 to {MAX_HEADER_LENGTH:,} ASCII characters")
    return SecretStr(text)


HeaderName = Annotated[str, AfterValidator(_checked_header_name)]
HeaderValue = Annotated[SecretStr, AfterValidator(_checked_header_value)]
Prefix = Annotated[str, AfterValidator(_checked_prefix)]
DestinationName = Annotated[str, AfterValidator(_checked_name)]
Choice = Annotated[tuple[Annotated[str, AfterValidator(plain)], ...], BeforeValidator(listed)]  # empty for any


class Server(Section):
    url: SecretStr
    ca_file: Path | None = None  # in place of the system's authorities
    cert_file: Path | None = None
    key_file: Path | None = None

    @model_validator(mode="after")
    def _certificates_load(self) -> Self:
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file; set both")
        if files := [str(file) for file in (self.ca_file, self.cert_file, self.key_file) if file]:
            if not self.address().scheme.endswith("s"):
                raise ValueError(f"certificates need TLS; begin the url with {self.address().scheme}s://")
            try:
                self.tls()
            except OSError as error:
                raise ValueError(
                    f"cannot load {', '.join(files)}: {error.strerror}; give PEM files with no passphrase"
                ) from None
        return self

    def address(self) -> SplitResult:
        return urlsplit(self.url.get_secret_value())

    def tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=self.ca_file)
        if self.cert_file:
            context.load_cert_chain(self.cert_file, self.key_file, password="")  # never ask at the terminal
        return context


class MqttSettings(Server):
    username: str | None = None
    password: SecretStr | None = None
    topic: Prefix = "action-sensor"
    discovery: bool = True
    discovery_topic: Prefix = "homeassistant"
    arming: bool = True  # obey the commands that arm and disarm rules
    pictures: bool = True  # send each alert's picture to Home Assistant
    hold_seconds: float = Field(10, ge=0, le=3600)  # a phrase stays on for this long after its proposal

    @field_validator("url")
    @classmethod
    def _names_a_broker(cls, url: SecretStr) -> SecretStr:
        if "@" in url.get_secret_value():
            raise ValueError("take the login out of the address, and set username and password")
        return checked_url(url, ("mqtt", "mqtts"), "mqtt://HOST:1883, or mqtts://HOST:8883 for TLS")

    @model_validator(mode="after")
    def _password_has_a_user(self) -> Self:
        if self.password and not self.username:
            raise ValueError("password needs username; set both")
        return self


class WebhookSettings(Server):
    secret: SecretStr = SecretStr("")
    headers: dict[HeaderName, HeaderValue] = Field({}, max_length=MAX_HEADERS)
    cameras: Choice = ()
    zones: Choice = ()
    actions: Choice = ()
    cooldown_seconds: float = Field(300, ge=0, le=86_400)
    timeout_seconds: float = Field(30, gt=0, le=300)

    @field_validator("url")
    @classmethod
    def _names_a_receiver(cls, url: SecretStr) -> SecretStr:
        return checked_url(url, ("http", "https"), "https://HOST/PATH")

    @model_validator(mode="after")
    def _can_sign(self) -> Self:
        if not self.secret:
            raise ValueError("requests are signed; set secret to a random text, as from 'openssl rand -hex 32'")
        try:
            key = self.key()
        except ValueError:
            key = b""
        if not key:
            raise ValueError(f"a secret that begins with {KEY_PREFIX} goes on in base64; copy it again, whole")
        return self

    def key(self) -> bytes:
        text = self.secret.get_secret_value()
        if not text.strip().startswith(KEY_PREFIX):
            return text.encode()
        encoded = text.strip().removeprefix(KEY_PREFIX).rstrip("=")
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
