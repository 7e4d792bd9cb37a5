"""Settings of the console and the HTTP API."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from sensor.core.validation import Section


def checked_token(token: SecretStr) -> SecretStr:
    text = token.get_secret_value().strip()
    if not re.fullmatch("[!-~]{16,512}", text):
        raise ValueError("a token is 16 to 512 ASCII characters without spaces; 'openssl rand -hex 16' makes one")
    return SecretStr(text)


def _checked_url(url: str) -> str:
    """It goes into messages as it is. So it has no login or query, and nothing that a chat would take for markup."""
    if not re.fullmatch(r"(?i:https?)://([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d{1,5})?(/[\w./%~-]*)?", url := url.strip()):
        raise ValueError("write the address at which a phone opens the console, as in https://HOST/, with no token")
    return f"{url.rstrip('/')}/"


class ConsoleSettings(Section):
    url: Annotated[str, Field(max_length=200), AfterValidator(_checked_url)] | None = None  # for links in messages
    token: Annotated[SecretStr, AfterValidator(checked_token)] | None = None  # else generated, where one is needed
    read_only_token: Annotated[SecretStr, AfterValidator(checked_token)] | None = None

    @model_validator(mode="after")
    def _tokens_differ(self) -> Self:
        if self.token and self.token == self.read_only_token:
            raise ValueError("token and read_only_token are the same; 'openssl rand -hex 16' makes another")
        return self
