"""Settings of the assistant: a server with a vision-language model, which speaks OpenAI's chat protocol."""

import re
from typing import Annotated

from pydantic import Field, SecretStr, StringConstraints, field_validator

from sensor.config.alerts import Server, checked_url

MAX_PICTURES = 8
NO_ASSISTANT = "add a section [assistant] with its url and model"


class AssistantSettings(Server):
    model: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    api_key: SecretStr | None = None
    timeout_seconds: float = Field(15, ge=1, le=300)  # the longest that an alert waits, or a question
    pictures: int = Field(3, ge=1, le=MAX_PICTURES)  # for each question; the server's time grows with it
    describe: bool = False  # every alert that has pictures gets a sentence, and so waits for it

    @field_validator("url")
    @classmethod
    def _names_a_server(cls, url: SecretStr) -> SecretStr:
        if "@" in url.get_secret_value():
            raise ValueError("take the login out of the address, and set api_key")
        return checked_url(url, ("http", "https"), "http://127.0.0.1:11434/v1")

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        text = key.get_secret_value().strip() if key else ""
        if not re.fullmatch("[!-~]{0,4000}", text):
            raise ValueError("a key is up to 4,000 ASCII characters without spaces; copy it again")
        return SecretStr(text) if text else None

    def endpoint(self) -> str:
        """Returns the address of chat completions, whether `url` is the API's base or that address already."""
        address = self.address()
        base = address.path.rstrip("/").removesuffix("/chat/completions")
        return address._replace(path=f"{base}/chat/completions").geturl()
