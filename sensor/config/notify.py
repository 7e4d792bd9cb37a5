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
    daily_summary: str | None = None  # the time of day at which it gets the counts

    @field_validator("daily_summary", mode="before")
    @classmethod
    def _is_a_time_of_day(cls, value: object) -> str | None:
        if value is None:
            return None
        if not (match := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(:00)?", str(value).strip())):
            raise ValueError('write a time on the 24-hour clock, such as "08:00"')
        return f"{match[1]:0>2}:{match[2]}"

    @field_validator("url")
    @classmethod
    def _is_one_address(cls, url: SecretStr) -> SecretStr:
        text = url.get_secret_value().strip()
        if not text.isprintable() or len(text) > MAX_URL_LENGTH:
            raise ValueError(f"an address is one line of up to {MAX_URL_LENGTH:,} characters")
        if re.search(r"://.*\s\w+://|://[^?]*[,;]\w+://", text):
            raise ValueError("give one address here, and each other one a destination of its own")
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
