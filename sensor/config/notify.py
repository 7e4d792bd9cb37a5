"""Settings of a destination for messages to people."""

import re
from typing import Self

from pydantic import SecretStr, field_validator, model_validator

from sensor.config.alerts import MAX_URL_LENGTH
from sensor.config.audience import exposure
from sensor.config.services import Service, is_a, open_service
from sensor.core.validation import Section

MAX_DESTINATIONS = 64


class NotifySettings(Section):
    url: SecretStr
    public: bool = False  # strangers may read it
    all_clear: bool = False

    @field_validator("url")
    @classmethod
    def _is_one_address(cls, url: SecretStr) -> SecretStr:
        text = url.get_secret_value().strip()
        if not text.isprintable() or len(text) > MAX_URL_LENGTH:
            raise ValueError(f"an address is one line of up to {MAX_URL_LENGTH:,} characters")
        if re.search(r"://.*\s\w+://|://[^?]*[,;]\w+://", text):
            raise ValueError("give one address here, and each other one a [notify.NAME] of its own")
        return SecretStr(text)

    @model_validator(mode="after")
    def _reaches_only_whom_it_should(self) -> Self:
        service = self.service()
        if not self.public and (how := exposure(service)):
            raise ValueError(f"{how}, or set public = true if that is what you want")
        open_service(self.url.get_secret_value(), strict=True)
        if is_a(service, "Ntfy") and not service.topics:
            raise ValueError("the address names no topic; write ntfys://HOST/TOPIC")
        return self

    def service(self) -> Service:
        return open_service(self.url.get_secret_value())
