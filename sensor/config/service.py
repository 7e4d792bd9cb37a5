"""Settings of what the daemon stores and serves."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from sensor.core.access import Access
from sensor.core.validation import Section

_HOST_AND_PORT = r"(\[[0-9a-fA-F:.]+\]|[\w.*-]+):(\d{1,5})"


def checked_endpoint(text: str) -> str:
    tcp = re.fullmatch(f"tcp://{_HOST_AND_PORT}", text)
    if not (tcp and 0 < int(tcp[2]) < 65535) and not re.fullmatch("ipc://.+", text):
        raise ValueError("write tcp://HOST:PORT, as in tcp://127.0.0.1:5556, or ipc://PATH")
    return text


def _checked_http(text: str) -> str:
    address = re.fullmatch(_HOST_AND_PORT, text)
    if not (address and 0 < int(address[2]) <= 65535) and text != "off":
        raise ValueError("write HOST:PORT, as in 127.0.0.1:8556, or off")
    return text


def checked_public_key(text: str) -> str:
    if not re.fullmatch(r"[0-9a-zA-Z.\-:+=^!/*?&<>()\[\]{}@%$#]{40}", text):
        raise ValueError("a public key is the 40 characters that 'action-sensor keygen' prints")
    return text


def _split(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Endpoint = Annotated[str, AfterValidator(checked_endpoint)]
HttpAddress = Annotated[str, AfterValidator(_checked_http)]
PublicKey = Annotated[str, AfterValidator(checked_public_key)]


class JournalSettings(Section):
    max_days: float = Field(default=90, gt=0)
    max_mb: float = Field(default=2000, ge=1)


class ZeroMqSettings(Section):
    key_file: Path | None = None
    client_keys: Annotated[tuple[PublicKey, ...], BeforeValidator(_split)] = ()
    allow_unencrypted: bool = False

    @model_validator(mode="after")
    def _needs_both(self) -> Self:
        if bool(self.key_file) != bool(self.client_keys):
            raise ValueError("key_file and client_keys go together; set both")
        return self

    def access(self) -> Access:
        return Access(self.key_file, self.client_keys, self.allow_unencrypted)


class MediaSettings(Section):
    max_days: float = Field(default=14, gt=0)
    max_mb: float = Field(default=10_000, ge=1)
