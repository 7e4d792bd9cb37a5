"""Settings of the console and the HTTP API."""

from pydantic import SecretStr

from sensor.validation import Section


class ConsoleSettings(Section):
    token: SecretStr | None = None  # by default one is generated, where one is needed
